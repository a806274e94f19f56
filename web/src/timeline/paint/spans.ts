// Paints lanes of spans and of instants.

import { UNFINISHED } from "../../api/types.js";
import { UNMATCHED } from "../colours.js";
import type { Events, Piece } from "../tiles/digest.js";
import { type Frame, type Strip, label, pixelAt, scratch } from "./frame.js";

/** Where events are too short to draw, the solid part of a bar tells the busy share, in so many steps. */
const BANDS = 6;
const LABEL = { leastWidth: 26, leastHeight: 11, margin: 4 };

const lineOf = scratch(Int32Array);
const solidOf = scratch(Int32Array);
const bandsOf = scratch(Uint8Array);

function colourOf(frame: Frame, of: { name: string[]; colour: Uint8Array }, at: number): number {
  return frame.matches && !frame.matches(of.name[at]!) ? UNMATCHED : of.colour[at]!;
}

function eventPieces(strip: Strip): [Piece, Events][] {
  return strip.pieces.flatMap((piece): [Piece, Events][] =>
    piece.digest?.type === "events" ? [[piece, piece.digest]] : [],
  );
}

export function paintSpans(frame: Frame, strip: Strip): void {
  const { picture, palette, width, unit, scale } = frame;
  // `line` is the top of the lane; further down, a pixel turns to `solid` from its band on.
  const [line, solid, bands] = [lineOf(width), solidOf(width), bandsOf(width)];
  line.set(frame.ground);
  bands.fill(0);
  let hasBands = false;
  const thin = (left: number, right: number, colour: number, busy: number): void => {
    const band = Math.min(BANDS - 1, Math.round((1 - busy) * BANDS));
    hasBands ||= band > 0;
    // A hairline in a light colour is easily missed, so one that stands alone is darker.
    const isClear = (x: number): boolean => line[x] === frame.ground[x];
    const isSparse = band === BANDS - 1 && isClear(left - 1) && isClear(left - 2 * unit) && isClear(right);
    const upper = (isSparse ? palette.hairline : band === 0 ? palette.solid : palette.faint)[colour]!;
    const lower = (isSparse ? palette.edge : palette.solid)[colour]!;
    for (let x = left; x < right && x < width; x++) {
      line[x] = upper;
      solid[x] = lower;
      bands[x] = band;
    }
  };
  const whole = (left: number, right: number, pixel: number): void => {
    line.fill(pixel, left, right);
    bands.fill(0, left, right);
  };
  const later: (() => void)[] = [];

  let labelled = -1;
  for (const [piece, { events, crowds }] of eventPieces(strip)) {
    const columnNs = 2 ** piece.level;
    const [from, to] = [Math.max(piece.from, strip.origin), Math.min(piece.to, strip.origin + width / scale)];
    for (let at = 0; at < crowds.column.length; at++) {
      const start = (piece.column + crowds.column[at]!) * columnNs;
      if (start + columnNs <= from || start >= to) continue;
      const left = pixelAt(frame, strip, Math.max(start, from));
      const right = Math.max(left + 1, pixelAt(frame, strip, Math.min(start + columnNs, to)));
      thin(left, right, colourOf(frame, crowds, at), crowds.busy[at]! / 255);
    }
    for (let at = 0; at < events.start.length; at++) {
      const [start, end] = [events.start[at]!, events.end[at]!];
      if (end <= from || start >= to) continue;
      const colour = colourOf(frame, events, at);
      const left = pixelAt(frame, strip, Math.max(start, from));
      const right = pixelAt(frame, strip, Math.min(end, to));
      const length = (end - start) * scale;
      if (length < unit) {
        if (start >= from) thin(left, left + unit, colour, length / unit);
        continue;
      }
      whole(left, Math.max(right, left + Number(start >= from)), palette.solid[colour]!);
      if (start >= from && length >= 4 * unit) whole(left, left + 1, palette.edge[colour]!);
      const isUnfinished = (events.flags[at]! & UNFINISHED) !== 0;
      if (isUnfinished) {
        const phase = frame.left + Math.round((start - strip.origin) * scale);
        const [a, b] = [frame.left + left + Number(start >= from), frame.left + right];
        later.push(() => picture.stripe(a, b, strip.top, strip.bottom, palette.stripe[colour]!, phase));
      }
      // A long event is in every tile that it crosses.
      if (length >= LABEL.leastWidth * picture.ratio && events.index[at] !== labelled) {
        labelled = events.index[at]!;
        addLabel(frame, strip, start, end, events.name[at]! + (isUnfinished ? " (unfinished)" : ""), colour);
      }
    }
  }

  const edgeOf = (band: number): number => strip.top + Math.floor(((strip.bottom - strip.top) * band) / BANDS);
  if (!hasBands) picture.repeat(line, frame.left, strip.top, strip.bottom);
  for (let band = 0; hasBands && band < BANDS; band++) {
    for (let x = 0; band > 0 && x < width; x++) if (bands[x] === band) line[x] = solid[x]!;
    picture.repeat(line, frame.left, edgeOf(band), edgeOf(band + 1));
  }
  for (const paint of later) paint();
}

function addLabel(frame: Frame, strip: Strip, start: number, end: number, name: string, colour: number): void {
  const { ratio } = frame.picture;
  const height = (strip.bottom - strip.top) / ratio;
  if (height < LABEL.leastHeight) return;
  const [left, right] = [pixelAt(frame, strip, start) / ratio, pixelAt(frame, strip, end) / ratio];
  const font = frame.fonts.small;
  const text = font.fit(name.startsWith("void ") ? name.slice(5) : name, right - left - 1.5 * LABEL.margin);
  const fill = frame.palette.css[colour === UNMATCHED ? "muted" : "on-name"];
  if (text)
    frame.shapes.push(label(font, text, frame.left / ratio + left + LABEL.margin, strip.top / ratio, height, fill));
}

/** Over spans, an instant is a short tick; in a row of its own, it is a whole line. */
export function paintInstants(frame: Frame, strip: Strip, isOverSpans: boolean): void {
  const { picture, palette, left, unit } = frame;
  const bottom = isOverSpans ? strip.top + Math.ceil((strip.bottom - strip.top) * 0.5) : strip.bottom;
  const last = strip.origin + frame.width / frame.scale;
  const pin = (piece: Piece, time: number, ns: number, colour: number, isAlone: boolean): void => {
    if (time + ns < Math.max(piece.from, strip.origin) || time >= Math.min(piece.to, last)) return;
    const x = left + pixelAt(frame, strip, time);
    const right = Math.max(x + (isAlone ? 2 : 1) * unit, left + pixelAt(frame, strip, time + ns));
    const pixel = isOverSpans && colour !== UNMATCHED ? palette.pixels.muted : palette.edge[colour]!;
    picture.fill(x, right, strip.top, bottom, pixel);
  };
  for (const [piece, { events, crowds }] of eventPieces(strip)) {
    const columnNs = 2 ** piece.level;
    crowds.column.forEach((column, at) => {
      pin(
        piece,
        (piece.column + column) * columnNs,
        piece.level > 0 ? columnNs : 0,
        colourOf(frame, crowds, at),
        false,
      );
    });
    events.start.forEach((start, at) => pin(piece, start, 0, colourOf(frame, events, at), true));
  }
}
