// What the server's routes take and give. Times are nanoseconds on one run's own axis, which is
// that of `wakeline stats`. Intervals are half-open. Every string may come from a trace.

export interface Progress {
  stage: string;
  /** From 0 to 1, or `null` if the stage's length is not known. */
  share: number | null;
}

export interface Status {
  state: "loading" | "ready" | "failed";
  /** Differs between two starts of the server. */
  instance: string;
  progress: Progress;
  /** Several lines: the cause, then the remedy. */
  error: string | null;
  preview: Preview | null;
  /** Only under `--allow-launch`. */
  launch: LaunchForm | null;
}

export interface LaunchForm {
  folder: string;
  traces: { name: string; about: string; is_default: boolean }[];
}

export interface Order {
  /** For a shell. */
  command: string;
  folder: string;
  /** Lines of `NAME=VALUE`. */
  environment: string;
  traces: string[];
}

export interface Launched {
  order: Order;
  is_running: boolean;
  /** How it ended, unless that was well. */
  failure: string | null;
  recording: string | null;
  /** The end of what it has printed. */
  output: string;
}

/** What has been read so far, on each file's own clock. */
export interface Preview {
  from: number;
  to: number;
  /** At most 512, each with equally many columns from 0 (idle) to 255 (busy). */
  rows: { label: string; busy: number[] }[];
}

export interface Trace {
  version: string;
  /** One, or two that are compared. None if the server was started only to launch programs. */
  runs: Run[];
  /** What the `table` route takes. */
  reports: { name: string; title: string; is_rule: boolean }[];
}

export interface Run {
  name: string;
  /** Its ranks, hosts and GPUs in words. */
  shape: string;
  first: number;
  last: number;
  events: number;
  has_samples: boolean;
  /** In the order shown, each after its parent. An id is an index here, and is the same at each start. */
  nodes: TreeNode[];
  warnings: string[];
  /** What was dropped, clipped or inferred. */
  notes: string[];
}

/**
 * A host holds ranks. A rank holds devices, threads, helper processes (which hold devices and
 * threads) and rows. Devices and threads hold rows.
 */
export interface TreeNode {
  parent: number | null;
  type: "host" | "rank" | "process" | "device" | "thread" | "row";
  label: string;
  /** Of a row. More may come: treat an unknown one like any other. */
  kind?: RowKind;
  /**
   * A row has one counter lane, or lanes of spans and at most one of instants. A device has one
   * heat lane if it did work, and so has a rank without any such device.
   */
  lanes?: Lane[];
}

export type RowKind =
  | "stream"
  | "projected"
  | "nvtx"
  | "mpi"
  | "cuda_api"
  | "sync"
  | "library"
  | "osrt"
  | "sched"
  | "samples"
  | "state"
  | "counter"
  | "other";

export interface Lane {
  id: number;
  type: "spans" | "instants" | "counter" | "heat";
  /** From 0, the line of its row that it is drawn on. Instants are drawn over line 0. */
  depth: number;
  /** Its events have the indexes below this, in order of time. They never overlap. */
  count: number;
  /** Of a counter: its least and greatest value. */
  range?: [number, number];
}

/** A tile has so many columns. At level `n` a column is `2 ** n` ns wide, and column 0 starts at time 0. */
export const TILE_COLUMNS = 256;
export const MAX_LEVEL = 52;
/** In one request. */
export const MAX_TILES = 4096;

export type Tile = EventTile | CounterTile | HeatTile;

/** Of a lane of spans or instants. */
export interface EventTile {
  type: "events";
  /**
   * Those that are alone in their column or at least a column long, and the one that reaches in
   * from before. Names are cut to 200 characters.
   */
  events: { start: Float64Array; end: Float64Array; index: Uint32Array; name: string[]; flags: Uint32Array };
  /** The columns in which several events start. */
  crowds: {
    column: Uint8Array;
    /** From 0 to 255: how much of the column any event covers. */
    busy: Uint8Array;
    /** Of the events that start in it: the longest, and the longest gap before one. See `coarseNs`. */
    longest: Uint8Array;
    gap: Uint8Array;
    /** The name with the most time. */
    name: string[];
  };
}

