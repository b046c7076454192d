// The page as a whole: its bytes, tabs, colours and layout.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  SAMPLE_BUILD,
  boxes,
  colorOf,
  forEachTab,
  frame,
  openTable,
  nextFrame,
  openTimeline,
  pageTest,
  reportBytes,
  tabTo,
  template,
  trace,
  header,
  whenReady,
} from "./support.js";

test("the same build gives the same bytes with any number of threads", async () => {
  const one = await reportBytes(SAMPLE_BUILD, "--threads", "1");
  assert.ok(one.includes("slow.cpp"));
  assert.ok(one.equals(await reportBytes(SAMPLE_BUILD, "--threads", "4")));
});

pageTest(
  "the summary and the tables read without a script",
  { javaScriptEnabled: false },
  async (page) => {
    const text = await page.locator("main").innerText();
    assert.match(text, /Compile time\s+22\.0 s/);
    for (const name of ["slow.cpp", "ck::Gemm<float>", "include/inner.h", "needs JavaScript"])
      assert.ok(text.includes(name), name);
  },
);

pageTest("the policy stops added scripts and loads", {}, async (page, problems) => {
  const outcome = await page.evaluate(async () => {
    document.body.append(
      Object.assign(document.createElement("script"), { text: "window.ran = 1" }),
    );
    const loaded = await fetch("data:,x").then(
      () => true,
      () => false,
    );
    return { ran: "ran" in window, loaded };
  });
  assert.deepEqual(outcome, { ran: false, loaded: false });
  for (const problem of problems.splice(0)) assert.match(problem, /Content.Security.Policy/);
});

pageTest("tabs follow the keys, the address and Back", {}, async (page) => {
  const names = await page.getByRole("tab").allTextContents();
  const open = () => page.getByRole("tabpanel").getAttribute("aria-label");
  assert.equal(await open(), names[0]);
  await tabTo(page, page.getByRole("tab").first());
  await page.keyboard.press("ArrowRight");
  assert.equal(await open(), names[1]);
  await page.keyboard.press("End");
  assert.equal(await open(), names.at(-1));

  await page.reload();
  await page.waitForSelector("[data-state=ready]");
  assert.equal(await open(), names.at(-1));
  await page.goBack();
  await page.getByRole("tabpanel", { name: names[1] }).waitFor();
  assert.equal(await open(), names[1]);
});

/** From 0 to 255: the page, its text, and the mean of the timeline's last lanes. */
async function brightness(page) {
  await nextFrame(page);
  return page.evaluate(() => {
    const green = (color) => Number(color.match(/\d+/g)[1]);
    const { backgroundColor, color } = getComputedStyle(document.body);
    const canvas = document.querySelector("canvas");
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, canvas.height - 50, canvas.width, 50);
    const solid = data.filter((_, i) => i % 4 === 1 && data[i + 2] === 255);
    const chart = solid.reduce((sum, value) => sum + value, 0) / solid.length;
    return { page: green(backgroundColor), text: green(color), chart };
  });
}

pageTest(
  "colours follow the system, and then the button",
  { colorScheme: "dark" },
  async (page) => {
    await openTimeline(page);
    const dark = await brightness(page);
    await page.getByRole("button", { name: "Light", exact: true }).click();
    const light = await brightness(page);
    assert.ok(dark.page < 50 && dark.text > 200, JSON.stringify(dark));
    assert.ok(light.page > 200 && light.text < 50, JSON.stringify(light));
    assert.ok(light.chart > dark.chart + 30, "the timeline is painted again");
  },
);

pageTest(
  "no tab is wider than a phone",
  { viewport: { width: 360, height: 740 } },
  async (page) => {
    await forEachTab(page, async () => {
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360);
    });
  },
);

pageTest(
  "on a phone, a link shows its tab and its table",
  { viewport: { width: 360, height: 500 } },
  async (page) => {
    await (await openTable(page, "Header")).getByRole("button", { name: "Self" }).click();
    const address = page.url();
    const visit = async (url) => {
      await page.goto("about:blank");
      await page.goto(url);
      await whenReady(page);
    };
    await visit(address);
    const [title] = await boxes(page.locator("[aria-sort]"));
    assert.ok(title.top > 0 && title.bottom < 500);
    await visit(address.split("?")[0]);
    const [tab] = await boxes(page.getByRole("tab", { name: "Headers", selected: true }));
    assert.ok(tab.left >= 0 && tab.right <= 360);
  },
);

