// A treemap that shows two levels at a time.
import { Tooltip, describe, hint } from "./details.js";
import { button, element, findAll, onKeys, onWidthChange, place, targetOf } from "./dom.js";
import { withoutQualifiers } from "./indent.js";
import { nameButton } from "./name_dialog.js";
import { formatBytes, formatCount, formatShare } from "./quantity.js";
import { SearchBox, cycle } from "./search.js";
import { layOutTiles, readTiles, searchTiles } from "./treemap_model.js";

/** @typedef {import("./treemap_model.js").Tile} Tile */
/** @typedef {import("./treemap_model.js").Area} Area */

const TILE_TITLE_HEIGHT = 19;
const MIN_TILE_SIDE = 2;
const MIN_GROUP_SIDE = 16;
const MIN_TILE_COLUMNS = 4;
const TILE_CHARACTER_WIDTH = 7;
const TILE_PADDING = 9;
// Turning by this many degrees keeps neighbours' colours far apart.
const GOLDEN_ANGLE = 137.5;
const TREEMAP_HINT =
  "Click a box to open it. Arrows select, `Enter` opens, `Esc` goes up, `F` opens the name.";

export class Treemap {
  /**
   * @param {HTMLElement} container
   * @param {import("./address.js").ViewState} state
   * @param {import("./treemap_model.js").TreemapData} data
   */
  constructor(container, state, data) {
    const { root, tiles } = readTiles(data);
    this.root = root;
    this.tiles = tiles;
    this.state = state;
    this.idPrefix = `tile_${container.dataset.widget}_`;
    this.opened = root;
    this.selected = root;
    /** @type {ReturnType<typeof searchTiles> | null} */
    this.found = null;
    this.area = { x: 0, y: 0, width: 0, height: 0 };

    this.map = element("div", { class: "tiles", role: "tree", tabindex: "0" });
    this.map.ariaLabel = "Treemap";
    this.trail = element("div", { class: "trail" });
    this.status = element("span", { class: "status", role: "status" });
    this.details = element("div", { class: "details" });
    this.search = new SearchBox("Search the map", state, (step) =>
      this.reveal(cycle(this.found?.outermost ?? [], this.selected, step)),
    );
    container.append(
      element("div", { class: "tools" }, this.search.input, this.status),
      this.trail,
      element("div", { class: "viewport" }, this.map),
      this.details,
      hint(TREEMAP_HINT),
    );
    this.listenToPointer();
    this.listenToKeys();
    onWidthChange(this.map, () => this.draw());
  }

  listenToPointer() {
    const tip = new Tooltip(this.map);
    const tileAt = (/** @type {Event} */ event) => {
      const box = targetOf(event, "[role=treeitem]");
      return box ? this.tiles[Number(box.id.slice(this.idPrefix.length))] : undefined;
    };
    this.map.addEventListener("click", (event) => this.reveal(tileAt(event)));
    this.map.addEventListener("pointermove", (event) => {
      const tile = tileAt(event);
      if (tile) tip.show(event, this.describe(element("code", {}, tile.label), tile));
      else tip.hide();
    });
  }

  listenToKeys() {
    const move = (/** @type {number} */ step) =>
      this.show(this.opened, cycle(this.opened.children, this.selected, step) ?? this.opened);
    onKeys(this.map, {
      ArrowLeft: () => move(-1),
      ArrowUp: () => move(-1),
      ArrowRight: () => move(1),
      ArrowDown: () => move(1),
      Enter: () => this.reveal(this.selected),
      Escape: () => this.show(this.opened.parent ?? this.root, this.opened),
      f: () => findAll(this.details, "[data-name]")[0]?.click(),
    });
  }

  /**
   * Opens a tile, or selects it within its parent if it has nothing inside.
   * @param {Tile | undefined} tile
   */
  reveal(tile) {
    if (tile) this.show(tile.children.length ? tile : (tile.parent ?? tile), tile);
  }

  /**
   * @param {Tile} opened
   * @param {Tile} selected
   */
  show(opened, selected) {
    const open = opened === this.root ? "" : opened.index;
    const select = selected === opened ? "" : selected.index;
    this.state.save({ open, select }, opened === this.opened ? "select" : undefined);
  }

