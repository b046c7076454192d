// The build timeline: its controls, and its pointer and keyboard handling.
import { fullName } from "./data.js";
import { Tooltip, describe, hint, swatch } from "./details.js";
import { button, checkbox, element, findAll, onKeys, onWidthChange } from "./dom.js";
import { partitionPoint, nearestJob, readSchedule } from "./gantt_model.js";
import { paintGantt } from "./gantt_paint.js";
import { GanttView, TALL_LANE } from "./gantt_view.js";
import { nameButton } from "./name_dialog.js";
import { clamp, formatCount, formatCountOf, formatDuration, formatTimestamp } from "./quantity.js";
import { SearchBox, cycle } from "./search.js";
import { currentColors } from "./theme.js";

/** @typedef {import("./gantt_model.js").Job} Job */

const MIN_DRAG_PIXELS = 4;
const GANTT_HINT =
  "Drag over a range or `Ctrl` + scroll to zoom; `Shift` + drag to pan. Arrows select a step, " +
  "`C` follows the critical path, `Enter` zooms to the step, `+` `-` zoom, `Esc` shows all.";

/**
 * @param {Job} job
 * @param {Node} title
 */
function describeJob(job, title) {
  const { kind, startUs, endUs, parts, isCritical } = job;
  const figures = [
    { label: kind.name, value: formatDuration(endUs - startUs) },
    { label: "starts at", value: formatTimestamp(startUs, startUs < 60e6 ? 1e4 : 1e5) },
    ...parts.map(({ category: { name, color }, us }) => {
      return { label: name, value: formatDuration(us), color };
    }),
    ...(isCritical ? [{ label: "on the critical path", value: "", color: "critical" }] : []),
  ];
  return describe(title, figures, fullName(job.remark));
}

/** @param {import("./gantt_model.js").Schedule} schedule */
function legendOf({ categories, critical }) {
  const path = critical.length ? [{ name: "critical path", color: "critical" }] : [];
  const entries = [...categories, ...path].map(({ name, color }) =>
    element("span", {}, swatch(color), name),
  );
  return element("div", { class: "legend" }, ...entries);
}

export class Gantt {
  /**
   * @param {HTMLElement} container
   * @param {import("./address.js").ViewState} state
   * @param {import("./gantt_model.js").GanttData} data
   */
  constructor(container, state, data) {
    this.state = state;
    this.schedule = readSchedule(data);
    this.view = new GanttView(this.schedule);
    /** @type {Job | undefined} */
    this.selected = undefined;
    /** @type {Set<Job> | undefined} */
    this.matches = undefined;
    /** @type {[number, number] | undefined} */
    this.brush = undefined;
    this.pendingPaint = 0;

    // The canvas stays in place while a taller, empty element scrolls behind it.
    this.canvas = element("canvas", { role: "application", tabindex: "0" });
    this.canvas.ariaLabel = "Build timeline";
    this.extent = element("div", {}, this.canvas);
    this.viewport = element("div", { class: "viewport" }, this.extent);
    this.viewport.style.height = this.canvas.style.height = `${this.view.height}px`;
    this.status = element("span", { class: "status", role: "status" });
    this.range = element("output", { "aria-label": "Time shown" });
    this.details = element("div", { class: "details", "aria-live": "polite" });
    this.search = new SearchBox("Search steps", state, (step) =>
      this.select(cycle([...(this.matches ?? [])], this.selected, step)),
    );
    this.tall = checkbox("Tall lanes", false, () =>
      state.save({ lanes: this.tall.input.checked ? "tall" : "" }),
    );
    const legend = legendOf(this.schedule);
    container.append(this.tools(), legend, this.viewport, this.details, hint(GANTT_HINT));

    this.color = currentColors(this.canvas);
    addEventListener("themechange", () => {
      this.color = currentColors(this.canvas);
      this.draw();
    });
    this.viewport.addEventListener("scroll", () => this.draw());
    onWidthChange(this.extent, () => this.draw());
    this.listenToDrags();
    this.listenToPointer();
    this.listenToKeys();
    const chief = this.schedule.critical.length ? this.schedule.critical : this.schedule.jobs;
    this.longest = chief.reduce((a, b) => (b.endUs - b.startUs > a.endUs - a.startUs ? b : a));
  }

