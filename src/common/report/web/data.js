// Unpacks what src/common/report/html_data.c packed.

/**
 * Texts that refer to earlier ones by a number between tabs; see src/common/report/html_data.c.
 * @type {string[]}
 */
let pieces = [];
/** @type {string[]} */
const joinedPieces = [];
/** @type {unknown[]} */
let widgets = [];
/** @type {Promise<Record<string, string>> | undefined} */
let explanations;

/**
 * Each element continues the pieces and the widgets of the one before.
 * @param {string} id
 */
async function unpack(id) {
  const binary = atob(document.getElementById(id)?.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  /** @type {{pieces: string[], widgets: unknown[], explanations: Record<string, string>}} */
  const data = await new Response(stream).json();
  pieces = pieces.concat(data.pieces);
  widgets = widgets.concat(data.widgets);
  return data;
}

/** Makes the names available, and the data of each table and chart. */
export async function loadData() {
  await unpack("report_data");
}

/** The markup that explains a name, by its id. Call it after loadData. */
export function loadExplanations() {
  explanations ??= unpack("explanation_data").then((data) => data.explanations);
  return explanations;
}

/** @param {number} number */
export function widgetData(number) {
  return widgets[number];
}

/** @param {number} id */
export function hasName(id) {
  return id in pieces;
}

/**
 * @param {number} id
 * @returns {string}
 */
export function fullName(id) {
  joinedPieces[id] ??= pieces[id]
    .split("\t")
    .reduce((text, part, i) => text + (i % 2 ? fullName(Number(part)) : part));
  return joinedPieces[id];
}
