import { join } from "node:path";
import axe from "axe-core";
import { expect, test } from "vitest";
import { closeLater } from "../helpers/arena.ts";
import { launchBrowser, openPage, signedInPage } from "../helpers/browser.ts";
import { openShowcase } from "../helpers/showcase.ts";

/** With SCREENSHOTS set to a folder, every page is also saved there, in all four looks. */
const { SCREENSHOTS } = process.env;
const LOOKS = [
  ["light", 1440],
  ["dark", 390],
  ...(SCREENSHOTS
    ? [
        ["dark", 1440],
        ["light", 390],
      ]
    : []),
];

test("no page has a serious accessibility fault or scrolls sideways, light or dark, wide or narrow", {
  timeout: 900_000,
}, async () => {
  const browser = closeLater(await launchBrowser());
  const { arena, pages } = await openShowcase({ battles: SCREENSHOTS ? 60 : 4 });

  for (const viewer of new Set(pages.map((one) => one.viewer))) {
    const { page, problems } = await (viewer
      ? signedInPage(browser, arena, viewer)
      : openPage(browser, arena.url));
    for (const { name, path, text } of pages.filter((one) => one.viewer === viewer)) {
      await page.setViewportSize({ width: 1440, height: 900 });
      await page.goto(path);
      await page.getByText(text).filter({ visible: true }).first().waitFor();
      await page.evaluate(axe.source);
      for (const [colorScheme, width] of LOOKS) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height: 900 });
        const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
        const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
        expect
          .soft(
            serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
            `${name}, ${colorScheme}, ${width}`,
          )
          .toEqual([]);
        expect
          .soft(await page.locator("main").evaluate((main) => main.scrollWidth), `the width of ${name}`)
          .toBeLessThanOrEqual(width);
        if (SCREENSHOTS)
          await page.screenshot({ path: join(SCREENSHOTS, `${name}-${colorScheme}-${width}.png`) });
      }
    }
    expect(problems).toEqual([]);
  }
});
