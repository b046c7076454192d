// The details of one bar or frame, shown in a tooltip and in the panel for the selection.
import { element, prose } from "./dom.js";
import { clamp } from "./quantity.js";

/** @typedef {{label: string, value: string, color?: string}} Figure */

/**
 * @param {string} color the name of a colour variable in the style sheet
 */
export function swatch(color) {
  return element("i", { class: "swatch", style: `background:var(--${color})` });
}

/**
 * @param {Node} title
 * @param {Figure[]} figures
 * @param {string} remark prose
 */
export function describe(title, figures, remark = "") {
  const items = figures.map(({ label, value, color }) =>
    element(
      "span",
      {},
      ...(color ? [swatch(color)] : []),
      `${label} `,
      element("b", {}, value),
      " ",
    ),
  );
  return [
    element("div", {}, title, " "),
    element("div", { class: "figures" }, ...items, element("span", {}, prose(remark))),
  ];
}

/** @param {string} keys prose in which backticks mark keys */
export function hint(keys) {
  return element("p", { class: "hint" }, prose(keys, "kbd"));
}

export class Tooltip {
  /** @param {HTMLElement} chart */
  constructor(chart) {
    this.box = element("div", { class: "tip", role: "tooltip", hidden: "" });
    document.body.append(this.box);
    for (const type of ["pointerleave", "pointerdown", "keydown", "wheel"])
      chart.addEventListener(type, () => this.hide(), { passive: true });
  }

  /**
   * @param {MouseEvent} pointer
   * @param {Node[]} content
   */
  show({ clientX, clientY }, content) {
    const { box } = this;
    box.replaceChildren(...content);
    box.hidden = false;
    const left = clamp(clientX + 12, 8, document.documentElement.clientWidth - box.offsetWidth - 8);
    const fitsBelow = clientY + 20 + box.offsetHeight < innerHeight;
    const top = fitsBelow ? clientY + 18 : clientY - 10 - box.offsetHeight;
    box.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
  }

  hide() {
    this.box.hidden = true;
  }
}
