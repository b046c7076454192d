// The light and dark themes. The page follows the system until the button is pressed.
import { addressValue, setAddress } from "./address.js";
import { button } from "./dom.js";

const darkSystem = () => matchMedia("(prefers-color-scheme: dark)");

function isDarkTheme() {
  const { colorScheme } = document.documentElement.style;
  return colorScheme ? colorScheme === "dark" : darkSystem().matches;
}

function announceTheme() {
  dispatchEvent(new Event("themechange"));
}

export function installTheme() {
  const flip = () => setAddress({ theme: isDarkTheme() ? "light" : "dark" });
  const toggle = button("", flip, { title: "Switch between light and dark" });
  document.querySelector("header > div")?.append(toggle);
  addEventListener("themechange", () => (toggle.textContent = isDarkTheme() ? "Light" : "Dark"));
  darkSystem().addEventListener("change", announceTheme);
  announceTheme();
}

/** @param {string} [theme] in place of the address's */
export function showAddressedTheme(theme = addressValue("theme")) {
  const { style } = document.documentElement;
  const scheme = ["light", "dark"].includes(theme) ? theme : "";
  if (style.colorScheme === scheme) return;
  style.colorScheme = scheme;
  announceTheme();
}

/**
 * Returns the style sheet's colours by name, as they are now, in a form that a canvas takes.
 * @param {HTMLElement} probe an element whose own colour does not matter
 */
export function currentColors(probe) {
  /** @type {Record<string, string>} */
  const known = {};
  return (/** @type {string} */ name) => {
    if (!known[name]) {
      probe.style.color = `var(--${name})`;
      known[name] = getComputedStyle(probe).color;
    }
    return known[name];
  };
}