export const UNFINISHED = 1;
export const COMMUNICATION = 2;
export const COPY = 4;

/** A duration from one byte, rounded down by up to a fifth. */
export function coarseNs(byte: number): number {
  return byte === 0 ? 0 : 2 ** ((byte - 1) / 4);
}

/** One point for each column with samples, after the last sample before the tile. A value holds until the next. */
export interface CounterTile {
  type: "counter";
  /** That of the column's first sample. */
  time: Float64Array;
  min: Float64Array;
  max: Float64Array;
  last: Float64Array;
}

/**
 * Each array has all columns. The three shares, from 0 to 255, do not overlap, and the rest is idle.
 * Without a GPU, compute is the time outside MPI.
 */
export interface HeatTile {
  type: "heat";
  compute: Uint8Array;
  copy: Uint8Array;
  communication: Uint8Array;
  /** The longest unbroken work or wait that starts in the column, and the longest idle time before one. See `coarseNs`. */
  longest: Uint8Array;
  gap: Uint8Array;
}

export interface EventRef {
  lane: number;
  index: number;
}

export interface TraceEvent extends EventRef {
  /** Its row. */
  node: number;
  /** As `wakeline info` names it: `kernel`, `memcpy`, `cuda_api`, `nvtx_pushpop`, `mpi`, ... or `nvtx_projected`. */
  kind: string;
  name: string;
  start: number;
  end: number;
  unfinished: boolean;
}

export interface Details {
  event: TraceEvent;
  fields: [label: string, value: string][];
  /** `from` leads to this event, `to` leads away from it, and `with` is a partner in a collective. */
  links: { label: string; direction: "from" | "to" | "with"; event: TraceEvent }[];
  /** How many more links there are. */
  more_links: number;
  /** Messages are still being matched: ask again. */
  pending: boolean;
}

export interface Arrow {
  kind: "launch" | "message";
  from: { lane: number; time: number };
  to: { lane: number; time: number };
}

/** `null` bounds are open. Panels count the events that start within it, as `stats --filter-time` does. */
export interface Interval {
  run: number;
  from: number | null;
  to: number | null;
}

export interface Scope extends Interval {
  /** Only the rows in or below these; all if it is empty. */
  nodes: number[];
}

export interface EventFilter {
  /** A part of the name, or of a kernel's full name, in either case. */
  text?: string;
  /** The whole name. */
  name?: string;
  kinds?: string[];
  /** Durations from `min_ns` up to, but not including, `max_ns`. */
  min_ns?: number;
  max_ns?: number;
  /** Whether the names of NVTX ranges have `#` for each number. */
  merge_numbers?: boolean;
}

/** Where a click leads. */
export interface Target {
  from: number;
  to: number;
  /** A rank or a device. */
  node: number | null;
}

export interface Finding {
  group: "verdict" | "straggler" | "hang" | "iteration" | "rule";
  title: string;
  /** Names in it stand between backticks. */
  text: string;
  advice: string;
  lost_ns: number | null;
  target: Target | null;
}

export interface Matrix {
  /** Row by row. */
  amounts: number[];
  counts: number[];
  /** How many transfers had no recorded size. */
  without_size: number;
}

