// The arrows between the events in view, fetched whenever the view has come to rest.

import type { Arrow } from "../api/types.js";
import { Latest } from "./latest.js";
import { visibleRows } from "./rows/layout.js";
import type { Timeline } from "./timeline.js";

const REST_MS = 150;
const ASK_AGAIN_MS = 1000;
const MAX_LANES = 512;
/** More would hide the events that they join. */
const MAX_ARROWS = 120;

export class Arrows {
  inView: { run: number; arrow: Arrow }[] = [];
  /** Of the view that `inView` was fetched for. */
  private length = 0;
  private readonly latest: Latest;

  constructor(private readonly timeline: Timeline) {
    this.latest = new Latest(timeline.report);
    timeline.store.watch(["from", "to", "scroll", "shift", "arrows"], () => this.refresh());
  }

  refresh(): void {
    const { timeline } = this;
    const { from, to, arrows: isOn } = timeline.state;
    // Zooming out would heap the old ones up.
    if (!isOn || to - from > 2 * this.length) this.inView = [];
    this.latest.run(async (signal) => {
      for (let wait = REST_MS; isOn; wait = ASK_AGAIN_MS) {
        await Latest.pause(wait, signal);
        const answers = await Promise.all(timeline.trees.map((_, run) => this.fetch(run, signal)));
        const all = answers.flatMap(({ arrows }, run) => arrows.map((arrow) => ({ run, arrow })));
        this.inView = all.length <= MAX_ARROWS ? all : [];
        this.length = to - from;
        timeline.redraw();
        if (!answers.some(({ pending }) => pending)) return;
      }
    });
  }

  private async fetch(run: number, signal: AbortSignal): Promise<{ arrows: Arrow[]; pending: boolean }> {
    const { state, layout, client } = this.timeline;
    const rows = layout.panes.flatMap((pane) => visibleRows(pane, state)).filter((row) => row.run === run);
    const slots = rows.flatMap((row) => row.slots).filter(({ lane }) => lane.type === "spans");
    const lanes = [...new Set(slots.map(({ lane }) => lane.id))].slice(0, MAX_LANES);
    if (!rows[0] || lanes.length === 0) return { arrows: [], pending: false };
    const offsets = rows.map((row) => this.timeline.offset(run, row.node));
    const [from, to] = [Math.floor(state.from - Math.max(...offsets)), Math.ceil(state.to - Math.min(...offsets))];
    return client.call("arrows", { run, from, to, lanes }, { signal });
  }
}
