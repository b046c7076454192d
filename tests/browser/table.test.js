import assert from "node:assert/strict";
import { hasFocus, openTable, pageTest, tabTo, takeFullName, template, trace } from "./support.js";

// Family1 takes 10 ms and Family150 1.50 s, so that the times sort wrongly as text.
const NUMBERS = Array.from({ length: 150 }, (_, i) => i + 1);
const events = NUMBERS.map((n) => template(n * 2000, n * 10, `Family${n}<int>`));
const FAMILIES = { files: { "a.json": trace("a.cpp", 700000, events) }, options: ["--top", "0"] };

const names = (table) => table.locator("td.wide").allTextContents();
const families = (numbers) => numbers.map((n) => `Family${n}`);
const COSTLIEST_FIRST = families(NUMBERS).reverse();

pageTest("a long table shows its first rows, and the rest on request", FAMILIES, async (page) => {
  const table = await openTable(page, "Family");
  assert.deepEqual(await names(table), COSTLIEST_FIRST.slice(0, 20));
  await table.getByRole("button", { name: "Show all 150" }).click();
  assert.deepEqual(await names(table), COSTLIEST_FIRST);
});

pageTest("a title sorts all rows one way, the other way, and back", FAMILIES, async (page) => {
  const table = await openTable(page, "Family");
  const sortBy = async (name) => {
    await table.locator("thead").getByRole("button", { name, exact: true }).click();
    return (await names(table)).slice(0, 12);
  };
  assert.deepEqual(await sortBy("Total"), COSTLIEST_FIRST.slice(0, 12));
  assert.deepEqual(await sortBy("Total"), families(NUMBERS.slice(0, 12)));
  assert.equal(await table.locator("[aria-sort=ascending]").textContent(), "Total");
  assert.deepEqual(await sortBy("Total"), COSTLIEST_FIRST.slice(0, 12));
  assert.equal(await table.locator("[aria-sort]").count(), 0);
  assert.deepEqual(await sortBy("Family"), families(NUMBERS.slice(0, 12)));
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
