// The bar above the timeline.

import { type Child, el, fill } from "../shared/dom.js";
import { counted, duration } from "../shared/format.js";
import { shortName } from "../shared/nodes.js";
import type { Address } from "../timeline/address.js";
import { saveAs } from "../timeline/export.js";
import { foldAll, resetRows, zoomRows } from "../timeline/rows/arrange.js";
import type { Timeline } from "../timeline/timeline.js";
import { notesDialog } from "./help.js";
import { iconButton } from "./icons.js";
import type { Controls } from "./keys.js";
import type { Theme } from "./theme.js";

const group = (...children: Child[]): HTMLElement => el("div", { class: "group" }, children);

export function filterBox({ store, canvas }: Timeline): HTMLInputElement {
  const input: HTMLInputElement = el("input", {
    type: "search",
    placeholder: "Filter rows",
    "aria-label": "Filter rows",
    title: "Parts of labels, with commas between them (R)",
    maxlength: 1000,
    spellcheck: "false",
    value: store.state.filter,
    oninput: () => store.update({ filter: input.value, scroll: [0, 0, 0] }),
    onkeydown: ({ key }) => (key === "Enter" || (key === "Escape" && input.value === "")) && canvas.focus(),
  });
  store.watch(["filter"], () => (input.value = store.state.filter));
  return input;
}

function toggle({ store }: Timeline, key: "arrows" | "clocks", text: string, title: string): HTMLElement {
  const button = el("button", { title, onclick: () => store.update({ [key]: !store.state[key] }) }, text);
  const show = (): void => void (button.ariaPressed = String(store.state[key]));
  store.watch([key], show);
  show();
  return button;
}

function navigation(timeline: Timeline): HTMLElement {
  const { camera, selection, store } = timeline;
  const zoom = iconButton("zoom", "Zoom to the selection (F)", () => selection.zoom());
  const undo = iconButton("undo", "Undo the last zoom or pan (Z)", () => camera.undo());
  const show = (): void => {
    zoom.disabled = !store.state.event && !store.state.interval;
    undo.disabled = !camera.canUndo;
  };
  store.watch(["event", "interval", "from", "to"], show);
  show();
  return group(
    zoom,
    undo,
    iconButton("whole", "Show the whole run (0)", () => camera.reset()),
  );
}

/** What the panels are limited to, which may be out of view. */
function chips({ store, selection, canvas }: Timeline): HTMLElement {
  const element = el("div", { class: "chips" });
  const chip = (text: string, title: string, clear: () => void): Child =>
    el(
      "span",
      { class: "chip" },
      text,
      iconButton("close", title, () => (clear(), canvas.focus())),
    );
  const show = (): void => {
    const { interval, rows, run } = store.state;
    fill(
      element,
      interval &&
        chip(duration(interval.to - interval.from), "Clear the interval", () => selection.selectInterval(run, null)),
      rows.length > 0 && chip(counted(rows.length, "row"), "Clear the selected rows", () => store.update({ rows: [] })),
    );
  };
  store.watch(["interval", "rows"], show);
  show();
  return element;
}

function notesButton({ trace }: Timeline): Child {
  const [warnings = 0, notes = 0] = (["warnings", "notes"] as const).map(
    (key) => trace.runs.flatMap((run) => run[key]).length,
  );
  if (warnings + notes === 0) return null;
  const dialog = notesDialog(trace);
  const text = warnings > 0 ? counted(warnings, "warning") : counted(notes, "note");
  return [el("button", { class: warnings > 0 && "warning", onclick: () => dialog.showModal() }, text), dialog];
}

function shareMenu(timeline: Timeline, address: Address): Child {
  const item = (text: string, act: () => Promise<void>): Child => {
    const onclick = (): void => {
      menu.hidePopover();
      act().catch(timeline.report);
    };
    return el("button", { onclick }, text);
  };
  const copy = async (): Promise<void> => {
    const link = address.write();
    // Plain HTTP from another host has no clipboard.
    const isCopied = await navigator.clipboard?.writeText(link).then(
      () => true,
      () => false,
    );
    timeline.tell(
      isCopied
        ? "Copied. The link has the token: whoever has it can read the trace."
        : "Copy the link from the address bar.",
    );
  };
  const menu: HTMLElement = el(
    "div",
    { id: "share", class: "menu", popover: true },
    item("Copy link to this view", copy),
    item("Save as PNG", () => saveAs(timeline, "png")),
    item("Save as SVG", () => saveAs(timeline, "svg")),
  );
  const place = (): void =>
    menu.style.setProperty("inset", `${button.getBoundingClientRect().bottom + 4}px 8px auto auto`);
  const button = el("button", { popovertarget: "share", onclick: place }, "Share");
  return [button, menu];
}

export function toolbar(
  timeline: Timeline,
  address: Address,
  theme: Theme,
  controls: Controls,
  more: Child,
): HTMLElement {
  const { runs } = timeline.trace;
  const name = runs.map((run) => run.name).join(" and ");
  const shape =
    runs.length === 1 ? runs.map((run) => `${counted(run.events, "event")}, ${run.shape.split(";")[0]}`).join() : "";
  const hasHosts = timeline.trees.some((tree) => tree.roots.length > 1);
  return el(
    "header",
    { class: "toolbar" },
    el(
      "div",
      { class: "title", title: `${name}\n${shape}` },
      el("h1", {}, shortName(timeline.trace)),
      el("span", { class: "muted" }, shape),
    ),
    notesButton(timeline),
    chips(timeline),
    navigation(timeline),
    group(
      controls.filter,
      iconButton("fold", "Fold all ranks (C)", () => foldAll(timeline, "folded")),
      iconButton("unfold", "Unfold all ranks (E)", () => foldAll(timeline, "unfolded")),
      iconButton("lower", "Lower rows (-)", () => zoomRows(timeline, 1 / 1.6, -1)),
      iconButton("higher", "Higher rows (+)", () => zoomRows(timeline, 1.6, -1)),
      iconButton("reset", "Reset the rows (Shift+R)", () => resetRows(timeline)),
    ),
    controls.search.element,
    toggle(timeline, "arrows", "Arrows", "Show all launches and messages in view, when they are few (L)"),
    (hasHosts || timeline.state.clocks) &&
      toggle(timeline, "clocks", "Align clocks", "Shift each rank so that the hosts' clocks agree"),
    more,
    shareMenu(timeline, address),
    theme.chooser(),
    iconButton("help", "Keys and mouse (?)", controls.showHelp),
  );
}
