// The dialog that shows a whole name. Any element with `data-name` opens it.
import { fullName } from "./data.js";
import { button, checkbox, element, targetOf, wrapMatches } from "./dom.js";
import { indentName, withoutQualifiers } from "./indent.js";
import { formatCountOf } from "./quantity.js";
import { patternFor } from "./search.js";

const CHARACTER_WIDTH = 7.8;

/**
 * @param {number} id
 * @param {string} shown
 */
export function nameButton(id, shown) {
  return element("button", { class: "name", "data-name": String(id) }, shown);
}

/**
 * @param {string} name
 * @param {HTMLElement} text is selected instead where the browser allows no copying
 */
async function copyName(name, text) {
  try {
    await navigator.clipboard.writeText(name);
    return "Copied";
  } catch {
    getSelection()?.selectAllChildren(text);
    return "Selected";
  }
}

/**
 * @param {string} name
 * @param {RegExp | null} searched is marked in it
 */
function showName(name, searched) {
  const text = element("pre", { tabindex: "0", autofocus: "" });
  const fill = () => {
    let shown = qualified.input.checked ? name : withoutQualifiers(name);
    if (indented.input.checked) shown = indentName(shown, text.clientWidth / CHARACTER_WIDTH - 8);
    text.replaceChildren(searched ? wrapMatches(shown, searched, "mark") : shown);
    text.querySelector("mark")?.scrollIntoView({ block: "center" });
  };
  const indented = checkbox("Indent", true, fill);
  const qualified = checkbox("Namespaces", true, fill);
  const copy = button("Copy", async () => {
    copy.textContent = await copyName(name, text);
  });
  const tools = element(
    "div",
    { class: "tools" },
    element("h2", {}, "Full name"),
    element("span", { class: "status" }, formatCountOf([...name].length, "character")),
    ...(name.includes("<") ? [indented.label, qualified.label] : []),
    copy,
    button("Close", () => dialog.close()),
  );
  const dialog = element("dialog", { "aria-label": "Full name" }, tools, text);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("mousedown", (event) => {
    if (event.target === dialog) dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
  fill();
}

export function installNameDialog() {
  document.addEventListener("click", (event) => {
    const opener = targetOf(event, "[data-name]");
    if (!opener) return;
    const search = opener.closest("[data-widget]")?.querySelector("input");
    showName(fullName(Number(opener.dataset.name)), patternFor(search?.value ?? ""));
  });
}
