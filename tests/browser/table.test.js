import assert from "node:assert/strict";
import {
  boxes,
  hasFocus,
  openTable,
  pageTest,
  tabTo,
  takeFullName,
  template,
  trace,
} from "./support.js";

// Family1 takes 10 ms and Family150 1.50 s, so that the times sort wrongly as text.
const NUMBERS = Array.from({ length: 150 }, (_, i) => i + 1);
const events = NUMBERS.map((n) => template(n * 2000, n * 10, `Family${n}<int>`));
const FAMILIES = { files: { "a.json": trace("a.cpp", 700000, events) }, options: ["--top", "0"] };

const names = (table) => table.locator("td.wide").allTextContents();
const familyNames = (numbers) => numbers.map((n) => `Family${n}`);
const COSTLIEST_FIRST = familyNames(NUMBERS).reverse();

pageTest("a long table shows its first rows, and the rest on request", FAMILIES, async (page) => {
  const table = await openTable(page, "Family");
  assert.deepEqual(await names(table), COSTLIEST_FIRST.slice(0, 20));
  await table.getByRole("button", { name: "Show all 150" }).click();
  assert.deepEqual(await names(table), COSTLIEST_FIRST);
});

pageTest("a title sorts all rows one way, the other way, and back", FAMILIES, async (page) => {
  const table = await openTable(page, "Family");
  const firstAfterSort = async (name) => {
    await sortBy(table, name);
    return (await names(table)).slice(0, 12);
  };
  assert.deepEqual(await firstAfterSort("Total"), COSTLIEST_FIRST.slice(0, 12));
  assert.deepEqual(await firstAfterSort("Total"), familyNames(NUMBERS.slice(0, 12)));
  assert.equal(await table.locator("[aria-sort=ascending]").textContent(), "Total");
  assert.deepEqual(await firstAfterSort("Total"), COSTLIEST_FIRST.slice(0, 12));
  assert.equal(await table.locator("[aria-sort]").count(), 0);
  assert.deepEqual(await firstAfterSort("Family"), familyNames(NUMBERS.slice(0, 12)));
});

pageTest("a search covers all rows, and takes its text literally", FAMILIES, async (page) => {
  const table = await openTable(page, "Family");
  await table.getByRole("searchbox").fill("family15");
  assert.deepEqual(await names(table), ["Family150", "Family15"]);
  assert.equal(await table.getByRole("status").textContent(), "2 of 150 rows");
  await table.getByRole("searchbox").fill("family.*(");
  assert.deepEqual(await names(table), []);
  await table.getByRole("searchbox").fill("");
  assert.equal((await names(table)).length, 20);
});

pageTest("the keys alone search, sort and open a name", FAMILIES, async (page) => {
  const table = await openTable(page, "Family");
  await tabTo(page, table.getByRole("button", { name: "Family", exact: true }));
  await page.keyboard.press("Enter");
  await page.keyboard.type("/y15");
  assert.deepEqual(await names(table), ["Family15", "Family150"]);
  for (const key of ["Enter", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.equal(await takeFullName(page), "Family150");
  assert.ok(await hasFocus(table.getByRole("button", { name: "Family150" })));
});

/** A row's cells that are in view, by their titles. */
async function figures(table, name) {
  const titles = await table.locator("th:visible").allTextContents();
  const row = table.locator("tbody tr", { has: table.page().getByText(name, { exact: true }) });
  const cells = await row.locator("td:visible").allTextContents();
  assert.equal(cells.length, titles.length);
  return Object.fromEntries(titles.map((title, i) => [title.trim(), cells[i]]));
}

const sortBy = (table, name) =>
  table.locator("thead").getByRole("button", { name, exact: true }).click();

// Of 22 s, ck::Gemm takes 3 s, 1.5 s of it itself; outer.h takes 1 s, 750 ms of it itself.
pageTest("the share is of the time that the table is sorted by", {}, async (page) => {
  const families = await openTable(page, "Family");
  assert.equal((await figures(families, "ck::Gemm"))["Share (Self)"], "6.8%");
  await sortBy(families, "Total");
  const byTotal = await figures(families, "ck::Gemm");
  assert.deepEqual([byTotal["Share (Total)"], byTotal["Share (Self)"]], ["13.6%", undefined]);

  const headers = await openTable(page, "Header");
  assert.equal((await figures(headers, "outer.h"))["Share (Total)"], "4.5%");
  await sortBy(headers, "Self");
  assert.equal((await figures(headers, "outer.h"))["Share (Self)"], "3.4%");
});

// Run is nearly all of Gemm, and Kernel of Run. Gemm and Run take no time themselves.
const CHAIN = [
  template(0, 9000, "Gemm<1>"),
  template(1, 8998, "Run<1>"),
  template(2, 8996, "Kernel<1, true>"),
  ...NUMBERS.slice(0, 20).map((n) => template(9000 + n * 300, 100 + n, `Small${n}<int>`)),
];
const CHAINED = { files: { "a.json": trace("a.cpp", 40000, CHAIN) }, options: ["--top", "15"] };

pageTest("a search finds folded rows, and says what it cannot find", CHAINED, async (page) => {
  const table = await openTable(page, "Instantiation");
  assert.deepEqual((await names(table)).slice(0, 2), ["Gemm<1>", "Small20<int>"]);
  await table.getByRole("searchbox").fill("kernel<");
  assert.equal((await figures(table, "Kernel")).Total, "9.00 s");
  await table.getByRole("searchbox").fill("small1<");
  assert.match(await table.innerText(), /0 of 17 rows[^]*Only the top 17 of 23 are in this page/);
});

pageTest("a sort by total time has the families with little self time", CHAINED, async (page) => {
  const table = await openTable(page, "Family");
  await sortBy(table, "Total");
  assert.deepEqual((await names(table)).slice(0, 3), ["Gemm", "Run", "Kernel"]);
});

pageTest(
  "Enter in a search goes to the name, and not to a file before it",
  CHAINED,
  async (page) => {
    const table = await openTable(page, "Instantiation");
    await table.getByRole("searchbox").fill("run<");
    for (const key of ["Enter", "Enter"]) await page.keyboard.press(key);
    assert.equal(await takeFullName(page), "Run<1>");
  },
);

pageTest(
  "a total stays last, and an address with no such column sorts nothing",
  {},
  async (page) => {
    const phases = page.locator("h2:text-is('Phases') + .table");
    await sortBy(phases, "Time");
    const labels = await phases.locator("td:first-child").allTextContents();
    assert.equal(labels.indexOf("Total"), labels.length - 1);
    await page.evaluate(
      () => (location.hash = location.hash.replace(/sort=\d+/, "sort=99&name=99999&0.zoom=-5")),
    );
    await phases.locator("[aria-sort]").waitFor({ state: "detached" });
  },
);

pageTest(
  "on a phone, a name has the sorted figure beside it",
  { viewport: { width: 390, height: 800 } },
  async (page) => {
    const table = await openTable(page, "Family");
    for (const [title, figure] of [
      ["Total", "3.00 s"],
      ["Self", "1.50 s"],
    ]) {
      await sortBy(table, title);
      const row = table.locator("tbody tr").first();
      const [[name], [beside]] = [
        await boxes(row.locator(".wide")),
        await boxes(row.getByText(figure).first()),
      ];
      assert.ok(name.top === beside.top && name.right <= beside.left && beside.right < 390, title);
    }
  },
);
