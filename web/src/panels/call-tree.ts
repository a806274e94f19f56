// Call paths as a tree that folds, or summed by name, with inclusive and exclusive time.

import { type Child, el, fill } from "../shared/dom.js";
import { count, percent } from "../shared/format.js";
import { type Call, type Calls, ancestors, followCalls } from "./calls.js";
import { choice, textBox } from "./controls.js";
import type { Frame, Panel } from "./frame.js";
import { barred, message, named, notes, time } from "./parts.js";
import { type Column, sortOf, sorted, table } from "./table.js";

const MOST_ROWS = 1000;
/** At first, a call with this share of all time is unfolded. */
const HOT = 0.2;

/** One call for each name. Time in a name that calls itself counts once. */
function byName(all: Call[]): Call[] {
  const sums = new Map<string, Call>();
  for (const call of all) {
    const zero = { count: 0, inclusive: 0, exclusive: 0, depth: 0, parent: null, children: [] };
    const sum = sums.get(call.name) ?? { ...call, ...zero };
    sums.set(call.name, sum);
    sum.exclusive += call.exclusive;
    sum.count += call.count;
    if (!ancestors(call).some(({ name }) => name === call.name)) sum.inclusive += call.inclusive;
  }
  return [...sums.values()];
}

function figures({ total, isSampled }: Calls): Column<Call>[] {
  const measure = (title: string, order: (call: Call) => number): Column<Call>[] => [
    { title, type: "number", order, cell: (call) => (isSampled ? count : time)(order(call)) },
    { title: "%", type: "number", cell: (call) => barred(order(call) / total, percent(order(call) / total)) },
  ];
  const calls: Column<Call> = {
    title: "Calls",
    type: "number",
    order: (call) => call.count,
    cell: (call) => count(call.count),
  };
  return [
    ...measure("Inclusive", (call) => call.inclusive),
    ...measure("Exclusive", (call) => call.exclusive),
    ...(isSampled ? [] : [calls]),
  ];
}

/** `folds` has the calls that the user has folded or unfolded. */
function draw(frame: Frame, calls: Calls, isFlat: boolean, part: string, folds: Map<string, boolean>): Child {
  const all = isFlat ? byName(calls.all) : calls.all;
  const matching = new Set(all.filter((call) => call.name.toLowerCase().includes(part)));
  const leading = new Set(part ? [...matching].flatMap(ancestors) : []);
  const isOpen = (call: Call): boolean =>
    folds.get(call.key) ?? (part ? leading.has(call) : call.inclusive >= HOT * calls.total);
  const fold = (call: Call, open: boolean): void => {
    const { scrollTop } = frame.body;
    folds.set(call.key, open);
    frame.invalidate();
    frame.refresh();
    frame.body.scrollTop = scrollTop;
  };
  const name = (call: Call): Child => {
    const onclick = (event: Event): void => {
      event.stopPropagation();
      fold(call, !isOpen(call));
    };
    const twisty = el("span", { class: "twisty", "aria-hidden": true, onclick }, call.children.length > 0 && el("i"));
    const style = { "--depth": String(call.depth) };
    return el("span", { class: "named branch", style }, !isFlat && twisty, named(frame.host, call.name));
  };
  const columns: Column<Call>[] = [
    ...figures(calls),
    { title: "Name", type: "wide", order: (call) => call.name, cell: name },
  ];
  const sort = { title: isFlat ? "Exclusive" : "Inclusive", descending: true };

  const rows: Call[] = [];
  const walk = (siblings: Call[], isWithinMatch: boolean): void => {
    for (const call of sorted(siblings, columns, sortOf(frame, columns, sort))) {
      if (!isWithinMatch && !matching.has(call) && !leading.has(call)) continue;
      rows.push(call);
      if (isOpen(call)) walk(call.children, isWithinMatch || matching.has(call));
    }
  };
  walk(isFlat ? all : calls.roots, false);
  if (rows.length === 0) return message("No name matches the filter.");

  const onkeydown = (call: Call, event: KeyboardEvent): void => {
    const canFold = call.children.length > 0;
    if (event.key === "Enter") frame.pick(calls.run, call.longest, true);
    else if (event.key === "ArrowRight" && canFold) fold(call, true);
    else if (event.key === "ArrowLeft" && canFold && isOpen(call)) fold(call, false);
    else if (event.key === "ArrowLeft" && call.parent) frame.find(call.parent.key)?.focus();
    else return;
    event.preventDefault();
  };
  const element = table(frame, {
    label: "Call tree",
    columns,
    rows: rows.slice(0, MOST_ROWS),
    sort,
    isSorted: true,
    attributes: (call) => ({
      "data-key": call.key,
      "aria-level": call.depth + 1,
      "aria-expanded": call.children.length > 0 ? isOpen(call) : null,
      onkeydown: (event) => onkeydown(call, event),
    }),
    onPick: (call) => frame.pick(calls.run, call.longest, false),
    onOpen: (call) => frame.pick(calls.run, call.longest, true),
  });
  element.role = "treegrid";
  const more = rows.length - MOST_ROWS;
  return [element, notes(more > 0 ? [`${count(more)} more rows follow. Filter or fold to see them.`] : [])];
}

export const callTree: Panel = {
  id: "calls",
  title: "Call tree",
  follows: "rows",
  create(frame) {
    const shape = choice(frame, "shape", "Shape", { tree: "Top down", flat: "By name" });
    const text = textBox(frame, "text", "Filter by name");
    const hint = el("span", { class: "readout clipped muted" });
    const folds = new Map<string, boolean>();
    fill(frame.tools, shape.element, text.element, hint);
    return followCalls(frame, (calls) => {
      fill(hint, `${calls.amount(calls.total)}, summed over threads. Click a row to show one on the timeline.`);
      return draw(frame, calls, shape.value() === "flat", text.value().toLowerCase(), folds);
    });
  },
};
