// Writes small builds by hand, runs the real program on them, and opens the result in Chromium.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launchChromium } from "./chromium.js";

const BUILD = process.env.KERNKIT_BUILD ?? fileURLToPath(new URL("../../build", import.meta.url));

export function span(name, startMs, durationMs, detail) {
  const event = { pid: 1, tid: 1, ph: "X", ts: startMs * 1000, dur: durationMs * 1000, name };
  return detail === undefined ? event : { ...event, args: { detail } };
}

export const template = (...rest) => span("InstantiateClass", ...rest);
export const header = (...rest) => span("Source", ...rest);

/** A whole pass around `events`: the front end is the first half, and the back end the rest. */
export function trace(source, lengthMs, events = []) {
  const half = lengthMs / 2;
  const traceEvents = [
    ...events,
    span("Frontend", 0, half),
    span("OptModule", lengthMs - 3, 1, source),
    span("Backend", half, half - 1),
    span("ExecuteCompiler", 0, lengthMs),
  ].sort((a, b) => a.ts + a.dur - (b.ts + b.dur) || b.ts - a.ts);
  return JSON.stringify({ traceEvents, beginningOfTime: 1 });
}

/** Each job is its start and end in milliseconds, and its output. */
export function ninjaLog(jobs) {
  const lines = jobs.map(([start, end, output], i) => `${start}\t${end}\t0\t${output}\t${i + 1}\n`);
  return `# ninja log v5\n${lines.join("")}`;
}

/**
 * Two jobs at a time. The critical path is table.h, slow.o and app.
 *
 *     0     2           8               16    20 s
 *     table.h | slow.o                  | app
 *     quick.o     | tiny.o |
 */
export const SAMPLE_BUILD = {
  "build.ninja": [
    "rule generate\n  command = generate $out",
    "rule cxx\n  command = clang++ -c $in -o $out",
    "rule link\n  command = clang++ $in -o $out",
    "build table.h: generate",
    "build slow.o: cxx slow.cpp | table.h",
    "build quick.o: cxx quick.cpp",
    "build tiny.o: cxx tiny.cpp",
    "build app: link slow.o quick.o tiny.o\n",
  ].join("\n"),
  ".ninja_log": ninjaLog([
    [0, 2000, "table.h"],
    [0, 5000, "quick.o"],
    [5000, 8000, "tiny.o"],
    [2000, 16000, "slow.o"],
    [16000, 20000, "app"],
  ]),
  "slow.json": trace("slow.cpp", 14000, [
    header(0, 1000, "include/outer.h"),
    header(100, 250, "include/inner.h"),
    template(2000, 3000, "ck::Gemm<float>"),
    template(2100, 1500, "ck::Tile<64>"),
    template(2200, 600, "ck::Sequence<1>"),
    template(5500, 1000, "ck::Softmax<float>"),
    template(5600, 200, "ck::Tile<32>"),
  ]),
  "quick.json": trace("quick.cpp", 5000),
  "tiny.json": trace("tiny.cpp", 3000),
};

/** Calls `use` with the path of a command's report on a folder of `files`. `flag` names the report. */
async function withReport(
  { files = SAMPLE_BUILD, command = ["analyze", "build"], options = [], flag = "-o", status = 0 },
  use,
) {
  const folder = mkdtempSync(join(tmpdir(), "kernkit-"));
  try {
    for (const [name, content] of Object.entries(files)) {
      const path = join(folder, "build", name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
    }
    const args = [...command, flag, "report.html", ...options];
    const env = { ...process.env, XDG_CACHE_HOME: join(folder, "cache") };
    const result = spawnSync(join(BUILD, "kernkit"), args, { cwd: folder, env });
    assert.equal(result.status, status, String(result.error ?? result.stderr));
    return await use(join(folder, "report.html"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function reportBytes(files, ...options) {
  return withReport({ files, options }, readFileSync);
}

/**
 * A test of one report. It also fails if the page logs anything, throws, opens an alert, or requests
 * anything but itself. `body` gets the page and the list of those problems.
 */
export function pageTest(name, { files, command, options, flag, status, ...context }, body) {
  const visit = async (browser, url) => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...context });
    const problems = [];
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.stack));
    page.on("dialog", (dialog) => (problems.push("an alert"), dialog.dismiss()));
    page.on("request", (request) => request.url() === url || problems.push(request.url()));
    await page.goto(url);
    if (context.javaScriptEnabled !== false) await page.waitForSelector("[data-state=ready]");
    await body(page, problems);
    assert.deepEqual(problems, []);
  };
  test(name, () =>
    withReport({ files, command, options, flag, status }, async (path) => {
      const browser = await launchChromium();
      await visit(browser, pathToFileURL(path).href).finally(() => browser.close());
    }),
  );
}

export async function forEachTab(page, action) {
  const tabs = await page.getByRole("tab").all();
  assert.ok(tabs.length > 1);
  for (const tab of tabs) {
    await tab.click();
    await action();
  }
}

/** Opens the first tab that has such a table or chart, and returns it. */
async function openWidget(page, kind, has) {
  for (const tab of await page.getByRole("tab").all()) {
    await tab.click();
    const found = page.locator(`.${kind}:visible`, { has }).first();
    if (await found.count())
      return page.locator(`[data-widget="${await found.getAttribute("data-widget")}"]`);
  }
  assert.fail(`no tab has that ${kind}`);
}

export const openTimeline = (page) => openWidget(page, "gantt");

export const openTable = (page, title) =>
  openWidget(page, "table", page.locator("th.wide").getByText(title, { exact: true }));

export const frame = (scope, name) => scope.getByRole("treeitem", { name, exact: true });

export const openFlame = (page, name) => openWidget(page, "flame", frame(page, name));

/** The text in the open dialog, as the compiler wrote it. Closes the dialog. */
export async function takeFullName(page) {
  const dialog = page.getByRole("dialog");
  if (await dialog.getByLabel("Indent").count()) await dialog.getByLabel("Indent").uncheck();
  const text = await dialog.locator("pre").textContent();
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
  return text;
}

export function boxes(locator) {
  return locator.evaluateAll((nodes) => nodes.map((node) => node.getBoundingClientRect().toJSON()));
}

/** The red, green and blue of a colour in an element's style. */
export async function colorOf(locator, property) {
  const color = await locator.evaluate((node, name) => getComputedStyle(node)[name], property);
  const [red, green, blue] = color.match(/[\d.]+/g).map(Number);
  return { red, green, blue };
}

export function hasFocus(locator) {
  return locator.evaluate((node) => node === document.activeElement);
}

export async function tabTo(page, target) {
  for (let presses = 0; !(await hasFocus(target)); presses++) {
    assert.ok(presses < 100, "Tab never gets there");
    await page.keyboard.press("Tab");
  }
}

export function nextFrame(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
}
