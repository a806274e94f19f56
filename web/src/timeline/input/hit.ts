// Finds what is at a point of the canvas.

import { TILE_COLUMNS, UNFINISHED } from "../../api/types.js";
import {
  LEGEND_HEIGHT,
  OVERVIEW_HEIGHT,
  type Pane,
  type Place,
  RULER_HEIGHT,
  rowIndexAt,
  scrollOf,
  topOf,
} from "../rows/layout.js";
import type { Slot } from "../rows/shape.js";
import type { Stretch } from "../state.js";
import { type Events, type Mark, type Piece, marksOf } from "../tiles/digest.js";
import type { Timeline } from "../timeline.js";

/** How far from something thin the pointer may be, in pixels. */
export const REACH = 4;

export interface Spot {
  x: number;
  y: number;
  zone: "overview" | "ruler" | "label" | "divider" | "plot" | "scrollbar" | "none";
  pane: Pane | null;
  place: Place | null;
}

export function spotAt(timeline: Timeline, x: number, y: number): Spot {
  const { plotLeft, plotWidth, layout, state } = timeline;
  const pane = layout.panes.find(({ top, height }) => y >= top && y < top + height) ?? null;
  const inContent = pane ? y - pane.top + scrollOf(pane, state) : 0;
  const row = pane?.rows[rowIndexAt(pane, inContent)];
  const within = inContent - (row?.top ?? 0);
  const slot = row?.slots.find(({ top, height }) => within < top + height + 1) ?? row?.slots.at(-1);
  const spot = { x, y, pane, place: pane && row ? (timeline.shownAt(y) ?? { pane, row, slot }) : null };
  if (y < RULER_HEIGHT) return { ...spot, zone: x < plotLeft ? "none" : y < OVERVIEW_HEIGHT ? "overview" : "ruler" };
  if (y >= timeline.height - LEGEND_HEIGHT) return { ...spot, zone: "none" };
  if (x < plotLeft) return { ...spot, zone: x >= plotLeft - REACH ? "divider" : "label" };
  return { ...spot, zone: x < plotLeft + plotWidth ? "plot" : "scrollbar" };
}

/** Its stretch is on its lane's own clock. */
export type Hit = { place: Required<Place> } & Stretch &
  (
    | { type: "event"; index: number; name: string; isUnfinished: boolean }
    | { type: "crowd"; level: number; column: number; name: string; mark: Mark | null }
    | { type: "heat"; compute: number; copy: number; communication: number; mark: Mark | null }
    | { type: "counter"; min: number; max: number; last: number }
  );

function columnStretch(level: number, column: number): Stretch {
  return { from: column * 2 ** level, to: (column + 1) * 2 ** level };
}

/** The event or crowd that is nearest to `time`. Thin ones win over a wide one beneath them. */
function nearestEvent(place: Required<Place>, tiles: [Piece, Events][], time: number, pixelNs: number): Hit | null {
  let [best, bestScore]: [Hit | null, number] = [null, Infinity];
  const consider = (from: number, to: number, make: () => Hit): void => {
    const distance = Math.max(from - time, time - to, 0) / pixelNs;
    const score = distance + (to - from > REACH * pixelNs ? 2 : 0);
    if (distance <= REACH && score < bestScore) [best, bestScore] = [make(), score];
  };
  for (const [{ level, column: first }, { events, crowds }] of tiles) {
    crowds.column.forEach((own, at) => {
      const column = first + own;
      const stretch = columnStretch(level, column);
      const to = level === 0 ? stretch.from : stretch.to;
      consider(stretch.from, to, () => ({
        type: "crowd",
        place,
        ...stretch,
        to,
        level,
        column,
        name: crowds.name[at]!,
        mark: null,
      }));
    });
    events.start.forEach((from, at) => {
      const [to, isUnfinished] = [events.end[at]!, (events.flags[at]! & UNFINISHED) !== 0];
      consider(from, to, () => ({
        type: "event",
        place,
        from,
        to,
        index: events.index[at]!,
        name: events.name[at]!,
        isUnfinished,
      }));
    });
  }
  return best;
}

function hitInLane(timeline: Timeline, place: Required<Place>, x: number, isMarkOnly = false): Hit | null {
  const pieces = timeline.pieces(place.row, place.slot);
  const time = timeline.time(x) - timeline.offset(place.row.run, place.row.node);
  const pixelNs = (timeline.state.to - timeline.state.from) / timeline.plotWidth;
  const marks = place.slot.lane.type === "instants" ? [] : marksOf(pieces);
  const mark = marks.find((mark) => Math.abs(mark.time - time) <= REACH * pixelNs) ?? null;
  if (isMarkOnly && !mark) return null;
  const at = mark ? columnStretch(mark.level, mark.column).from : time;
  const piece = pieces.find(({ from, to }) => at < to && (mark !== null || at >= from));
  const digest = piece?.digest;

  if (piece && digest?.type === "heat") {
    const column = Math.floor(at / 2 ** piece.level);
    const packed = digest.shares[Math.min(TILE_COLUMNS - 1, column - piece.column)] ?? 0;
    const share = (shift: number): number => ((packed >> shift) & 0xff) / 255;
    return {
      type: "heat",
      place,
      ...columnStretch(piece.level, column),
      compute: share(0),
      copy: share(8),
      communication: share(16),
      mark,
    };
  }
  if (piece && digest?.type === "counter") {
    const point = digest.time.findLastIndex((start) => start <= time);
    if (point < 0) return null;
    const [from, last] = [digest.time[point]!, digest.last[point]!];
    const isWithin = time - from < 2 ** piece.level;
    const [min, max] = isWithin ? [digest.min[point]!, digest.max[point]!] : [last, last];
    return { type: "counter", place, from: time, to: time, min, max, last };
  }
  if (mark)
    return {
      type: "crowd",
      place,
      ...columnStretch(mark.level, mark.column),
      level: mark.level,
      column: mark.column,
      name: "",
      mark,
    };
  const tiles = pieces.flatMap((one): [Piece, Events][] => (one.digest?.type === "events" ? [[one, one.digest]] : []));
  return nearestEvent(place, tiles, time, pixelNs);
}

/** In a heat map a mark is higher than its lane, so those of the lanes around count too. */
function markNearby(timeline: Timeline, { pane, row }: Place, x: number): Hit | null {
  const rows = pane.rows.slice(rowIndexAt(pane, row.top - REACH), rowIndexAt(pane, row.top + row.height + REACH) + 1);
  rows.sort((a, b) => Math.abs(a.top - row.top) - Math.abs(b.top - row.top));
  for (const near of rows) {
    for (const slot of near.slots.filter(({ lane, height }) => lane.type === "heat" && height < REACH)) {
      const hit = hitInLane(timeline, { pane, row: near, slot }, x, true);
      if (hit) return hit;
    }
  }
  return null;
}

export function hitAt(timeline: Timeline, { zone, place, x, y }: Spot): Hit | null {
  if (zone !== "plot" || !place?.slot) return null;
  const { slot } = place;
  const within = (lane: Slot): Hit | null => hitInLane(timeline, { ...place, slot: lane }, x);
  if (slot.lane.type === "heat") return (slot.height < REACH ? markNearby(timeline, place, x) : null) ?? within(slot);
  // Instants lie over the upper part of the first line.
  const instants = slot.lane.depth === 0 ? place.row.slots.find(({ lane }) => lane.type === "instants") : undefined;
  const [over, under] = [instants && within(instants), within(slot)];
  const isHigh = y < topOf(place, timeline.state) + slot.top + slot.height / 2;
  return (isHigh ? (over ?? under) : (under ?? over)) ?? null;
}
