// Starts the system's browsers, for the tests and for bench/build_time/html_open.mjs.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import playwright from "playwright-core";

/** @param {string} name also that of Debian's package */
function findProgram(name) {
  const path = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((candidate) => existsSync(candidate));
  if (!path) throw new Error(`${name} is not on PATH; install the package of that name`);
  return path;
}

export function launchChromium() {
  const executablePath = findProgram("chromium");
  return playwright.chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** `playwright.firefox` needs a patched build. This one speaks WebDriver BiDi to any. */
export function launchFirefox() {
  return playwright._bidiFirefox.launch({ executablePath: findProgram("firefox-esr") });
}
