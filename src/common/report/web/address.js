// The address holds the view, so that a link, a reload and Back all show it again:
//
//     #templates?4.zoom=12&5.search=static_for&theme=dark
//
// The tab comes first, and a key starts with the number of its table or chart. A control changes
// only the address, and the page then follows that.

/** @typedef {Record<string, string | number | undefined>} Changes "" or undefined removes a key */

// Browsers limit how often a page may rewrite its address.
const REWRITE_DELAY_MS = 350;

let addressedTab = "";
let addressValues = new URLSearchParams();
let addressChanged = () => {};
/** @type {string | undefined} */
let lastGesture;
let pendingRewrite = 0;

/** @param {() => void} changed is called after each change, whatever made it */
export function installAddress(changed) {
  const read = () => {
    const [tab, ...query] = location.hash.slice(1).split("?");
    addressedTab = tab;
    addressValues = new URLSearchParams(query.join("?"));
    lastGesture = undefined;
    clearTimeout(pendingRewrite);
    pendingRewrite = 0;
  };
  read();
  addressChanged = changed;
  addEventListener("hashchange", () => {
    read();
    changed();
  });
}

export function addressTab() {
  return addressedTab;
}

/** @param {string} key */
export function addressValue(key) {
  return addressValues.get(key) ?? "";
}

function fragment() {
  return addressValues.size ? `#${addressedTab}?${addressValues}` : `#${addressedTab}`;
}

function rewriteAddress() {
  clearTimeout(pendingRewrite);
  pendingRewrite = 0;
  history.replaceState(null, "", fragment());
}

/**
 * Each change is one step for Back, and so is a run of changes with the same `gesture`.
 * @param {Changes} changes
 * @param {{gesture?: string, tab?: string}} [options]
 */
export function setAddress(changes, { gesture, tab = addressedTab } = {}) {
  const continues = gesture !== undefined && gesture === lastGesture;
  if (pendingRewrite && !continues) rewriteAddress();
  const before = fragment();
  addressedTab = tab;
  for (const [key, value = ""] of Object.entries(changes)) {
    if (value === "") addressValues.delete(key);
    else addressValues.set(key, String(value));
  }
  if (fragment() === before) return;
  lastGesture = gesture;
  if (continues) pendingRewrite ||= window.setTimeout(rewriteAddress, REWRITE_DELAY_MS);
  else history.pushState(null, "", fragment());
  addressChanged();
}

/** The part of the address that belongs to one table or chart. */
export class ViewState {
  /** @param {HTMLElement} container */
  constructor(container) {
    this.container = container;
    this.prefix = `${container.dataset.widget}.`;
    /** @type {string | undefined} */
    this.seen = undefined;
  }

  /** @param {string} key */
  text(key) {
    return addressValue(this.prefix + key);
  }

  /**
   * NaN if there is none, which is no index of any list.
   * @param {string} key
   */
  number(key) {
    return parseInt(this.text(key));
  }

  /**
   * The key `at` says what a link scrolls to.
   * @param {Changes} changes
   * @param {string} [gesture]
   */
  save(changes, gesture) {
    const { prefix, container } = this;
    const own = Object.entries(changes).map(([key, value]) => [prefix + key, value]);
    if (container.closest("main")) own.push(["at", container.dataset.widget]);
    setAddress(Object.fromEntries(own), { gesture: gesture && prefix + gesture });
  }

  /** Makes the next takeChange true. */
  forget() {
    this.seen = undefined;
  }

  /** Whether it differs from when this was last asked. */
  takeChange() {
    const before = this.seen;
    this.seen = JSON.stringify([...addressValues].filter(([key]) => key.startsWith(this.prefix)));
    return this.seen !== before;
  }
}
