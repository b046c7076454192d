// What is tested in every browser: links, Back, narrow windows and explanations. It calls only the
// methods that webkit.js has. The picture of SAMPLE_BUILD is in support.js.
import assert from "node:assert/strict";
import {
  BROWSER,
  SAMPLE_BUILD,
  cellsOutOfView,
  nextFrame,
  pageTest,
  samplePtx,
  template,
  trace,
  whenReady,
} from "./support.js";

// Family1 is instantiated once, and Family15 fifteen times.
const FAMILIES = Array.from({ length: 15 }, (_, i) =>
  Array.from({ length: i + 1 }, (__, j) => template(i * 90 + j * 2, 1, `Family${i + 1}<${j}>`)),
);
const BUILD = { files: { ...SAMPLE_BUILD, "tiny.json": trace("tiny.cpp", 3000, FAMILIES.flat()) } };

const FAMILY_TABLE = "#templates .table:has([data-measure])";
const tab = (name) => `nav a[href="#${name}"]`;
const box = (label) => `section:not([hidden]) [role=treeitem][aria-label^="${label}"]`;

function texts(page, selector) {
  return page.evaluate(
    (css) => [...document.querySelectorAll(css)].map((node) => node.textContent.trim()),
    selector,
  );
}

const text = async (page, selector) => (await texts(page, selector))[0];

async function clickText(page, selector, wanted) {
  await page.evaluate(
    ([css, content]) => {
      document.getElementById("to_click")?.removeAttribute("id");
      [...document.querySelectorAll(css)].find((node) => node.textContent === content).id =
        "to_click";
    },
    [selector, wanted],
  );
  await page.click("#to_click");
}

function untilAddressHas(page, part) {
  return page.waitForFunction((wanted) => location.hash.includes(wanted), part);
}

function goBack(page) {
  return page.evaluate(
    () =>
      new Promise((done) => {
        addEventListener("hashchange", () => done(), { once: true });
        history.back();
      }),
  );
}

async function openAfresh(page, address) {
  await page.goto("about:blank");
  await page.goto(address);
  await whenReady(page);
}

const addressOf = (page) => page.evaluate(() => location.href);

async function templatesView(page) {
  return {
    rows: (await texts(page, `${FAMILY_TABLE} td.wide`)).slice(0, 3),
    search: await page.evaluate(
      (css) => document.querySelector(css).value,
      `${FAMILY_TABLE} input`,
    ),
    sorted: (await text(page, `${FAMILY_TABLE} [aria-sort]`)) ?? null,
    selected: await text(page, "#templates .flame .details > :first-child"),
    showsSoftmax: (await texts(page, box("ck::Softmax"))).length > 0,
  };
}

/** From a quarter of the time that is shown to its end. */
async function dragOverTimeline(page) {
  const { left, right, top } = await page.evaluate(() => {
    document.querySelector("canvas").scrollIntoView({ block: "center" });
    return document.querySelector("canvas").getBoundingClientRect().toJSON();
  });
  const [start, end] = [left + 92, right - 14];
  await page.mouse.move(start + (end - start) / 4, top + 60);
  await page.mouse.down();
  await page.mouse.move(end + 5, top + 60);
  await page.mouse.up();
}

async function useTemplates(page) {
  await page.click(tab("templates"));
  await page.click(`${FAMILY_TABLE} input`);
  await page.keyboard.type("family1");
  await clickText(page, `${FAMILY_TABLE} th button`, "Family");
  await page.click(box("ck::Gemm"));
  await page.keyboard.press("ArrowDown");
}

const USED = {
  rows: ["Family1", "Family10", "Family11"],
  search: "family1",
  sorted: "Family",
  selected: "ck::Tile",
  showsSoftmax: false,
};

pageTest("a link and a reload show the same view", BUILD, async (page) => {
  await page.click("header .control");
  await page.click(tab("schedule"));
  await dragOverTimeline(page);
  await page.keyboard.press("c");
  await useTemplates(page);
  assert.deepEqual(await templatesView(page), USED);

  const address = await addressOf(page);
  for (const visit of [() => page.reload(), () => openAfresh(page, address)]) {
    await visit();
    await whenReady(page);
    assert.deepEqual(await templatesView(page), USED);
    assert.equal(await text(page, "header .control"), "Light");
  }
  await page.click(tab("schedule"));
  assert.equal(await text(page, ".gantt output"), "5 s – 20 s");
  assert.equal(await text(page, ".gantt .details .name"), "app");
});

