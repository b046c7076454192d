// The page of each command: its title, its fit on a phone, and what only that page has.
import assert from "node:assert/strict";
import {
  SAMPLE_BUILD,
  boxes,
  cellsOutOfView,
  colorOf,
  gpuProfile,
  header,
  pageTest,
  samplePtx,
  trace,
} from "./support.js";

const PHONE = { viewport: { width: 390, height: 800 } };
const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));

const PROJECT = { "vllm/kernkit.toml": "", ...under("vllm/out", SAMPLE_BUILD) };
const SLOWER = {
  ...PROJECT,
  ...under("vllm/new", SAMPLE_BUILD),
  "vllm/new/quick.json": trace("quick.cpp", 16000),
};
const GPU = { ...PROJECT, "vllm/a.json": gpuProfile(20), "vllm/b.json": gpuProfile(10) };
const BINARIES = { ...PROJECT, "vllm/a.ptx": samplePtx(), "vllm/b.ptx": samplePtx(45_000) };

/** The command line, where @ is the project's folder; its files; and what the title leaves out. */
const COMMANDS = [
  ["analyze @/out", PROJECT, " @/out"],
  ["why Gemm @/out", PROJECT, " @/out"],
  ["whatif --jobs 8 @/out", PROJECT, " @/out"],
  ["diff @/out @/new", SLOWER],
  ["size @/a.ptx", BINARIES],
  ["size --diff @/a.ptx @/b.ptx", BINARIES],
  ["graph advise @/a.json", GPU],
  ["graph compare @/a.json @/b.json", GPU],
];
const expand = (line) => line.replaceAll("@", "build/vllm");

async function checkPhone(page) {
  assert.deepEqual(await cellsOutOfView(page), []);
  for (const tab of await page.getByRole("tab").all()) {
    await tab.click();
    assert.deepEqual(await cellsOutOfView(page), [], await tab.textContent());
  }
}

for (const [line, files, unnamed = ""] of COMMANDS) {
  const command = expand(line).split(" ");
  pageTest(
    `${line} says what it is about, and fits a phone`,
    { files, command, ...PHONE },
    async (page) => {
      const title = `vllm · kernkit ${expand(line.replace(unnamed, ""))} · 2025-03-14`;
      assert.equal(await page.title(), title);
      assert.equal(await page.locator("hgroup p").innerText(), title);
      await checkPhone(page);
    },
  );
}

pageTest(
  "fix names the minute of its build, and fits a phone",
  {
    files: { "a.c": "int main(void) { return 0; }\n", "../kernkit.toml": "" },
    first: ["profile", "--", "gcc", "-c", "build/a.c"],
    command: ["fix"],
    ...PHONE,
  },
  async (page) => {
    const [, minute] = (await page.title()).match(/^kernkit-\w+ · kernkit fix · (.* \d+:\d+ UTC)$/);
    assert.ok(Math.abs(Date.now() - Date.parse(minute)) < 3600e3, minute);
    await checkPhone(page);
  },
);

const tile = (page, label) =>
  page.locator(".facts > div", {
    has: page.getByText(label, { exact: true }).and(page.locator("dt")),
  });

async function toneOf(locator) {
  const { red, green } = await colorOf(locator, "color");
  if (Math.abs(red - green) < 50) return "plain";
  return red > green ? "red" : "green";
}

for (const [before, after, change, tone, total] of [
  ["out", "new", "+11.0 s", "red", "37.0 s"],
  ["new", "out", "-11.0 s", "green", "26.0 s"],
]) {
  const command = ["diff", expand(`@/${before}`), expand(`@/${after}`)];
  pageTest(
    `diff stresses ${change}, and names both builds`,
    { files: SLOWER, command },
    async (page) => {
      const real = tile(page, "Real change").locator("strong");
      assert.deepEqual([await real.textContent(), await toneOf(real)], [change, tone]);
      assert.equal(await tile(page, "As measured").locator("strong").textContent(), total);
      assert.equal(await toneOf(page.locator("td").getByText(change).first()), tone);
      assert.equal(
        await tile(page, "Before").locator("dd").innerText(),
        `${command[1]} from 2025-03-14`,
      );
      assert.equal(
        await tile(page, "After").locator("dd").innerText(),
        `${command[2]} from 2025-03-14`,
      );
    },
  );
}

pageTest(
  "size --diff stresses the new size and the growth",
  { files: BINARIES, command: expand("size --diff @/a.ptx @/b.ptx").split(" ") },
  async (page) => {
    assert.equal(await tile(page, "Size").locator("strong").textContent(), "125 kB");
    assert.equal(await toneOf(tile(page, "Size").getByText("+25.0 kB")), "red");
  },
);

const TWO_INCLUDERS = {
  ...SAMPLE_BUILD,
  "tiny.json": trace("tiny.cpp", 3000, [header(0, 500, "include/outer.h")]),
};

pageTest(
  "why names the sources that include a header, and explains the headers that it lists",
  { files: TWO_INCLUDERS, command: ["why", "outer.h", "build"] },
  async (page) => {
    const includers = page.locator("h2:text('Included by') + .table td.wide");
    assert.match(await includers.first().innerText(), /^2 source files\s+slow\.cpp and tiny\.cpp$/);
    await page.getByRole("button", { name: "include/inner.h" }).click();
    const explanation = await page.locator(".explanation").innerText();
    assert.match(explanation, /Total time\s+250 ms[^]*Included by[^]*include\/outer\.h/);
  },
);

const LAYERS = Array.from({ length: 300 }, (_, i) => `# line ${i + 1}\n`).join("");
const KERNEL_PROJECT = {
  "build.toml": '[general]\nname = "relu"\nuniversal = true\n',
  "torch-ext/relu/__init__.py": `${LAYERS}def relu(input_tensor, output_tensor, *, in_place=False):\n    pass\n${LAYERS}`,
};

pageTest(
  "docs link to a numbered line and back, and fit a phone",
  { files: KERNEL_PROJECT, command: ["docs", "build"], hasScript: false, ...PHONE },
  async (page) => {
    assert.equal(await page.title(), "relu · kernkit docs");
    assert.deepEqual(await cellsOutOfView(page), []);
    await page.getByRole("link", { name: "__init__.py:301" }).click();
    await page.waitForURL(/#L301$/);
    assert.match(await page.locator(":target").innerText(), /^def relu/);
    await page.waitForFunction(() => document.querySelector("main").scrollTop > 0);
    const [line] = await boxes(page.locator(":target"));
    assert.ok(line.top > 0 && line.bottom < 800);
    await page.getByRole("link", { name: "relu" }).click();
    await page.getByRole("heading", { name: "Contents" }).waitFor();
  },
);
