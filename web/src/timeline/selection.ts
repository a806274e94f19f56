// The selected event and interval.

import type { Details, EventRef, Scope } from "../api/types.js";
import { duration, instant } from "../shared/format.js";
import { pathLabel } from "../shared/nodes.js";
import { Latest } from "./latest.js";
import { reveal } from "./rows/arrange.js";
import { type Stretch, nodeOf, runOf } from "./state.js";
import type { Timeline } from "./timeline.js";

const ASK_AGAIN_MS = 500;

type Selected = { run: number } & Pick<Details, "event" | "links">;

export class Selection {
  /** The selected event, once the server has told about it. */
  current: Selected | null = null;
  /** The interval while it is dragged; the panels follow only when it is let go. */
  draft: Stretch | null = null;
  private readonly details: Latest;
  private isEventNewer = false;
  private waiting: ((current: Selected) => void)[] = [];

  constructor(private readonly timeline: Timeline) {
    this.details = new Latest(timeline.report);
    timeline.store.watch(["interval"], () => (this.isEventNewer = false));
    timeline.store.watch(["event"], () => {
      this.isEventNewer = true;
      this.waiting = [];
      this.load();
    });
  }

  /** On the shown axis. */
  get shownInterval(): Stretch | null {
    const { interval, shift } = this.timeline.state;
    return (
      this.draft ?? (interval && { from: interval.from + interval.run * shift, to: interval.to + interval.run * shift })
    );
  }

  get shownEvent(): Stretch | null {
    if (!this.current) return null;
    const { run, event } = this.current;
    const offset = this.timeline.offset(run, event.node);
    return { from: event.start + offset, to: event.end + offset };
  }

  scope(): Scope {
    const { interval, run, shift, rows } = this.timeline.state;
    const moved = interval ? (interval.run - run) * shift : 0;
    const nodes = rows.filter((key) => runOf(key) === run).map(nodeOf);
    return { run, from: interval && interval.from + moved, to: interval && interval.to + moved, nodes };
  }

  /** Takes a stretch of the run's own axis. */
  selectInterval(run: number, stretch: Stretch | null): void {
    const from = Math.round(stretch?.from ?? 0);
    const interval = stretch && { run, from, to: Math.max(from + 1, Math.round(stretch.to)) };
    this.timeline.store.update({ interval, run });
    this.timeline.announce(
      interval ? `Selected ${duration(interval.to - from)} from ${instant(from)}` : "No interval is selected",
    );
  }

  selectShownInterval({ from, to }: Stretch, run = this.timeline.state.run): void {
    const moved = run * this.timeline.state.shift;
    this.selectInterval(run, { from: from - moved, to: to - moved });
  }

  selectIntervalOfEvent(): void {
    this.withEvent(({ run, event }) => this.selectInterval(run, { from: event.start, to: event.end }));
  }

  /** Acts once the selected event is known, unless another has been selected by then. */
  withEvent(act: (current: Selected) => void): void {
    if (this.current) act(this.current);
    else if (this.timeline.state.event) this.waiting.push(act);
  }

  select(run: number, { lane, index }: EventRef): void {
    this.timeline.store.update({ event: { run, lane, index }, run });
  }

  /** Selects an event and brings it into view. With `near`, the view closes in if the event could not be seen. */
  show(run: number, event: EventRef, zoom: "keep" | "near" | "fill"): void {
    this.select(run, event);
    this.withEvent((current) => {
      const { timeline, shownEvent } = this;
      if (!shownEvent) return;
      reveal(timeline, run, current.event.node, event.lane);
      const length = shownEvent.to - shownEvent.from;
      const isUnseen = length > 0 && timeline.x(shownEvent.to) - timeline.x(shownEvent.from) < 3;
      if (zoom === "fill") timeline.camera.frame(shownEvent);
      else if (zoom === "near" && isUnseen) timeline.camera.frame(shownEvent, 8);
      else timeline.camera.bringIntoView(shownEvent);
      timeline.focusOn(timeline.placeOf(run, current.event.node, event.lane));
    });
  }

  /** To the event or the interval, whichever was selected last. */
  zoom(): void {
    const { camera, state } = this.timeline;
    if (this.shownInterval && !(state.event && this.isEventNewer)) camera.frame(this.shownInterval);
    else this.withEvent(() => this.shownEvent && camera.frame(this.shownEvent));
  }

  /** Clears one thing at a time. */
  clear(): void {
    const { store, state } = this.timeline;
    if (state.event) store.update({ event: null });
    else if (state.interval) this.selectInterval(state.run, null);
    else store.update({ rows: [], search: "" });
  }

  load(): void {
    const { timeline } = this;
    const wanted = timeline.state.event;
    this.current = null;
    this.details.run(async (signal) => {
      for (let isFirst = true; wanted; isFirst = false) {
        const { event, links, pending } = await timeline.client.call("event", wanted, { signal });
        this.current = { run: wanted.run, event, links };
        timeline.redraw();
        if (isFirst) {
          const length = `${duration(event.end - event.start)}${event.unfinished ? ", unfinished" : ""}`;
          const where = pathLabel(timeline.tree(wanted.run).run, event.node);
          timeline.announce(`${event.name.slice(0, 200)}, ${length}, at ${instant(event.start)}, in ${where}`);
          for (const act of this.waiting.splice(0)) act(this.current);
        }
        if (!pending) return;
        await Latest.pause(ASK_AGAIN_MS, signal);
      }
    });
  }
}
