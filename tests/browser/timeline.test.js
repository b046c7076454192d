// The picture of SAMPLE_BUILD is in support.js.
import assert from "node:assert/strict";
import {
  SAMPLE_BUILD,
  ninjaLog,
  openTimeline,
  pageTest,
  tabTo,
  takeFullName,
  trace,
} from "./support.js";

// Pixels from the edges of the canvas.
const [LEFT, RIGHT, RUNNING_Y, CRITICAL_Y] = [92, 14, 60, 99];

const range = (timeline) => timeline.getByLabel("Time shown").textContent();
const selection = (timeline) => timeline.locator(".details").textContent();

/** Moves the pointer to a share of the way along the time that is on show. */
async function pointAt(page, share, y) {
  await page.locator("canvas").scrollIntoViewIfNeeded();
  const box = await page.locator("canvas").boundingBox();
  await page.mouse.move(box.x + LEFT + share * (box.width - LEFT - RIGHT), box.y + y);
}

async function tipAt(page, share, y) {
  await pointAt(page, share, y);
  return page.getByRole("tooltip").textContent();
}

pageTest("the pointer finds the jobs running and the critical path", {}, async (page) => {
  await openTimeline(page);
  assert.match(await tipAt(page, 6 / 20, RUNNING_Y), /^2 jobs at/);
  assert.match(await tipAt(page, 12 / 20, RUNNING_Y), /^1 job at/);
  assert.match(await tipAt(page, 1 / 20, CRITICAL_Y), /table\.h.* 2\.00 s/);
  assert.match(await tipAt(page, 6 / 20, CRITICAL_Y), /slow\..* 14\.0 s.*critical path/);
  assert.match(await tipAt(page, 18 / 20, CRITICAL_Y), /app.* 4\.00 s/);
});

pageTest("dragging, the wheel and the buttons zoom", {}, async (page) => {
  const timeline = await openTimeline(page);
  assert.equal(await range(timeline), "0 s – 20 s");
  await pointAt(page, 0.25, RUNNING_Y);
  await page.mouse.down();
  await pointAt(page, 1, RUNNING_Y);
  await page.mouse.up();
  assert.equal(await range(timeline), "5 s – 20 s");
  assert.match(await tipAt(page, 0.76, CRITICAL_Y), /app/);

  await timeline.getByRole("button", { name: "Reset zoom" }).click();
  assert.equal(await range(timeline), "0 s – 20 s");
  await pointAt(page, 0, RUNNING_Y);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await timeline.getByText(/^0 s – 1\d s$/).waitFor();
  await page.keyboard.up("Control");
  await timeline.getByRole("button", { name: "Zoom out" }).click();
  assert.equal(await range(timeline), "0 s – 20 s");
});

pageTest("the keys alone follow the critical path, zoom and pan", {}, async (page) => {
  const timeline = await openTimeline(page);
  await tabTo(page, timeline.locator("canvas"));
  assert.match(await selection(timeline), /slow\./);
  await page.keyboard.press("c");
  assert.match(await selection(timeline), /app/);
  await page.keyboard.press("Enter");
  assert.equal(await range(timeline), "15.0 s – 20.0 s");
  for (let i = 0; i < 4; i++) await page.keyboard.press("Shift+ArrowLeft");
  assert.equal(await range(timeline), "10.0 s – 15.0 s");
  await page.keyboard.press("c");
  assert.match(await selection(timeline), /table\.h/);
  assert.equal(await range(timeline), "0.0 s – 5.0 s");
  await page.keyboard.press("Escape");
  assert.equal(await range(timeline), "0 s – 20 s");
});

pageTest("a search counts steps, and Enter goes to them", {}, async (page) => {
  const timeline = await openTimeline(page);
  await page.keyboard.type("/quick");
  assert.equal(await timeline.locator(".status").textContent(), "1 of 5 steps: 5.00 s of work");
  await page.keyboard.press("Enter");
  assert.match(await selection(timeline), /quick\./);
  await timeline.locator("canvas").press("ArrowRight");
  assert.match(await selection(timeline), /tiny\./);
});

pageTest("a letter works in either case", {}, async (page) => {
  const timeline = await openTimeline(page);
  for (const key of ["f", "F", "Shift+F"]) {
    await timeline.locator("canvas").press(key);
    assert.equal(await takeFullName(page), "slow.cpp");
  }
});

const WIDE = Array.from({ length: 200 }, (_, i) => [i, 60000 + i, `job${i}.o`]);

pageTest(
  "many lanes fit, or scroll when they are tall",
  { files: { ".ninja_log": ninjaLog(WIDE) } },
  async (page) => {
    const timeline = await openTimeline(page);
    assert.match(await tipAt(page, 0.5, RUNNING_Y), /^200 jobs at/);
    const { height } = await timeline.locator("canvas").boundingBox();
    assert.ok(height < 700);
    await timeline.getByLabel("Tall lanes").check();
    await timeline.getByRole("searchbox").fill("job199");
    await page.keyboard.press("Enter");
    await timeline.locator("canvas").press("ArrowUp");
    assert.match(await selection(timeline), /job198/);
    assert.match(await tipAt(page, 0.5, height - 11), /job199/);
    assert.match(await tipAt(page, 0.5, height - 33), /job198/);
  },
);

const TWO_PASSES = {
  ...SAMPLE_BUILD,
  "slow.json": trace("slow.cpp", 4000),
  "slow-hip-amdgcn-amd-amdhsa-gfx90a.json": trace("slow.cpp", 9000),
};

pageTest("a compile is split by architecture", { files: TWO_PASSES }, async (page) => {
  const timeline = await openTimeline(page);
  assert.match(await selection(timeline), /compile 14\.0 s.*gfx90a 9\.00 s host 4\.00 s/);
  assert.match(await timeline.locator(".legend").textContent(), /gfx90a/);
});
