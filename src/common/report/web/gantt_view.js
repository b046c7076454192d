// Which part of the timeline is visible, and where on the canvas things are.
import { nearestJob } from "./gantt_model.js";
import { clamp } from "./quantity.js";

/** @typedef {import("./gantt_model.js").Job} Job */

export const GUTTER = 92;
export const AXIS_HEIGHT = 26;
export const RUNNING_HEIGHT = 52;
export const TALL_LANE = 22;
const RIGHT_MARGIN = 14;
const TRACK_GAP = 10;
const MAX_LANES_HEIGHT = 512;
const MIN_VIEW_US = 100;

export class GanttView {
  /** @param {import("./gantt_model.js").Schedule} schedule */
  constructor(schedule) {
    this.schedule = schedule;
    this.startUs = 0;
    this.spanUs = schedule.endUs;
    this.width = 0;
    this.scrollTop = 0;
    const laneCount = schedule.lanes.length;
    this.fittedLaneHeight = clamp(Math.floor(MAX_LANES_HEIGHT / laneCount), 2, TALL_LANE + 6);
    this.laneHeight = this.fittedLaneHeight;
    this.criticalTop = AXIS_HEIGHT + RUNNING_HEIGHT + TRACK_GAP;
    this.lanesTop = this.criticalTop + (schedule.critical.length ? TALL_LANE + TRACK_GAP : 0);
    this.height = this.lanesTop + Math.min(laneCount * this.laneHeight, MAX_LANES_HEIGHT) + 6;
  }

  get plotWidth() {
    return Math.max(this.width - GUTTER - RIGHT_MARGIN, 1);
  }

  get usPerPixel() {
    return this.spanUs / this.plotWidth;
  }

  /** The height with all lanes, of which `height` shows at a time. */
  get fullHeight() {
    return this.lanesTop + this.schedule.lanes.length * this.laneHeight + 6;
  }

  /** @param {number} us */
  xOf(us) {
    return GUTTER + (us - this.startUs) / this.usPerPixel;
  }

  /** @param {number} x */
  usAt(x) {
    return this.startUs + clamp(x - GUTTER, 0, this.plotWidth) * this.usPerPixel;
  }

  /** @param {number} lane */
  topOf(lane) {
    return this.lanesTop + lane * this.laneHeight - this.scrollTop;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  jobAt(x, y) {
    const { lanes, critical } = this.schedule;
    const lane = Math.floor((y - this.topOf(0)) / this.laneHeight);
    const jobs = y >= this.lanesTop ? lanes[lane] : critical;
    if (!jobs || x < GUTTER || y < this.criticalTop) return undefined;
    const { job, distanceUs } = nearestJob(jobs, this.usAt(x));
    return distanceUs <= 2 * this.usPerPixel ? job : undefined;
  }

  /**
   * @param {number} startUs
   * @param {number} spanUs
   */
  show(startUs, spanUs) {
    const { endUs } = this.schedule;
    this.spanUs = Math.min(Math.max(spanUs, MIN_VIEW_US), endUs);
    this.startUs = clamp(startUs, 0, endUs - this.spanUs);
  }

  /**
   * @param {number} factor
   * @param {number} fixedUs the time that stays at the same x
   */
  zoom(factor, fixedUs) {
    const spanUs = Math.max(this.spanUs / factor, MIN_VIEW_US);
    this.show(fixedUs - ((fixedUs - this.startUs) * spanUs) / this.spanUs, spanUs);
  }

  /** @param {Job} job */
  zoomTo(job) {
    const durationUs = job.endUs - job.startUs;
    this.show(job.startUs - durationUs / 8, durationUs * 1.25);
  }

  /** @param {Job} job */
  reveal(job) {
    if (job.endUs <= this.startUs || job.startUs >= this.startUs + this.spanUs)
      this.show((job.startUs + job.endUs - this.spanUs) / 2, this.spanUs);
  }
}
