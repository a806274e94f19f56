// Says which run, interval and rows the panel in view covers.

import { el, fill } from "../shared/dom.js";
import { counted, duration, instant } from "../shared/format.js";
import { pathLabel } from "../shared/nodes.js";
import type { Panel } from "./frame.js";
import type { PanelHost } from "./host.js";
import { oneLine } from "./parts.js";

export const SIDES = ["A", "B"] as const;

function words(host: PanelHost, follows: "rows" | "interval"): [short: string, long: string] {
  const scope = host.scope();
  const run = host.trace.runs[scope.run];
  if (!run) return ["", ""];
  const [from, to] = [scope.from ?? run.first, scope.to ?? run.last];
  const isWhole = scope.from === null && scope.to === null;
  const when = isWhole ? "Whole run" : `${duration(to - from)} from ${instant(from, (to - from) / 10)}`;
  const long = isWhole
    ? "Select an interval on the timeline to narrow this"
    : `From ${instant(from)} to ${instant(to)}`;
  const [first, ...others] = scope.nodes;
  if (first === undefined) return [`${when}, all rows`, long];
  if (follows === "interval")
    return [`${when}, all rows`, `${long}. This panel cannot be limited to the selected rows`];
  const rows = others.length > 0 ? counted(scope.nodes.length, "selected row") : oneLine(pathLabel(run, first));
  return [`${when}, ${rows}`, long];
}

export function coverage(parent: HTMLElement, host: PanelHost, follows: Panel["follows"]): void {
  const { run, from, to, nodes } = host.scope();
  const key = JSON.stringify([follows, run, from, to, nodes]);
  if (parent.dataset.shown === key) return;
  parent.dataset.shown = key;
  if (follows === null) return fill(parent);
  const sides = host.trace.runs.map(({ name }, side) => {
    const onclick = (): void => host.selectRun(side);
    return el("button", { "aria-pressed": side === run, title: oneLine(name), onclick }, SIDES[side]);
  });
  const [text, title] = words(host, follows);
  const clear = { "aria-label": "Clear the selection", title: "Clear the selection" };
  const isNarrow = from !== null || to !== null || (follows === "rows" && nodes.length > 0);
  fill(
    parent,
    sides.length > 1 && sides,
    el("span", { class: isNarrow ? "clipped narrow" : "clipped", title }, text),
    isNarrow && el("button", { ...clear, onclick: () => host.selectInterval(run, null) }, "×"),
  );
}
