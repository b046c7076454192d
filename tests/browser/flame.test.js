// In SAMPLE_BUILD: Gemm 3 s > Tile 1.5 s > Sequence 0.6 s, and Softmax 1 s > Tile 0.2 s.
import assert from "node:assert/strict";
import {
  boxes,
  frame,
  openFlame,
  pageTest,
  tabTo,
  takeFullName,
  template,
  trace,
} from "./support.js";

/** The widths of the frames of one name, as percentages of the graph's. */
async function widths(flame, name) {
  const whole = (await flame.getByRole("tree").boundingBox()).width;
  const found = await Promise.all((await frame(flame, name).all()).map((one) => one.boundingBox()));
  return found.map(({ width }) => Math.round((100 * width) / whole));
}

pageTest("frames are as wide as their time, and a click zooms", {}, async (page) => {
  const flame = await openFlame(page, "ck::Gemm");
  assert.deepEqual(await widths(flame, "ck::Gemm"), [75]);
  assert.deepEqual(await widths(flame, "ck::Sequence"), [15]);
  await frame(flame, "ck::Gemm").click();
  assert.deepEqual(await widths(flame, "ck::Tile"), [50]);
  assert.deepEqual(await widths(flame, "ck::Softmax"), []);
  assert.match(await flame.locator(".details").textContent(), /Total 3\.00 s \(75\.0%\).* 1\.50 s/);
  await flame.getByRole("button", { name: "Reset zoom" }).click();
  assert.deepEqual(await widths(flame, "ck::Softmax"), [25]);
});

pageTest("a header is drawn under the one that includes it", {}, async (page) => {
  const flame = await openFlame(page, "include/inner.h");
  const outer = await frame(flame, "include/outer.h").boundingBox();
  const inner = await frame(flame, "include/inner.h").boundingBox();
  assert.ok(inner.y >= outer.y + outer.height);
  assert.equal(Math.round(outer.width / inner.width), 4);
});

pageTest("a search marks frames, and counts nested ones once", {}, async (page) => {
  const flame = await openFlame(page, "ck::Gemm");
  await flame.getByRole("searchbox").fill("tile");
  assert.equal(await flame.locator(".match").count(), 2);
  assert.equal(await flame.getByRole("status").textContent(), "2 frames: 1.70 s (42.5%)");
  await flame.getByRole("searchbox").fill("ck::");
  assert.equal(await flame.getByRole("status").textContent(), "5 frames: 4.00 s (100.0%)");
});

pageTest("the keys alone walk, zoom and name the frames", {}, async (page) => {
  const flame = await openFlame(page, "ck::Gemm");
  await tabTo(page, flame.getByRole("tree"));
  for (const key of ["ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  assert.deepEqual(await widths(flame, "ck::Softmax"), [100]);
  for (const key of ["ArrowLeft", "ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
  assert.deepEqual(await widths(flame, "ck::Sequence"), [15]);
  await page.keyboard.press("f");
  assert.equal(await takeFullName(page), "ck::Sequence");
  for (const key of ["Enter", "Escape"]) await page.keyboard.press(key);
  assert.deepEqual(await widths(flame, "ck::Gemm"), [75]);
});

pageTest(
  "a search finds a name as the source spells it",
  {
    files: { "a.json": trace("a.cu", 1000, [template(0, 400, "cub::CUB_300001_SM_800::Scan<1>")]) },
  },
  async (page) => {
    const flame = await openFlame(page, "cub::Scan");
    for (const text of ["cub::Scan", "SM_800::Scan"]) {
      await flame.getByRole("searchbox").fill(text);
      assert.equal(await flame.locator(".match").count(), 1, text);
    }
  },
);

const DEEP = Array.from({ length: 60 }, (_, i) => template(i, 4000 - 2 * i, `Level${i}<1>`));

pageTest(
  "zooming a deep frame shows what is below it",
  { files: { "a.json": trace("a.cpp", 10000, DEEP) } },
  async (page) => {
    const flame = await openFlame(page, "Level0");
    await frame(flame, "Level20").click();
    const [viewport] = await boxes(flame.locator(".viewport"));
    for (const name of ["Level19", "Level20", "Level35"]) {
      const [box] = await boxes(frame(flame, name));
      assert.ok(viewport.top <= box.top && box.bottom <= viewport.bottom, name);
    }
  },
);