  tools() {
    return element(
      "div",
      { class: "tools" },
      this.search.input,
      this.status,
      this.range,
      ...(this.view.fittedLaneHeight < TALL_LANE ? [this.tall.label] : []),
      button("−", () => this.zoom(0.5), { "aria-label": "Zoom out" }),
      button("+", () => this.zoom(2), { "aria-label": "Zoom in" }),
      button("Reset zoom", () => this.show(0, Infinity)),
    );
  }

  listenToDrags() {
    const { canvas, view } = this;
    /** @type {{x: number, startUs: number, pans: boolean, moved: boolean} | undefined} */
    let drag;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      const pans = event.shiftKey || event.pointerType === "touch";
      drag = { x: event.offsetX, startUs: view.startUs, pans, moved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", ({ offsetX: x }) => {
      if (!drag) return;
      if (Math.abs(x - drag.x) >= MIN_DRAG_PIXELS) drag.moved = true;
      if (!drag.moved) return;
      if (drag.pans) this.show(drag.startUs + (drag.x - x) * view.usPerPixel, view.spanUs, "pan");
      else this.brush = [Math.min(x, drag.x), Math.max(x, drag.x)];
      this.draw();
    });
    canvas.addEventListener("pointerup", (event) => {
      if (drag && !drag.moved) this.select(view.jobAt(event.offsetX, event.offsetY));
      const [from, to] = this.brush?.map((x) => view.usAt(x)) ?? [];
      if (to > from) this.show(from, to - from);
    });
    canvas.addEventListener("lostpointercapture", () => {
      drag = undefined;
      this.brush = undefined;
      this.draw();
    });
  }

  listenToPointer() {
    const { canvas, view, schedule } = this;
    const tip = new Tooltip(canvas);
    canvas.addEventListener("pointermove", (event) => {
      const job = view.jobAt(event.offsetX, event.offsetY);
      if (event.buttons || (!job && event.offsetY >= view.criticalTop)) return tip.hide();
      if (job) return tip.show(event, describeJob(job, element("code", {}, fullName(job.name))));
      const us = view.usAt(event.offsetX);
      const { running } =
        schedule.steps[partitionPoint(schedule.steps, (step) => step.us > us) - 1];
      const text = `${formatCountOf(running, "job")} at ${formatTimestamp(us, view.usPerPixel)}`;
      tip.show(event, [new Text(text)]);
    });
    canvas.addEventListener("dblclick", (event) => {
      this.zoomTo(view.jobAt(event.offsetX, event.offsetY));
    });
    const onWheel = (/** @type {WheelEvent} */ event) => {
      const { deltaX, deltaY } = event;
      if (event.ctrlKey || event.metaKey)
        view.zoom(2 ** (-clamp(deltaY, -50, 50) / 80), view.usAt(event.offsetX));
      else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY))
        view.show(view.startUs + (deltaX || deltaY) * view.usPerPixel, view.spanUs);
      else return;
      event.preventDefault();
      this.saveRange("wheel");
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
  }

  listenToKeys() {
    const { view, schedule } = this;
    const pan = (/** @type {number} */ step) =>
      this.show(view.startUs + (step * view.spanUs) / 4, view.spanUs, "pan");
    onKeys(this.canvas, {
      ArrowLeft: () => this.moveInLane(-1),
      ArrowRight: () => this.moveInLane(1),
      ArrowUp: () => this.moveToLane(-1),
      ArrowDown: () => this.moveToLane(1),
      "Shift+ArrowLeft": () => pan(-1),
      "Shift+ArrowRight": () => pan(1),
      c: () => this.select(cycle(schedule.critical, this.selected, 1)),
      "Shift+c": () => this.select(cycle(schedule.critical, this.selected, -1)),
      f: () => findAll(this.details, "[data-name]")[0]?.click(),
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      Enter: () => this.zoomTo(this.selected),
      Escape: () => this.show(0, Infinity),
    });
  }

  /** @param {number} step */
  moveInLane(step) {
    if (!this.selected) return;
    const lane = this.schedule.lanes[this.selected.lane];
    this.select(lane[lane.indexOf(this.selected) + step]);
  }

  /** @param {number} step */
  moveToLane(step) {
    if (!this.selected) return;
    const { lanes } = this.schedule;
    let lane = this.selected.lane + step;
    while (lanes[lane]?.length === 0) lane += step;
    this.select(nearestJob(lanes[lane] ?? [], this.focusUs()).job);
  }

  /** The middle of the visible part of the selected job, or else of the view. */
  focusUs() {
    const { startUs, spanUs } = this.view;
    const from = Math.max(this.selected?.startUs ?? 0, startUs);
    const to = Math.min(this.selected?.endUs ?? Infinity, startUs + spanUs);
    return from <= to ? (from + to) / 2 : startUs + spanUs / 2;
  }

  /** @param {number} factor */
  zoom(factor) {
    this.view.zoom(factor, this.focusUs());
    this.saveRange("zoom");
  }

  /** @param {Job | undefined} job */
  zoomTo(job) {
    if (job) this.view.zoomTo(job);
    this.saveRange();
  }

  /**
   * @param {number} startUs
   * @param {number} spanUs
   * @param {string} [gesture]
   */
  show(startUs, spanUs, gesture) {
    this.view.show(startUs, spanUs);
    this.saveRange(gesture);
  }

  /**
   * @param {string} [gesture]
   * @param {import("./address.js").Changes} [more]
   */
  saveRange(gesture, more) {
    const { startUs, spanUs } = this.view;
    const isAll = spanUs >= this.schedule.endUs;
    const [from, span] = isAll ? [] : [Math.round(startUs), Math.round(spanUs)];
    this.state.save({ from, span, ...more }, gesture);
  }

  /** @param {RegExp | null} pattern */
  find(pattern) {
    const { jobs } = this.schedule;
    const found = pattern ? jobs.filter((job) => pattern.test(fullName(job.name))) : jobs;
    const totalUs = found.reduce((sum, job) => sum + job.endUs - job.startUs, 0);
    if (pattern) found.sort((a, b) => b.endUs - b.startUs - (a.endUs - a.startUs));
    this.matches = pattern ? new Set(found) : undefined;
    this.status.textContent =
      (pattern ? `${formatCount(found.length)} of ` : "") +
      `${formatCountOf(jobs.length, "step")}: ${formatDuration(totalUs)} of work`;
  }

  /** @param {Job | undefined} job */
  select(job) {
    if (!job) return;
    this.view.reveal(job);
    this.saveRange("select", { select: this.schedule.jobs.indexOf(job) });
  }

  restore() {
    const { state, view, viewport } = this;
    const job = this.schedule.jobs[state.number("select")] ?? this.longest;
    this.tall.input.checked = state.text("lanes") === "tall";
    const laneHeight = this.tall.input.checked ? TALL_LANE : view.fittedLaneHeight;
    const hasMoved = job !== this.selected || laneHeight !== view.laneHeight;
    this.selected = job;
    view.laneHeight = laneHeight;
    view.show(state.number("from") || 0, state.number("span") || Infinity);
    this.search.restore((pattern) => this.find(pattern));
    this.extent.style.height = `${view.fullHeight}px`;
    if (hasMoved) {
      this.details.replaceChildren(...describeJob(job, nameButton(job.name, fullName(job.name))));
      const top = job.lane * laneHeight;
      const room = view.height - view.lanesTop - laneHeight;
      viewport.scrollTop = clamp(viewport.scrollTop, top - room, top);
    }
    this.draw();
  }

  /** The canvas is painted at most once a frame, however many events there are. */
  draw() {
    const { view } = this;
    view.width = this.extent.clientWidth || view.width;
    view.scrollTop = this.viewport.scrollTop;
    const ends = [view.startUs, view.startUs + view.spanUs];
    this.range.value = ends.map((us) => formatTimestamp(us, view.spanUs / 10)).join(" – ");
    cancelAnimationFrame(this.pendingPaint);
    // Printing waits for no frame.
    if (document.body.matches(".printing")) this.paint();
    else this.pendingPaint = requestAnimationFrame(() => this.paint());
  }

  paint() {
    const { view, color, selected, matches, brush } = this;
    const context = this.canvas.getContext("2d");
    if (context) paintGantt({ context, view, color, selected, matches, brush });
  }
}
