// The entry point. It makes the page follow its address. A table or chart is set up when it is
// first in view.
import { ViewState, addressValue, installAddress } from "./address.js";
import { loadData, widgetData } from "./data.js";
import { findAll } from "./dom.js";
import { Flame } from "./flame.js";
import { Gantt } from "./gantt.js";
import { LaunchGraph } from "./launch_graph.js";
import { installNameDialog, showAddressedName } from "./name_dialog.js";
import { installSearchKey } from "./search.js";
import { Table } from "./table.js";
import { installTabs, showAddressedTab } from "./tabs.js";
import { installTheme, showAddressedTheme } from "./theme.js";
import { Treemap } from "./treemap.js";

/** @typedef {{state: ViewState, restore: () => void}} Widget `restore` shows what `state` says */

/** @type {Record<string, new (container: HTMLElement, state: ViewState, data: never) => Widget>} */
const WIDGETS = {
  table: Table,
  gantt: Gantt,
  flame: Flame,
  treemap: Treemap,
  "launch-graph": LaunchGraph,
};

/** @type {WeakMap<HTMLElement, Widget>} */
const mounted = new WeakMap();
const rootData = document.documentElement.dataset;

/** @param {HTMLElement} container */
function mount(container) {
  const data = /** @type {never} */ (widgetData(Number(container.dataset.widget)));
  const widget = new WIDGETS[container.className](container, new ViewState(container), data);
  mounted.set(container, widget);
  return widget;
}

function showVisibleWidgets() {
  if (rootData.state !== "ready") return;
  for (const container of findAll(document, "[data-widget]")) {
    if (container.closest("[hidden]")) continue;
    const widget = mounted.get(container) ?? mount(container);
    if (widget.state.takeChange()) widget.restore();
  }
}

function showAddress() {
  showAddressedTheme();
  showAddressedTab();
  showVisibleWidgets();
  if (rootData.state === "ready") showAddressedName(showVisibleWidgets);
}

/**
 * Paper is narrower than the window, so all that is drawn is drawn again.
 * @param {boolean} isPrinting
 */
function setPrinting(isPrinting) {
  document.body.classList.toggle("printing", isPrinting);
  for (const container of findAll(document, "[data-widget]"))
    mounted.get(container)?.state.forget();
}

function showAllForPrint() {
  setPrinting(true);
  for (const section of findAll(document, "main > section")) section.hidden = false;
  showAddressedTheme("light");
  showVisibleWidgets();
}

rootData.state = "loading";
installAddress(showAddress);
installTheme();
installTabs();
showAddress();
addEventListener("beforeprint", showAllForPrint);
addEventListener("afterprint", () => {
  setPrinting(false);
  showAddress();
});
loadData().then(() => {
  rootData.state = "ready";
  installNameDialog();
  installSearchKey();
  showAddress();
  findAll(document, "main [data-widget]")
    .find((container) => container.dataset.widget === addressValue("at"))
    ?.scrollIntoView({ block: "nearest" });
});
