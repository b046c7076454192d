// Selects nodes in the picture that src/graph_run/report/drawing.c draws. Each is a `.node`, in the
// order of their numbers, with an id and a <title> of a few lines. A `.race` has its two numbers in
// `data-nodes`. The picture opens on the first node that has a finding.
import { describe, hint } from "./details.js";
import { button, element, findAll, onKeys, onWidthChange, targetOf } from "./dom.js";
import { formatCountOf } from "./quantity.js";
import { cycle } from "./search.js";

const GRAPH_HINT = "Click a node, or select one with the arrows. `N` goes to the next finding.";

/** @param {Element[]} nodes */
function boundsOf(nodes) {
  const boxes = nodes.map((node) => node.getBoundingClientRect());
  const left = Math.min(...boxes.map((box) => box.left));
  const top = Math.min(...boxes.map((box) => box.top));
  const right = Math.max(...boxes.map((box) => box.right));
  const bottom = Math.max(...boxes.map((box) => box.bottom));
  return new DOMRect(left, top, right - left, bottom - top);
}

export class LaunchGraph {
  /**
   * @param {HTMLElement} container
   * @param {import("./address.js").ViewState} state
   */
  constructor(container, state) {
    this.state = state;
    this.viewport = findAll(container, ".viewport")[0];
    this.nodes = findAll(container, ".node");
    this.faulty = findAll(container, ".node:is(.racing, .faulty)");
    this.races = findAll(container, ".race").map((line) =>
      (line.dataset.nodes ?? "").split(" ").map((number) => this.nodes[Number(number)]),
    );
    this.selected = this.nodes[0];
    this.details = element("div", { class: "details", "aria-live": "polite" });
    container.append(this.details, hint(GRAPH_HINT));

    const moveIn = (/** @type {HTMLElement[]} */ nodes, /** @type {number} */ step) => () =>
      this.select(cycle(nodes, this.selected, step));
    if (this.faulty.length) {
      const count = `${formatCountOf(this.faulty.length, "node")} with a finding`;
      const status = element("span", { class: "status" }, count);
      const next = button("Next finding", moveIn(this.faulty, 1));
      container.prepend(element("div", { class: "tools" }, status, next));
    }
    onKeys(this.viewport, {
      ArrowLeft: moveIn(this.nodes, -1),
      ArrowUp: moveIn(this.nodes, -1),
      ArrowRight: moveIn(this.nodes, 1),
      ArrowDown: moveIn(this.nodes, 1),
      n: moveIn(this.faulty, 1),
    });
    this.viewport.addEventListener("click", (event) => this.select(targetOf(event, ".node")));
    document.addEventListener("click", (event) => {
      const address = targetOf(event, ".findings a")?.getAttribute("href");
      const node = this.nodes.find(({ id }) => `#${id}` === address);
      if (!node) return;
      event.preventDefault();
      this.select(node);
      container.scrollIntoView({ block: "nearest" });
      this.viewport.focus({ preventScroll: true });
    });
    onWidthChange(this.viewport, () => this.reveal());
  }

  /** @param {HTMLElement | null | undefined} node */
  select(node) {
    if (!node) return;
    this.state.save({ select: this.nodes.indexOf(node) }, "select");
    this.reveal();
  }

  /** The nodes that race with the selected one. */
  rivals() {
    const pairs = this.races.filter((pair) => pair.includes(this.selected));
    return [...new Set(pairs.flat())].filter((node) => node !== this.selected);
  }

  /** Scrolls to the selected node, with its rivals if they fit. */
  reveal() {
    const { viewport, selected } = this;
    const { left, top } = viewport.getBoundingClientRect();
    const { clientWidth: width, clientHeight: height } = viewport;
    let wanted = boundsOf([selected, ...this.rivals()]);
    if (wanted.width > width || wanted.height > height) wanted = boundsOf([selected]);
    if (wanted.left < left || wanted.right > left + width)
      viewport.scrollLeft += wanted.left - left - (width - wanted.width) / 2;
    if (wanted.top < top || wanted.bottom > top + height)
      viewport.scrollTop += wanted.top - top - (height - wanted.height) / 2;
  }

  restore() {
    const { nodes } = this;
    this.selected.classList.remove("selected");
    this.selected = nodes[this.state.number("select")] ?? this.faulty[0] ?? nodes[0];
    this.selected.classList.add("selected");
    const [name, ...lines] = (this.selected.querySelector("title")?.textContent ?? "").split("\n");
    const rivals = this.rivals().map((node) => nodes.indexOf(node));
    const figures = lines.map((label) => ({ label, value: "" }));
    if (rivals.length) figures.push({ label: "races with", value: rivals.join(", ") });
    this.details.replaceChildren(...describe(element("code", {}, name), figures));
    this.reveal();
  }
}
