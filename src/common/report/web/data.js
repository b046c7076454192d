// Unpacks what src/common/report/html_data.c packed.

/**
 * Texts that refer to earlier ones by a number between tabs; see src/common/report/html_data.c.
 * @type {string[]}
 */
let pieces = [];
/** @type {string[]} */
let joinedPieces = [];

/** Makes the names available, and returns the data of each table and chart. */
export async function loadData() {
  const binary = atob(document.getElementById("report_data")?.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  /** @type {{pieces: string[], widgets: unknown[]}} */
  const data = await new Response(stream).json();
  pieces = data.pieces;
  joinedPieces = new Array(pieces.length);
  return data.widgets;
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
