// The efficiency trees of `wakeline efficiency`.

import type { Routes } from "../api/types.js";
import { type Child, el, fill } from "../shared/dom.js";
import { percent } from "../shared/format.js";
import { commandLine } from "./controls.js";
import type { Panel } from "./frame.js";
import { message, meter, notes, oneLine, prose, time, widen } from "./parts.js";

type Tree = Routes["efficiency"][1]["trees"][number];

/** Below this, POP counts a factor as worth looking into. */
const GOOD = 0.8;

/** The factor that loses most, among those that have no factors of their own. */
function weakest({ lines }: Tree): Tree["lines"][number] | undefined {
  const hasFactors = (at: number): boolean => {
    const next = lines[at + 1];
    return next !== undefined && next.value !== null && next.depth > (lines[at]?.depth ?? 0);
  };
  const top = Math.min(...lines.map((line) => line.depth));
  const leaves = lines.filter((line, at) => line.depth > top && !hasFactors(at) && (line.value ?? 1) < GOOD);
  return leaves.sort((a, b) => (a.value ?? 1) - (b.value ?? 1))[0];
}

function drawTree(tree: Tree): HTMLElement {
  const worst = weakest(tree);
  const top = Math.min(...tree.lines.map((line) => line.depth));
  const rows = tree.lines.map((line) => {
    const { key, label, depth, value, why_unknown } = line;
    const why = why_unknown ?? "";
    return el(
      "tr",
      { "data-key": key, class: line === worst && "weakest" },
      el("th", { scope: "row", style: { "--depth": String(depth - top) } }, label),
      el("td", { class: "number" }, percent(value)),
      el(
        "td",
        { class: "wide" },
        value === null ? el("span", { class: "clipped muted", title: oneLine(why) }, prose(why)) : meter(value),
      ),
      el("td", {}, line === worst && "loses most"),
    );
  });
  return el("table", { class: "tree" }, el("caption", {}, tree.title), el("tbody", {}, rows));
}

export const efficiency: Panel = {
  id: "efficiency",
  title: "Efficiency",
  follows: "interval",
  create(frame) {
    const runtime = el("span", { class: "muted" });
    const command = commandLine();
    fill(frame.tools, runtime, command.element);
    return () =>
      frame.ask("efficiency", frame.interval, (answer): Child => {
        command.show(answer.command);
        fill(runtime, "Over ", time(answer.runtime_ns), ". Each figure is the product of those indented under it.");
        const trees = answer.trees.filter((tree) => tree.lines.length > 0);
        if (trees.length === 0)
          return message("There is no work here to rate.", widen(frame.host), notes(answer.notes));
        return [el("div", { class: "trees" }, trees.map(drawTree)), notes(answer.notes)];
      });
  },
};
