// Light or dark: as the system has it, or as the user chose. That is personal, so it is not in the URL.

import { el } from "../shared/dom.js";

const CHOICES = { system: "System", light: "Light", dark: "Dark" };
const STORED_AS = "wakeline-theme";

export class Theme {
  readonly listeners: (() => void)[] = [];
  private readonly system = matchMedia("(prefers-color-scheme: dark)");
  private choice = "system";

  constructor() {
    withStorage((storage) => (this.choice = storage.getItem(STORED_AS) ?? this.choice));
    this.system.addEventListener("change", () => this.apply());
    this.apply();
  }

  chooser(): HTMLElement {
    const onchange = (): void => {
      this.choice = select.value;
      withStorage((storage) => storage.setItem(STORED_AS, this.choice));
      this.apply();
    };
    const options = Object.entries(CHOICES).map(([value, text]) =>
      el("option", { value, selected: value === this.choice }, text),
    );
    const select = el("select", { "aria-label": "Theme", title: "Theme", onchange }, options);
    return select;
  }

  private apply(): void {
    const isDark = this.choice === "dark" || (this.choice !== "light" && this.system.matches);
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    for (const listener of this.listeners) listener();
  }
}

function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {
    // The browser forbids storage, so the choice lasts only as long as the page.
  }
}
