// Sorts, searches and pages a table that src/common/report/html_table.c wrote.
import { fullName } from "./data.js";
import { button, element, findAll, onKeys, targetOf } from "./dom.js";
import { formatCount, formatCountOf } from "./quantity.js";
import { searchBox } from "./search.js";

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

export class Table {
  /**
   * @param {HTMLElement} root
   * @param {TableData} data
   */
  constructor(root, data) {
    this.body = root.getElementsByTagName("tbody")[0];
    this.body.insertAdjacentHTML("beforeend", data.further_rows);
    this.titles = findAll(root, "th");
    this.given = [...this.body.rows];
    this.sorted = this.given;
    /** @type {RegExp | null} */
    this.pattern = null;
    this.showsAll = false;
    this.status = element("span", { class: "status", role: "status" });
    this.more = button("", () => this.toggleAll());

    if (this.given.length > 1) this.titles.forEach((_, column) => this.makeSortable(column));
    if (this.given.length >= MIN_ROWS_TO_SEARCH) this.addTools(root);
    onKeys(this.body, {
      ArrowDown: (event) => this.moveFocus(event, 1),
      ArrowUp: (event) => this.moveFocus(event, -1),
    });
    if (this.given.length >= MIN_ROWS_TO_SEARCH) this.drawShares(0);
    this.draw();
  }

  /** @param {HTMLElement} root */
  addTools(root) {
    const search = searchBox(
      "Search full names",
      (pattern) => {
        this.pattern = pattern;
        this.draw();
      },
      () => findAll(this.body, "[data-name]")[0]?.focus(),
    );
    root.prepend(element("div", { class: "tools" }, search, this.status));
    root.append(element("div", { class: "more" }, this.more));
  }

  /** @param {number} column */
  makeSortable(column) {
    const title = this.titles[column];
    if (title.textContent?.trim())
      title.replaceChildren(
        button(title.textContent.trim(), () => this.sort(column), { class: "" }),
      );
  }

  /**
   * Numbers go largest first and texts from A, then the other way, then as they were given.
   * @param {number} column
   */
  sort(column) {
    const title = this.titles[column];
    const orders = title.matches(".number")
      ? ["descending", "ascending"]
      : ["ascending", "descending"];
    const order = orders[orders.indexOf(title.getAttribute("aria-sort") ?? "") + 1];
    for (const other of this.titles) other.removeAttribute("aria-sort");
    this.sorted = this.given;
    if (order) {
      title.setAttribute("aria-sort", order);
      const sign = order === "ascending" ? 1 : -1;
      const { compare } = new Intl.Collator("en", { numeric: true });
      this.sorted = this.given
        .map((row) => ({ row, key: sortKey(row.cells[column]) }))
        .sort(({ key: a }, { key: b }) => {
          if (typeof a === "string" && typeof b === "string") return sign * compare(a, b);
          if (typeof a === "number" && typeof b === "number") return sign * (a - b);
          return typeof a === "number" ? -1 : 1;
        })
        .map(({ row }) => row);
    }
    this.drawShares(order ? column : 0);
    this.draw();
  }

  /**
   * Shades each number of one column in proportion to the largest.
   * @param {number} column
   */
  drawShares(column) {
    const values = this.given.map((row) => Math.abs(Number(row.cells[column].dataset.value ?? 0)));
    const largest = values.reduce((a, b) => Math.max(a, b), 0);
    this.given.forEach((row, i) => {
      for (const cell of row.cells) cell.removeAttribute("style");
      if (largest)
        row.cells[column].style.setProperty("--share", `${(100 * values[i]) / largest}%`);
    });
  }

  toggleAll() {
    this.showsAll = !this.showsAll;
    this.draw();
    if (!this.showsAll) this.more.scrollIntoView({ block: "nearest" });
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

  draw() {
    const { pattern, given } = this;
    const found = pattern ? this.sorted.filter((row) => rowMatches(row, pattern)) : this.sorted;
    const shown = this.showsAll ? found : found.slice(0, FIRST_ROWS);
    this.body.replaceChildren();
    for (const row of shown) this.body.append(row);
    this.putInTabOrder(this.body.querySelector("[data-name]")?.closest("tr"));
    const all = formatCountOf(given.length, "row");
    this.status.textContent = pattern ? `${formatCount(found.length)} of ${all}` : all;
    this.more.hidden = found.length <= FIRST_ROWS;
    this.more.textContent = this.showsAll
      ? `Show the first ${FIRST_ROWS}`
      : `Show all ${formatCount(found.length)}`;
  }
}
