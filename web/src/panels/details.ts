// The selected event: its fields, and the events that it is linked with.

import type { CallOptions } from "../api/client.js";
import type { Details, Run, TraceEvent } from "../api/types.js";
import { type Child, el } from "../shared/dom.js";
import { count, duration, instant } from "../shared/format.js";
import { pathLabel } from "../shared/nodes.js";
import { listing, mergedName, searchable } from "./filter.js";
import type { Frame, Panel } from "./frame.js";
import { clipped, message, named, oneLine, swatch } from "./parts.js";
import { UP_AND_DOWN, roving } from "./roving.js";

const ASK_AGAIN_MS = 500;
const ARROWS = { from: "←", to: "→", with: "↔" };

function facts(run: Run, { event, fields }: Details): HTMLElement {
  const ns = event.end - event.start;
  const length = ns < 1000 ? duration(ns) : `${duration(ns)} (${count(ns)} ns)`;
  const all: [string, string][] = [
    ["Duration", event.unfinished ? `at least ${length}` : length],
    ["Start", instant(event.start)],
    ["End", event.unfinished ? "not recorded" : instant(event.end)],
    ["Kind", event.kind],
    ["Row", pathLabel(run, event.node)],
    ...fields,
  ];
  const isLong = ([, value]: [string, string]): boolean => value.length > 60;
  all.sort((a, b) => Number(isLong(a)) - Number(isLong(b)));
  const pairs = all.map(([label, value]) =>
    el(
      "div",
      { class: isLong([label, value]) && "long" },
      el("dt", {}, oneLine(label)),
      el("dd", {}, oneLine(value, 4000)),
    ),
  );
  return el("dl", { class: "facts" }, pairs);
}

function links(frame: Frame, run: number, answer: Details): Child {
  const { host } = frame;
  if (answer.links.length === 0 && !answer.pending) return null;
  const buttons = answer.links.map(({ label, direction, event }, at) =>
    el(
      "button",
      { class: "link", "data-key": `link ${at}`, onclick: () => frame.pick(run, event, false) },
      el("span", { class: "role" }, `${ARROWS[direction]} ${oneLine(label)}`),
      named(host, event.name),
      el("span", { class: "muted" }, duration(event.end - event.start)),
      el("span", { class: "muted where" }, clipped(pathLabel(host.trace.runs[run] as Run, event.node))),
    ),
  );
  const list = el(
    "div",
    { class: "links scroller", role: "group", "aria-label": "Linked events" },
    buttons,
    answer.more_links > 0 && el("p", { class: "muted" }, `and ${count(answer.more_links)} more`),
    answer.pending && el("p", { class: "muted" }, "Messages are still being matched…"),
  );
  roving(list, buttons, UP_AND_DOWN);
  return list;
}

function actions(frame: Frame, run: number, event: TraceEvent): Child {
  const { host } = frame;
  const button = (label: string, title: string, onclick: () => void, disabled = false): HTMLElement =>
    el("button", { title, onclick, disabled, "data-key": label }, label);
  const select = (): void => host.selectInterval(run, [event.start, event.end]);
  const name = mergedName(event);
  const list = (): void => frame.open("events", listing(name, event.kind, name !== event.name));
  const plot = (): void => frame.open("histograms", { text: searchable(name), kind: null, merge: null });
  return [
    button("Zoom to it", "Fill the timeline with this event", () => frame.pick(run, event, true)),
    button("Select as interval", "Limit the other panels to its time", select, event.end === event.start),
    button("List all", "List the events of this name", list),
    button("Histogram", "Plot the durations of the events of this name", plot),
  ];
}

function draw(frame: Frame, run: number, answer: Details): Child {
  const { event } = answer;
  const name = el("h2", { title: oneLine(event.name, 2000) }, oneLine(event.name, 4000));
  return el(
    "div",
    { class: "details" },
    el("header", {}, swatch(frame.host, event.name), name, actions(frame, run, event)),
    el(
      "div",
      { class: "beside" },
      el("div", { class: "scroller" }, facts(frame.host.trace.runs[run] as Run, answer)),
      links(frame, run, answer),
    ),
  );
}

export const details: Panel = {
  id: "details",
  title: "Details",
  follows: null,
  create: (frame) => () => {
    const { host } = frame;
    const selected = host.selectedEvent();
    if (!selected) {
      const advice = "Click one on the timeline, or press / to find one by name.";
      const onclick = (): void => frame.open("findings", {});
      const findings = el("button", { "data-key": "findings", onclick }, "Find where the time went");
      return frame.show(message("No event is selected.", advice, findings));
    }
    const { run, lane, index } = selected;
    const fetch = async (options: CallOptions): Promise<Details> => {
      for (;;) {
        const answer = await host.client.call("event", { run, lane, index }, options);
        if (!answer.pending) return answer;
        options.signal?.throwIfAborted();
        // The fields need not wait for the links.
        frame.draw(() => draw(frame, run, answer));
        frame.setBusy(false);
        await new Promise((resolve) => setTimeout(resolve, ASK_AGAIN_MS));
      }
    };
    frame.load([run, lane, index], fetch, (answer) => draw(frame, run, answer));
  },
};
