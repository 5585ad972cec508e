import { beforeAll, expect, test } from "vitest";
import { closeLater, openChatArena } from "../helpers/arena.ts";
import { button, launchBrowser, openPage, signedInPage } from "../helpers/browser.ts";
import { keepRunning } from "../helpers/cli.ts";
import { temporaryFolder } from "../helpers/files.ts";

let browser;
beforeAll(async () => {
  browser = closeLater(await launchBrowser());
});

test("a member makes a set from a file, judges it by keyboard and reads the report", async () => {
  const { provider, arena, voter } = await openChatArena();
  provider.script = (call) => ({ text: call.model === "alpha-model" ? "A good answer" : "A poor answer" });
  const { page, problems } = await signedInPage(browser, arena, voter);
  const upload = async (text) => {
    await page
      .getByLabel("Task file")
      .setInputFiles({ name: "bugs.yaml", mimeType: "text/yaml", buffer: Buffer.from(text) });
    await button(page, "Read the tasks").click();
  };
  await page.goto("/task-sets");
  await page.getByRole("link", { name: "New task set" }).click();
  await upload("- prompt: One\n- promt: Two\n");
  await page.getByRole("alert").getByText('bugs.yaml, line 2: Unknown key "promt"').waitFor();
  await upload([1, 2, 3].map((n) => `- prompt: Fix bug ${n}\n`).join(""));
  await page.getByRole("radio", { name: "Chat" }).check();
  await page.getByText("6 runs.").waitFor();
  await button(page, "Start the runs").click();
  await page.getByText("Finished: 6").waitFor();

  await button(page, "Judge the next pair").click();
  for (let n = 0; n < 3; n++) {
    const sideA = page.getByRole("region", { name: "Side A", exact: true });
    const isGood = (await sideA.getByText(/A (good|poor) answer/).textContent()).includes("good");
    const url = page.url();
    await page.keyboard.press(isGood ? "a" : "b");
    if (n === 0) await page.getByLabel("Reason").pressSequentially("not a bad try");
    await page.keyboard.press(n === 0 ? "Enter" : "n");
    await page.waitForURL((next) => next.href !== url);
    await page.locator("[aria-pressed=true]").waitFor({ state: "detached" });
  }
  await page.getByText("You have judged 3 of 3 pairs").waitFor();
  await button(page, "End judging and see the report").click();
  await button(page, "End judging").click();
  await page.getByText("From 3 votes by 1 judge on 3 tasks").waitFor();
  expect(await page.getByRole("rowheader").first().textContent()).toBe("Maker: Alpha");
  await page.getByText("What judges said").click();
  await page.getByText("not a bad try").waitFor();
  expect(problems).toEqual([]);
});

test("`battle --browser` opens the comparison signed in, and ends with the vote made there", async () => {
  const command = closeLater(
    await keepRunning(
      ["battle", "Why does pageCount lose a page?", "--arena", "chat", "--browser"],
      /Accept/,
      { cwd: temporaryFolder(), env: { BROWSER: "true" } },
    ),
  );
  command.stdin.write("y\n");
  await expect.poll(() => command.output).toMatch(/http:\S+#\w+\n/);
  const link = command.output.match(/http:\S+/)[0];
  const { page } = await openPage(browser, new URL(link).origin);
  await page.goto(link);
  await button(page, "Tie").click();
  await button(page, "Reveal names").click();
  await page.getByText("Practice: Careful").waitFor();
  expect(await command.stdout).toMatch(/A was Practice: .*Your vote: Tie/s);
});
