// Keeps the view in the URL's fragment. Anyone may have written that, so every part is checked,
// and one that makes no sense keeps its usual value.

import type { Trace } from "../api/types.js";
import type { Tree } from "./rows/tree.js";
import {
  GUTTER,
  MAX_RANK_HEIGHT,
  type RowKey,
  type Store,
  type ViewState,
  clamp,
  confined,
  extent,
  nodeOf,
  openingState,
  rowKey,
  runOf,
  wholeView,
} from "./state.js";

const MAX_ITEMS = 4096;
const MAX_TEXT = 1000;
const SETTING = "p.";
/** Browsers refuse more than a few changes of the address a second. */
const WRITE_DELAY_MS = 150;

const keyText = (key: RowKey): string => `${runOf(key)}.${nodeOf(key)}`;
const rounded = (value: number): number => Number(value.toFixed(2));

function parts(state: ViewState): Record<string, string> {
  const { interval, event } = state;
  const standing = (isOpen: boolean): string[] =>
    [...state.isOpen].filter(([, value]) => value === isOpen).map(([key]) => keyText(key));
  const time = state.to - state.from < 1e4 ? rounded : Math.round;
  return {
    t: [state.from, state.to].map(time).join(),
    sel: interval ? [interval.run, interval.from, interval.to].join() : "",
    ev: event ? [event.run, event.lane, event.index].join() : "",
    run: String(state.run),
    rows: state.rows.map(keyText).join(),
    shift: String(state.shift),
    clocks: state.clocks ? "1" : "0",
    arrows: state.arrows ? "1" : "0",
    h: state.rankHeight?.toPrecision(4) ?? "",
    y: state.scroll.map(Math.round).join(),
    all: state.folding,
    open: standing(true).join(),
    shut: standing(false).join(),
    pin: state.pins.map(keyText).join(),
    move: state.moves.map(([key, position]) => `${keyText(key)}.${position}`).join(),
    filter: state.filter,
    q: state.search,
    labels: String(Math.round(state.gutter)),
    dock: state.isDockShut ? "0" : (state.dock?.toFixed(0) ?? ""),
    ...Object.fromEntries([...state.settings].map(([key, value]) => [SETTING + key, value])),
  };
}

/** Has the time range, and whatever else differs from the opening view. */
export function toFragment(state: ViewState, trace: Trace): string {
  const usual = parts(openingState(trace));
  const differing = Object.entries(parts(state)).filter(([key, value]) => key === "t" || value !== usual[key]);
  return new URLSearchParams(differing).toString().replaceAll("%2C", ",");
}

function numbers(text: string | null, separator = ","): number[] {
  const values = text?.split(separator, MAX_ITEMS).map((part) => (part.trim() === "" ? NaN : Number(part))) ?? [];
  return values.every((value) => Math.abs(value) <= 2 ** 63) ? values : [];
}

export function fromFragment(fragment: string, trace: Trace, trees: Tree[]): ViewState {
  const given = new URLSearchParams(fragment.replace(/^#/, ""));
  const state = openingState(trace);
  const list = (name: string): number[] => numbers(given.get(name));
  const nodes = (name: string): [RowKey, number][] =>
    (given.get(name)?.split(",", MAX_ITEMS) ?? []).flatMap((item): [RowKey, number][] => {
      const [run = -1, node = -1, position = 0] = numbers(item, ".");
      return trace.runs[run]?.nodes[node] ? [[rowKey(run, node), Math.max(0, Math.round(position))]] : [];
    });
  const keys = (name: string): RowKey[] => [...new Set(nodes(name).map(([key]) => key))];

  const [shift] = list("shift");
  if (shift !== undefined && trace.runs.length > 1) state.shift = Math.round(shift);
  const [from = 0, to = 0] = list("t");
  Object.assign(state, from < to ? confined({ from, to }, extent(trace, state.shift)) : wholeView(trace, state.shift));

  const [run = 0] = list("run");
  if (trace.runs[run]) state.run = run;
  const [intervalRun = -1, start = 0, end = 0] = list("sel").map(Math.round);
  if (trace.runs[intervalRun] && start < end && [start, end].every(Number.isSafeInteger)) {
    state.interval = { run: intervalRun, from: start, to: end };
  }
  const [eventRun = -1, lane = -1, index = -1] = list("ev");
  if (trees[eventRun]?.hasEvent({ lane, index })) state.event = { run: eventRun, lane, index };

  const [height] = list("h");
  if (height !== undefined) state.rankHeight = clamp(height, 0.001, MAX_RANK_HEIGHT);
  const [gutter = GUTTER.usual] = list("labels");
  const [dock] = list("dock");
  const folding = given.get("all");
  const settings = [...given].filter(([key, value]) => key.startsWith(SETTING) && (key + value).length <= 8 * MAX_TEXT);
  return {
    ...state,
    clocks: given.get("clocks") === "1",
    arrows: given.get("arrows") !== "0",
    scroll: state.scroll.map((_, pane) => Math.max(0, list("y")[pane] ?? 0)),
    folding: folding === "folded" || folding === "unfolded" ? folding : "usual",
    isOpen: new Map([true, false].flatMap((isOpen) => keys(isOpen ? "open" : "shut").map((key) => [key, isOpen]))),
    pins: keys("pin"),
    moves: nodes("move"),
    rows: keys("rows"),
    filter: given.get("filter")?.slice(0, MAX_TEXT) ?? "",
    search: given.get("q")?.slice(0, MAX_TEXT) ?? "",
    gutter: clamp(gutter, GUTTER.least, GUTTER.most),
    dock: dock !== undefined && dock > 0 ? dock : null,
    isDockShut: dock === 0,
    settings: new Map(settings.slice(0, 100).map(([key, value]) => [key.slice(SETTING.length), value])),
  };
}

export class Address {
  /** Told when the user has put in another fragment. */
  onVisit: () => void = () => undefined;
  private timer: number | undefined;

  constructor(
    private readonly store: Store,
    private readonly trace: Trace,
    trees: Tree[],
  ) {
    store.watch(null, () => {
      clearTimeout(this.timer);
      this.timer = window.setTimeout(() => this.write(), WRITE_DELAY_MS);
    });
    addEventListener("hashchange", () => {
      store.update(fromFragment(location.hash, trace, trees));
      this.onVisit();
    });
  }

  /** Brings the URL up to date, and gives it. */
  write(): string {
    history.replaceState(null, "", `#${toFragment(this.store.state, this.trace)}`);
    return location.href;
  }
}
