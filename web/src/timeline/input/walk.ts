// Moves the keyboard's place between rows, and between the events of a lane.

import { counted } from "../../shared/format.js";
import { pathLabel } from "../../shared/nodes.js";
import { Latest } from "../latest.js";
import { move, scrollIntoView, siblings, toggleFold } from "../rows/arrange.js";
import { type Place, visibleRows } from "../rows/layout.js";
import type { Slot } from "../rows/shape.js";
import { holdsEvents } from "../rows/tree.js";
import type { Timeline } from "../timeline.js";

/** The lanes of a row at which the keyboard stops. */
const stops = (slots: Slot[]): Slot[] => slots.filter(({ lane, height }) => holdsEvents(lane) && height > 4);

export class Walker {
  private readonly latest: Latest;

  constructor(private readonly timeline: Timeline) {
    this.latest = new Latest(timeline.report);
  }

  /** Goes to the next line of the row, or else to the next row. */
  vertically(step: 1 | -1): void {
    const { panes } = this.timeline.layout;
    const now = this.timeline.focusedPlace;
    if (!now) {
      const [first] = panes.flatMap((pane) =>
        visibleRows(pane, this.timeline.state)
          .slice(0, 1)
          .map((row) => ({ pane, row })),
      );
      return this.arrive(first, 1);
    }
    const lines = stops(now.row.slots);
    const slot = now.slot && lines[lines.indexOf(now.slot) + step];
    if (slot) return this.go({ ...now, slot });
    const row = now.pane.rows[now.pane.rows.indexOf(now.row) + step];
    if (row) return this.arrive({ pane: now.pane, row }, step);
    const pane = panes[panes.indexOf(now.pane) + step];
    const edge = pane?.rows.at(step > 0 ? 0 : -1);
    this.arrive(pane && edge && { pane, row: edge }, step);
  }

  /** Selects the next event of the lane, or at first the nearest. On a row without events, folds or unfolds. */
  sideways(step: 1 | -1): void {
    const { timeline } = this;
    const { selection, state } = timeline;
    const place = timeline.focusedPlace;
    if (!place) return this.vertically(1);
    const { run, node, isOpen } = place.row;
    const lane = (place.slot && holdsEvents(place.slot.lane) ? place.slot : stops(place.row.slots)[0])?.lane;
    if (!lane) return isOpen === step < 0 ? toggleFold(timeline, place) : undefined;
    if (state.event?.run === run && state.event.lane === lane.id) {
      const next = { lane: lane.id, index: state.event.index + step };
      if (timeline.tree(run).hasEvent(next)) selection.show(run, next, "keep");
      else timeline.announce(`No ${step > 0 ? "later" : "earlier"} event in this line`);
      return;
    }
    const from = selection.shownEvent?.from;
    const shown = from !== undefined && from >= state.from && from < state.to ? from : (state.from + state.to) / 2;
    const time = Math.round(shown - timeline.offset(run, node));
    this.latest.run(async (signal) => {
      selection.show(run, await timeline.client.call("nearest", { run, lane: lane.id, time }, { signal }), "keep");
    });
  }

  /** Follows the selected event's first link that leads to it, or away from it. */
  follow(direction: "from" | "to"): void {
    const { selection, announce } = this.timeline;
    selection.withEvent(({ run, links }) => {
      const link = links.find((link) => link.direction === direction);
      if (link) selection.show(run, link.event, "near");
      else announce("No link leads that way");
    });
  }

  reorder(step: 1 | -1): void {
    const { timeline } = this;
    const place = timeline.focusedPlace;
    if (!place) return;
    move(timeline, place, siblings(timeline, place).indexOf(place.row.key) + step);
    scrollIntoView(timeline, timeline.focusedPlace ?? place);
  }

  private arrive(place: Place | undefined, step: 1 | -1): void {
    if (place) this.go({ ...place, slot: stops(place.row.slots).at(step > 0 ? 0 : -1) });
  }

  private go(place: Place): void {
    const { timeline } = this;
    const { row, slot } = place;
    timeline.focusOn(place);
    scrollIntoView(timeline, place);
    const lines = stops(row.slots);
    const words = [
      pathLabel(timeline.tree(row.run).run, row.node),
      row.isOpen !== null && (row.isOpen ? "unfolded" : "folded"),
      slot && lines.length > 1 && `line ${lines.indexOf(slot) + 1} of ${lines.length}`,
      slot && counted(slot.lane.count, "event"),
    ];
    timeline.announce(words.filter(Boolean).join(", "));
  }
}
