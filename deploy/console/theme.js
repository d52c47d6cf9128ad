// Light or dark, remembered by this browser.

export const THEMES = { system: "As the system", light: "Light", dark: "Dark" };

export const chosenTheme = () => localStorage.getItem("theme") ?? "system";

export function useTheme(theme) {
  localStorage.setItem("theme", theme);
  document.documentElement.dataset.theme = theme;
}
