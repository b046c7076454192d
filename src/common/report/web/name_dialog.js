// The dialog that shows a whole name, and its explanation if the page has one. Any element with
// `data-name` opens it.
import { addressValue, setAddress } from "./address.js";
import { fullName, hasName, loadExplanations } from "./data.js";
import { button, checkbox, element, prose, targetOf, wrapMatches } from "./dom.js";
import { indentName, withoutQualifiers } from "./indent.js";
import { formatCountOf } from "./quantity.js";
import { patternFor } from "./search.js";

const CHARACTER_WIDTH = 7.8;
const UNEXPLAINED =
  "This page explains only its costliest headers, families, kernels and units. " +
  "`kernkit why` has the others.";

/** @type {HTMLDialogElement | undefined} */
let nameDialog;
/** @type {RegExp | null} */
let searchedInName = null;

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
 * @param {number} id
 * @param {Record<string, string>} explanations
 */
function explanationOf(id, explanations) {
  const box = element("div", { class: "explanation" });
  if (id in explanations) box.innerHTML = explanations[id];
  else if (Object.keys(explanations).length)
    box.append(element("p", { class: "remark" }, prose(UNEXPLAINED)));
  return box;
}

/**
 * @param {number} id
 * @param {HTMLElement} explanation
 */
function openNameDialog(id, explanation) {
  const [name, searched] = [fullName(id), searchedInName];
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
  const body = element("div", { class: "body" }, text, explanation);
  const dialog = element("dialog", { "aria-label": "Full name", "data-id": `${id}` }, tools, body);
  dialog.addEventListener("close", () => {
    dialog.remove();
    if (dialog === nameDialog) setAddress({ name: "" });
  });
  dialog.addEventListener("mousedown", (event) => {
    if (event.target === dialog) dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
  fill();
  return dialog;
}

/** @param {() => void} opened is called once a new dialog is in view */
export async function showAddressedName(opened) {
  const explanations = addressValue("name") ? await loadExplanations() : {};
  if (addressValue("name") === (nameDialog?.dataset.id ?? "")) return;
  nameDialog?.close();
  nameDialog = undefined;
  const id = parseInt(addressValue("name"));
  if (!hasName(id)) return;
  nameDialog = openNameDialog(id, explanationOf(id, explanations));
  opened();
}

export function installNameDialog() {
  document.addEventListener("click", (event) => {
    const opener = targetOf(event, "[data-name]");
    if (!opener) return;
    const widget = opener.closest("main [data-widget]");
    searchedInName = patternFor(widget?.querySelector("input")?.value ?? "");
    const at = widget?.getAttribute("data-widget");
    setAddress({ name: opener.dataset.name, ...(at && { at }) });
  });
}
