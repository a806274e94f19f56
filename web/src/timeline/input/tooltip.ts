// Says what is under the pointer.

import { type Child, el, fill } from "../../shared/dom.js";
import { count, counted, duration, instant, percent } from "../../shared/format.js";
import { pathLabel } from "../../shared/nodes.js";
import { nameColour } from "../colours.js";
import { Latest } from "../latest.js";
import { BUTTON_WIDTH } from "../paint/gutter.js";
import { printable } from "../paint/text.js";
import type { Place } from "../rows/layout.js";
import { LABELLED_HEIGHT } from "../rows/shape.js";
import { holdsEvents } from "../rows/tree.js";
import type { Mark } from "../tiles/digest.js";
import type { Timeline } from "../timeline.js";
import type { Hit, Spot } from "./hit.js";

/** A crowd's exact figures are fetched once the pointer has rested so long. */
const REST_MS = 80;

const swatch = (colour: string): Child => el("i", { class: "swatch", style: { background: colour } });
const title = (name: string): Child =>
  el("div", { class: "name" }, swatch(nameColour(name)), printable(name.slice(0, 200)));
const aside = (text: string): Child => el("div", { class: "muted" }, text);

function facts(...pairs: [Child, string][]): Child {
  return el(
    "dl",
    {},
    pairs.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

function markLine(mark: Mark | null): Child {
  if (!mark) return null;
  const what = mark.kind === "gap" ? "Rare gap" : "Rare long event";
  return el(
    "div",
    { class: "name" },
    `${what}: about ${duration(mark.ns)}, where up to ${duration(mark.usualNs)} is usual`,
  );
}

export function buttonAt({ plotLeft }: Timeline, { x, zone, place }: Spot): "pin" | "select" | null {
  if (zone !== "label" || !place || place.row.height < LABELLED_HEIGHT) return null;
  return x >= plotLeft - BUTTON_WIDTH ? "pin" : x >= plotLeft - 2 * BUTTON_WIDTH ? "select" : null;
}

export class Tooltip {
  readonly element = el("div", { class: "tooltip", role: "tooltip", hidden: true });
  private readonly latest: Latest;

  constructor(private readonly timeline: Timeline) {
    this.latest = new Latest(timeline.report);
  }

  hide(): void {
    this.latest.cancel();
    this.element.hidden = true;
  }

  show(spot: Spot, hit: Hit | null): void {
    this.hide();
    if (hit) this.put(spot, this.ofHit(hit), this.where(hit.place));
    else if (spot.zone === "label" && spot.place) this.put(spot, this.ofLabel(spot, spot.place));
    if (hit?.type !== "crowd") return;
    this.latest.run(async (signal) => {
      await Latest.pause(REST_MS, signal);
      const { level, column, place, mark } = hit;
      const request = { run: place.row.run, lane: place.slot.lane.id, level, column };
      const {
        count: events,
        busy_ns,
        gap_ns,
        name,
        longest,
      } = await this.timeline.client.call("column", request, { signal });
      const figures = facts(
        ["Events", `${count(events)} within ${duration(2 ** level)}`],
        ["Busy", percent(busy_ns / 2 ** level, 0)],
        [
          "Longest",
          longest ? `${duration(longest.end - longest.start)}, ${printable(longest.name.slice(0, 60))}` : "n/a",
        ],
        ["Longest gap", duration(gap_ns)],
      );
      this.put(spot, markLine(mark), name !== null && title(name), figures, this.where(place));
    });
  }

  private where({ row, slot }: Place): Child {
    const tree = this.timeline.tree(row.run);
    const node = (slot && tree.lane(slot.lane.id)?.node) ?? row.node;
    return aside(printable([tree.hostLabel(node), pathLabel(tree.run, node)].filter(Boolean).join(" › ")));
  }

  private ofHit(hit: Hit): Child {
    switch (hit.type) {
      case "event": {
        const length = `${hit.isUnfinished ? "unfinished after " : ""}${duration(hit.to - hit.from)}`;
        const start: [Child, string] = ["Start", instant(hit.from)];
        return [
          title(hit.name),
          hit.place.slot.lane.type === "instants" ? facts(start) : facts(["Duration", length], start),
        ];
      }
      case "crowd":
        return hit.mark ? markLine(hit.mark) : [title(hit.name), facts(["Events", "several"])];
      case "counter": {
        const value = (number: number): string => number.toLocaleString("en-US", { maximumSignificantDigits: 12 });
        return facts(["Value", hit.min === hit.max ? value(hit.last) : `${value(hit.min)} to ${value(hit.max)}`]);
      }
      case "heat": {
        const shares = { compute: hit.compute, copy: hit.copy, communication: hit.communication };
        const idle = Math.max(0, 1 - hit.compute - hit.copy - hit.communication);
        const lines = Object.entries({ ...shares, idle }).map(([key, share]): [Child, string] => [
          [swatch(`var(--${key})`), key],
          percent(share, 0),
        ]);
        return [
          markLine(hit.mark),
          facts(...lines),
          aside(`of ${duration(hit.to - hit.from)}; double-click to look closer`),
        ];
      }
    }
  }

  private ofLabel(spot: Spot, { row }: Place): Child {
    const button = buttonAt(this.timeline, spot);
    if (button)
      return button === "pin" ? "Pin to the top, or unpin (P)" : "Limit panels and search to this row (Space)";
    const tree = this.timeline.tree(row.run);
    const { label, lanes = [], type } = tree.node(row.node);
    const events = lanes.filter(holdsEvents).reduce((sum, lane) => sum + lane.count, 0);
    const hidden = row.hiddenLines > 0 ? `; click for ${count(row.hiddenLines)} more lines` : "";
    return [
      el("div", { class: "name" }, printable(label)),
      events > 0 && aside(counted(events, "event") + hidden),
      type !== "host" && this.where({ pane: spot.pane!, row }),
    ];
  }

  private put({ x, y }: Spot, ...content: Child[]): void {
    const { element, timeline } = this;
    fill(element, ...content);
    element.hidden = false;
    const { offsetWidth: width, offsetHeight: height } = element;
    const left = x + 14 + width <= timeline.width ? x + 14 : Math.max(0, x - 10 - width);
    const top = y + 18 + height <= timeline.height ? y + 18 : Math.max(0, y - 10 - height);
    element.style.transform = `translate(${Math.round(left)}px, ${Math.round(top)}px)`;
  }
}
