// Who sends how much to whom, and who waits for whom: as a grid, and as a list of the largest pairs.

import type { Matrix, Routes } from "../api/types.js";
import { type Child, el, fill } from "../shared/dom.js";
import { bytes, count, counted, duration } from "../shared/format.js";
import { choice } from "./controls.js";
import type { Frame, Panel } from "./frame.js";
import { message, meter, notes, oneLine, widen } from "./parts.js";
import { type Column, table } from "./table.js";

type Answer = NonNullable<Routes["matrix"][1]>;

const MEASURES = {
  waiting: {
    label: "Time waited",
    row: "Waiter",
    column: "Waits for",
    verb: "waited for",
    unit: "wait",
    format: duration,
  },
  messages: {
    label: "Bytes in messages",
    row: "Sender",
    column: "Receiver",
    verb: "sent to",
    unit: "message",
    format: bytes,
  },
  collectives: {
    label: "Bytes in collectives",
    row: "Member",
    column: "With",
    verb: "with",
    unit: "collective",
    format: bytes,
  },
};
type Measure = keyof typeof MEASURES;

const LISTED_PAIRS = 200;
const MOST_LABELS = 8;

interface Pair {
  row: Answer["bins"][number];
  column: Answer["bins"][number];
  /** `null` if there were transfers, but none with a size. */
  amount: number | null;
  count: number;
  at: number;
}

function pairs({ bins }: Answer, matrix: Matrix): Pair[] {
  return bins.flatMap((row, y) =>
    bins.map((column, x) => {
      const at = y * bins.length + x;
      const [amount = 0, count = 0] = [matrix.amounts[at], matrix.counts[at]];
      return { row, column, count, at, amount: amount === 0 && count > 0 && matrix.without_size > 0 ? null : amount };
    }),
  );
}

function describe(pair: Pair, measure: Measure): string {
  const { verb, unit, format } = MEASURES[measure];
  const figures = `${format(pair.amount)} in ${counted(pair.count, unit)}`;
  return oneLine(`${pair.row.label} ${verb} ${pair.column.label}: ${pair.count > 0 ? figures : "nothing"}`);
}

function grid(
  { bins }: Answer,
  all: Pair[],
  measure: Measure,
  pick: (pair: Pair) => void,
  tell: (pair?: Pair) => void,
): Child {
  const { row, column, format } = MEASURES[measure];
  const largest = Math.max(...all.map((pair) => pair.amount ?? 0));
  const cells = all.map((pair) => {
    // Any amount at all differs from none.
    const level = pair.amount ? 15 + (85 * pair.amount) / largest : 0;
    const listeners = { onpointerenter: () => tell(pair), onclick: () => pick(pair) };
    return el("i", { class: pair.amount === null && "unknown", style: { "--level": `${level}%` }, ...listeners });
  });
  const every = Math.ceil(bins.length / MOST_LABELS);
  const labels = (): Child =>
    bins.map(({ label }, at) =>
      el("span", {}, at % every === 0 && el("span", {}, oneLine(label, 30).replace(/^Ranks? |–.*/g, ""))),
    );
  return el(
    "div",
    { class: bins.length > 24 ? "matrix dense" : "matrix", style: { "--bins": String(bins.length) } },
    el("div", { class: "corner" }, `${row} ↓`),
    el("div", { class: "across" }, labels()),
    el("div", { class: "corner" }, `${column} →`),
    el("div", { class: "down" }, labels()),
    el("div", { class: "cells", role: "img", "aria-label": "The matrix", onpointerleave: () => tell() }, cells),
    el("div", { class: "legend" }, largest > 0 && [el("span", {}, format(largest)), el("i"), el("span", {}, "0")]),
  );
}

function draw(frame: Frame, answer: Answer, measure: Measure, readout: HTMLElement): Child {
  const { row, column, format, unit } = MEASURES[measure];
  const all = pairs(answer, answer[measure]);
  const active = all.filter((pair) => pair.count > 0 || pair.amount);
  const tell = (pair?: Pair): void =>
    fill(readout, pair ? describe(pair, measure) : "Click a pair to go to its first rank.");
  if (active.length === 0) return message(`No ${unit} was matched here.`, widen(frame.host));
  tell();
  const { run, from, to } = frame.interval;
  const pick = (pair: Pair): void =>
    frame.host.showTarget(run, { from: from ?? frame.run.first, to: to ?? frame.run.last, node: pair.row.node });
  const rows = active.sort((a, b) => (b.amount ?? 0) - (a.amount ?? 0)).slice(0, LISTED_PAIRS);
  const largest = rows[0]?.amount || 1;
  const size = answer.bins.length;
  const amount = measure === "waiting" ? "Time" : "Bytes";
  const columns: Column<Pair>[] = [
    { title: row, type: "text", order: (pair) => pair.at, cell: (pair) => oneLine(pair.row.label) },
    { title: column, type: "text", order: (pair) => pair.at % size, cell: (pair) => oneLine(pair.column.label) },
    {
      title: amount,
      type: "number",
      order: (pair) => pair.amount,
      cell: (pair) => format(pair.amount),
    },
    { title: "Count", type: "number", order: (pair) => pair.count, cell: (pair) => count(pair.count) },
    { title: "", type: "wide", cell: (pair) => meter((pair.amount ?? 0) / largest) },
  ];
  const { without_size } = answer[measure];
  const remarks = [
    ...(without_size > 0 ? [`Transfers without a recorded size, which add no bytes: ${count(without_size)}.`] : []),
    ...(active.length > rows.length ? [`These are the largest ${rows.length} of ${count(active.length)} pairs.`] : []),
  ];
  const list = table(frame, { label: "Pairs", columns, rows, sort: { title: amount, descending: true }, onPick: pick });
  return el(
    "div",
    { class: "beside" },
    grid(answer, all, measure, pick, tell),
    el("div", { class: "scroller" }, list, notes(remarks)),
  );
}

export const matrix: Panel = {
  id: "matrix",
  title: "Communication",
  follows: "interval",
  create(frame) {
    const measures = Object.keys(MEASURES) as Measure[];
    const labels = Object.fromEntries(measures.map((key) => [key, MEASURES[key].label])) as Record<Measure, string>;
    let first: Measure = "messages";
    const measure = choice(frame, "measure", "Measure", labels, () => first);
    const readout = el("span", { class: "readout clipped muted" });
    fill(frame.tools, measure.element, readout);
    return () =>
      frame.ask("matrix", frame.interval, (answer) => {
        fill(readout);
        if (!answer) return message("This job has one rank and at most one GPU, so nothing communicates.");
        first = (["messages", ...measures] as const).find((key) => answer[key].amounts.some(Boolean)) ?? "messages";
        for (const sync of frame.syncs) sync();
        return draw(frame, answer, measure.value(), readout);
      });
  },
};
