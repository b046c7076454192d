// Helpers that create and find elements.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} [attributes]
 * @param {...(Node | string)} children
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function findAll(parent, selector) {
  return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
}

/**
 * The nearest match at or above an event's target.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function targetOf(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * @param {string} text
 * @param {() => void} action
 * @param {Record<string, string>} [attributes]
 */
export function button(text, action, attributes = {}) {
  const node = element("button", { class: "control", ...attributes }, text);
  node.addEventListener("click", action);
  return node;
}

/**
 * @param {string} text
 * @param {boolean} checked
 * @param {() => void} changed
 */
export function checkbox(text, checked, changed) {
  const input = element("input", { type: "checkbox" });
  input.checked = checked;
  input.addEventListener("change", changed);
  return { input, label: element("label", {}, input, text) };
}

/**
 * Runs the action that is listed for a key, such as "Home" or "Shift+ArrowLeft". A letter is listed
 * in lower case, and works in either.
 * @param {HTMLElement} target
 * @param {Record<string, (event: KeyboardEvent) => void>} actions
 */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const action = (event.shiftKey && actions[`Shift+${key}`]) || actions[key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  });
}

/**
 * Places a box by shares of its parent, so that it follows a change of size, as for printing.
 * @param {HTMLElement} box
 * @param {Record<string, number>} shares from 0 to 1, by property
 */
export function place(box, shares) {
  for (const [name, share] of Object.entries(shares))
    box.style.setProperty(name, `${100 * share}%`);
}

/**
 * Calls `resized` whenever a visible element changes its width.
 * @param {HTMLElement} target
 * @param {() => void} resized
 */
export function onWidthChange(target, resized) {
  let width = target.clientWidth;
  new ResizeObserver(() => {
    if (!target.clientWidth || target.clientWidth === width) return;
    width = target.clientWidth;
    requestAnimationFrame(resized);
  }).observe(target);
}

/**
 * Text in which every second piece between `marks` goes into an element.
 * @param {string} text
 * @param {RegExp} marks has one group: the part to wrap
 * @param {"code" | "kbd" | "mark"} tag
 */
export function wrapMatches(text, marks, tag) {
  const result = document.createDocumentFragment();
  text.split(marks).forEach((piece, i) => result.append(i % 2 ? element(tag, {}, piece) : piece));
  return result;
}

/**
 * Text in which `backticks` mark code or keys.
 * @param {string} text
 * @param {"code" | "kbd"} tag
 */
export function prose(text, tag = "code") {
  return wrapMatches(text, /`([^`]*)`/, tag);
}
