// Sorts, searches and pages a table that src/common/report/html_table.c wrote. A table that is too
// wide is stacked: each row has its name and its main figure on one line, and the rest below.
import { fullName } from "./data.js";
import { button, element, findAll, onKeys, onWidthChange, prose, targetOf } from "./dom.js";
import { formatCount, formatCountOf } from "./quantity.js";
import { SearchBox } from "./search.js";

/** @typedef {{further_rows: string}} TableData */

const FIRST_ROWS = 20;
const MIN_ROWS_TO_SEARCH = 13;

/** @param {HTMLElement} opener */
function nameOf(opener) {
  return fullName(Number(opener.dataset.name));
}

/**
 * @param {HTMLTableCellElement} cell
 * @returns {number | string}
 */
function sortKey(cell) {
  if (cell.dataset.value) return Number(cell.dataset.value);
  const [opener] = findAll(cell, ":scope > [data-name]");
  return opener ? nameOf(opener) : (cell.textContent ?? "");
}

/**
 * @param {HTMLTableRowElement} row
 * @param {RegExp} pattern
 */
function rowMatches(row, pattern) {
  return (
    [...row.cells].some((cell) => !cell.dataset.value && pattern.test(cell.textContent ?? "")) ||
    findAll(row, "[data-name]").some((opener) => pattern.test(nameOf(opener)))
  );
}

/**
 * Numbers come before texts, whichever way they go.
 * @param {HTMLTableRowElement[]} rows
 * @param {number} column
 * @param {number} sign 1 for ascending, or -1
 */
function sortRows(rows, column, sign) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  return rows
    .map((row) => ({ row, key: sortKey(row.cells[column]) }))
    .sort(({ key: a }, { key: b }) => {
      if (typeof a === "string" && typeof b === "string") return sign * compare(a, b);
      if (typeof a === "number" && typeof b === "number") return sign * (a - b);
      return typeof a === "number" ? -1 : 1;
    })
    .map(({ row }) => row);
}

/**
 * What a search cannot find, if the table's heading is one that report_heading in
 * src/common/report/top.h made for a cut list.
 * @param {HTMLElement} root
 */
function describeCut(root) {
  let heading = root.previousElementSibling;
  while (heading?.matches("p")) heading = heading.previousElementSibling;
  const cut = heading?.textContent?.match(/\((top [\d,]+ of [\d,]+)\)$/);
  return cut ? `Only the ${cut[1]} are in this page. \`--top 0\` keeps all.` : "";
}

export class Table {
  /**
   * @param {HTMLElement} root
   * @param {import("./address.js").ViewState} state
   * @param {TableData} data
   */
  constructor(root, state, data) {
    this.root = root;
    this.state = state;
    this.body = root.getElementsByTagName("tbody")[0];
    this.body.insertAdjacentHTML("beforeend", data.further_rows);
    this.titles = findAll(root, "th");
    this.given = [...this.body.rows];
    /** @type {Set<HTMLTableRowElement> | null} */
    this.matches = null;
    this.status = element("span", { class: "status", role: "status" });
    this.search = new SearchBox("Search full names", state, () => this.focusFirstName());
    this.more = button("", () => this.toggleAll());
    this.cut = element("span", { class: "status" }, prose(describeCut(root)));

    if (this.given.length > 1) this.titles.forEach((_, column) => this.makeSortable(column));
    if (this.given.length >= MIN_ROWS_TO_SEARCH) {
      root.prepend(element("div", { class: "tools" }, this.search.input, this.status));
      root.append(element("div", { class: "more" }, this.more, this.cut));
    }
    onKeys(this.body, {
      ArrowDown: (event) => this.moveFocus(event, 1),
      ArrowUp: (event) => this.moveFocus(event, -1),
    });
    onWidthChange(root, () => this.stackIfTooWide());
  }

  /**
   * Numbers go largest first and texts from A, then the other way, then as they were given.
   * @param {number} column
   */
  makeSortable(column) {
    const title = this.titles[column];
    const orders = ["ascending", "descending"];
    if (title.matches(".number")) orders.reverse();
    const sort = () => {
      const order = orders[orders.indexOf(title.getAttribute("aria-sort") ?? "") + 1];
      this.state.save({ sort: order && column, order });
    };
    if (title.textContent?.trim())
      title.replaceChildren(button(title.textContent.trim(), sort, { class: "" }));
  }

  toggleAll() {
    const showedAll = this.state.text("rows") === "all";
    this.state.save({ rows: showedAll ? "" : "all" });
    if (showedAll) this.more.scrollIntoView({ block: "nearest" });
  }

  focusFirstName() {
    const names = findAll(this.body, ".wide > [data-name]");
    (names[0] ?? findAll(this.body, "[data-name]")[0])?.focus();
  }

