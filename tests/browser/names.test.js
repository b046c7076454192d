// Names come out as they went in, whatever is in them and however long they are.
import assert from "node:assert/strict";
import { isUtf8 } from "node:buffer";
import { test } from "node:test";
import {
  forEachTab,
  header,
  ninjaLog,
  openFlame,
  openTable,
  openTimeline,
  pageTest,
  reportBytes,
  takeFullName,
  template,
  trace,
} from "./support.js";

/** A build with one instantiation for each name, the first of them the costliest. */
function buildOf(names) {
  const events = names.map((name, i) => template(i * 1000, 900 - i, name));
  return { "a.json": trace("a.cpp", 2000 * names.length + 10, events) };
}

async function fullNames(page, table) {
  const names = [];
  for (const opener of await table.locator("td.wide > .name").all()) {
    await opener.click();
    names.push(await takeFullName(page));
  }
  return names;
}

const MARKUP = "</script><script>alert(1)</script><img src=x onerror=alert(2)>";
const HOSTILE = [
  [MARKUP],
  ["A<!--<script>"],
  ["B<\"'&amp;`${x}` %s%n</style></table>]]>>"],
  ["C<\t0\t\n\x1b[2J\u202e>", "C<\\x090\\x09\\x0a\\x1b[2J\\u202e>"],
  ["D<größe, 行列, 🙂>"],
  [`E${">".repeat(300)}${"<Deep".repeat(3000)}${">".repeat(2900)}`],
];

pageTest(
  "hostile templates stay text",
  { files: buildOf(HOSTILE.map(([name]) => name)) },
  async (page) => {
    await forEachTab(page, async () =>
      assert.equal(await page.locator("img, main script").count(), 0),
    );
    const expected = HOSTILE.map((spellings) => spellings.at(-1));
    assert.deepEqual(await fullNames(page, await openTable(page, "Instantiation")), expected);
  },
);

const PACKED_LAST = [...Array.from({ length: 120 }, (_, i) => `Filler${i}<int>`), MARKUP];

pageTest(
  "hostile templates in the compressed rows stay text",
  { files: buildOf(PACKED_LAST), options: ["--top", "0"] },
  async (page) => {
    const table = await openTable(page, "Instantiation");
    await table.getByRole("searchbox").fill("</script>");
    assert.deepEqual(await table.locator("td.wide").allTextContents(), [MARKUP]);
  },
);

const HOSTILE_PATH = "<img src=x onerror=alert(3)><!--&lt;";
const HOSTILE_BUILD = {
  "a.json": trace(`${HOSTILE_PATH}.cpp`, 4000, [header(0, 1000, `${HOSTILE_PATH}.h`)]),
  [`${HOSTILE_PATH}.json`]: '{"traceEvents":[{"ph":',
  ".ninja_log": ninjaLog([[0, 9000, MARKUP]]),
};

pageTest("hostile paths stay text in charts and prose", { files: HOSTILE_BUILD }, async (page) => {
  assert.ok((await page.locator("main").textContent()).includes(`${HOSTILE_PATH}.json`));
  const flame = await openFlame(page, `${HOSTILE_PATH}.h`);
  await flame.getByRole("treeitem").last().hover();
  assert.ok((await page.getByRole("tooltip").textContent()).startsWith(`${HOSTILE_PATH}.h`));
  await (await openTimeline(page)).locator(".details .name").click();
  assert.equal(await takeFullName(page), MARKUP);
  assert.equal(await page.locator("img").count(), 0);
});

const LATIN_1 = { "a.json": Buffer.from(buildOf(["Bad<\xff\xc3>"])["a.json"], "latin1") };

pageTest("bytes that are not UTF-8 are replaced", { files: LATIN_1 }, async (page) => {
  assert.deepEqual(await fullNames(page, await openTable(page, "Instantiation")), [
    "Bad<\ufffd\ufffd>",
  ]);
  assert.ok(isUtf8(await reportBytes(LATIN_1)));
});

// 140 KB, of which no part repeats within deflate's window.
const scrambled = (i) => (Math.imul(i + 1, 0x9e3779b1) >>> 0).toString(36);
const HUGE_ARGUMENT = `ck::Tuple<${Array.from({ length: 7000 }, (_, i) => `ck::Dim<_${scrambled(i)}>`).join(", ")}>`;
const hugeNames = (count) =>
  Array.from({ length: count }, (_, i) => `ck::Kernel<${HUGE_ARGUMENT}, ${i}>`);

test("an argument that many names share is stored once", async () => {
  const few = await reportBytes(buildOf(hugeNames(2)), "--top", "0");
  const many = await reportBytes(buildOf(hugeNames(60)), "--top", "0");
  assert.ok(many.includes(", 59&gt;"));
  assert.ok(many.length - few.length < HUGE_ARGUMENT.length);
});

pageTest(
  "a huge name is found by its hidden middle, and shown whole",
  { files: buildOf([...hugeNames(1), ...PACKED_LAST]) },
  async (page) => {
    const table = await openTable(page, "Instantiation");
    const needle = `_${scrambled(3500)}`;
    assert.ok(!(await table.textContent()).includes(needle));
    await table.getByRole("searchbox").fill(needle.toUpperCase());
    await table.locator("td.wide > .name").click();
    await page.getByRole("dialog").waitFor();
    assert.deepEqual(await page.locator("dialog mark").allTextContents(), [needle]);
    assert.equal(await takeFullName(page), hugeNames(1)[0]);
  },
);

const LONG = `ns::${"Long".repeat(20)}`;
const NESTED = `ns::Outer<ns::Pair<${LONG}, ${LONG}>, 1, 2, ns::Less<&ns::operator<>>::run`;

pageTest(
  "the dialog indents a name, but copies it as written",
  { files: buildOf([NESTED]), permissions: ["clipboard-read", "clipboard-write"] },
  async (page) => {
    await (await openTable(page, "Instantiation")).locator("td.wide > .name").click();
    const lines = async () => (await page.locator("dialog pre").textContent()).split("\n");
    assert.deepEqual(await lines(), [
      "ns::Outer<",
      "  ns::Pair<",
      `    ${LONG},`,
      `    ${LONG}>,`,
      "  1, 2,",
      "  ns::Less<&ns::operator<>>::run",
    ]);
    await page.getByLabel("Namespaces").uncheck();
    assert.equal((await lines()).at(-1), "  1, 2, Less<&operator<>>::run");
    await page.getByRole("button", { name: "Copy" }).click();
    await page.getByRole("button", { name: "Copied" }).waitFor();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), NESTED);
  },
);
