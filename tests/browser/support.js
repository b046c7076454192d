// Writes small builds by hand, runs the real program on them, and opens the result in the browser
// that KERNKIT_BROWSER names.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launchChromium, launchFirefox } from "./browsers.js";
import { launchWebKit } from "./webkit.js";

const BUILD = process.env.KERNKIT_BUILD ?? fileURLToPath(new URL("../../build", import.meta.url));

export const BROWSER = process.env.KERNKIT_BROWSER ?? "chromium";
const LAUNCHERS = { chromium: launchChromium, firefox: launchFirefox, webkit: launchWebKit };
const FILE_DATE = new Date("2025-03-14T23:30:00Z");

let launched;
after(async () => (await launched)?.close());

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

/**
 * Calls `use` with the path of a command's report on a folder of `files`. `flag` names the report,
 * and `first` is a command to run before.
 */
async function withReport(report, use) {
  const { files = SAMPLE_BUILD, command = ["analyze", "build"], options = [] } = report;
  const { first, flag = "-o", status = 0 } = report;
  const folder = mkdtempSync(join(tmpdir(), "kernkit-"));
  const kernkit = (args, expected) => {
    const env = { ...process.env, XDG_CACHE_HOME: join(folder, "cache"), TZ: "Asia/Tokyo" };
    const result = spawnSync(join(BUILD, "kernkit"), args, { cwd: folder, env });
    assert.equal(result.status, expected, String(result.error ?? result.stderr));
  };
  try {
    for (const [name, content] of Object.entries(files)) {
      const path = join(folder, "build", name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
      utimesSync(path, FILE_DATE, FILE_DATE);
    }
    if (first) kernkit(first, 0);
    kernkit([...command, flag, "report.html", ...options], status);
    return await use(join(folder, "report.html"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function reportBytes(files, ...options) {
  return withReport({ files, options }, readFileSync);
}

function watchForProblems(page, url) {
  const problems = [];
  if (BROWSER === "webkit") return problems;
  const folder = new URL(".", url).href;
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("dialog", (dialog) => (problems.push("an alert"), dialog.dismiss()));
  page.on("request", (request) => request.url().startsWith(folder) || problems.push(request.url()));
  return problems;
}

export const whenReady = (page) => page.waitForSelector("[data-state=ready]");

/**
 * A test of one report; `context` is Playwright's. Except in WebKit, it also fails if the page logs
 * anything, throws, opens an alert, or requests anything from elsewhere. `body` gets the page and
 * the list of those problems. Only Chromium can be given more context than a viewport.
 */
export function pageTest(name, { hasScript = true, ...settings }, body) {
  const { files, first, command, options, flag, status, ...context } = settings;
  const emulates = Object.keys(context).some((key) => key !== "viewport");
  test(name, { skip: emulates && BROWSER !== "chromium" }, () =>
    withReport({ files, first, command, options, flag, status }, async (path) => {
      launched ??= LAUNCHERS[BROWSER]();
      const browser = await launched;
      const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...context });
      try {
        const url = pathToFileURL(path).href;
        const problems = watchForProblems(page, url);
        await page.goto(url);
        if (hasScript && context.javaScriptEnabled !== false) await whenReady(page);
        await body(page, problems);
        assert.deepEqual(problems, []);
      } finally {
        await page.close();
      }
    }),
  );
}

/** The names and figures of table rows that are not wholly within the window's width. */
export function cellsOutOfView(page) {
  return page.evaluate(() => {
    const rows = [...document.querySelectorAll("tbody tr")].filter((row) => row.offsetHeight);
    const cells = rows.flatMap((row) => [
      row.querySelector(".wide") ?? row.cells[0],
      ...row.querySelectorAll(".number"),
    ]);
    const isOut = ({ left, right }) => left < 0 || right > innerWidth;
    const out = cells.filter((cell) => isOut(cell.getBoundingClientRect()));
    const texts = out.map((cell) => cell.textContent);
    return document.documentElement.scrollWidth > innerWidth ? [...texts, "the page"] : texts;
  });
}

/** A PTX file in which the instances of gemm have 60% and 20% of the bytes, and relu the rest. */
export function samplePtx(reluBytes = 20_000) {
  const entry = (symbol, bytes) => `.visible .entry ${symbol}()\n{`.padEnd(bytes - 2) + "}\n";
  const gemm = entry("_Z4gemmIfLi64EEvv", 60_000) + entry("_Z4gemmIdLi32EEvv", 20_000);
  return `.target sm_80\n${gemm}${entry("relu", reluBytes)}`;
}

/** Five steps. Each launches a kernel of 10 µs every 50 µs, and allocates once in the middle. */
export function gpuProfile(length, firstKernel = "k0") {
  const traceEvents = [];
  const add = (cat, name, ts, dur, correlation) =>
    traceEvents.push({ ph: "X", cat, name, pid: 0, tid: 7, ts, dur, args: { correlation } });
  for (let i = 0; i < 5 * length; i++) {
    if (i % length === length / 2) add("cuda_runtime", "cudaMalloc", 50 * i - 22, 20, 0);
    add("cuda_runtime", "cudaLaunchKernel", 50 * i, 4, i + 1);
    add("kernel", i % length ? `k${i % length}` : firstKernel, 50 * i + 6, 10, i + 1);
  }
  return JSON.stringify({ traceEvents });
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
  await dialog.waitFor();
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
