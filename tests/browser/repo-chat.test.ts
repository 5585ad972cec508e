import { expect, test } from "vitest";
import { closeLater, model, openChatArena } from "../helpers/arena.ts";
import { button, launchBrowser, side, signedInPage } from "../helpers/browser.ts";
import { startForge } from "../helpers/forge.ts";

test("a pasted link is previewed, a dropped log is attached, and the battle page shows both", async () => {
  const forge = closeLater(await startForge());
  const { link } = forge.addRepository("github", "acme/shop", {
    "README.md": "<b>Shop</b>",
    "src/fees.js": "export const fee = 4.2;",
  });
  const { provider, arena, voter } = await openChatArena({
    forges: forge.config,
    models: [model("Alpha"), model("Beta")],
  });
  provider.script = () => ({ text: "The fee is too high." });
  const { page, problems } = await signedInPage(closeLater(await launchBrowser()), arena, voter, {
    permissions: ["clipboard-read", "clipboard-write"],
  });
  await page.goto("/");

  await page.getByLabel("Task").focus();
  await page.evaluate(
    (text) => navigator.clipboard.writeText(text),
    `Is the fee right in ${link}/blob/main/src/fees.js#L1?`,
  );
  await page.keyboard.press("Control+V");
  const preview = page.getByRole("region", { name: "Context preview" });
  await preview.getByText("src/fees.js, lines 1 to 1, at main").waitFor();
  await preview.getByText("Both sides get up to").click();
  await preview.getByText("README.md", { exact: true }).click();
  await preview.getByText("<b>Shop</b>").waitFor();

  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["Fee was 42"], "run.log"));
    return transfer;
  });
  await page.getByLabel("Task").dispatchEvent("drop", { dataTransfer });
  await button(page, "Remove run.log").waitFor();
  await button(page, "Start battle").click();
  await side(page, "B").getByText("The fee is too high.").waitFor();
  expect(provider.calls[0].prompt).toMatch(/Fee was 42.*>1 export const fee = 4.2;/s);

  await button(page, "Context").click();
  await page.getByRole("link", { name: "run.log" }).waitFor();
  await page.getByText("The linked lines of src/fees.js").click();
  await page.getByText("export const fee = 4.2;").waitFor();

  await page.goto("/");
  await page.getByRole("textbox", { name: "Repository" }).fill("");
  await page.getByLabel("Task").fill(`What is the fee in ${link}?`);
  await button(page, "Start battle").click();
  await side(page, "B").getByText("The fee is too high.").waitFor();
  expect(provider.calls.at(-1).prompt).toContain("export const fee = 4.2;");
  expect(problems).toEqual([]);
});
