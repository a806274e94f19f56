// The verdict, the stragglers and what the rules found. A click zooms to the place.

import type { Finding } from "../api/types.js";
import { type Child, el } from "../shared/dom.js";
import { duration } from "../shared/format.js";
import type { Frame, Panel } from "./frame.js";
import { message, notes, prose, widen } from "./parts.js";
import { UP_AND_DOWN, roving } from "./roving.js";

const GROUPS = { verdict: "Loss", straggler: "Straggler", hang: "Hang", iteration: "Slow step", rule: "Rule" };

function item(frame: Frame, { group, title, text, advice, lost_ns, target }: Finding): HTMLElement {
  const { run, from, to } = frame.interval;
  const whole = (to ?? frame.run.last) - (from ?? frame.run.first);
  // A loss that is spread over all time and all ranks has no place to go to.
  const place = target && (target.node !== null || target.to - target.from < 0.98 * whole) ? target : null;
  const subject = title.replace(/ \w+$/, "");
  const words =
    text.startsWith(`${subject} `) && group === "straggler"
      ? [el("strong", {}, prose(subject)), prose(text.slice(subject.length))]
      : [el("strong", {}, prose(`${title}. `)), prose(text)];
  const content = [
    el("span", { class: "cost", title: "The time at stake" }, duration(lost_ns)),
    el("span", { class: `badge ${group}` }, GROUPS[group]),
    el("span", {}, words, " ", el("span", { class: "muted" }, prose(advice))),
    el("span", { class: "go" }, place && "Zoom →"),
  ];
  if (!place) return el("div", { class: "finding" }, content);
  return el("button", { class: "finding", onclick: () => frame.host.showTarget(run, place) }, content);
}

export const findings: Panel = {
  id: "findings",
  title: "Findings",
  follows: "interval",
  create: (frame) => () =>
    frame.ask("findings", frame.interval, (answer): Child => {
      const sentences = answer.sentences.map((sentence) => el("p", {}, prose(sentence)));
      const items = answer.findings.map((finding) => item(frame, finding));
      const nothing = message("Nothing stands out here.", widen(frame.host));
      const list = el("div", { class: "scroller" }, items.length > 0 ? items : nothing);
      roving(list, [...list.querySelectorAll("button")], UP_AND_DOWN);
      const summary = el("div", { class: "summary scroller" }, sentences, notes(answer.notes));
      return el("div", { class: "beside" }, summary.hasChildNodes() && summary, list);
    }),
};
