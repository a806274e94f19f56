// The tables of `wakeline diff`. `docs/reference/json.md` has its JSON, of which these types have a part.

import { type Child, el } from "../shared/dom.js";
import { UNKNOWN, count, duration } from "../shared/format.js";
import type { Frame } from "./frame.js";
import { clipped, message, time } from "./parts.js";
import { type Column, table } from "./table.js";

export interface Times {
  a_ns: number;
  b_ns: number;
  change_ns: number;
}

export interface Change extends Times {
  change: number | null;
  verdict: "same" | "noise" | "real" | "unknown";
}

export interface Breakdown extends Change {
  kinds: (Times & { name: string })[];
  parts: (Times & { kind: string; name: string })[];
  phases: (Times & { path: string[] })[];
}

interface Worker extends Record<"busy" | "own" | "transfer" | "waiting", Change | null> {
  rank: number;
  host: string | null;
  device: number | null;
  stands_out: string | null;
}

interface Shift extends Record<"a" | "b", { count: number; median_ns: number | null; p99_ns: number | null } | null> {
  name: string;
  verdict: string;
  shape_changed: boolean | null;
  effect_ns: number | null;
}

export interface Comparison {
  summary: string[];
  wall: Breakdown;
  step: Breakdown | null;
  step_counts_differ: boolean;
  workers: Worker[];
  shifts: Shift[];
  facts: { label: string; a: string[]; b: string[]; differs: boolean }[];
  notes: string[];
  warnings: string[];
}

export const TABLES = {
  parts: "By name",
  kinds: "By kind",
  phases: "By phase",
  workers: "By GPU or rank",
  shifts: "Shifts in duration",
  facts: "Hardware and versions",
};

const MOST_ROWS = 1000;

export function signed(ns: number | null): HTMLElement {
  const attributes = ns ? { class: ns > 0 ? "slower" : "faster", title: `${count(ns)} ns` } : {};
  return el("span", attributes, (ns ?? 0) > 0 && "+", duration(ns));
}

function measure<Row>(
  title: string,
  order: (row: Row) => number | null,
  show: (ns: number | null) => Child = time,
): Column<Row> {
  return { title, type: "number", order, cell: (row) => show(order(row)) };
}

function label<Row>(title: string, type: "text" | "wide", text: (row: Row) => string): Column<Row> {
  return { title, type, order: text, cell: (row) => clipped(text(row)) };
}

/** With a bar that goes right from the middle if B is slower, and left if it is faster. */
function times<Row extends Times>(rows: Row[]): Column<Row>[] {
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.change_ns)), 1);
  const bar = ({ change_ns }: Row): Child => {
    const style = { width: `${(Math.abs(change_ns) / largest) * 50}%` };
    return el("span", { class: "swing" }, el("i", { class: change_ns > 0 ? "slower" : "faster", style }));
  };
  return [
    measure("A", (row) => row.a_ns),
    measure("B", (row) => row.b_ns),
    measure("Change", (row) => row.change_ns, signed),
    { title: "", type: "text", cell: bar },
  ];
}

function partName({ kind, name }: Breakdown["parts"][number]): string {
  return kind === "call" ? `in ${name}` : name || "in host code";
}

function workerName({ rank, host, device }: Worker): string {
  return [`Rank ${rank}`, host, device !== null && `GPU ${device}`].filter(Boolean).join(", ");
}

const WORKERS: Column<Worker>[] = [
  { ...label("Worker", "wide", workerName), order: (one) => one.rank },
  measure("Busy", (one) => one.busy?.change_ns ?? null, signed),
  measure("Outside communication", (one) => one.own?.change_ns ?? null, signed),
  measure("Waiting", (one) => one.waiting?.change_ns ?? null, signed),
  measure("Transfer", (one) => one.transfer?.change_ns ?? null, signed),
  label("Stands out", "text", (one) => (one.stands_out === "own" ? "outside communication" : (one.stands_out ?? ""))),
];

const SHIFTS: Column<Shift>[] = [
  label("Name", "wide", (one) => one.name),
  measure("Median A", (one) => one.a?.median_ns ?? null),
  measure("Median B", (one) => one.b?.median_ns ?? null),
  measure("p99 A", (one) => one.a?.p99_ns ?? null),
  measure("p99 B", (one) => one.b?.p99_ns ?? null),
  measure("Effect", (one) => one.effect_ns, signed),
  label("Verdict", "text", (one) => one.verdict + (one.shape_changed ? ", new launch shape" : "")),
];

const FACTS: Column<Comparison["facts"][number]>[] = [
  label("Fact", "text", (one) => one.label),
  label("A", "text", (one) => one.a.join(", ") || UNKNOWN),
  label("B", "text", (one) => one.b.join(", ") || UNKNOWN),
  label("Differs", "wide", (one) => (one.differs ? "differs" : "")),
];

export function diffTable(
  frame: Frame,
  which: keyof typeof TABLES,
  all: Comparison,
  { parts, kinds, phases }: Breakdown,
): Child {
  const show = <Row>(rows: Row[], columns: Column<Row>[], nothing: string): Child => {
    if (rows.length === 0) return message(nothing);
    const cut = `These are the first ${count(MOST_ROWS)} of ${count(rows.length)} rows.`;
    const warning = rows.length > MOST_ROWS && el("p", { class: "caution" }, cut);
    return [warning, table(frame, { label: TABLES[which], columns, rows: rows.slice(0, MOST_ROWS) })];
  };
  const noTime = "Neither run takes any time here.";
  switch (which) {
    case "parts": {
      const name = label<Breakdown["parts"][number]>("Name", "wide", partName);
      return show(
        parts,
        [label("Kind", "text", (one) => (one.kind === "call" ? "idle" : one.kind)), name, ...times(parts)],
        noTime,
      );
    }
    case "kinds":
      return show(kinds, [label("Kind", "wide", (one) => one.name), ...times(kinds)], noTime);
    case "phases": {
      const path = label<Breakdown["phases"][number]>(
        "Phase",
        "wide",
        (one) => one.path.join(" › ") || "outside the ranges",
      );
      return show(phases, [path, ...times(phases)], "Neither run has NVTX ranges.");
    }
    case "workers":
      return show(all.workers, WORKERS, "The runs do not have the same GPUs and ranks, or have only one.");
    case "shifts":
      return show(all.shifts, SHIFTS, "No kernel, copy or call is in both runs.");
    case "facts":
      return show(
        all.facts.toSorted((a, b) => Number(b.differs) - Number(a.differs)),
        FACTS,
        "Neither run records any.",
      );
  }
}
