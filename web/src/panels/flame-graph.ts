// Call paths as boxes, each as wide as its time and under its caller.

import { el, fill } from "../shared/dom.js";
import { counted, percent } from "../shared/format.js";
import { type Call, type Calls, ancestors, followCalls } from "./calls.js";
import { textBox } from "./controls.js";
import type { Frame, Panel } from "./frame.js";
import { oneLine } from "./parts.js";
import { roving } from "./roving.js";

const LINE_PX = 19;
/** Of the width. A narrower box would be less than a pixel; it appears when its caller is zoomed to. */
const NARROWEST = 0.0008;

interface Box {
  call: Call;
  left: number;
  width: number;
}

interface Layout {
  boxes: Box[];
  /** Siblings that are each too narrow. */
  crowds: { depth: number; count: number; left: number; width: number }[];
}

function position(depth: number, left: number, width: number): Record<string, string> {
  return { left: `${left * 100}%`, width: `${width * 100}%`, top: `${depth * LINE_PX}px` };
}

/** With a focus, it and its callers fill the width. */
function layOut({ roots, total }: Calls, focus: Call | undefined): Layout {
  const crowds: Layout["crowds"] = [];
  const boxes = (focus ? ancestors(focus) : []).map((call) => ({ call, left: 0, width: 1 }));
  const whole = focus?.inclusive || total;
  const place = (calls: Call[], left: number): void => {
    const crowd = { depth: calls[0]?.depth ?? 0, count: 0, width: 0 };
    for (const call of calls.toSorted((a, b) => b.inclusive - a.inclusive)) {
      const width = call.inclusive / whole;
      if (width < NARROWEST) {
        crowd.count++;
        crowd.width += width;
      } else {
        boxes.push({ call, left, width });
        left += width;
      }
    }
    if (crowd.width >= NARROWEST) crowds.push({ ...crowd, left });
  };
  const above = boxes.length;
  place(focus ? [focus] : roots, 0);
  for (let at = above, box; (box = boxes[at]); at++) place(box.call.children, box.left);
  return { boxes, crowds };
}

function describe(call: Call, { total, amount, isSampled }: Calls): string {
  const figures = `${amount(call.inclusive)} (${percent(call.inclusive / total)}), ${amount(call.exclusive)} exclusive`;
  return `${figures}${isSampled ? "" : `, ${counted(call.count, "call")}`}: ${oneLine(call.name)}`;
}

/** The share of all time that is in a call whose name has `part`, counted once where such calls nest. */
function matchedShare({ all, total }: Calls, matches: (call: Call) => boolean): number {
  const within = new Set<Call | null>();
  let sum = 0;
  for (const call of all) {
    if (within.has(call.parent)) within.add(call);
    else if (matches(call)) {
      within.add(call);
      sum += call.inclusive;
    }
  }
  return sum / total;
}

function drawBoxes(
  frame: Frame,
  calls: Calls,
  { boxes, crowds }: Layout,
  classOf: (call: Call) => string,
  tell: (call?: Call) => void,
): HTMLElement {
  const buttons = boxes.map(({ call, left, width }) => {
    const onkeydown = (event: KeyboardEvent): void => {
      const below = boxes.find((box) => box.call.parent === call)?.call;
      const next = { ArrowUp: call.parent, ArrowDown: below }[event.key];
      if (!next) return;
      event.preventDefault();
      frame.find(next.key)?.focus();
    };
    const style = { ...position(call.depth, left, width), "background-color": frame.host.colour(call.name) };
    const words = describe(call, calls);
    const attributes = { "data-key": call.key, class: classOf(call), "aria-label": words, title: words, style };
    const listeners = { onkeydown, onpointerenter: () => tell(call), onfocus: () => tell(call) };
    const onclick = (): void => frame.set({ focus: frame.get("focus") === call.key ? null : call.key });
    return el("button", { ...attributes, ...listeners, onclick }, width > 0.015 && oneLine(call.name, 200));
  });
  const rest = crowds.map(({ depth, count, left, width }) => {
    const title = `${counted(count, "small path")}, too narrow to draw`;
    return el("i", { title, style: position(depth, left, width) });
  });
  const depths = [...boxes.map((box) => box.call), ...crowds].map(({ depth }) => depth);
  const height = `${(Math.max(0, ...depths) + 1) * LINE_PX}px`;
  const graph = el("div", { class: "flames", style: { height }, onpointerleave: () => tell() }, buttons, rest);
  roving(graph, buttons, { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity });
  return graph;
}

export const flameGraph: Panel = {
  id: "flame",
  title: "Flame graph",
  follows: "rows",
  create(frame) {
    const text = textBox(frame, "text", "Highlight names");
    const actions = el("span", { class: "chips" });
    const readout = el("span", { class: "readout clipped muted" });
    fill(frame.tools, text.element, actions, readout);
    return followCalls(frame, (calls) => {
      const [key, part] = [frame.get("focus"), text.value().toLowerCase()];
      const focus = calls.all.find((call) => call.key === key);
      const matches = (call: Call): boolean => call.name.toLowerCase().includes(part);
      const resting = part
        ? `${percent(matchedShare(calls, matches))} is in names that match.`
        : focus
          ? describe(focus, calls)
          : `${calls.amount(calls.total)}, summed over threads. Click a box to zoom to it.`;
      const tell = (call?: Call): void => fill(readout, call ? describe(call, calls) : resting);
      tell();
      const show = calls.isSampled ? "Show a sample" : "Show the longest";
      fill(
        actions,
        focus && el("button", { onclick: () => frame.set({ focus: null }) }, "Zoom out"),
        focus && el("button", { onclick: () => frame.pick(calls.run, focus.longest, true) }, show),
      );
      const isFaint = (call: Call): boolean => (part ? !matches(call) : call.depth < (focus?.depth ?? 0));
      return drawBoxes(frame, calls, layOut(calls, focus), (call) => (isFaint(call) ? "faint" : ""), tell);
    });
  },
};
