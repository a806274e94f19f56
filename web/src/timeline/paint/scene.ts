// Paints the whole timeline into a picture.

import { duration } from "../../shared/format.js";
import { type Pane, SCROLLBAR_WIDTH, TITLE_HEIGHT, scrollOf, visibleRows } from "../rows/layout.js";
import { PINNED, type ViewState } from "../state.js";
import type { TileId } from "../tiles/cache.js";
import type { Timeline } from "../timeline.js";
import { type Frame, label, scratch } from "./frame.js";
import { paintGutter } from "./gutter.js";
import { paintLanes } from "./lanes.js";
import { paintOutlines, paintOverlays } from "./overlays.js";
import type { Picture } from "./picture.js";
import { paintLegend, paintRuler, ticksOf } from "./ruler.js";

const groundOf = scratch(Int32Array);

/** The part of its scroll bar that stands for what a pane shows; `null` if all is shown. */
export function thumbOf(pane: Pane, state: ViewState): { top: number; height: number } | null {
  if (pane.contentHeight <= pane.height + 0.5) return null;
  const height = Math.min(pane.height / 2, Math.max(24, pane.height ** 2 / pane.contentHeight));
  return {
    top: pane.top + ((pane.height - height) * scrollOf(pane, state)) / (pane.contentHeight - pane.height),
    height,
  };
}

function matcher(search: string): Frame["matches"] {
  if (search === "") return null;
  const [wanted, known] = [search.toLowerCase(), new Map<string, boolean>()];
  return (name) => known.get(name) ?? known.set(name, name.toLowerCase().includes(wanted)).get(name) ?? false;
}

function paintTitle(timeline: Timeline, { picture, palette, fonts }: Frame, pane: Pane, title: string): void {
  const { width, state } = timeline;
  const top = pane.top - TITLE_HEIGHT;
  picture.box(0, top, width, TITLE_HEIGHT, state.run === pane.id ? palette.pixels.selected : palette.pixels.hover);
  const name = fonts.bold.fit(title, width / 2);
  const moved =
    pane.id === 1 && state.shift !== 0
      ? `, drawn ${duration(Math.abs(state.shift))} ${state.shift < 0 ? "earlier" : "later"}`
      : "";
  const aside = fonts.small.fit(timeline.tree(pane.id).run.shape.split(";")[0] + moved, width / 2 - 30);
  picture
    .layer(0, top, width, TITLE_HEIGHT)
    .push(
      label(fonts.bold, name, 8, top, TITLE_HEIGHT, palette.css.text),
      label(fonts.small, aside, 20 + fonts.bold.width(name), top, TITLE_HEIGHT, palette.css.muted),
    );
}

function paintPane(timeline: Timeline, frame: Frame, pane: Pane, missing: TileId[]): void {
  const { picture, palette } = frame;
  const { plotLeft, plotWidth, state, width } = timeline;
  picture.clipRows(0, timeline.height);
  if (pane.title !== null) paintTitle(timeline, frame, pane, pane.title);
  if (pane.id === PINNED) picture.box(0, pane.top + pane.height, width, 3, palette.pixels.border);

  picture.clipRows(pane.top, pane.top + pane.height);
  const rows = visibleRows(pane, state);
  frame.shapes = picture.layer(plotLeft, pane.top, plotWidth, pane.height);
  paintLanes(timeline, frame, pane, rows, missing);
  paintGutter(timeline, frame, pane, rows);
  paintOutlines(timeline, frame, pane);
  if (rows.length === 0) {
    const text = state.filter.trim() ? "No row matches the filter." : "This run has no events.";
    frame.shapes.push(label(frame.fonts.plain, text, plotLeft + 16, pane.top, 40, palette.css.muted));
  }
  picture.box(plotLeft - 1, pane.top, 1, pane.height, palette.pixels.border);
  picture.box(plotLeft + plotWidth, pane.top, SCROLLBAR_WIDTH, pane.height, palette.pixels.surface);
  const thumb = thumbOf(pane, state);
  const colour = timeline.pointer?.zone === "scrollbar" ? palette.pixels.muted : palette.pixels.border;
  if (thumb) picture.box(width - SCROLLBAR_WIDTH + 2, thumb.top, SCROLLBAR_WIDTH - 4, thumb.height, colour);
}

/** Gives the tiles that it lacked. */
export function paintScene(timeline: Timeline, picture: Picture): TileId[] {
  const { palette, fonts, state, plotLeft, plotWidth } = timeline;
  const left = Math.min(picture.device(plotLeft), picture.width - 1);
  const width = Math.min(picture.device(plotLeft + plotWidth), picture.width) - left;
  const ticks = ticksOf(state, plotWidth);
  const ground = groundOf(picture.width)
    .fill(palette.pixels.surface)
    .fill(palette.pixels.bg, left, left + width);
  for (const time of ticks.times) ground[picture.device(Math.round(timeline.x(time)))] = palette.pixels.grid;
  const frame: Frame = {
    picture,
    palette,
    fonts,
    left,
    width,
    unit: Math.max(1, Math.floor(picture.ratio)),
    scale: width / (state.to - state.from),
    ground: ground.subarray(left, left + width),
    shapes: [],
    matches: matcher(state.search),
  };

  picture.layers = [];
  picture.shownOnLine.clear();
  picture.clipRows(0, timeline.height);
  picture.repeat(ground, 0, 0, picture.height);
  const missing: TileId[] = [];
  for (const pane of timeline.layout.panes) paintPane(timeline, frame, pane, missing);
  picture.clipRows(0, timeline.height);
  paintOverlays(timeline, frame);
  paintRuler(timeline, frame, ticks);
  paintLegend(timeline, frame);
  return missing;
}