  /**
   * @param {KeyboardEvent} event
   * @param {number} step
   */
  moveFocus(event, step) {
    const cell = targetOf(event, "td");
    if (!(cell instanceof HTMLTableCellElement)) return;
    const openers = findAll(this.body, `td:nth-child(${cell.cellIndex + 1}) > [data-name]`);
    const next = openers[openers.findIndex((opener) => cell.contains(opener)) + step];
    if (!next) return;
    this.putInTabOrder(next.closest("tr"));
    next.focus();
  }

  /**
   * Tab stops at one row only, so that it can get past the table; the arrows reach the others.
   * @param {Element | null | undefined} row
   */
  putInTabOrder(row) {
    for (const opener of findAll(this.body, "[data-name]"))
      opener.tabIndex = row?.contains(opener) ? 0 : -1;
  }

  /**
   * Marks the sorted column, and shows the columns that derive from its measure.
   * @param {HTMLElement | undefined} sorted
   * @param {string} order
   */
  drawTitles(sorted, order) {
    const measures = this.titles.flatMap((title) => title.dataset.measure ?? []);
    const wanted = sorted?.dataset.measure ?? sorted?.textContent?.trim() ?? "";
    const measure = measures.includes(wanted) ? wanted : measures[0];
    for (const title of this.titles) {
      title.hidden = (title.dataset.measure ?? measure) !== measure;
      if (title === sorted) title.setAttribute("aria-sort", order);
      else title.removeAttribute("aria-sort");
    }
  }

  /**
   * Marks each row's name and main figure, and shades that figure in proportion to the largest.
   * @param {HTMLTableRowElement[]} rows
   * @param {HTMLElement | undefined} sorted
   */
  drawCells(rows, sorted) {
    const { titles, given } = this;
    const lead = titles.find((title) => title.matches(".wide")) ?? titles[0];
    const numbers = titles.filter((title) => title.matches(".number") && title !== lead);
    const main =
      numbers.find((title) => title === sorted) ??
      numbers.find((title) => title.matches("[data-main]")) ??
      numbers[0];
    const valueIn = (/** @type {HTMLTableRowElement} */ row) =>
      Math.abs(Number(row.cells[titles.indexOf(main)]?.dataset.value ?? 0));
    const isShaded = main === sorted || given.length >= MIN_ROWS_TO_SEARCH;
    const largest = isShaded ? given.reduce((max, row) => Math.max(max, valueIn(row)), 0) : 0;
    for (const row of rows) {
      titles.forEach((title, column) => {
        const cell = row.cells[column];
        cell.hidden = title.hidden;
        cell.dataset.title = title.textContent?.trim();
        cell.classList.toggle("lead", title === lead);
        cell.classList.toggle("main", title === main);
        cell.classList.toggle("blank", !cell.children.length && /^-?\s*$/.test(cell.textContent));
        cell.removeAttribute("style");
        if (title === main && largest && row.parentElement === this.body)
          cell.style.setProperty("--share", `${(100 * valueIn(row)) / largest}%`);
      });
    }
  }

  stackIfTooWide() {
    const [scroller] = findAll(this.root, ".scroller");
    scroller.classList.remove("stacked");
    scroller.classList.toggle("stacked", scroller.scrollWidth > scroller.clientWidth);
  }

  restore() {
    const { given, state, body } = this;
    this.search.restore((pattern) => {
      this.matches = pattern && new Set(given.filter((row) => rowMatches(row, pattern)));
    });
    const { matches } = this;
    const column = state.number("sort");
    const sorted = /** @type {HTMLElement | undefined} */ (this.titles[column]);
    const order = state.text("order") === "ascending" ? "ascending" : "descending";
    let found = given.filter((row) => matches?.has(row) ?? (sorted || !row.matches(".folded")));
    if (sorted) found = sortRows(found, column, order === "ascending" ? 1 : -1);
    const showsAll = state.text("rows") === "all";

    body.replaceChildren();
    for (const row of showsAll ? found : found.slice(0, FIRST_ROWS)) body.append(row);
    this.drawTitles(sorted, order);
    this.drawCells([...this.root.getElementsByTagName("tr")].slice(1), sorted);
    this.putInTabOrder(body.querySelector("[data-name]")?.closest("tr"));
    this.stackIfTooWide();
    const all = formatCountOf(given.length, "row");
    const isSome = matches || found.length < given.length;
    this.status.textContent = isSome ? `${formatCount(found.length)} of ${all}` : all;
    this.cut.hidden = !matches || !this.cut.textContent;
    this.more.hidden = found.length <= FIRST_ROWS;
    this.more.textContent = showsAll
      ? `Show the first ${FIRST_ROWS}`
      : `Show all ${formatCount(found.length)}`;
  }
}
