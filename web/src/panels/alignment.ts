// The range, and its instance in each run, that two runs are aligned on.

import type { CallOptions } from "../api/client.js";
import type { EventRef, Routes, Run, TraceEvent } from "../api/types.js";
import { el, fill } from "../shared/dom.js";
import { counted } from "../shared/format.js";
import { lineage } from "../shared/nodes.js";
import { SIDES } from "./coverage.js";
import { RANGE_KINDS, searchable } from "./filter.js";
import type { Frame } from "./frame.js";
import type { PanelHost } from "./host.js";
import { oneLine } from "./parts.js";

const PAGE = 500;
const EVERYWHERE = { from: null, to: null, nodes: [] };

/** A run without NVTX ranges is aligned on a kernel or a call. */
function kindsIn(host: PanelHost, run: number): string[] | undefined {
  return host.trace.runs[run]?.nodes.some(({ kind }) => kind === "nvtx") ? RANGE_KINDS : undefined;
}

/** Counts as `diff --ranges` does: the outermost of a name, from 0, here on the rank that enters it first. */
async function findInstance(
  host: PanelHost,
  run: number,
  name: string,
  instance: number,
  options: CallOptions,
): Promise<TraceEvent | string> {
  const all: Routes["events"][0] = {
    ...EVERYWHERE,
    run,
    name,
    kinds: kindsIn(host, run),
    merge_numbers: !/\d/.test(name),
    sort: "start",
    descending: false,
    anchor: null,
    before: 0,
    after: 1,
  };
  const [first] = (await host.client.call("events", all, options)).events;
  if (!first) return `${SIDES[run]} has no ${all.kinds ? "NVTX range" : "event"} of that name.`;
  const tree = host.trace.runs[run] as Run;
  const nodes = lineage(tree, first.node).filter((id) => tree.nodes[id]?.type === "rank");
  let [found, reached] = [0, -Infinity];
  for (let anchor: EventRef | null = null; ;) {
    const { events }: Routes["events"][1] = await host.client.call(
      "events",
      { ...all, nodes, anchor, after: PAGE },
      options,
    );
    for (const event of events) {
      if (event.end <= reached) continue;
      if (found++ === instance) return event;
      reached = event.end;
    }
    const last: TraceEvent | undefined = events[PAGE - 1];
    if (!last) return `${SIDES[run]} has ${counted(found, "instance")} of it, numbered from 0.`;
    anchor = { lane: last.lane, index: last.index };
  }
}

export class Alignment {
  readonly element: HTMLElement;
  private readonly status = el("span", { class: "readout clipped muted", role: "status" });
  private readonly names = el("datalist", { id: "range-names" });
  private search: AbortController | null = null;

  constructor(private readonly frame: Frame) {
    const range = this.input("range", {
      "aria-label": "Range to align on",
      placeholder: this.hasRanges() ? "NVTX range" : "Kernel or call",
      list: this.names.id,
    });
    for (const type of ["focus", "input"]) range.addEventListener(type, () => void this.suggest(range.value));
    const instances = SIDES.map((side) => {
      const attributes = { type: "number", min: 0, placeholder: "0", "aria-label": `Instance in ${side}` };
      return el("label", {}, `${side} #`, this.input(side.toLowerCase(), attributes));
    });
    this.element = el(
      "span",
      { class: "alignment" },
      el("label", {}, "Align on", range),
      this.names,
      instances,
      this.status,
    );
  }

  /** Whether `diff` can compare what is aligned on. */
  hasRanges(): boolean {
    return SIDES.every((_, run) => kindsIn(this.frame.host, run));
  }

  range(): string {
    return this.frame.get("range") ?? "";
  }

  instance(run: number): number {
    const text = this.frame.get(run === 0 ? "a" : "b") ?? "";
    return /^\d{1,9}$/.test(text) ? Number(text) : 0;
  }

  private input(option: string, attributes: Record<string, string | number>): HTMLInputElement {
    const onchange = (): void => {
      this.frame.set({ [option]: input.value || null });
      void this.align();
    };
    const input = el("input", { ...attributes, onchange });
    this.frame.syncs.push(() => document.activeElement !== input && (input.value = this.frame.get(option) ?? ""));
    return input;
  }

  private async suggest(text: string): Promise<void> {
    const filter = { kinds: kindsIn(this.frame.host, 0), text: searchable(text), merge_numbers: !/\d/.test(text) };
    const request = { ...EVERYWHERE, run: 0, ...filter };
    // Suggestions are a convenience, and a lost server has its own banner.
    const answer = await this.frame.host.client.call("histograms", request).catch(() => null);
    const names = new Set(answer?.names.map(({ name }) => name).filter((name) => name === oneLine(name)));
    fill(
      this.names,
      [...names].map((value) => el("option", { value })),
    );
  }

  private async align(): Promise<void> {
    const { host } = this.frame;
    this.search?.abort();
    const { signal } = (this.search = new AbortController());
    const tell = (text: string, isBusy = false): void => {
      this.status.title = this.status.textContent = text;
      this.status.setAttribute("aria-busy", String(isBusy));
    };
    if (!this.range()) {
      tell("");
      return host.align([host.trace.runs[0]?.first ?? 0, host.trace.runs[1]?.first ?? 0]);
    }
    tell("Looking for it…", true);
    try {
      const find = (run: number): Promise<TraceEvent | string> =>
        findInstance(host, run, this.range(), this.instance(run), { signal });
      const [a, b] = await Promise.all([find(0), find(1)]);
      if (signal.aborted) return;
      if (typeof a === "string") return tell(a);
      if (typeof b === "string") return tell(b);
      host.align([a.start, b.start]);
      host.showTarget(0, { from: a.start, to: a.start + Math.max(a.end - a.start, b.end - b.start), node: null });
      tell("Aligned on its start.");
    } catch (error) {
      if (!signal.aborted) tell(error instanceof Error ? error.message : String(error));
    }
  }
}
