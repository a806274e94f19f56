// The dialogs: the keys, and what the readers had to say about the trace.

import type { Trace } from "../api/types.js";
import { type Child, el } from "../shared/dom.js";
import type { Binding } from "./keys.js";

const MOUSE: [string, string][] = [
  ["Wheel or pinch", "Zoom; over the labels, scroll"],
  ["Drag", "Pan and scroll"],
  ["Alt + wheel", "Make rows higher or lower"],
  ["Shift + drag", "Select an interval (or drag on the ruler)"],
  ["Click", "Select an event, or a crowd's longest"],
  ["Shift + click", "Select an event's interval"],
  ["Double-click", "Zoom to an event; open a heat lane"],
  ["Click a label", "Fold or unfold; with Ctrl, select the row"],
  ["Drag a label", "Move the row"],
  ["Alt + drag", "Shift the second of two runs"],
];
const SIGNS: Record<string, string> = { Up: "↑", Down: "↓", Left: "←", Right: "→" };

export function dialog(title: string, ...content: Child[]): HTMLDialogElement {
  const close = el("button", { onclick: () => element.close() }, "Close");
  const element = el(
    "dialog",
    // Only the backdrop is the dialog itself, as the content fills it.
    { "aria-label": title, onclick: ({ target }) => target === element && element.close() },
    el("div", {}, el("header", {}, el("h2", {}, title), close), content),
  );
  return element;
}

function section(title: string, lines: [Child, string][]): Child {
  const items = lines.map(([keys, text]) => [el("dt", {}, keys), el("dd", {}, text)]);
  return el("section", {}, el("h3", {}, title), el("dl", {}, items));
}

export function helpDialog(groups: Record<string, Binding[]>, version: string): HTMLDialogElement {
  const caps = (...names: string[]): Child =>
    names.map((name) =>
      el(
        "kbd",
        {},
        name.replace(/Arrow(\w+)/, (_, side: string) => SIGNS[side] ?? side),
      ),
    );
  const gliding: [Child, string][] = [
    [caps("W", "S"), "Zoom in or out"],
    [caps("A", "D"), "Pan left or right"],
  ];
  const sections = Object.entries(groups).map(([title, list], at) => {
    const lines = list.map(({ keys, text }): [Child, string] => [caps(...Object.keys(keys)), text]);
    return section(title, at === 0 ? [...gliding, ...lines] : lines);
  });
  const columns = el("div", { class: "keys" }, section("Mouse", MOUSE), sections);
  return dialog("Keys and mouse", columns, el("p", { class: "muted" }, `wakeline ${version}`));
}

export function notesDialog({ runs }: Trace): HTMLDialogElement {
  const list = (lines: string[], kind: string): Child => lines.map((line) => el("li", { class: kind }, line));
  return dialog(
    "Warnings and notes",
    runs.map(({ name, warnings, notes }) => [
      el("h3", {}, name),
      el("ul", { class: "notes" }, list(warnings, "warning"), list(notes, "note")),
    ]),
  );
}
