import { gzipSync } from "node:zlib";
import { launchBrowser, openPage } from "../tests/helpers/browser.ts";
import { closeLater, median, repeated, report, startBuiltArena } from "./harness.ts";

/** Writes 3,000 lines of code, in 10 files. */
const AGENT = `#!/bin/bash
for file in $(seq 10); do for line in $(seq 300); do echo "export const value$line = compute($RANDOM, 'some text') + other.field;"; done > part$file.ts; done
echo Done`;

export async function pages() {
  const agents = ["One", "Two"].map((name) => ({
    organization: "Bench",
    name,
    bin: "./agent",
    promptStyle: "none",
    followupStyle: "none",
  }));
  const { server, client, token } = await startBuiltArena({ agents }, { files: { agent: AGENT } });
  const browser = closeLater(await launchBrowser());
  const open = () =>
    openPage(browser, server.url, { extraHTTPHeaders: { authorization: `Bearer ${token}` } });

  const { page: first } = await open();
  const scripts = [];
  first.on("response", (response) => response.url().endsWith(".js") && scripts.push(response.body()));
  await first.goto("/", { waitUntil: "networkidle" });
  const bytes = (await Promise.all(scripts)).reduce((sum, script) => sum + gzipSync(script).length, 0);
  report("Gzipped script that the first page loads", bytes / 1000, "kB", 200);

  const { id } = await client.battle({ arena: "agent" });
  const times = await repeated(5, async () => {
    const { page } = await open();
    await page.goto(`/battles/${id}`, { waitUntil: "commit" });
    // From the start of the navigation, with an empty cache, to the frame after both sides' first lines are there.
    const ms = await page.evaluate(`(async () => {
      const sides = () => [...document.querySelectorAll("section[aria-label^=Side]")];
      while (sides().filter((side) => side.textContent.includes("value1 =")).length < 2)
        await new Promise(requestAnimationFrame);
      await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
      return performance.now();
    })()`);
    await page.context().close();
    return ms;
  });
  report("A battle's page, until a 3,000-line diff on each side is painted", median(times), "ms", 1000);
}
