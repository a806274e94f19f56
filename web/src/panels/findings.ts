// The verdict, the stragglers and what the rules found. A click zooms to the place.

import type { Finding } from "../api/types.js";
import { type Child, el } from "../shared/dom.js";
import { duration } from "../shared/format.js";
import type { Frame, Panel } from "./frame.js";
import { barred, message, notes, prose, widen } from "./parts.js";
import { UP_AND_DOWN, roving } from "./roving.js";

const GROUPS = { verdict: "Loss", straggler: "Straggler", hang: "Hang", iteration: "Slow step", rule: "Rule" };

function item(frame: Frame, finding: Finding, largest: number): HTMLElement {
  const { group, title, text, advice, lost_ns, target } = finding;
  const { run } = frame.interval;
  const content = [
    el("span", { class: "cost", title: "The time at stake" }, barred((lost_ns ?? 0) / largest, duration(lost_ns))),
    el("span", { class: `badge ${group}` }, GROUPS[group]),
    el(
      "span",
      { class: "words" },
      el("strong", {}, prose(title)),
      " ",
      prose(text),
      " ",
      el("span", { class: "muted" }, prose(advice)),
    ),
    el("span", { class: "go" }, target && "Zoom →"),
  ];
  if (!target) return el("div", { class: "finding" }, content);
  return el("button", { class: "finding", onclick: () => frame.host.showTarget(run, target) }, content);
}

export const findings: Panel = {
  id: "findings",
  title: "Findings",
  follows: "interval",
  create: (frame) => () =>
    frame.ask("findings", frame.interval, (answer): Child => {
      const sentences = answer.sentences.map((sentence) => el("p", {}, prose(sentence)));
      const largest = Math.max(1, ...answer.findings.map((finding) => finding.lost_ns ?? 0));
      const items = answer.findings.map((finding) => item(frame, finding, largest));
      const nothing = message("Nothing stands out here.", widen(frame.host));
      const list = el("div", { class: "scroller" }, items.length > 0 ? items : nothing);
      roving(list, [...list.querySelectorAll("button")], UP_AND_DOWN);
      const summary = el("div", { class: "summary scroller" }, sentences, notes(answer.notes));
      return el("div", { class: "beside" }, summary.hasChildNodes() && summary, list);
    }),
};
