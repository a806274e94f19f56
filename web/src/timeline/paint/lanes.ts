// Paints the lanes of the rows in view, and marks what is rare in them.

import { type Pane, type Place, type Row, scrollOf } from "../rows/layout.js";
import { LABELLED_HEIGHT } from "../rows/shape.js";
import type { TileId } from "../tiles/cache.js";
import { type Mark, marksOf } from "../tiles/digest.js";
import type { Timeline } from "../timeline.js";
import { paintCounter } from "./counter.js";
import { type Frame, type Strip, paintMissing } from "./frame.js";
import { HeatPainter, oddestOfEachLine } from "./heat.js";
import { paintInstants, paintSpans } from "./spans.js";

/** A long event gets a triangle that points down from the top, and a gap one that points up from the bottom. */
export function markPath(kind: Mark["kind"], x: number, y: number, size: number): string {
  return `M${(x - size).toFixed(1)} ${y.toFixed(1)}h${2 * size}l${-size} ${(kind === "gap" ? -1.5 : 1.5) * size}z`;
}

export function paintLanes(timeline: Timeline, frame: Frame, pane: Pane, rows: Row[], missing: TileId[]): void {
  const { picture, palette } = frame;
  const { ratio } = picture;
  const paneTop = pane.top - scrollOf(pane, timeline.state);
  const heat: (Strip & Place)[] = [];
  const lacking: Strip[] = [];
  const marks = { longest: new Map<number, string>(), gap: new Map<number, string>() };

  for (const row of rows) {
    const offset = timeline.offset(row.run, row.node);
    const hasSpans = row.slots[0]?.lane.type === "spans";
    for (const slot of row.slots) {
      const { lane, height } = slot;
      const y = paneTop + row.top + slot.top;
      if (y + height < pane.top || y > pane.top + pane.height) continue;
      const pieces = timeline.pieces(row, slot, missing);
      const [top, bottom] = [picture.device(y), picture.device(y + height)];
      const strip = { top, bottom, origin: timeline.state.from - offset, pieces };
      if (lane.type === "heat") heat.push({ top, bottom, origin: strip.origin, pieces, pane, row, slot });
      else if (bottom === top) continue;
      else if (lane.type === "counter") paintCounter(frame, strip, lane);
      else if (lane.type === "spans") paintSpans(frame, strip);
      else paintInstants(frame, strip, hasSpans);
      if (bottom > top && pieces.some((piece) => !piece.digest)) lacking.push(strip);

      if (lane.type !== "heat" && (lane.type !== "spans" || height < 8)) continue;
      const size = height >= LABELLED_HEIGHT ? 4 : 3;
      for (const { kind, time } of marksOf(pieces)) {
        const x = (frame.left + (time - strip.origin) * frame.scale) / ratio;
        const at = height < 6 ? y + height / 2 + (kind === "gap" ? 2 : -2) : kind === "gap" ? y + height : y;
        // In a heat map, many ranks may have a mark on nearly the same spot; one of them will do.
        marks[kind].set(Math.round(x / 4) * 65536 + Math.round(at / 5), markPath(kind, x, at, size));
      }
    }
  }
  const painter = new HeatPainter(frame);
  for (const strip of oddestOfEachLine(heat)) {
    painter.paint({ ...strip, bottom: Math.max(strip.top + 1, strip.bottom) });
    if (strip.bottom - strip.top <= 1) picture.shownOnLine.set(strip.top, strip);
  }
  for (const strip of lacking) paintMissing(frame, strip);
  for (const [kind, fill] of [
    ["longest", palette.css.text],
    ["gap", palette.css.gap],
  ] as const) {
    // One path with many parts is slower to fill than the parts by themselves.
    const stroke = marks[kind].size < 200 ? palette.css.bg : undefined;
    for (const path of marks[kind].values()) frame.shapes.push({ path, fill, stroke, width: 1.5 });
  }
}
