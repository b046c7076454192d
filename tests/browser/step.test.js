// The drawing of one step, in the report of `graph advise`.
import assert from "node:assert/strict";
import { boxes, colorOf, gpuProfile, pageTest, takeFullName } from "./support.js";

const HOSTILE = '</title></svg><img src=x onerror="alert(1)">';

const profile = (length) => gpuProfile(length, HOSTILE);

const advice = (length, more) => ({
  files: { "a.json": profile(length) },
  command: ["graph", "advise", "build"],
  ...more,
});

const bars = (page, lane, style) => page.locator(`[data-lane=${lane}] rect.${style}`);

async function share(page, lane, style) {
  const width = (await boxes(bars(page, lane, style))).reduce((sum, box) => sum + box.width, 0);
  return width / (await boxes(bars(page, lane, "lane")))[0].width;
}

function assertNear(value, expected) {
  assert.ok(Math.abs(value - expected) < 0.01, `${value} is not ${expected}`);
}

pageTest("a step's lanes are drawn to scale", advice(20), async (page) => {
  assert.match(await page.locator("h2").first().textContent(), /^launch-bound: /);
  assert.equal(await bars(page, "host", "launch").count(), 20);
  assertNear(await share(page, "gpu", "kernel"), 0.2);
  assertNear(await share(page, "idle", "idle-launch"), 0.78);
  assertNear(await share(page, "idle", "idle-blocker"), 0.02);
  assertNear(await share(page, "replay", "graphed"), 0.2);
});

pageTest("a blocker is marked where it falls", advice(20), async (page) => {
  const [blocker] = await boxes(bars(page, "host", "blocker"));
  const kernels = await boxes(bars(page, "gpu", "kernel"));
  assert.ok(kernels[9].right < blocker.left && blocker.right < kernels[10].left);
  assert.equal(await bars(page, "host", "blocker").textContent(), "cudaMalloc: 20 µs");
  const { green, blue } = await colorOf(page.locator(".badge"), "color");
  assert.ok(green <= blue, "its badge is not the green of a saving");
});

pageTest("a kernel's name stays text", advice(20), async (page) => {
  assert.equal(await bars(page, "gpu", "kernel").first().textContent(), `${HOSTILE}: 10 µs`);
  assert.equal(await page.locator("img").count(), 0);
});

const LONG_KERNEL = `at::native::index_select<${"c10::Half, ".repeat(30)}true>(int)`;

pageTest(
  "a click shows the whole name of the first kernel",
  advice(20, { files: { "a.json": gpuProfile(20, LONG_KERNEL) } }),
  async (page) => {
    const name = page.locator(".facts > div", { hasText: /^First/ }).getByRole("button");
    assert.ok((await name.textContent()).length <= 100);
    await name.click();
    assert.equal(await takeFullName(page), LONG_KERNEL);
  },
);

pageTest("a long step has no more bars than there is room for", advice(20000), async (page) => {
  assert.ok((await page.locator("svg.step rect").count()) < 5000);
  assert.ok((await share(page, "gpu", "kernel")) > 0.2);
});

for (const colorScheme of ["light", "dark"]) {
  const options = advice(20, { colorScheme, viewport: { width: 420, height: 800 } });
  pageTest(`the drawing is legible on a phone, in ${colorScheme}`, options, async (page) => {
    const fills = await page
      .locator("svg.step > rect, rect.lane")
      .evaluateAll((nodes) => nodes.map((node) => getComputedStyle(node).fill));
    assert.equal(new Set(fills).size, 11);
    const [figure] = await boxes(page.locator("svg.step"));
    for (const text of await boxes(page.locator("svg.step text")))
      assert.ok(text.left >= figure.left && text.right <= figure.right && text.height >= 8);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  });
}

pageTest(
  "a comparison draws both steps to one scale",
  {
    files: { "a.json": profile(20), "b.json": profile(10) },
    command: ["graph", "compare", "build/a.json", "build/b.json"],
  },
  async (page) => {
    const kernels = await boxes(bars(page, "gpu", "kernel"));
    assert.equal(kernels.length, 30);
    assertNear(kernels[29].width / kernels[0].width, 1);
  },
);
