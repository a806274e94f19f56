// The call paths that the flame graph and the call tree both show.

import type { EventRef, Routes } from "../api/types.js";
import type { Child } from "../shared/dom.js";
import { count, counted, duration } from "../shared/format.js";
import { choice, numberMerging } from "./controls.js";
import type { Frame } from "./frame.js";
import { message, notes, widen } from "./parts.js";

export interface Call {
  /** A hash of the names from the top down to it: short enough for a URL, and the same in any interval. */
  key: string;
  name: string;
  count: number;
  inclusive: number;
  exclusive: number;
  longest: EventRef;
  depth: number;
  parent: Call | null;
  children: Call[];
}

export interface Calls {
  run: number;
  /** Each after its parent. */
  all: Call[];
  roots: Call[];
  total: number;
  isSampled: boolean;
  /** A time, or a number of samples. */
  amount: (value: number) => string;
}

/** FNV-1a. */
function hash(text: string): string {
  let value = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) value = Math.imul(value ^ text.charCodeAt(at), 0x01000193);
  return (value >>> 0).toString(36);
}

function link(paths: Routes["calls"][1]["paths"]): Call[] {
  const all: Call[] = [];
  const taken = new Set<string>();
  for (const path of paths) {
    const parent = path.parent === null ? null : (all[path.parent] ?? null);
    let key = hash(`${parent?.key ?? ""}/${path.name}`);
    while (taken.has(key)) key += "0";
    taken.add(key);
    const call = { ...path, key, parent, depth: parent ? parent.depth + 1 : 0, children: [] };
    parent?.children.push(call);
    all.push(call);
  }
  return all;
}

export function ancestors(call: Call): Call[] {
  const above: Call[] = [];
  for (let parent = call.parent; parent; parent = parent.parent) above.push(parent);
  return above.reverse();
}

/** Adds the choice of source to the tools, and returns the panel's update. */
export function followCalls(frame: Frame, draw: (calls: Calls) => Child): () => void {
  const hasSamples = frame.host.trace.runs.some((run) => run.has_samples);
  const source = choice(frame, "source", "Source", { spans: "Ranges and calls", samples: "CPU samples" });
  const merging = numberMerging(frame);
  frame.tools.querySelector("input")?.after(merging.element);
  if (hasSamples) frame.tools.prepend(source.element);
  return () => {
    const request = {
      ...frame.host.scope(),
      source: hasSamples ? source.value() : "spans",
      merge_numbers: merging.value(),
    } as const;
    const isSampled = request.source === "samples";
    merging.element.hidden = isSampled;
    frame.ask("calls", request, ({ paths, left_out }) => {
      const all = link(paths);
      const roots = all.filter((call) => !call.parent);
      const total = roots.reduce((sum, call) => sum + call.inclusive, 0);
      if (total === 0) {
        const headline = isSampled ? "No CPU sample was taken here." : "No thread is in a range or a call here.";
        return message(headline, widen(frame.host));
      }
      const amount = isSampled ? (value: number) => counted(value, "sample") : duration;
      const cut = `The ${count(left_out)} smallest paths are left out. They count in their callers' inclusive figures; those without a caller are missing from the total.`;
      return [draw({ run: request.run, all, roots, total, isSampled, amount }), notes(left_out > 0 ? [cut] : [])];
    });
  };
}
