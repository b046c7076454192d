// The jobs of a build over time.
import { fullName } from "./data.js";

/**
 * One entry for each bar, in order of their starts. Texts are ids for `fullName`.
 * @typedef {object} GanttData
 * @property {number[]} delay_us since the start of the bar before
 * @property {number[]} duration_us
 * @property {number[]} name
 * @property {number[]} path the name without its variant
 * @property {number[]} kind
 * @property {number[]} remark
 * @property {number[]} lane
 * @property {number[]} is_critical
 * @property {number[][]} part_names
 * @property {number[][]} parts_us
 */

/** @typedef {{name: string, color: string}} Category */

/**
 * @typedef {object} Job
 * @property {number} name
 * @property {number} path
 * @property {number} remark
 * @property {Category} kind
 * @property {number} startUs
 * @property {number} endUs
 * @property {number} lane
 * @property {boolean} isCritical
 * @property {{category: Category, us: number}[]} parts
 */

/** @typedef {ReturnType<typeof readSchedule>} Schedule */

const DEVICE_COLORS = 7;

/**
 * Returns one category for each name, and adds it to `known` when it is new.
 * @param {Map<number, Category>} known
 * @param {number} id
 * @param {(name: string) => string} chooseColor
 */
function categoryOf(known, id, chooseColor) {
  let category = known.get(id);
  if (!category) {
    category = { name: fullName(id), color: chooseColor(fullName(id)) };
    known.set(id, category);
  }
  return category;
}

/**
 * The times at which the number of running jobs changes, and the number from then on.
 * @param {Job[]} jobs
 */
function countRunning(jobs) {
  const ends = Float64Array.from(jobs, (job) => job.endUs).sort();
  const steps = [{ us: 0, running: 0 }];
  for (let started = 0, ended = 0; ended < jobs.length;) {
    const us = Math.min(jobs[started]?.startUs ?? Infinity, ends[ended]);
    while (jobs[started]?.startUs === us) started++;
    while (ends[ended] === us) ended++;
    steps.push({ us, running: started - ended });
  }
  return steps;
}

/** @param {GanttData} data */
export function readSchedule(data) {
  /** @type {Map<number, Category>} */
  const kinds = new Map();
  /** @type {Map<number, Category>} */
  const parts = new Map();
  const kindColor = (/** @type {string} */ name) =>
    name === "compile" || name === "link" ? name : "other";
  let devices = 0;
  const partColor = (/** @type {string} */ name) => {
    if (name === "host") return "part-0";
    const index = devices % DEVICE_COLORS;
    devices++;
    return `part-${1 + index}`;
  };
  /** @type {Job[][]} */
  const lanes = [];
  let startUs = 0;
  const jobs = data.name.map((name, i) => {
    startUs += data.delay_us[i];
    /** @type {Job} */
    const job = {
      name,
      path: data.path[i],
      remark: data.remark[i],
      kind: categoryOf(kinds, data.kind[i], kindColor),
      startUs,
      endUs: startUs + data.duration_us[i],
      lane: data.lane[i],
      isCritical: Boolean(data.is_critical[i]),
      parts: data.parts_us[i].map((us, j) => ({
        category: categoryOf(parts, data.part_names[i][j], partColor),
        us,
      })),
    };
    while (lanes.length <= job.lane) lanes.push([]);
    lanes[job.lane].push(job);
    return job;
  });
  const steps = countRunning(jobs);
  return {
    jobs,
    lanes,
    steps,
    critical: jobs.filter((job) => job.isCritical),
    categories: [...parts.values(), ...kinds.values()],
    maxRunning: steps.reduce((max, step) => Math.max(max, step.running), 1),
    endUs: Math.max(steps[steps.length - 1].us, 1),
  };
}

/**
 * Binary search: the index of the first item that passes, or the length. All later items must pass.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => boolean} passes
 */
export function partitionPoint(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * The job of a lane that is nearest to a time, and how far from it.
 * @param {Job[]} lane
 * @param {number} us
 * @returns {{job?: Job, distanceUs: number}}
 */
export function nearestJob(lane, us) {
  const next = partitionPoint(lane, (job) => job.endUs > us);
  const before = us - (lane[next - 1]?.endUs ?? -Infinity);
  const after = Math.max((lane[next]?.startUs ?? Infinity) - us, 0);
  return before < after
    ? { job: lane[next - 1], distanceUs: before }
    : { job: lane[next], distanceUs: after };
}