  restore() {
    const opened = this.tiles[this.state.number("open")];
    this.opened = opened?.children.length ? opened : this.root;
    this.selected = this.tiles[this.state.number("select")] ?? this.opened;
    this.search.restore((pattern) => (this.found = pattern && searchTiles(this.tiles, pattern)));
    this.status.textContent = this.found
      ? `${formatCount(this.found.outermost.length)} found: ${this.sizeOf(this.found.bytes)}`
      : "";
    this.draw();
  }

  /** @param {number} bytes */
  sizeOf(bytes) {
    return `${formatBytes(bytes)} (${formatShare(bytes, this.root.bytes)})`;
  }

  /**
   * @param {Node} title
   * @param {Tile} tile
   */
  describe(title, tile) {
    return describe(title, [{ label: "In file", value: this.sizeOf(tile.bytes) }], tile.remark);
  }

  /**
   * As much as fits. A group has only its top line, and a size is shown whole or not at all.
   * @param {HTMLElement} box
   * @param {Tile} tile
   * @param {Area} area
   */
  addTexts(box, tile, { width, height }) {
    const columns = Math.floor((width - TILE_PADDING) / TILE_CHARACTER_WIDTH);
    const lines = box.classList.contains("group") ? 1 : Math.floor(height / TILE_TITLE_HEIGHT);
    if (columns < MIN_TILE_COLUMNS || !lines) return;
    const name = (tile.caption || tile.label).replaceAll("(anonymous namespace)::", "");
    const text = element("span", {}, withoutQualifiers(name));
    box.append(text);
    const size = formatBytes(tile.bytes);
    const taken = lines > 1 ? 0 : (text.textContent ?? "").length + 2;
    const hasSize = taken + size.length <= columns;
    if (hasSize) box.append(element("small", {}, size));
    box.classList.toggle("one-line", lines === 1);
    box.style.setProperty("--lines", String(Math.max(lines - Number(hasSize), 1)));
  }

  /**
   * @param {Tile} tile
   * @param {Area} area
   * @param {number} level
   */
  box(tile, { x, y, width, height }, level) {
    const box = element("div", { id: this.idPrefix + tile.index, role: "treeitem" });
    box.ariaLabel = `${tile.label}, ${formatBytes(tile.bytes)}`;
    box.ariaLevel = String(level);
    if (tile === this.selected) box.ariaSelected = "true";
    const isMatch = this.found?.matches.has(tile);
    box.classList.toggle("match", isMatch === true);
    box.classList.toggle("muted", !isMatch && (tile.isMuted || this.found !== null));
    box.classList.toggle("hatched", tile.isHatched);
    const top = tile.parent === this.root ? tile : (tile.parent ?? tile);
    const hue = 250 + GOLDEN_ANGLE * top.rank;
    box.style.cssText = `--hue:${hue}`;
    const { width: across, height: down } = this.area;
    place(box, { left: x / across, top: y / down, width: width / across, height: height / down });
    return box;
  }

  /**
   * @param {Tile} parent
   * @param {Area} area
   * @param {number} level
   * @param {DocumentFragment} boxes
   */
  drawInside(parent, area, level, boxes) {
    for (const [tile, room] of layOutTiles(parent.children, area)) {
      if (Math.min(room.width, room.height) < MIN_TILE_SIDE) continue;
      const box = this.box(tile, room, level);
      boxes.append(box);
      const inner = {
        x: room.x + 2,
        y: room.y + TILE_TITLE_HEIGHT,
        width: room.width - 5,
        height: room.height - TILE_TITLE_HEIGHT - 3,
      };
      const hasRoom = Math.min(inner.width, inner.height) >= MIN_GROUP_SIDE;
      const isGroup = level === 1 && tile.children.length > 0 && hasRoom;
      box.classList.toggle("group", isGroup);
      this.addTexts(box, tile, room);
      if (isGroup) this.drawInside(tile, inner, level + 1, boxes);
    }
  }

  draw() {
    const { map, opened, selected, root } = this;
    const boxes = document.createDocumentFragment();
    this.area = { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight };
    if (this.area.width) this.drawInside(opened, this.area, 1, boxes);
    map.replaceChildren(boxes);
    map.setAttribute("aria-activedescendant", this.idPrefix + selected.index);
    const here = element("b", {}, opened.label);
    if (opened === root) this.trail.replaceChildren(here);
    else
      this.trail.replaceChildren(
        button(root.label, () => this.show(root, opened)),
        "›",
        here,
      );
    const title = selected.isMuted
      ? element("b", {}, selected.label)
      : nameButton(selected.name, selected.label);
    this.details.replaceChildren(...this.describe(title, selected));
  }
}
