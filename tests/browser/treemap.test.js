// The treemap of `size`, on samplePtx.
import assert from "node:assert/strict";
import { boxes, colorOf, pageTest, samplePtx, tabTo, takeFullName } from "./support.js";

const files = {
  "ops.ptx": samplePtx(),
  "ran.csv":
    "Kind,Agent_Id,Queue_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n" +
    "KERNEL_DISPATCH,1,1,_Z4gemmIfLi64EEvv,1,1000,2000\n",
};
const size = { files, command: ["size", "build/ops.ptx"] };

async function openMap(page, tab = "Map") {
  await page.getByRole("tab", { name: tab }).click();
  await page.locator(".treemap:visible [role=treeitem]").first().waitFor();
  return page.locator(".treemap:visible");
}

const tile = (map, start) => map.locator(`[role=treeitem][aria-label^="${start}"]`).first();

async function percent(map, start) {
  const [whole, part] = [await boxes(map.getByRole("tree")), await boxes(tile(map, start))];
  return Math.round((100 * part[0].width * part[0].height) / (whole[0].width * whole[0].height));
}

pageTest(
  "boxes are as large as their bytes, a click opens, and Back closes",
  size,
  async (page) => {
    const map = await openMap(page);
    assert.deepEqual([await percent(map, "gemm,"), await percent(map, "relu,")], [80, 20]);
    await tile(map, "gemm,").click({ position: { x: 5, y: 5 } });
    assert.equal(await percent(map, "gemm<float"), 75);
    assert.equal(await tile(map, "gemm<double").locator("span").textContent(), "double, 32");
    assert.match(await map.locator(".details").textContent(), /80\.0 kB \(80\.0%\).*2 instances/);
    await page.goBack();
    await tile(map, "relu,").waitFor();
    await map.getByRole("searchbox").fill("double");
    assert.equal(await map.getByRole("status").textContent(), "1 found: 20.0 kB (20.0%)");
    assert.equal(await percent(await openMap(page, "Architectures"), "sm_80,"), 100);
  },
);

pageTest(
  "the keys alone reach a kernel, and those that never ran are hatched",
  { ...size, options: ["--launched", "build/ran.csv"] },
  async (page) => {
    const map = await openMap(page);
    await tabTo(page, map.getByRole("tree"));
    for (const key of ["ArrowRight", "Enter", "ArrowRight", "ArrowRight", "f"])
      await page.keyboard.press(key);
    assert.equal(await takeFullName(page), "gemm<double, 32>()");
    assert.deepEqual(await map.locator(".hatched span").allTextContents(), ["double, 32"]);
  },
);

pageTest(
  "the map fits a dark phone, and cuts no size",
  { ...size, viewport: { width: 390, height: 800 }, colorScheme: "dark" },
  async (page) => {
    const map = await openMap(page);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
    const spare = await map.locator(".tiles small").evaluateAll((sizes) => {
      const right = (node) => node.getBoundingClientRect().right;
      return sizes.map((node) => right(node.parentElement) - right(node));
    });
    assert.ok(spare.length > 2 && Math.min(...spare) >= 0);
    assert.ok((await colorOf(tile(map, "relu,"), "color")).red > 200);
  },
);
