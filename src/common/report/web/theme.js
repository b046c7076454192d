// The light and dark themes. The page follows the system until the button is pressed.
import { button } from "./dom.js";

export function installTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { style } = document.documentElement;
  const isDark = () => (style.colorScheme ? style.colorScheme === "dark" : system.matches);
  const announce = () => {
    toggle.textContent = isDark() ? "Light" : "Dark";
    dispatchEvent(new Event("themechange"));
  };
  const flip = () => {
    style.colorScheme = isDark() ? "light" : "dark";
    announce();
  };
  const toggle = button("", flip, { title: "Switch between light and dark" });
  document.querySelector("header > div")?.append(toggle);
  system.addEventListener("change", announce);
  announce();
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
