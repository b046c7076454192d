// Measures an HTML report: its size, how long it takes to open, and how long each tab then takes.
// Every run has a new Chromium, so nothing is cached but the file itself.
import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { launchChromium } from "../../tests/browser/browsers.js";

const RUNS = 5;

/**
 * Runs in the page. Gives milliseconds up to the first frame that is painted after each step.
 * @returns {Promise<[string, number][]>}
 */
async function timeSteps() {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  do await painted();
  while (document.documentElement.dataset.state !== "ready");
  await painted();
  /** @type {[string, number][]} */
  const steps = [["open", performance.now()]];
  for (const tab of [...document.querySelectorAll("nav a")].slice(1)) {
    const start = performance.now();
    /** @type {HTMLElement} */ (tab).click();
    await painted();
    steps.push([`tab ${tab.textContent}`, performance.now() - start]);
  }
  return steps;
}

const [path, ...extra] = process.argv.slice(2);
const file = path && !extra.length ? statSync(path, { throwIfNoEntry: false }) : undefined;
if (!file?.isFile()) {
  console.error("Usage: node bench/build_time/html_open.mjs REPORT.html");
  process.exit(2);
}

/** @type {Map<string, number[]>} */
const samples = new Map();
let version = "";
for (let run = 0; run < RUNS; run++) {
  const browser = await launchChromium();
  version = browser.version();
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(pathToFileURL(path).href);
  await page.waitForSelector("[data-state]", { state: "attached", timeout: 5000 });
  for (const [step, ms] of await page.evaluate(timeSteps))
    samples.set(step, [...(samples.get(step) ?? []), ms]);
  await browser.close();
}

console.log(`${(file.size / 1e6).toFixed(2)} MB; Chromium ${version}; ${RUNS} runs`);
for (const [step, times] of samples) {
  const sorted = times.sort((a, b) => a - b).map(Math.round);
  console.log(`${step.padEnd(20)} median ${sorted[RUNS >> 1]} ms, slowest ${sorted.at(-1)} ms`);
}
