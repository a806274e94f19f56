// Paints what lies over the rows: the selection, the keyboard's place, and arrows.

import type { Arrow } from "../../api/types.js";
import { LEGEND_HEIGHT, type Pane, type Place, RULER_HEIGHT, topOf } from "../rows/layout.js";
import { PINNED, type Stretch, clamp, runOf } from "../state.js";
import type { Timeline } from "../timeline.js";
import type { Frame } from "./frame.js";
import { type Layer, boxPath } from "./picture.js";

/** Outlines a stretch of a lane, which is on the lane's own clock. */
function outline(timeline: Timeline, place: Place, { from, to }: Stretch): string {
  const { row, slot = { top: 0, height: row.height } } = place;
  const offset = timeline.offset(row.run, row.node);
  const [left = 0, right = 0] = [from, to].map((time) =>
    Math.round(clamp(timeline.x(time + offset), -9, timeline.width + 9)),
  );
  return boxPath(
    left - 1,
    Math.round(topOf(place, timeline.state) + slot.top),
    right - left + 2,
    Math.max(2, slot.height),
  );
}

export function paintOutlines(timeline: Timeline, frame: Frame, pane: Pane): void {
  const { css } = frame.palette;
  const { pointed, state, plotLeft, width } = timeline;
  const selected = timeline.selection.current;
  if (pointed?.place.pane === pane) {
    frame.shapes.push({ path: outline(timeline, pointed.place, pointed), stroke: css.text, opacity: 0.55 });
  }
  const place = selected && timeline.placeIn(pane, selected.run, selected.event.node, selected.event.lane);
  if (place) {
    const path = outline(timeline, place, { from: selected.event.start, to: selected.event.end });
    frame.shapes.push({ path, stroke: css.bg, width: 4 }, { path, stroke: css.text, width: 2 });
  }

  const shapes = frame.picture.layer(0, pane.top, width, pane.height);
  const focus = timeline.showsFocus ? timeline.focusedPlace : null;
  if (focus?.pane === pane) {
    const top = Math.round(topOf(focus, state));
    shapes.push({
      path: boxPath(1, top + 1, plotLeft - 3, Math.max(1, focus.row.height - 2)),
      stroke: css.accent,
      width: 2,
    });
    if (focus.slot)
      shapes.push({ path: boxPath(plotLeft - 4, top + focus.slot.top, 4, focus.slot.height), fill: css.accent });
  }
  if (timeline.dropLine?.pane === pane)
    shapes.push({ path: boxPath(0, timeline.dropLine.y - 1, width, 2), fill: css.accent });
}

type Point = [x: number, y: number];

/** An end in a folded row is at that row. Rows out of view give a point just outside it. */
function pointOf(timeline: Timeline, run: number, { lane, time }: Arrow["from"]): Point | null {
  const node = timeline.tree(run).lane(lane)?.node;
  const place = node === undefined ? null : timeline.placeOf(run, node, lane);
  if (node === undefined || !place) return null;
  const { pane, row, slot = { top: 0, height: row.height } } = place;
  const y = topOf(place, timeline.state) + slot.top + slot.height / 2;
  return [timeline.x(time + timeline.offset(run, node)), clamp(y, pane.top - 8, pane.top + pane.height + 8)];
}

/** Moves `point` along the line to `other` until it is near the canvas, as far coordinates are drawn wrongly. */
function nearby(point: Point, other: Point, width: number): Point {
  const x = clamp(point[0], -width, 2 * width);
  if (x === point[0] || other[0] === point[0]) return [x, point[1]];
  return [x, point[1] + ((other[1] - point[1]) * (x - point[0])) / (other[0] - point[0])];
}

