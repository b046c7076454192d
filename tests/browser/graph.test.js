// The drawing of a graph, in the report of `graph run`.
import assert from "node:assert/strict";
import {
  boxes,
  cellsOutOfView,
  colorOf,
  nextFrame,
  pageTest,
  tabTo,
  whenReady,
} from "./support.js";

/**
 * A diamond whose two sides write the same memory, a graph too wide for boxes, and two chains
 * whose last two nodes race. */
const PROGRAM = `#include <hip/hip_runtime.h>
#include <initializer_list>
template <class T> __global__ void put(T *to) { *to = 1; }

static hipGraphNode_t add(hipGraph_t graph, int *to, hipGraphNode_t *after, size_t count) {
    void *arguments[] = {&to};
    hipKernelNodeParams kernel = {};
    kernel.func = (void *)put<int>, kernel.kernelParams = arguments;
    kernel.gridDim = kernel.blockDim = 1;
    hipGraphNode_t node;
    (void)hipGraphAddKernelNode(&node, graph, after, count, &kernel);
    return node;
}

static void launch(hipGraph_t graph) {
    hipGraphExec_t exec;
    (void)hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0);
    (void)hipGraphLaunch(exec, nullptr), (void)hipDeviceSynchronize();
}

int main() {
    int *memory;
    hipGraph_t diamond, wide;
    (void)hipMalloc(&memory, 4096);
    (void)hipGraphCreate(&diamond, 0), (void)hipGraphCreate(&wide, 0);
    hipGraphNode_t top = add(diamond, memory, nullptr, 0);
    hipGraphNode_t sides[] = {add(diamond, memory, &top, 1), add(diamond, memory, &top, 1)};
    add(diamond, memory, sides, 2);
    for (int i = 0; i < 40; i++)
        add(wide, memory + 16 * i, nullptr, 0);
    launch(diamond), launch(wide);
    for (int length : {31, 121}) {
        hipGraph_t chain;
        (void)hipGraphCreate(&chain, 0);
        hipGraphNode_t last = add(chain, memory, nullptr, 0);
        for (int i = 1; i < length; i++)
            last = add(chain, memory, &last, 1);
        add(chain, memory + length, &last, 1), add(chain, memory + length, &last, 1);
        launch(chain);
    }
}
`;

const RUN = {
  files: { "a.hip": PROGRAM },
  command: ["graph", "run"],
  flag: "--report",
  options: ["build/a.hip"],
  status: 1,
};

const contains = (outer, inner) =>
  outer.left <= inner.left &&
  inner.right <= outer.right &&
  outer.top <= inner.top &&
  inner.bottom <= outer.bottom;

async function checkDiamond(picture) {
  const [top, left, right, bottom] = await boxes(picture.locator(".node rect"));
  assert.ok(top.bottom < left.top && left.bottom < bottom.top);
  assert.ok(Math.abs(left.top + left.bottom - right.top - right.bottom) < 1);
  assert.ok(left.right < right.left);
  assert.equal(await picture.locator(".edge").count(), 4);
  const [race] = await boxes(picture.locator(".race"));
  assert.ok(race.left <= left.right && right.left <= race.right);

  const nodes = await picture.locator(".node").all();
  for (const [i, node] of nodes.entries()) {
    const { red, blue } = await colorOf(node.locator("rect"), "stroke");
    assert.equal(red > blue, i === 1 || i === 2, `node ${i} is red only if it races`);
    assert.equal(await node.locator(".name").textContent(), `${i} put<int>`);
    const [box] = await boxes(node.locator("rect"));
    for (const text of await boxes(node.locator("text"))) assert.ok(contains(box, text));
  }
}

async function checkWide(picture) {
  const [frame] = await boxes(picture);
  const dots = await boxes(picture.locator(".node rect"));
  assert.equal(new Set(dots.map((dot) => dot.top)).size, 40);
  assert.ok(dots.every((dot) => contains(frame, dot)));
}

const widgetOf = (page, number) =>
  page.locator(".launch-graph", { has: page.getByRole("img", { name: `Graph ${number}` }) });

async function checkRaceInView(graph) {
  const [frame] = await boxes(graph.locator(".viewport"));
  const racing = await boxes(graph.locator(".racing rect"));
  assert.deepEqual(
    racing.map((node) => contains(frame, node)),
    [true, true],
  );
  assert.match(await graph.locator(".legend").innerText(), /race or bad access\s+these two race/);
}

async function checkLongChain(page) {
  const graph = widgetOf(page, 4);
  const selection = () => graph.locator(".details").innerText();
  assert.deepEqual(await graph.locator("text").allTextContents(), ["121", "122"]);
  assert.match(await selection(), /^121: .*put<int>[^]*a\.hip:\d+[^]*races with 122/);
  const table = page.locator(".table").last();
  const numbers = async () => (await table.locator("td:first-child").allTextContents()).slice(0, 3);
  assert.deepEqual(await numbers(), ["121", "122", "0"]);
  assert.equal(await table.locator("td[style]").count(), 0, "a node's number has no bar");
  await table.getByRole("searchbox").fill("121");
  assert.deepEqual(await numbers(), ["121"]);

  await graph.getByRole("button", { name: "Next finding" }).click();
  await tabTo(page, graph.locator(".viewport"));
  await page.keyboard.press("ArrowRight");
  assert.match(await selection(), /^0: /);
  assert.equal(await graph.locator(".viewport").evaluate((node) => node.scrollLeft), 0);
  await page.waitForFunction(() => location.hash.includes("select=0"));
  await page.reload();
  await whenReady(page);
  assert.match(await selection(), /^0: /);
  await page.locator(".findings li", { hasText: "Graph 4" }).getByRole("link").click();
  const [node] = await boxes(graph.locator(".racing"));
  assert.ok(contains({ left: 0, top: 0, right: 1280, bottom: 900 }, node));
}

// One compile serves all that is checked.
pageTest("graphs are drawn in their order, with the race marked", RUN, async (page) => {
  assert.equal(await page.title(), "build · kernkit graph run build/a.hip · 2025-03-14");
  assert.match(await page.locator(".findings .error").first().innerText(), /Graph 1: .*\[race\]/s);
  await checkDiamond(page.getByRole("img", { name: "Graph 1" }));
  await checkWide(page.getByRole("img", { name: "Graph 2" }));
  for (const number of [3, 4]) await checkRaceInView(widgetOf(page, number));
  await checkLongChain(page);

  await page.getByRole("button", { name: "Dark" }).click();
  await page.setViewportSize({ width: 390, height: 740 });
  await nextFrame(page);
  await nextFrame(page);
  assert.deepEqual(await cellsOutOfView(page), []);
  for (const number of [1, 3, 4]) await checkRaceInView(widgetOf(page, number));
  await checkDiamond(page.getByRole("img", { name: "Graph 1" }));
});
