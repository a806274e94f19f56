// The tables of `wakeline stats` and `wakeline analyze`.

import type { Routes, RowKind, Run } from "../api/types.js";
import { type Child, el, fill } from "../shared/dom.js";
import { UNKNOWN, count, duration, instant } from "../shared/format.js";
import { choice, commandLine, textBox, toggle } from "./controls.js";
import type { Frame, Panel } from "./frame.js";
import { barred, clipped, message, notes, widen } from "./parts.js";
import { type Column, table } from "./table.js";

type Answer = Routes["table"][1];
type Row = Answer["rows"][number];

/** The first of these whose kind of row a run has is shown at first. */
const FIRST_REPORTS: [RowKind, string][] = [
  ["stream", "cuda_gpu_kern_sum"],
  ["mpi", "mpi_event_sum"],
  ["nvtx", "nvtx_sum"],
  ["cuda_api", "cuda_api_sum"],
  ["osrt", "osrt_sum"],
  ["samples", "cpu_sample_sum"],
];
const SPLITS = { "": "Whole job", rank: "By rank", device: "By device", host: "By host" };
const COLUMNS_IN_VIEW = 12;
/** Columns of numbers that are labels. */
const IDENTIFIER = /\b(id|pid|tid|rank|tag)\b|Id$/i;

function firstReport(run: Run): string {
  return FIRST_REPORTS.find(([kind]) => run.nodes.some((node) => node.kind === kind))?.[1] ?? "cuda_gpu_kern_sum";
}

/** Works on the digits, since a sum may be too large for a float. */
function grouped(cell: string): string {
  return cell.replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

function numberColumn(heading: string, at: number, isExact: boolean): Column<Row> {
  const isTime = heading.endsWith(" (ns)") && !isExact;
  const isInstant = /^(Projected |Orig |API |Kernel |Queue )?(Start|End)\b/.test(heading);
  const figure = (cell: string): Child => {
    if (isTime) return el("span", { title: `${grouped(cell)} ns` }, (isInstant ? instant : duration)(Number(cell)));
    if (heading.endsWith("(%)")) return barred(Number(cell) / 100, cell);
    return IDENTIFIER.test(heading) ? cell : grouped(cell);
  };
  return {
    title: isTime ? heading.slice(0, -" (ns)".length) : heading,
    type: "number",
    rises: isInstant,
    order: (row) => (row[at] ? Number(row[at]) : null),
    cell: (row) => (row[at] ? figure(row[at]) : el("span", { class: "muted" }, UNKNOWN)),
  };
}

function columns({ columns, numeric, rows }: Answer, isExact: boolean): Column<Row>[] {
  const lengths = columns.map((_, at) => (numeric[at] ? -1 : Math.max(...rows.map((row) => row[at]?.length ?? 0))));
  const widest = lengths.lastIndexOf(Math.max(0, ...lengths));
  const all = columns.map((title, at): Column<Row> => {
    if (numeric[at]) return numberColumn(title, at, isExact);
    const cell = (row: Row): Child => clipped(row[at] ?? UNKNOWN);
    return { title, type: at === widest ? "wide" : "text", order: (row) => row[at] ?? null, cell };
  });
  // The name comes last, where a long row would leave it out of sight.
  if (all.length > COLUMNS_IN_VIEW && widest >= 0) all.unshift(...all.splice(widest, 1));
  return all;
}

/** Zooms to a row, if the table's rows are stretches of time. A finding has a start, and the time of all its cases. */
function zoomer(frame: Frame, { columns }: Answer): ((row: Row) => void) | undefined {
  const find = (pattern: RegExp): number => columns.findIndex((title) => pattern.test(title));
  const start = find(/^(Projected |Kernel )?Start \(ns\)$/);
  const length = find(/^((Projected |Kernel )?Dur(ation)?|At Stake) \(ns\)$/);
  if (start < 0 || length < 0) return undefined;
  const cases = columns[length]?.startsWith("At Stake") ? find(/^Count$/) : -1;
  const [{ run }, { nodes }] = [frame.interval, frame.run];
  return (row) => {
    if (!row[start] || !row[length]) return;
    const [from, ns] = [Number(row[start]), Number(row[length]) / (Number(row[cases]) || 1)];
    const rank = new RegExp(`^Rank ${Number(row[find(/^Rank$/)] ?? NaN)}\\b`);
    const node = nodes.findIndex(({ type, label }) => type === "rank" && rank.test(label));
    frame.host.showTarget(run, { from, to: from + ns, node: node < 0 ? null : node });
  };
}

function draw(frame: Frame, answer: Answer, text: string, isExact: boolean, nothing: string): Child {
  if (answer.rows.length === 0) return message(nothing, widen(frame.host), notes(answer.notes));
  const part = text.toLowerCase();
  const rows = answer.rows.filter((row) => row.some((cell) => cell?.toLowerCase().includes(part)));
  const cut = `Only the first ${count(answer.rows.length)} of ${count(answer.total)} rows are here to sort and filter. The command prints all.`;
  const warning = answer.total > answer.rows.length && el("p", { class: "caution" }, cut);
  if (rows.length === 0) return [warning, message("No row matches the filter.")];
  const spec = { label: "Table", columns: columns(answer, isExact), rows, onPick: zoomer(frame, answer) };
  return [warning, table(frame, spec), notes(answer.notes)];
}

function reportPanel(id: string, title: string, isRule: boolean, nothing: string): Panel {
  const create = (frame: Frame): (() => void) => {
    const reports = frame.host.trace.reports.filter((report) => report.is_rule === isRule);
    const titles = Object.fromEntries(reports.map((report) => [report.name, report.title]));
    const first = (): string => (isRule ? "findings" : firstReport(frame.run));
    const report = choice(frame, "report", isRule ? "Rule" : "Report", titles, first);
    const by = choice(frame, "by", "Split", SPLITS);
    const text = textBox(frame, "text", "Filter rows");
    const exact = toggle(frame, "exact", "Exact ns");
    const command = commandLine();
    fill(frame.tools, report.element, by.element, text.element, exact.element, command.element);
    return () => {
      const request = { ...frame.interval, report: report.value(), by: by.value() || null };
      frame.ask("table", request, (answer) => {
        command.show(answer.command);
        return draw(frame, answer, text.value(), exact.value(), nothing);
      });
    };
  };
  return { id, title, follows: "interval", create };
}

export const stats = reportPanel("stats", "Stats", false, "This table has no rows here.");
export const analyze = reportPanel("analyze", "Analyze", true, "This rule finds nothing here.");