export interface Routes {
  status: [object, Status];
  trace: [object, Trace];
  /** These four need `--allow-launch` and POST. Each gives the latest program. */
  launch: [Order, Launched | null];
  "launch-status": [object, Launched | null];
  /** SIGTERM the first time, then SIGKILL. */
  "launch-stop": [object, Launched | null];
  /** The server starts anew on the program's recording. */
  "launch-open": [object, Launched | null];
  /** The exact figures of one column of a lane of spans or instants. */
  column: [
    { run: number; lane: number; level: number; column: number },
    { count: number; busy_ns: number; gap_ns: number; name: string | null; longest: TraceEvent | null },
  ];
  event: [{ run: number } & EventRef, Details];
  /** The event of a lane that holds a time, or else is nearest to it. */
  nearest: [{ run: number; lane: number; time: number }, TraceEvent];
  /** Those with an end in one of up to 512 lanes within the interval; none if `too_many`. */
  arrows: [
    { run: number; from: number; to: number; lanes: number[] },
    { arrows: Arrow[]; too_many: boolean; pending: boolean },
  ];
  /** The next match in order of start, lane and index, after an event or else from a time on. It wraps around. */
  search: [
    { run: number; nodes: number[]; text: string; backwards: boolean; time: number; after: EventRef | null },
    { event: TraceEvent | null; wrapped: boolean },
  ];
  /**
   * What to add to each rank's times so that the hosts' clocks agree, as found from matched
   * communication: points of (time, shift) to interpolate. Ranks that need none are left out.
   */
  clocks: [{ run: number }, { ranks: { node: number; points: [number, number][] }[] }];
  /** Up to `before` rows ahead of the anchor and `after` rows from it on, 500 in all. Without an anchor, from the top. */
  events: [
    Scope &
      EventFilter & {
        sort: "start" | "duration" | "name" | "row";
        descending: boolean;
        anchor: EventRef | null;
        before: number;
        after: number;
      },
    { total: number; /** Of the first row, from 0. */ position: number; events: TraceEvent[] },
  ];
  /** Of `stats` or `analyze`. Cells are as in its CSV; `null` is unknown. At most 1,000 rows. */
  table: [
    Interval & { report: string; by: "rank" | "device" | "host" | null },
    {
      columns: string[];
      numeric: boolean[];
      rows: (string | null)[][];
      total: number;
      notes: string[];
      command: string;
    },
  ];
  efficiency: [
    Interval,
    {
      runtime_ns: number;
      trees: {
        title: string;
        lines: { key: string; label: string; depth: number; value: number | null; why_unknown: string | null }[];
      }[];
      notes: string[];
      command: string;
    },
  ];
  findings: [Interval, { sentences: string[]; findings: Finding[]; notes: string[] }];
  /**
   * Call paths over all threads, each after its parent and the largest first. `spans` nests ranges
   * and calls, clipped to the interval, in ns; `samples` counts CPU stack samples.
   */
  calls: [
    Scope & { source: "spans" | "samples"; merge_numbers: boolean },
    {
      paths: {
        parent: number | null;
        name: string;
        count: number;
        inclusive: number;
        exclusive: number;
        longest: EventRef;
      }[];
      /** Small paths beyond the first 5,000. Their time is still in their parents' inclusive time. */
      left_out: number;
    },
  ];
  /** The 24 names with the most time. All share the bins, whose edges grow by a constant factor. */
  histograms: [
    Scope & EventFilter,
    {
      edges: number[];
      names: {
        name: string;
        kind: string;
        count: number;
        total_ns: number;
        min_ns: number;
        max_ns: number;
        bins: number[];
      }[];
      left_out: number;
    },
  ];
  /** `null` for a job of one rank and at most one GPU. */
  matrix: [
    Interval,
    {
      /** At most 64, each of one or more ranks; `node` is its first. */
      bins: { label: string; node: number }[];
      /** Nanoseconds that the row waited for the column. */
      waiting: Matrix;
      /** Bytes that the row sent to the column. */
      messages: Matrix;
      /** Bytes of the collectives that both were in. */
      collectives: Matrix;
    } | null,
  ];
  /** As `wakeline diff --format json` gives it. A range is `NAME` or `NAME/INDEX`. */
  diff: [{ ranges: [string, string] | null }, unknown];
}
