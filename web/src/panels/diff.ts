// What changed from run A to run B, and the range that they are aligned on.

import { type Child, el, fill } from "../shared/dom.js";
import { percent } from "../shared/format.js";
import { Alignment } from "./alignment.js";
import { choice } from "./controls.js";
import { type Change, type Comparison, TABLES, diffTable, signed } from "./diff-tables.js";
import type { Panel } from "./frame.js";
import { notes, prose, time } from "./parts.js";

const EXTENTS = { runs: "Compare whole runs", all: "Compare all its instances", one: "Compare these instances" };

function headline(title: string, { a_ns, b_ns, change_ns, change, verdict }: Change): HTMLElement {
  const share = `${(change ?? 0) > 0 ? "+" : ""}${percent(change)}`;
  const figures = [time(a_ns), time(b_ns), signed(change_ns), share].map((one) => el("td", { class: "number" }, one));
  const judged = verdict !== "unknown" && el("span", { class: `badge ${verdict}` }, verdict);
  return el("tr", {}, el("th", { scope: "row" }, title), figures, el("td", {}, judged));
}

function summary({ wall, step, summary, warnings, notes: remarks }: Comparison, unit: string): HTMLElement {
  const headings = ["", "A", "B", "Change", "", ""].map((title) => el("th", { class: "number" }, title));
  const rows = [
    el("tr", { class: "muted" }, headings),
    headline("Wall time", wall),
    step && headline(`Per ${unit}`, step),
  ];
  return el(
    "div",
    { class: "summary scroller" },
    el("table", { class: "headline", "aria-label": "Totals" }, el("tbody", {}, rows)),
    warnings.map((warning) => el("p", { class: "caution" }, prose(warning))),
    el("p", {}, prose(summary.join(" "))),
    notes(remarks),
  );
}

export const diff: Panel = {
  id: "diff",
  title: "Diff",
  follows: null,
  create(frame) {
    const alignment = new Alignment(frame);
    const extent = choice(frame, "compare", "What to compare", EXTENTS);
    const which = choice(frame, "table", "Table", TABLES);
    let usual: "wall" | "step" = "wall";
    const per = choice(frame, "per", "Time", { wall: "Wall time", step: "Per step" }, () => usual);
    fill(frame.tools, alignment.element, extent.element, which.element, per.element);
    return () => {
      const hasRange = alignment.hasRanges() && alignment.range() !== "";
      const compared = hasRange ? extent.value() : "runs";
      const range = (run: number): string =>
        alignment.range() + (compared === "one" ? `/${alignment.instance(run)}` : "");
      extent.element.hidden = !hasRange;
      frame.ask("diff", { ranges: compared === "runs" ? null : [range(0), range(1)] }, (answer): Child => {
        const all = answer as Comparison;
        // Wall times are not like for like then.
        usual = all.step_counts_differ ? "step" : "wall";
        for (const sync of frame.syncs) sync();
        per.element.hidden = !all.step || !["parts", "kinds", "phases"].includes(which.value());
        const rows = el(
          "div",
          { class: "scroller" },
          diffTable(frame, which.value(), all, all[per.value()] ?? all.wall),
        );
        return el("div", { class: "beside" }, summary(all, compared === "runs" ? "step" : "instance"), rows);
      });
    };
  },
};
