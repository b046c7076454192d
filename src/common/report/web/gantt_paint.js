// Paints the timeline: an axis, the number of jobs running, the critical path, and the lanes.
import { fullName } from "./data.js";
import { partitionPoint } from "./gantt_model.js";
import { AXIS_HEIGHT, GUTTER, RUNNING_HEIGHT, TALL_LANE } from "./gantt_view.js";
import { clamp, formatTimestamp } from "./quantity.js";

/** @typedef {import("./gantt_model.js").Job} Job */

/**
 * @typedef {object} Scene
 * @property {CanvasRenderingContext2D} context
 * @property {import("./gantt_view.js").GanttView} view
 * @property {(name: string) => string} color
 * @property {Job | undefined} selected
 * @property {Set<Job> | undefined} matches
 * @property {[number, number] | undefined} brush the ends, in pixels, of a range being chosen
 */

const TICK_SPACING = 90;
const MIN_AREA_FOR_PARTS = 48; // in a smaller bar they would be noise
const MIN_LABELLED_BAR_HEIGHT = 12;
const MIN_LABELLED_BAR_WIDTH = 64;

/**
 * A path loses its folders, then its extensions, then its start: siblings differ at the end.
 * @param {string} path
 * @param {number} room in characters
 */
function jobLabel(path, room) {
  const file = path.replace(/^.*\/(?=.)/, "");
  if (file.length <= room) return file;
  const stem = file.replace(/(?<=.)\..*/, "");
  return stem.length <= room ? stem : `…${stem.slice(1 - room)}`;
}

/** @param {number} minUs */
function tickStep(minUs) {
  const clockSteps = [15, 30, 60, 120, 300, 600, 900, 1800, 3600].map((seconds) => seconds * 1e6);
  const onClock = minUs > 10e6 && clockSteps.find((step) => step >= minUs);
  const unit = minUs > 3600e6 ? 3600e6 : 1;
  const power = unit * 10 ** Math.floor(Math.log10(minUs / unit));
  return onClock || power * ([1, 2, 5].find((factor) => factor * power >= minUs) ?? 10);
}

/** @param {Scene} scene */
function paintAxis({ context, view, color }) {
  const step = Math.max(tickStep(TICK_SPACING * view.usPerPixel), 1);
  const endUs = view.startUs + view.spanUs;
  for (let us = Math.ceil(view.startUs / step) * step; us <= endUs; us += step) {
    const x = Math.round(view.xOf(us));
    const label = formatTimestamp(us, step);
    context.fillStyle = color("line");
    context.fillRect(x, 8, 1, view.height);
    context.fillStyle = color("faint");
    if (x + 5 + context.measureText(label).width < view.width) context.fillText(label, x + 5, 15);
  }
  if (view.spanUs < view.schedule.endUs) {
    const scale = view.plotWidth / view.schedule.endUs;
    context.fillStyle = color("line");
    context.fillRect(GUTTER, 0, view.plotWidth, 3);
    context.fillStyle = color("accent");
    context.fillRect(GUTTER + view.startUs * scale, 0, Math.max(view.spanUs * scale, 3), 3);
  }
}

/**
 * Each column of pixels shows the mean over its time range.
 * @param {Scene} scene
 */
function paintRunning({ context, view, color }) {
  const { steps, maxRunning } = view.schedule;
  const bottom = AXIS_HEIGHT + RUNNING_HEIGHT;
  const outline = new Path2D();
  let at = partitionPoint(steps, (step) => step.us > view.startUs) - 1;
  for (let x = GUTTER; x < GUTTER + view.plotWidth; x++) {
    const [from, to] = [view.usAt(x), view.usAt(x + 1)];
    let sum = 0;
    for (; at + 1 < steps.length; at++) {
      sum += steps[at].running * (Math.min(steps[at + 1].us, to) - Math.max(steps[at].us, from));
      if (steps[at + 1].us > to) break;
    }
    const y = bottom - ((RUNNING_HEIGHT - 2) * sum) / (to - from) / maxRunning;
    outline.lineTo(x, y);
    outline.lineTo(x + 1, y);
  }
  context.strokeStyle = context.fillStyle = color("accent");
  context.lineWidth = 1.25;
  context.stroke(outline);
  outline.lineTo(GUTTER + view.plotWidth, bottom);
  outline.lineTo(GUTTER, bottom);
  context.globalAlpha = 0.16;
  context.fill(outline);
  context.globalAlpha = 1;
}

/**
 * Where a job is drawn: at least a pixel wide, with a gap after it if it can spare one.
 * @param {Scene["view"]} view
 * @param {Job} job
 */
function extentOf(view, job) {
  const edge = GUTTER + view.plotWidth;
  const left = clamp(Math.round(view.xOf(job.startUs)), GUTTER, edge - 1);
  const width = Math.min(Math.round(view.xOf(job.endUs)), edge) - left;
  let gap = 0;
  if (width > 24) gap = 2;
  else if (width > 3) gap = 1;
  return { left, width: Math.max(width - gap, 1) };
}

/**
 * @param {Scene} scene
 * @param {Job} job
 * @param {number} top
 * @param {number} height
 * @param {boolean} isOnPath whether this is the track of the critical path
 */
