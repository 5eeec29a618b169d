import { byId } from './dom.js';

const THEME_KEY = 'chainvane-theme';

/** Applies the saved theme. Charts are canvases, so they need `onChange` to take new colours. */
export function watchTheme(onChange: () => void): void {
  const select = byId('theme', HTMLSelectElement);
  const apply = (): void => {
    document.documentElement.style.colorScheme = select.value;
    onChange();
  };
  select.value = localStorage.getItem(THEME_KEY) ?? select.value;
  select.onchange = () => {
    localStorage.setItem(THEME_KEY, select.value);
    apply();
  };
  apply();
}
