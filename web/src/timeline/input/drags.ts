// What dragging does, by where it begins.

import { thumbOf } from "../paint/scene.js";
import { move, scrollBy, scrollTo, siblings } from "../rows/arrange.js";
import { type Pane, type Place, topOf } from "../rows/layout.js";
import { GUTTER, PINNED, clamp } from "../state.js";
import type { Timeline } from "../timeline.js";
import { REACH, type Spot } from "./hit.js";

export interface Drag {
  cursor: string;
  move: (x: number, y: number) => void;
  /** Not called if the drag is cancelled. */
  end?: () => void;
}

/** If the spot is on one edge of the selected interval, the time of the other. */
export function otherEdge(timeline: Timeline, { zone, x }: Spot): number | null {
  const interval = timeline.selection.shownInterval;
  if (zone !== "ruler" || !interval) return null;
  const isNear = (time: number): boolean => Math.abs(timeline.x(time) - x) <= REACH;
  return isNear(interval.to) ? interval.from : isNear(interval.from) ? interval.to : null;
}

function selecting(timeline: Timeline, spot: Spot): Drag {
  const { selection, plotLeft, plotWidth } = timeline;
  const anchor = otherEdge(timeline, spot) ?? timeline.time(spot.x);
  return {
    cursor: "col-resize",
    move: (x) => {
      const time = timeline.time(clamp(x, plotLeft, plotLeft + plotWidth));
      selection.draft = { from: Math.min(anchor, time), to: Math.max(anchor, time) };
    },
    end: () => selection.draft && selection.selectShownInterval(selection.draft, spot.place?.row.run),
  };
}

function panning(timeline: Timeline, { x: lastX, y: lastY, pane }: Spot): Drag {
  return {
    cursor: "grabbing",
    move: (x, y) => {
      timeline.camera.pan((lastX - x) / timeline.plotWidth);
      if (pane && y !== lastY) scrollBy(timeline, pane, lastY - y);
      [lastX, lastY] = [x, y];
    },
  };
}

function shifting(timeline: Timeline, spot: Spot): Drag {
  const start = timeline.state.shift - timeline.time(spot.x);
  return { cursor: "ew-resize", move: (x) => timeline.store.update({ shift: Math.round(start + timeline.time(x)) }) };
}

export function centreOnOverview(timeline: Timeline, x: number): void {
  const { camera, state, plotLeft, plotWidth } = timeline;
  const time = camera.whole.from + ((x - plotLeft) / plotWidth) * (camera.whole.to - camera.whole.from);
  camera.pan((time - (state.from + state.to) / 2) / (state.to - state.from));
}

export function scrolling(timeline: Timeline, pane: Pane, startY: number): Drag | null {
  const thumb = thumbOf(pane, timeline.state);
  if (!thumb) return null;
  const grip = startY >= thumb.top && startY < thumb.top + thumb.height ? startY - thumb.top : thumb.height / 2;
  const scale = (pane.contentHeight - pane.height) / (pane.height - thumb.height);
  return { cursor: "default", move: (_, y) => scrollTo(timeline, pane, (y - grip - pane.top) * scale) };
}

function reordering(timeline: Timeline, place: Place): Drag {
  const { pane, row } = place;
  const all = siblings(timeline, place);
  const shown = all.flatMap((key) => pane.byKey.get(key) ?? []);
  let position = all.indexOf(row.key);
  return {
    cursor: "grabbing",
    move: (_, y) => {
      if (y < pane.top || y > pane.top + pane.height) scrollBy(timeline, pane, y < pane.top ? -12 : 12);
      const top = (at: typeof row): number => topOf({ pane, row: at }, timeline.state);
      const target = shown.findLast((sibling) => top(sibling) <= y) ?? shown[0] ?? row;
      position = all.indexOf(target.key);
      // Moving down, it goes after the target and all that is unfolded below it.
      const next = pane.rows.slice(pane.rows.indexOf(target) + 1).find(({ indent }) => indent <= target.indent);
      const after = top(target) + (next?.top ?? pane.contentHeight) - target.top;
      timeline.dropLine = target === row ? null : { pane, y: target.top < row.top ? top(target) : after };
    },
    end: () => move(timeline, place, position),
  };
}

export function beginDrag(timeline: Timeline, spot: Spot, keys: { shiftKey: boolean; altKey: boolean }): Drag | null {
  switch (spot.zone) {
    case "overview":
      return { cursor: "grabbing", move: (x) => centreOnOverview(timeline, x) };
    case "ruler":
      return selecting(timeline, spot);
    case "plot":
      if (keys.shiftKey) return selecting(timeline, spot);
      return keys.altKey && spot.pane && ![0, PINNED].includes(spot.pane.id)
        ? shifting(timeline, spot)
        : panning(timeline, spot);
    case "divider":
      return {
        cursor: "col-resize",
        move: (x) => timeline.store.update({ gutter: clamp(x, GUTTER.least, GUTTER.most) }),
      };
    case "scrollbar":
      return spot.pane && scrolling(timeline, spot.pane, spot.y);
    case "label":
      return spot.place && reordering(timeline, spot.place);
    case "none":
      return null;
  }
}
