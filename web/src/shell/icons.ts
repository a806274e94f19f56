// Small line drawings for buttons, on a grid of 16.

import { el, svg } from "../shared/dom.js";

const PATHS = {
  previous: "M10 3 5 8l5 5",
  next: "m6 3 5 5-5 5",
  down: "m3 6 5 5 5-5",
  undo: "M5.5 3 2.5 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H6",
  whole: "M2 3v10M14 3v10M4.5 8h7M6.5 6l-2 2 2 2M9.5 6l2 2-2 2",
  zoom: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.3 10.3 14 14M5 7h4M7 5v4",
  fold: "m4.5 2.5 3.5 3.5 3.5-3.5M4.5 13.5 8 10l3.5 3.5",
  unfold: "M4.5 6 8 2.5 11.5 6M4.5 10 8 13.5l3.5-3.5",
  lower: "M2.5 3.5h11M2.5 6.5h11M2.5 9.5h11M2.5 12.5h11",
  higher: "M2.5 2.5h11v4h-11zM2.5 9.5h11v4h-11z",
  reset: "M2.5 2.5V6H6M2.8 6A5.5 5.5 0 1 1 3 10.5",
  close: "m4 4 8 8M12 4l-8 8",
  help: "M5.5 5.5a2.5 2.5 0 1 1 3.7 2.2C8.4 8.2 8 8.7 8 10M8 12.7v.3",
};

export function iconButton(icon: keyof typeof PATHS, title: string, onclick: () => void): HTMLButtonElement {
  const drawing = svg("svg", { viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: PATHS[icon] }));
  return el("button", { class: "icon", title, "aria-label": title, onclick }, drawing);
}
