// Everything that makes up a view, and so everything that its URL holds.

import type { EventRef, Trace } from "../api/types.js";

/** A node of either run, as one number that can be the key of a map. */
export type RowKey = number;
export const rowKey = (run: number, node: number): RowKey => node * 2 + run;
export const runOf = (key: RowKey): number => key % 2;
export const nodeOf = (key: RowKey): number => Math.floor(key / 2);

/** The index in `scroll` of the pinned rows; the two before it are the runs'. */
export const PINNED = 2;
export const GUTTER = { least: 120, usual: 230, most: 700 };
export const MAX_RANK_HEIGHT = 48;
const SHORTEST_VIEW_NS = 8;

export type RunEvent = { run: number } & EventRef;

/** A stretch of the shown axis, which is the first run's. */
export interface Stretch {
  from: number;
  to: number;
}

/** Values are replaced and never changed, so that a change shows by identity. */
export interface ViewState extends Stretch {
  /** Added to the second run's times. */
  shift: number;
  clocks: boolean;
  /** Of a folded rank, in pixels; `null` fits the ranks to the window. */
  rankHeight: number | null;
  scroll: readonly number[];
  /** How nodes stand that `isOpen` does not name. */
  folding: "usual" | "folded" | "unfolded";
  isOpen: ReadonlyMap<RowKey, boolean>;
  pins: readonly RowKey[];
  /** Applied in order: each puts a node at a position among its siblings. */
  moves: readonly (readonly [RowKey, number])[];
  filter: string;
  gutter: number;
  /** The run last worked in. */
  run: number;
  /** On its run's own axis. */
  interval: ({ run: number } & Stretch) | null;
  rows: readonly RowKey[];
  event: RunEvent | null;
  arrows: boolean;
  search: string;
  /** The height of the panels; `null` for the usual one. */
  dock: number | null;
  isDockShut: boolean;
  settings: ReadonlyMap<string, string>;
}

/** From the first event of either run to the last. */
export function extent(trace: Trace, shift: number): Stretch {
  const from = Math.min(...trace.runs.map((run, at) => run.first + at * shift));
  const to = Math.max(...trace.runs.map((run, at) => run.last + at * shift));
  return { from, to: Math.max(to, from + SHORTEST_VIEW_NS) };
}

export function padded({ from, to }: Stretch, share: number): Stretch {
  const margin = Math.max((to - from) * share, (SHORTEST_VIEW_NS - (to - from)) / 2);
  return { from: from - margin, to: to + margin };
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}

/** The nearest length that a view may have. Far from time 0, doubles cannot tell nanoseconds apart. */
export function allowedLength(length: number, whole: Stretch): number {
  const resolution = Math.max(Math.abs(whole.from), Math.abs(whole.to)) * 2 ** -48;
  return clamp(length, Math.max(SHORTEST_VIEW_NS, resolution), (whole.to - whole.from) * 2);
}

/** The nearest view whose middle is within the trace, so that nobody gets lost. */
export function confined({ from, to }: Stretch, whole: Stretch): Stretch {
  const length = allowedLength(to - from, whole);
  const middle = clamp(from / 2 + to / 2, whole.from, whole.to);
  const isKept = length === to - from && middle === from / 2 + to / 2;
  return isKept ? { from, to } : { from: middle - length / 2, to: middle + length / 2 };
}

export function wholeView(trace: Trace, shift: number): Stretch {
  return padded(extent(trace, shift), 0.01);
}

export function openingState(trace: Trace): ViewState {
  const [first, second] = trace.runs;
  const shift = first && second ? first.first - second.first : 0;
  return {
    ...wholeView(trace, shift),
    shift,
    clocks: false,
    rankHeight: null,
    scroll: [0, 0, 0],
    folding: "usual",
    isOpen: new Map(),
    pins: [],
    moves: [],
    filter: "",
    gutter: GUTTER.usual,
    run: 0,
    interval: null,
    rows: [],
    event: null,
    arrows: true,
    search: "",
    dock: null,
    isDockShut: false,
    settings: new Map(),
  };
}

export class Store {
  private readonly watchers: { keys: (keyof ViewState)[] | null; listener: () => void }[] = [];

  constructor(public state: Readonly<ViewState>) {}

  update(patch: Partial<ViewState>): void {
    const changed = (Object.keys(patch) as (keyof ViewState)[]).filter((key) => patch[key] !== this.state[key]);
    if (changed.length === 0) return;
    this.state = { ...this.state, ...patch };
    for (const { keys, listener } of this.watchers) {
      if (keys?.some((key) => changed.includes(key)) ?? true) listener();
    }
  }

  /** Calls `listener` after each change to one of `keys`, or with `null`, to any. */
  watch(keys: (keyof ViewState)[] | null, listener: () => void): void {
    this.watchers.push({ keys, listener });
  }
}
