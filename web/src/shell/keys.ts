// Every key, in one table that also makes the help.

import { Glide } from "../timeline/input/glide.js";
import { Walker } from "../timeline/input/walk.js";
import {
  foldAll,
  resetRows,
  scrollBy,
  toggleFold,
  togglePin,
  toggleSelected,
  zoomRows,
} from "../timeline/rows/arrange.js";
import { type Place, topOf } from "../timeline/rows/layout.js";
import type { Timeline } from "../timeline/timeline.js";
import type { Search } from "./search.js";

export interface Binding {
  /** By `KeyboardEvent.key`, with letters in capitals, and after `Shift+` or `Alt+`. */
  keys: Record<string, () => void>;
  text: string;
  /** Elsewhere these keys have their usual meaning. */
  needsCanvas?: boolean;
}

export interface Controls {
  search: Search;
  filter: HTMLInputElement;
  showHelp: () => void;
}

export function bindings(timeline: Timeline, { search, filter, showHelp }: Controls): Record<string, Binding[]> {
  const { camera, selection, store } = timeline;
  const walker = new Walker(timeline);
  const onRow = (act: (timeline: Timeline, place: Place) => void) => (): void => {
    const place = timeline.focusedPlace;
    if (place) act(timeline, place);
  };
  const resize = (factor: number) => (): void => {
    const place = timeline.focusedPlace;
    zoomRows(
      timeline,
      factor,
      place ? topOf(place, timeline.state) + place.row.height / 2 : (timeline.pointer?.y ?? -1),
    );
  };
  const page = (share: number) => (): void => {
    const pane = timeline.focusedPlace?.pane ?? timeline.pane(timeline.state.run);
    if (pane) scrollBy(timeline, pane, share * pane.height);
  };
  const edge = (side: "from" | "to") => (): void => {
    const { from, to } = timeline.state;
    const now = selection.shownInterval ?? camera.whole;
    const time = selection.shownEvent?.[side] ?? (from + to) / 2;
    const next = { ...now, [side]: time };
    selection.selectShownInterval(next.from < next.to ? next : { ...camera.whole, [side]: time });
  };
  const focus = (input: HTMLInputElement) => (): void => {
    input.focus();
    input.select();
  };
  return {
    Time: [
      { keys: { F: () => selection.zoom() }, text: "Zoom to the selection" },
      { keys: { Z: () => camera.undo(), "Shift+Z": () => camera.redo() }, text: "Undo or redo a zoom or pan" },
      { keys: { "0": () => camera.reset() }, text: "Show the whole run" },
    ],
    Rows: [
      {
        keys: { ArrowUp: () => walker.vertically(-1), ArrowDown: () => walker.vertically(1) },
        text: "Go to another row",
        needsCanvas: true,
      },
      { keys: { PageUp: page(-0.9), PageDown: page(0.9) }, text: "Scroll", needsCanvas: true },
      { keys: { Enter: onRow(toggleFold) }, text: "Fold or unfold the row", needsCanvas: true },
      {
        keys: { C: () => foldAll(timeline, "folded"), E: () => foldAll(timeline, "unfolded") },
        text: "Fold or unfold all ranks",
      },
      { keys: { "+": resize(1.4), "-": resize(1 / 1.4) }, text: "Make rows higher or lower" },
      { keys: { P: onRow(togglePin) }, text: "Pin the row" },
      {
        keys: { "Alt+ArrowUp": () => walker.reorder(-1), "Alt+ArrowDown": () => walker.reorder(1) },
        text: "Move the row",
        needsCanvas: true,
      },
      { keys: { R: focus(filter), "Shift+R": () => resetRows(timeline) }, text: "Filter the rows, or reset them" },
    ],
    Selecting: [
      {
        keys: { ArrowLeft: () => walker.sideways(-1), ArrowRight: () => walker.sideways(1) },
        text: "Previous or next event in the row",
        needsCanvas: true,
      },
      {
        keys: { ",": () => walker.follow("from"), ".": () => walker.follow("to") },
        text: "Follow an arrow back or forward",
      },
      { keys: { M: () => selection.selectIntervalOfEvent() }, text: "Select the event's interval" },
      { keys: { V: () => selection.selectShownInterval(timeline.state) }, text: "Select the interval in view" },
      { keys: { "[": edge("from"), "]": edge("to") }, text: "Start or end the interval at the event" },
      { keys: { Space: onRow(toggleSelected) }, text: "Limit panels and search to the row", needsCanvas: true },
      { keys: { Escape: () => selection.clear() }, text: "Clear the event, then interval, then rows" },
    ],
    Other: [
      { keys: { "/": focus(search.input) }, text: "Find events by name" },
      { keys: { N: () => search.step(false), "Shift+N": () => search.step(true) }, text: "Next or previous match" },
      { keys: { L: () => store.update({ arrows: !store.state.arrows }) }, text: "Show or hide the arrows in view" },
      { keys: { B: () => store.update({ isDockShut: !store.state.isDockShut }) }, text: "Show or hide the panels" },
      { keys: { "?": showHelp }, text: "This help" },
    ],
  };
}

function nameOf({ key, shiftKey, altKey }: KeyboardEvent): string {
  if (/^[a-z]$/i.test(key)) return `${altKey ? "Alt+" : ""}${shiftKey ? "Shift+" : ""}${key.toUpperCase()}`;
  // Some layouts need Shift or Alt for a sign, so there they do not count.
  if (key.length === 1) return { " ": "Space", "=": "+" }[key] ?? key;
  return `${altKey ? "Alt+" : ""}${key}`;
}

export function listenForKeys(timeline: Timeline, all: Binding[]): void {
  const glide = new Glide(timeline);
  document.addEventListener("keydown", (event) => {
    const { target } = event;
    const isTyping = target instanceof Element && target.closest("input, select, textarea, dialog") !== null;
    const isShortcut = event.metaKey || (event.ctrlKey && !event.getModifierState("AltGraph"));
    if (event.defaultPrevented || isTyping || isShortcut) return;
    if (!event.altKey && glide.press(event)) return event.preventDefault();
    const name = nameOf(event);
    const binding = all.find(({ keys }) => Object.hasOwn(keys, name));
    if (!binding || (binding.needsCanvas && target !== timeline.canvas && target !== document.body)) return;
    if (name === "Escape" && document.querySelector(":popover-open")) return;
    event.preventDefault();
    // A mouse that merely lies on the plot should not steer the zoom.
    if (binding.needsCanvas) [timeline.showsFocus, timeline.pointer] = [true, null];
    binding.keys[name]?.();
  });
  // Whoever comes by Tab must see where the keyboard is.
  timeline.canvas.addEventListener("keyup", ({ key }) => {
    if (key !== "Tab") return;
    timeline.showsFocus = true;
    if (timeline.focusedPlace) timeline.redraw();
    else new Walker(timeline).vertically(1);
  });
  timeline.canvas.addEventListener("blur", () => {
    timeline.showsFocus = false;
    timeline.redraw();
  });
}
