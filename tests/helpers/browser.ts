import { chromium } from "playwright-core";
import { findChromium } from "../../scripts/system-packages.js";

export function launchBrowser() {
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
  ];
  return chromium.launch({ executablePath: findChromium(), args });
}

/** A page in a browser profile of its own. `problems` collects errors, blocked content and requests to other hosts. */
export async function openPage(browser, url, options = {}) {
  const context = await browser.newContext({
    baseURL: url,
    viewport: { width: 1440, height: 900 },
    ...options,
  });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on(
    "console",
    (message) => /Content Security Policy/.test(message.text()) && problems.push(message.text()),
  );
  page.on(
    "request",
    (request) => !request.url().startsWith(url) && problems.push(`Fetched ${request.url()}`),
  );
  return { page, problems };
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const side = (page, name) => page.getByRole("region", { name: `Side ${name}`, exact: true });

/** A page that is signed in as one of the test's API clients. */
export async function signedInPage(browser, arena, { person }, options) {
  const opened = await openPage(browser, arena.url, options);
  const { headers } = await (await arena.services.auth()).api.startSession({
    body: { personId: person.id },
    returnHeaders: true,
  });
  const [name, value] = headers.getSetCookie()[0].split(";")[0].split("=");
  await opened.page.context().addCookies([{ name, value, url: arena.url }]);
  return opened;
}
