// What the painters of lanes share during one frame.

import type { Palette } from "../colours.js";
import type { Piece } from "../tiles/digest.js";
import type { Layer, Picture, Text } from "./picture.js";
import type { Font, Fonts } from "./text.js";

export interface Frame {
  picture: Picture;
  palette: Palette;
  fonts: Fonts;
  /** Of the plot, in device pixels. */
  left: number;
  width: number;
  /** One CSS pixel in whole device pixels. */
  unit: number;
  /** Device pixels for each nanosecond. */
  scale: number;
  /** A line of the plot with nothing but the grid. */
  ground: Int32Array;
  /** Over the current pane's plot. */
  shapes: Layer["shapes"];
  /** `null` while nothing is searched for. */
  matches: ((name: string) => boolean) | null;
}

/** One lane, as it lies in the picture. */
export interface Strip {
  /** In device pixels. */
  top: number;
  bottom: number;
  /** The lane's own time at the left edge of the plot. */
  origin: number;
  pieces: Piece[];
}

/** The device pixel of a time, from the plot's left edge, and kept within the plot. */
export function pixelAt(frame: Frame, strip: Strip, time: number): number {
  const x = Math.round((time - strip.origin) * frame.scale);
  return x < 0 ? 0 : x > frame.width ? frame.width : x;
}

/** Text that is centred on the height of a box. */
export function label(font: Font, text: string, x: number, top: number, height: number, fill: string): Text {
  return { text, x, y: font.baseline(top, height), fill, size: font.size, isBold: font.isBold };
}

/** Gives a function for an array of the plot's width, which is reused as long as that stays. */
export function scratch<T extends { length: number }>(type: new (length: number) => T): (length: number) => T {
  let array = new type(0);
  return (length) => (array.length === length ? array : (array = new type(length)));
}

/** A stretch that has not come yet must not pass for an idle one. */
export function paintMissing(frame: Frame, strip: Strip): void {
  const { picture, left, palette } = frame;
  for (const { from, to } of strip.pieces.filter((piece) => !piece.digest)) {
    const [start, end] = [left + pixelAt(frame, strip, from), left + pixelAt(frame, strip, to)];
    picture.stripe(start, end, strip.top, strip.bottom, palette.pixels.hover, 0);
  }
}
