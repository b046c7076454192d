// The search box of a table or chart.
import { element, findAll, onKeys, targetOf } from "./dom.js";

/**
 * A case-insensitive pattern for the text, with one capture group.
 * @param {string} text
 */
export function patternFor(text) {
  const wanted = text.trim();
  return wanted ? new RegExp(`(${wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i") : null;
}

/** A search box whose text is in the address. */
export class SearchBox {
  /**
   * @param {string} label
   * @param {import("./address.js").ViewState} state
   * @param {(step: number) => void} advance on Enter with 1, and with Shift -1
   */
  constructor(label, state, advance) {
    this.state = state;
    this.input = element("input", {
      type: "search",
      placeholder: label,
      "aria-label": label,
      spellcheck: "false",
    });
    /** @type {string | undefined} */
    this.shown = undefined;
    this.input.addEventListener("input", () => state.save({ search: this.input.value }, "search"));
    onKeys(this.input, { Enter: () => advance(1), "Shift+Enter": () => advance(-1) });
  }

  /**
   * Shows the address's text.
   * @param {(pattern: RegExp | null) => void} changed is called if that is a new one
   */
  restore(changed) {
    const text = this.state.text("search");
    if (text === this.shown) return;
    this.shown = text;
    if (this.input.value !== text) this.input.value = text;
    changed(patternFor(text));
  }
}

/**
 * The item that is `step` away from `current`, wrapping around. If `current` is not in the list,
 * the first or the last.
 * @template Item
 * @param {Item[]} items
 * @param {Item | undefined} current
 * @param {number} step
 */
export function cycle(items, current, step) {
  const at = current === undefined ? -1 : items.indexOf(current);
  return items.at(at < 0 ? Math.min(step, 0) : (at + step) % items.length);
}

/** "/" goes to the search box of what has the focus, or else to the first one in view. */
export function installSearchKey() {
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || targetOf(event, "input, dialog")) return;
    const box =
      targetOf(event, "[data-widget]")?.querySelector("input") ??
      findAll(document, "[type=search]").find((input) => input.getBoundingClientRect().top > 0);
    if (!box) return;
    event.preventDefault();
    box.focus();
  });
}
