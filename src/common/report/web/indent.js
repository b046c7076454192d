// Lays a long C++ name out like source code. Only white space changes.

/** @typedef {{opening: string, items: Run[], closing: string, length: number}} Group */
/** @typedef {(string | Group)[]} Run */

const MAX_GROUP_DEPTH = 200;
const MAX_INDENT = 30;
const SHORT_ITEM = 22;
// Operators' names and arrows hold brackets without being brackets.
const NAME_TOKENS = /(\boperator\s*(?:<=>|<<=?|>>=?|[<>]=?|->\*?|\(\)|,)|->|[<>()]|, ?)/;

/** @param {Run} run */
function runLength(run) {
  return run.reduce((sum, part) => sum + part.length, 0);
}

/** @param {string} name */
function parseName(name) {
  /** @type {Group[]} */
  const open = [{ opening: "", items: [[]], closing: "", length: 0 }];
  const close = (/** @type {string} */ closing) => {
    const [group] = open.splice(-1);
    group.closing = closing;
    group.length = group.items.reduce((sum, item) => sum + runLength(item), 2);
  };
  for (const token of name.split(NAME_TOKENS)) {
    // A "<" that was a comparison is closed by the parenthesis around it.
    while (token === ")" && open[open.length - 1].opening === "<") close("");
    const { opening, items } = open[open.length - 1];
    const run = items[items.length - 1];
    if ((token === "<" || token === "(") && open.length < MAX_GROUP_DEPTH) {
      open.push({ opening: token, items: [[]], closing: "", length: 0 });
      run.push(open[open.length - 1]);
    } else if (opening && token === (opening === "<" ? ">" : ")")) {
      close(token);
    } else if (token) {
      run.push(token);
      if (opening && token[0] === ",") items.push([]);
    }
  }
  while (open.length > 1) close("");
  return open[0].items[0];
}

/**
 * A list that does not fit its line gets a line for each item, but short items share lines.
 * @param {string} name
 * @param {number} width
 */
export function indentName(name, width) {
  /** @type {string[]} */
  const lines = [];
  let line = "";
  const breakLine = (/** @type {number} */ depth) => {
    lines.push(line.trimEnd());
    line = "  ".repeat(Math.min(depth, MAX_INDENT));
  };
  /**
   * @param {Run} run
   * @param {number} depth
   * @param {boolean} fits
   */
  const put = (run, depth, fits) => {
    for (const part of run) {
      if (typeof part === "string") line += part;
      else
        putGroup(
          part,
          depth,
          fits || part.length < SHORT_ITEM || line.length + part.length <= width,
        );
    }
  };
  /**
   * @param {Group} group
   * @param {number} depth
   * @param {boolean} fits
   */
  const putGroup = (group, depth, fits) => {
    line += group.opening;
    let followsShort = false;
    for (const item of group.items) {
      const length = runLength(item);
      const shares = followsShort && length < SHORT_ITEM && line.length + length <= width;
      if (!fits && !shares) breakLine(depth + 1);
      put(item, depth + 1, fits);
      followsShort = length < SHORT_ITEM;
    }
    line += group.closing;
  };
  put(parseName(name), 0, false);
  return [...lines, line].join("\n");
}

/** @param {string} name */
export function withoutQualifiers(name) {
  return name.replace(/(^|[^\w:])(?:\w+::)+/g, "$1");
}