function addArrow(
  timeline: Timeline,
  shapes: Layer["shapes"],
  run: number,
  arrow: Omit<Arrow, "kind">,
  colour: string,
  width: number,
  opacity: number,
): void {
  const [start, end] = [pointOf(timeline, run, arrow.from), pointOf(timeline, run, arrow.to)];
  if (!start || !end || Math.max(start[0], end[0]) < 0 || Math.min(start[0], end[0]) > timeline.width) return;
  const [[x0, y0], [x1, y1]] = [nearby(start, end, timeline.width), nearby(end, start, timeline.width)];
  if (Math.hypot(x1 - x0, y1 - y0) < 4) return;
  const angle = Math.atan2(y1 - y0, x1 - x0);
  const back = (turn: number): string => {
    const length = 4 + 2.5 * width;
    return `${(x1 - length * Math.cos(angle + turn)).toFixed(1)} ${(y1 - length * Math.sin(angle + turn)).toFixed(1)}`;
  };
  shapes.push({ path: `M${x0.toFixed(1)} ${y0.toFixed(1)}L${back(0)}`, stroke: colour, width, opacity });
  shapes.push({ path: `M${x1.toFixed(1)} ${y1.toFixed(1)}L${back(0.4)}L${back(-0.4)}z`, fill: colour, opacity });
}

export function paintOverlays(timeline: Timeline, { picture, palette: { css } }: Frame): void {
  const { plotLeft, plotWidth, selection, pointer } = timeline;
  const { panes } = timeline.layout;
  const height = timeline.height - RULER_HEIGHT - LEGEND_HEIGHT;
  const shapes = picture.layer(plotLeft, RULER_HEIGHT, plotWidth, height);
  const upright = (x: number): string => boxPath(x, RULER_HEIGHT, 1, height);
  const interval = selection.shownInterval;
  if (interval) {
    const [left = 0, right = 0] = [interval.from, interval.to].map((time) =>
      Math.round(clamp(timeline.x(time), 0, timeline.width)),
    );
    // What lies outside fades, so that the colours within stay true.
    for (const [x, width] of [
      [0, left],
      [right, timeline.width - right],
    ] as const) {
      for (const pane of panes)
        shapes.push({ path: boxPath(x, pane.top, width, pane.height), fill: css.bg, opacity: 0.45 });
    }
    shapes.push({ path: upright(left), fill: css.accent }, { path: upright(right), fill: css.accent });
  }
  if (pointer?.zone === "ruler") shapes.push({ path: upright(Math.round(pointer.x)), fill: css.muted });

  // An arrow stays within its run's pane, unless it may lead to a pinned row.
  const layers = panes
    .filter(({ id }) => id !== PINNED)
    .map((pane) => {
      const top = timeline.state.pins.some((key) => runOf(key) === pane.id) ? RULER_HEIGHT : pane.top;
      return picture.layer(plotLeft, top, plotWidth, pane.top + pane.height - top);
    });
  for (const { run, arrow } of timeline.arrows.inView) {
    // Dozens that lead to a row out of view would tell nothing.
    const isSeen = [arrow.from, arrow.to].every((end) => {
      const y = pointOf(timeline, run, end)?.[1] ?? -1;
      return panes.some((pane) => y >= pane.top && y <= pane.top + pane.height);
    });
    if (isSeen) addArrow(timeline, layers[run] ?? shapes, run, arrow, css.text, 1, 0.4);
  }
  const selected = selection.current;
  if (!selected) return;
  const own = selected.event;
  for (const { direction, event } of selected.links) {
    const [from, to] = direction === "from" ? [event, own] : [own, event];
    // Partners in a collective leave it together; work begins when it starts, and a message when it is received.
    const isArrival = direction === "with" || (from.kind === to.kind && to.kind === "mpi");
    const arrow = {
      from: { lane: from.lane, time: direction === "with" ? from.end : from.start },
      to: { lane: to.lane, time: isArrival ? to.end : to.start },
    };
    addArrow(
      timeline,
      layers[selected.run] ?? shapes,
      selected.run,
      arrow,
      css.text,
      direction === "with" ? 1 : 1.5,
      direction === "with" ? 0.55 : 1,
    );
  }
}