pageTest(
  "a print has every tab, named and in light colours",
  { colorScheme: "dark" },
  async (page) => {
    const painted = await page.evaluate(() => {
      dispatchEvent(new Event("beforeprint"));
      return [
        ...document.querySelector("canvas").getContext("2d").getImageData(500, 92, 1, 1).data,
      ];
    });
    assert.deepEqual(painted, [0xd1, 0x29, 0x3d, 255]);
    assert.equal(await page.getByRole("tabpanel").count(), await page.getByRole("tab").count());
    assert.ok(await frame(page, "ck::Gemm").isVisible());
    const [paper] = await boxes(page.locator("main"));
    const names = await boxes(page.locator("td.wide"));
    assert.ok(paper.width < 750 && names.every((name) => name.right <= paper.right));
    await page.evaluate(() => dispatchEvent(new Event("afterprint")));
    assert.equal(await page.getByRole("tabpanel").count(), 1);
  },
);

pageTest(
  "no line breaks within a flag",
  { command: ["whatif", "build"], files: { ".ninja_log": SAMPLE_BUILD[".ninja_log"] } },
  async (page) => {
    const lines = await page.getByText("--logged-cores N", { exact: true }).evaluate((code) => {
      const range = new Range();
      const flag = document.createTreeWalker(code, NodeFilter.SHOW_TEXT).nextNode();
      range.setStart(flag, 0);
      range.setEnd(flag, "--logged-cores".length);
      return Array.from({ length: 200 }, (_, i) => {
        code.parentElement.style.width = `${150 + i}px`;
        return range.getClientRects().length;
      });
    });
    assert.deepEqual(new Set(lines), new Set([1]));
  },
);

pageTest("a document with no parts has no tabs", { options: ["--summary"] }, async (page) => {
  assert.equal(await page.getByRole("tab").count(), 0);
  assert.match(await page.locator("main").innerText(), /Compile time\s+22\.0 s/);
});

const ONE_SLOW_HEADER = Object.fromEntries(
  ["a", "b", "c", "d", "e", "f"].map((unit) => [
    `${unit}.json`,
    trace(`${unit}.cpp`, 10000, [header(0, 4500, "/usr/include/heavy.h")]),
  ]),
);

pageTest("advice is a card with its rank, once", { files: ONE_SLOW_HEADER }, async (page) => {
  const card = page.locator(".cards > li").first();
  assert.equal(await card.locator(".rank").textContent(), "1");
  assert.match(await card.getByRole("heading").textContent(), /^[A-Z]/);
  assert.match(await card.innerText(), /saves[^]*Evidence[^]*Change/);
  assert.match(await card.innerText(), /heavy\.h/);
  const { red, green, blue } = await colorOf(card.locator(".badge"), "color");
  assert.ok(green > Math.max(red, blue) + 30);
});

const TORN = { ...ONE_SLOW_HEADER, "torn.json": trace("torn.cpp", 1000).slice(0, -60) };

pageTest("warnings come before the advice that they weaken", { files: TORN }, async (page) => {
  const [warning] = await boxes(page.locator(".findings .warning"));
  const [card] = await boxes(page.locator(".cards > li"));
  assert.ok(warning.bottom < card.top);
});

const KERNEL = "ck::kernel_gemm_xdl_cshuffle_v1";

pageTest(
  "the subject of why is not broken over lines",
  {
    files: {
      ...SAMPLE_BUILD,
      "tiny.json": trace("tiny.cpp", 3000, [template(0, 900, `${KERNEL}<1>`)]),
    },
    command: ["why", KERNEL, "build"],
  },
  async (page) => {
    const name = page.locator(".facts code").first();
    assert.equal(await name.textContent(), KERNEL);
    assert.equal(await name.evaluate((node) => node.getClientRects().length), 1);
  },
);
