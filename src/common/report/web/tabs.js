// Turns the header's links into tabs.
import { addressTab, setAddress } from "./address.js";
import { findAll, onKeys } from "./dom.js";
import { cycle } from "./search.js";

const findTabs = () => findAll(document, "nav a");
const findPanels = () => findAll(document, "main > section");

/** @param {HTMLElement} tab */
function isOpenTab(tab) {
  return tab.getAttribute("aria-selected") === "true";
}

/** @param {HTMLElement | undefined} tab */
function openTab(tab) {
  if (!tab) return;
  tab.focus();
  if (!isOpenTab(tab)) setAddress({ at: "" }, { tab: tab.getAttribute("aria-controls") ?? "" });
  scrollTo(0, 0);
}

export function installTabs() {
  const [list] = findAll(document, "nav");
  const [tabs, panels] = [findTabs(), findPanels()];
  if (!tabs.length) return;
  list.setAttribute("role", "tablist");
  tabs.forEach((tab, i) => {
    tab.setAttribute("role", "tab");
    tab.setAttribute("aria-controls", panels[i].id);
    panels[i].setAttribute("role", "tabpanel");
    panels[i].setAttribute("aria-label", tab.textContent ?? "");
    tab.addEventListener("click", (event) => {
      event.preventDefault();
      openTab(tab);
    });
  });
  onKeys(list, {
    ArrowLeft: () => openTab(cycle(tabs, tabs.find(isOpenTab), -1)),
    ArrowRight: () => openTab(cycle(tabs, tabs.find(isOpenTab), 1)),
    Home: () => openTab(tabs[0]),
    End: () => openTab(tabs.at(-1)),
  });
}

/** @param {HTMLElement} tab */
function centreTab(tab) {
  const [list] = findAll(document, "nav");
  const [outer, inner] = [list.getBoundingClientRect(), tab.getBoundingClientRect()];
  list.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
}

export function showAddressedTab() {
  const [tabs, panels] = [findTabs(), findPanels()];
  const named = panels.findIndex((panel) => panel.id === addressTab());
  tabs.forEach((tab, i) => {
    const isOpen = i === Math.max(named, 0);
    if (isOpen && !isOpenTab(tab)) centreTab(tab);
    tab.setAttribute("aria-selected", String(isOpen));
    tab.tabIndex = isOpen ? 0 : -1;
    panels[i].hidden = !isOpen;
  });
}
