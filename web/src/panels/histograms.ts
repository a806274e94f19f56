// How long the events of each name take, on one logarithmic axis. A click on a bin lists its events.

import type { Routes } from "../api/types.js";
import { type Child, el, fill } from "../shared/dom.js";
import { count, counted, duration } from "../shared/format.js";
import { numberMerging, textBox } from "./controls.js";
import { kindChoice, listing } from "./filter.js";
import type { Frame, Panel } from "./frame.js";
import { message, named, notes, time, widen } from "./parts.js";
import { LEFT_AND_RIGHT, roving } from "./roving.js";
import { type Column, table } from "./table.js";

type Answer = Routes["histograms"][1];
type Histogram = Answer["names"][number];

const HINT = "Click a bar to list its events. Heights go by the square root of the count.";

/** Round durations, each with its place from 0 to 1 among the equally wide bins. */
function ticks(edges: number[]): [ns: number, place: number][] {
  const [first = 0, last = 0] = [edges.find((edge) => edge > 0), edges.at(-1)];
  const leads = last / first > 1000 ? [1] : last / first > 8 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 6, 8];
  const round = Array.from({ length: 16 }, (_, power) => leads.map((lead) => Math.round(lead * 10 ** power))).flat();
  const within = [...new Set(round)].filter((ns) => ns >= first && ns < last);
  return (within.length > 1 ? within : [first]).map((ns) => {
    const bin = edges.findLastIndex((edge) => edge <= ns);
    const [from = 1, to = Infinity] = [edges[bin], edges[bin + 1]];
    return [ns, (bin + Math.log(ns / from) / Math.log(to / from)) / (edges.length - 1)];
  });
}

function bars(frame: Frame, { edges }: Answer, histogram: Histogram, readout: HTMLElement): HTMLElement {
  const { name, kind, bins } = histogram;
  const isMerged = frame.get("merge") !== "0" && name.includes("#");
  const fullest = Math.max(...bins);
  const buttons = bins.flatMap((events, bin) => {
    if (events === 0) return [];
    const [from = 0, to = 0] = [edges[bin], edges[bin + 1]];
    const words = `${counted(events, "event")} of ${duration(from)} to ${duration(to)}`;
    const tell = (): void => fill(readout, words);
    const onclick = (): void => frame.open("events", listing(name, kind, isMerged, [from, to]));
    const place = { left: `${(bin / bins.length) * 100}%`, width: `${100 / bins.length}%` };
    const bar = el("i", {
      style: { height: `${Math.sqrt(events / fullest) * 100}%`, background: frame.host.colour(name) },
    });
    return el(
      "button",
      { "aria-label": words, title: words, style: place, onclick, onfocus: tell, onpointerenter: tell },
      bar,
    );
  });
  const lines = ticks(edges).map(([, place]) => el("b", { style: { left: `${place * 100}%` } }));
  const plot = el("div", { class: "bins", onpointerleave: () => fill(readout, HINT) }, lines, buttons);
  roving(plot, buttons, LEFT_AND_RIGHT);
  return plot;
}

function draw(frame: Frame, answer: Answer, readout: HTMLElement): Child {
  const measure = (title: string, order: (one: Histogram) => number): Column<Histogram> => ({
    title,
    type: "number",
    order,
    cell: (one) => time(order(one)),
  });
  const columns: Column<Histogram>[] = [
    { title: "Name", type: "text", order: (one) => one.name, cell: (one) => named(frame.host, one.name) },
    { title: "Kind", type: "text", order: (one) => one.kind, cell: (one) => one.kind },
    { title: "Count", type: "number", order: (one) => one.count, cell: (one) => count(one.count) },
    measure("Total", (one) => one.total_ns),
    measure("Min", (one) => one.min_ns),
    measure("Max", (one) => one.max_ns),
    { title: "", type: "wide", cell: (one) => bars(frame, answer, one, readout) },
  ];
  const element = table(frame, {
    label: "Histograms",
    columns,
    rows: answer.names,
    sort: { title: "Total", descending: true },
  });
  element.className = "histograms";
  const labels = ticks(answer.edges)
    .filter(([, place]) => place < 0.95)
    .map(([ns, place]) =>
      el("span", { style: { left: `${place * 100}%` } }, duration(ns).replace(/\.0+ |(?<=\.\d)0 /, " ")),
    );
  element.querySelector("th.wide")?.append(el("div", { class: "axis" }, labels));
  const more = `${counted(answer.left_out, "more name")} with less time. Filter to see them.`;
  return [element, notes(answer.left_out > 0 ? [more] : [])];
}

export const histograms: Panel = {
  id: "histograms",
  title: "Histograms",
  follows: "rows",
  create(frame) {
    const text = textBox(frame, "text", "Filter by name");
    const kinds = kindChoice(frame);
    const merging = numberMerging(frame);
    const readout = el("span", { class: "readout clipped muted" }, HINT);
    fill(frame.tools, text.element, kinds.element, merging.element, readout);
    return () => {
      const filter = { text: text.value() || undefined, kinds: kinds.value(), merge_numbers: merging.value() };
      frame.ask("histograms", { ...frame.host.scope(), ...filter }, (answer) => {
        fill(readout, HINT);
        if (answer.names.length > 0) return draw(frame, answer, readout);
        return message(
          filter.text || filter.kinds ? "No event matches the filter." : "No event starts here.",
          widen(frame.host),
        );
      });
    };
  },
};
