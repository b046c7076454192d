// A flame graph, with the root on top. Only the frames that are wide enough to see are elements.
import { Tooltip, describe, hint } from "./details.js";
import { button, element, findAll, onKeys, onWidthChange, place, targetOf } from "./dom.js";
import { pathToRoot, readFrames, searchFrames } from "./flame_model.js";
import { withoutQualifiers } from "./indent.js";
import { nameButton } from "./name_dialog.js";
import { clamp, formatCount, formatCountOf, formatDuration, formatShare } from "./quantity.js";
import { SearchBox, cycle } from "./search.js";

/** @typedef {import("./flame_model.js").Frame} Frame */

const FRAME_HEIGHT = 21;
const ANCESTORS_IN_VIEW = 3;
const MIN_FRAME_WIDTH = 1.5;
const MIN_LABEL_WIDTH = 26;
const LABEL_CHARACTER_WIDTH = 7;
const FLAME_HINT =
  "Click a frame to zoom. Arrows select, `Enter` zooms, `Esc` zooms out, `F` opens the name.";

/**
 * A number from 0 to 1 that depends only on the text.
 * @param {string} text
 */
function hashToFraction(text) {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
  return (hash >>> 0) / 2 ** 32;
}

export class Flame {
  /**
   * @param {HTMLElement} container
   * @param {import("./address.js").ViewState} state
   * @param {import("./flame_model.js").FlameData} data
   */
  constructor(container, state, data) {
    const { root, frames } = readFrames(data);
    this.state = state;
    this.root = root;
    this.frames = frames;
    this.arePaths = data.are_paths;
    this.idPrefix = `frame_${container.dataset.widget}_`;
    this.zoomed = root;
    this.selected = root;
    /** @type {Set<Frame> | undefined} */
    this.matches = undefined;

    this.graph = element("div", { class: "frames", role: "tree", tabindex: "0" });
    this.graph.ariaLabel = "Flame graph";
    this.status = element("span", { class: "status", role: "status" });
    this.details = element("div", { class: "details" });
    this.viewport = element("div", { class: "viewport" }, this.graph);
    this.search = new SearchBox("Search the graph", state, (step) =>
      this.select(cycle([...(this.matches ?? [])], this.selected, step)),
    );
    const reset = button("Reset zoom", () => this.zoom(root));
    container.append(
      element("div", { class: "tools" }, this.search.input, this.status, reset),
      this.viewport,
      this.details,
      hint(FLAME_HINT),
    );
    this.listenToPointer();
    this.listenToKeys();
    onWidthChange(this.graph, () => this.draw());
  }

  listenToPointer() {
    const tip = new Tooltip(this.graph);
    const frameAt = (/** @type {Event} */ event) => {
      const box = targetOf(event, "[role=treeitem]");
      return box && (this.frames[Number(box.id.slice(this.idPrefix.length))] ?? this.root);
    };
    this.graph.addEventListener("click", (event) => this.zoom(frameAt(event) ?? this.zoomed));
    this.graph.addEventListener("pointermove", (event) => {
      const frame = frameAt(event);
      if (frame) tip.show(event, describe(element("code", {}, frame.label), this.figures(frame)));
      else tip.hide();
    });
  }

  listenToKeys() {
    const sibling = (/** @type {number} */ step) => {
      const siblings = this.selected.parent?.children ?? [];
      return siblings[siblings.indexOf(this.selected) + step];
    };
    onKeys(this.graph, {
      ArrowUp: () => this.select(this.selected.parent),
      ArrowDown: () => this.select(this.selected.children[0]),
      ArrowLeft: () => this.select(sibling(-1)),
      ArrowRight: () => this.select(sibling(1)),
      Enter: () => this.zoom(this.selected),
      Escape: () => this.zoom(this.root),
      f: () => findAll(this.details, "[data-name]")[0]?.click(),
    });
  }

  /** @param {RegExp | null} pattern */
  find(pattern) {
    const found = pattern && searchFrames(this.frames, pattern);
    this.matches = found ? new Set(found.matches) : undefined;
    this.status.textContent = found
      ? `${formatCountOf(found.matches.length, "frame")}: ${formatDuration(found.totalUs)}` +
        ` (${formatShare(found.totalUs, this.root.totalUs)})`
      : formatCountOf(this.frames.length, "frame");
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.save(frame, frame);
  }

  /**
   * Selects a frame, and zooms as little as it takes to show it.
   * @param {Frame | undefined} frame
   */
  select(frame) {
    if (!frame) return;
    let { zoomed } = this;
    const line = pathToRoot(frame);
    if (!line.includes(this.zoomed) || this.widthOf(frame) < 2 * MIN_FRAME_WIDTH) {
      const widestUs = (frame.totalUs * this.graph.clientWidth) / MIN_LABEL_WIDTH;
      const above = new Set(pathToRoot(this.zoomed));
      const fitting = line.filter(({ totalUs }) => totalUs <= widestUs);
      zoomed = fitting.find((other) => above.has(other)) ?? fitting.at(-1) ?? frame;
    }
    this.save(zoomed, frame, "select");
  }

