// Starts the system's Chromium, for the tests and for bench/build_time/html_open.mjs.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export function launchChromium() {
  const executablePath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find((path) => existsSync(path));
  if (!executablePath) throw new Error("chromium is not on PATH; install the package of that name");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