function paintJob({ context, view, color, matches }, job, top, height, isOnPath) {
  const { left, width } = extentOf(view, job);
  const isMuted = matches && !matches.has(job);
  const showsParts = !isOnPath && !isMuted && width * height >= MIN_AREA_FOR_PARTS;
  let fill = job.kind.color;
  if (isMuted) fill = "sunken";
  else if (isOnPath) fill = "critical";
  else if (matches && !showsParts) fill = "accent";
  context.fillStyle = color(fill);
  context.fillRect(left, top, width, height);
  let us = job.startUs;
  for (const part of showsParts ? job.parts : []) {
    const from = clamp(Math.round(view.xOf(us)), left, left + width);
    us += part.us;
    const to = clamp(Math.round(view.xOf(us)), left, left + width);
    context.fillStyle = color(part.category.color);
    context.fillRect(from, top, to - from, height);
  }
  if (height >= MIN_LABELLED_BAR_HEIGHT && width >= MIN_LABELLED_BAR_WIDTH) {
    const room = Math.floor((width - 10) / context.measureText("m").width);
    const textColor = isOnPath ? "on-critical" : "on-bar";
    context.fillStyle = color(isMuted ? "faint" : textColor);
    context.fillText(jobLabel(fullName(job.path), room), left + 5, top + height / 2 + 0.5);
  }
}

/**
 * @param {Scene} scene
 * @param {Job[]} jobs
 * @param {number} top
 * @param {number} height
 */
function paintTrack(scene, jobs, top, height) {
  const { view, matches } = scene;
  const endUs = view.startUs + view.spanUs;
  let paintedTo = 0;
  for (
    let i = partitionPoint(jobs, (job) => job.endUs >= view.startUs);
    jobs[i]?.startUs <= endUs;
    i++
  ) {
    const { left, width } = extentOf(view, jobs[i]);
    if (left + width <= paintedTo && !matches?.has(jobs[i])) continue;
    paintJob(scene, jobs[i], top, height, jobs === view.schedule.critical);
    paintedTo = left + width;
  }
}

/**
 * @param {Scene} scene
 * @param {Job} job
 * @param {number} top
 * @param {number} height
 * @param {string} colorName
 */
function paintOutline({ context, view, color }, job, top, height, colorName) {
  if (job.endUs < view.startUs || job.startUs > view.startUs + view.spanUs) return;
  const { left, width } = extentOf(view, job);
  context.strokeStyle = color(colorName);
  context.lineWidth = 2;
  context.strokeRect(left, top, width, height);
}

/** @param {Scene} scene */
function paintLanes(scene) {
  const { context, view, selected } = scene;
  let height = view.laneHeight;
  if (height > 15) height -= 3;
  else if (height > 2) height -= 1;
  context.save();
  context.beginPath();
  context.rect(0, view.lanesTop - 1, view.width, view.height);
  context.clip();
  view.schedule.lanes.forEach((jobs, lane) => {
    const top = view.topOf(lane);
    if (top + height > view.lanesTop && top < view.height) paintTrack(scene, jobs, top, height);
  });
  for (const job of view.schedule.critical)
    paintOutline(scene, job, view.topOf(job.lane), height, "critical");
  if (selected) paintOutline(scene, selected, view.topOf(selected.lane), height, "text");
  context.restore();
}

/** @param {Scene} scene */
function paintTitles({ context, view, color }) {
  const { critical, lanes, maxRunning } = view.schedule;
  context.fillStyle = color("faint");
  context.fillText("Jobs running", 12, AXIS_HEIGHT + 18);
  context.fillText(`peak ${maxRunning}`, 12, AXIS_HEIGHT + 34);
  const every = 2 ** Math.max(Math.ceil(Math.log2(16 / view.laneHeight)), 0);
  for (let lane = 0; lane < lanes.length; lane += every) {
    const y = view.topOf(lane) + view.laneHeight / 2;
    if (y > view.lanesTop && y < view.height - 6) context.fillText(`Lane ${lane + 1}`, 12, y);
  }
  context.fillStyle = color("critical");
  if (critical.length) context.fillText("Critical path", 12, view.criticalTop + TALL_LANE / 2);
}

/** @param {Scene} scene */
export function paintGantt(scene) {
  const { context, view, color, selected, brush } = scene;
  const style = getComputedStyle(context.canvas);
  context.canvas.width = Math.round(view.width * devicePixelRatio);
  context.canvas.height = Math.round(view.height * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = "middle";
  context.font = `11px ${style.fontFamily}`;
  paintAxis(scene);
  paintTitles(scene);
  paintRunning(scene);
  context.font = `11px ${style.getPropertyValue("--mono")}`;
  paintTrack(scene, view.schedule.critical, view.criticalTop, TALL_LANE);
  if (selected?.isCritical) paintOutline(scene, selected, view.criticalTop, TALL_LANE, "text");
  paintLanes(scene);
  if (brush) {
    context.globalAlpha = 0.2;
    context.fillStyle = color("accent");
    context.fillRect(brush[0], 0, brush[1] - brush[0], view.height);
  }
}