pageTest("Back undoes one step at a time, and a typed word is one", BUILD, async (page) => {
  await page.click(tab("schedule"));
  await dragOverTimeline(page);
  await useTemplates(page);
  const steps = [
    { selected: "ck::Gemm" },
    { selected: "All", showsSoftmax: true },
    { sorted: null, rows: ["Family15", "Family14", "Family13"] },
    { search: "", rows: ["ck::Gemm", "ck::Tile", "ck::Softmax"] },
  ];
  let expected = USED;
  for (const step of steps) {
    expected = { ...expected, ...step };
    await goBack(page);
    assert.deepEqual(await templatesView(page), expected);
  }
  await goBack(page);
  assert.equal(await text(page, "[role=tab][aria-selected=true]"), "Schedule");
  assert.equal(await text(page, ".gantt output"), "5 s – 20 s");
  await goBack(page);
  assert.equal(await text(page, ".gantt output"), "0 s – 20 s");
});

pageTest(
  "a link opens the same box of a map",
  { files: { "ops.ptx": samplePtx() }, command: ["size", "build/ops.ptx"] },
  async (page) => {
    await page.click(tab("map"));
    await page.click(box("gemm<double"));
    await page.click("#map input");
    await page.keyboard.type("float");
    await untilAddressHas(page, "float");
    await openAfresh(page, await addressOf(page));
    assert.equal(await text(page, "#map .trail b"), "gemm");
    assert.equal(await text(page, "#map .details .name"), "gemm<double, 32>()");
    assert.equal(await text(page, "#map .status"), "1 found: 60.0 kB (60.0%)");
  },
);

pageTest("a click explains a family, and leads on to the next", BUILD, async (page) => {
  const explanation = async (name) => {
    await page.waitForFunction(
      (n) => document.querySelector("dialog[open] pre")?.textContent === n,
      name,
    );
    return text(page, "dialog[open] .explanation");
  };
  await page.click(tab("templates"));
  await clickText(page, `${FAMILY_TABLE} .name`, "ck::Tile");
  const tile = /Total time1\.70 s.*Instantiated by.*1\.50 s.*ck::Gemm.*200 ms.*ck::Softmax/s;
  assert.match(await explanation("ck::Tile"), tile);
  await clickText(page, "dialog .name", "ck::Gemm");
  assert.match(await explanation("ck::Gemm"), /Total time3\.00 s.*Self time1\.50 s.*slow\.cpp/s);
  await goBack(page);
  assert.match(await explanation("ck::Tile"), tile);

  await openAfresh(page, await addressOf(page));
  assert.match(await explanation("ck::Tile"), tile);
  await page.keyboard.press("Escape");
  await page.waitForFunction(() => !location.hash.includes("name="));
  assert.deepEqual(await texts(page, "dialog"), []);
});

pageTest("in a narrow window, names and figures are all in view", BUILD, async (page) => {
  // WebKitGTK's window does not get as narrow as a phone.
  for (const width of [768, 640, BROWSER === "webkit" ? 500 : 390]) {
    await page.setViewportSize({ width, height: 800 });
    for (const name of ["overview", "schedule", "units", "templates", "headers"]) {
      await page.click(tab(name));
      await nextFrame(page);
      await nextFrame(page);
      assert.deepEqual(await cellsOutOfView(page), [], `${name} at ${width} px`);
    }
  }
});

pageTest("the timeline is painted in the page's colours", {}, async (page) => {
  await page.click(tab("schedule"));
  await nextFrame(page);
  const onCriticalPath = await page.evaluate(() => {
    const { data } = document.querySelector("canvas").getContext("2d").getImageData(900, 92, 1, 1);
    return [...data];
  });
  assert.deepEqual(onCriticalPath, [0xd1, 0x29, 0x3d, 255]);
});
