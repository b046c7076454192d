// The flame graph's tree of frames.
import { fullName } from "./data.js";

/**
 * One entry for each node, parents first. Texts are ids for `fullName`.
 * @typedef {object} FlameData
 * @property {boolean} are_paths
 * @property {number[]} name
 * @property {number[]} label the name, shortened
 * @property {number[]} parent_distance how far back the parent is; 0 at the top
 * @property {number[]} count
 * @property {number[]} total_us
 */

/**
 * @typedef {object} Frame
 * @property {number} index -1 for the root, which stands for the whole
 * @property {number} name
 * @property {string} label
 * @property {Frame | undefined} parent
 * @property {Frame[]} children
 * @property {number} depth
 * @property {number} count
 * @property {number} startUs where it is drawn
 * @property {number} totalUs
 * @property {number} childrenUs
 */

/** @param {FlameData} data */
export function readFrames(data) {
  const empty = { depth: 0, count: 0, startUs: 0, totalUs: 0, childrenUs: 0 };
  /** @type {Frame} */
  const root = { index: -1, name: -1, label: "All", parent: undefined, children: [], ...empty };
  /** @type {Frame[]} */
  const frames = [];
  data.name.forEach((name, index) => {
    const distance = data.parent_distance[index];
    const parent = distance ? frames[index - distance] : root;
    frames.push({
      index,
      name,
      label: fullName(data.label[index]),
      parent,
      children: [],
      depth: parent.depth + 1,
      count: data.count[index],
      startUs: parent.startUs + parent.childrenUs,
      totalUs: data.total_us[index],
      childrenUs: 0,
    });
    parent.children.push(frames[index]);
    parent.childrenUs += data.total_us[index];
  });
  root.totalUs = root.childrenUs;
  return { root, frames };
}

/**
 * The frames whose names or labels match, largest first, and their total time.
 * A match inside another match is not counted again.
 * @param {Frame[]} frames
 * @param {RegExp} pattern
 */
export function searchFrames(frames, pattern) {
  const labels = new Map(frames.map((frame) => [frame.name, frame.label]));
  const fits = (/** @type {number} */ name) =>
    pattern.test(`${fullName(name)}\n${labels.get(name)}`);
  const wanted = new Set([...labels.keys()].filter(fits));
  /** @type {Set<Frame | undefined>} */
  const counted = new Set();
  let totalUs = 0;
  for (const frame of frames) {
    const isInside = counted.has(frame.parent);
    if (isInside || wanted.has(frame.name)) counted.add(frame);
    if (!isInside && wanted.has(frame.name)) totalUs += frame.totalUs;
  }
  const matches = frames.filter((frame) => wanted.has(frame.name));
  return { matches: matches.sort((a, b) => b.totalUs - a.totalUs), totalUs };
}

/**
 * A frame and its ancestors.
 * @param {Frame} frame
 */
export function pathToRoot(frame) {
  const line = [frame];
  for (let above = frame.parent; above; above = above.parent) line.push(above);
  return line;
}