  /**
   * @param {Frame} zoomed
   * @param {Frame} selected
   * @param {string} [gesture]
   */
  save(zoomed, selected, gesture) {
    const zoom = zoomed === this.root ? "" : zoomed.index;
    this.state.save({ zoom, select: selected === zoomed ? "" : selected.index }, gesture);
    this.graph.querySelector("[aria-selected]")?.scrollIntoView({ block: "nearest" });
  }

  restore() {
    const { state, frames, viewport, zoomed: before } = this;
    this.zoomed = frames[state.number("zoom")] ?? this.root;
    this.selected = frames[state.number("select")] ?? this.zoomed;
    this.search.restore((pattern) => this.find(pattern));
    this.draw();
    // What is below a frame matters more than how it is reached.
    if (this.zoomed !== before)
      viewport.scrollTop = (this.zoomed.depth - ANCESTORS_IN_VIEW) * FRAME_HEIGHT;
    const top = this.selected.depth * FRAME_HEIGHT;
    const room = viewport.clientHeight - 2 * FRAME_HEIGHT;
    viewport.scrollTop = clamp(viewport.scrollTop, top - room, top);
  }

  /** @param {Frame} frame */
  widthOf(frame) {
    return (frame.totalUs / (this.zoomed.totalUs || 1)) * this.graph.clientWidth;
  }

  /** @param {Frame} frame */
  figures(frame) {
    const share = formatShare(frame.totalUs, this.root.totalUs);
    const total = { label: "Total", value: `${formatDuration(frame.totalUs)} (${share})` };
    if (frame === this.root) return [total];
    const selfUs = Math.max(frame.totalUs - frame.childrenUs, 0);
    return [
      total,
      { label: "Self", value: formatDuration(selfUs) },
      { label: "Count", value: formatCount(frame.count) },
    ];
  }

  /**
   * @param {Frame} frame
   * @param {number} left
   * @param {number} share of the graph's width, as `left` is
   * @param {number} fullWidth
   */
  box(frame, left, share, fullWidth) {
    const { label } = frame;
    const width = share * fullWidth;
    const box = element("div", { id: this.idPrefix + frame.index, role: "treeitem" });
    box.ariaLabel = label;
    box.ariaLevel = String(frame.depth + 1);
    if (frame === this.selected) box.ariaSelected = "true";
    if (this.matches) box.className = this.matches.has(frame) ? "match" : "muted";
    else if (frame.depth < this.zoomed.depth || frame === this.root) box.className = "muted";

    // Headers of one folder share a colour, and so do templates of one family.
    const slash = label.lastIndexOf("/") + 1;
    const group = this.arePaths ? label.slice(0, slash) : label.split("<", 1)[0];
    const hue = this.arePaths ? 185 + 110 * hashToFraction(group) : 30 + 55 * hashToFraction(group);
    box.style.cssText = `top:${frame.depth * FRAME_HEIGHT}px;--hue:${hue}`;
    place(box, { left, width: share });
    if (width >= label.length * LABEL_CHARACTER_WIDTH + 12) box.textContent = label;
    else if (width >= MIN_LABEL_WIDTH)
      box.textContent = this.arePaths ? label.slice(slash) : withoutQualifiers(label);
    return box;
  }

  draw() {
    const { zoomed, selected, graph } = this;
    const fullWidth = graph.clientWidth;
    const scale = 1 / (zoomed.totalUs || 1);
    const boxes = document.createDocumentFragment();
    for (const frame of pathToRoot(zoomed).reverse())
      boxes.append(this.box(frame, 0, 1, fullWidth));
    let depth = zoomed.depth;
    const pending = zoomed.children.slice().reverse();
    for (let frame = pending.pop(); frame; frame = pending.pop()) {
      const share = frame.totalUs * scale;
      if (share * fullWidth < MIN_FRAME_WIDTH) continue;
      boxes.append(this.box(frame, (frame.startUs - zoomed.startUs) * scale, share, fullWidth));
      depth = Math.max(depth, frame.depth);
      for (let i = frame.children.length; i-- > 0;) pending.push(frame.children[i]);
    }
    graph.replaceChildren(boxes);
    // It never shrinks, so that the page does not jump under the pointer.
    graph.style.height = `${Math.max((depth + 1) * FRAME_HEIGHT, graph.clientHeight)}px`;
    graph.setAttribute("aria-activedescendant", this.idPrefix + selected.index);
    const title =
      selected === this.root ? element("b", {}, "All") : nameButton(selected.name, selected.label);
    this.details.replaceChildren(...describe(title, this.figures(selected)));
  }
}
