// Paints a counter as a step plot. Where samples share a pixel, its line spans their range.

import type { Lane } from "../../api/types.js";
import { mix } from "../colours.js";
import { type Frame, type Strip, pixelAt, scratch } from "./frame.js";

const lowOf = scratch(Float64Array);
const highOf = scratch(Float64Array);

/** The plot's scale. It takes in 0, so that areas compare, and stays the same as the view moves. */
export function counterScale({ range: [least, most] = [0, 1] }: Lane): [number, number] {
  const [low, high] = [Math.min(0, least), Math.max(0, most)];
  return [low, high > low ? high : low + 1];
}

export function paintCounter(frame: Frame, strip: Strip, lane: Lane): void {
  const { picture, palette, width, unit } = frame;
  const [low, high] = [lowOf(width).fill(Infinity), highOf(width).fill(-Infinity)];
  const widen = (left: number, right: number, least: number, most: number): void => {
    for (let x = left; x < right && x < width; x++) {
      low[x] = Math.min(low[x]!, least);
      high[x] = Math.max(high[x]!, most);
    }
  };
  for (const { from, to, digest } of strip.pieces) {
    if (digest?.type !== "counter") continue;
    const { time, min, max, last } = digest;
    for (let at = 0; at < time.length && time[at]! <= to; at++) {
      const left = pixelAt(frame, strip, Math.max(from, time[at]!));
      widen(left, pixelAt(frame, strip, Math.min(to, time[at + 1] ?? to)), last[at]!, last[at]!);
      if (time[at]! < Math.max(from, strip.origin)) continue;
      const before = last[at - 1] ?? last[at]!;
      widen(left, left + 1, Math.min(min[at]!, before), Math.max(max[at]!, before));
    }
  }

  const [least, most] = counterScale(lane);
  const room = strip.bottom - strip.top - unit;
  const yOf = (value: number): number =>
    strip.top + Math.round(room * Math.max(0, Math.min(1, (most - value) / (most - least))));
  const area = mix(palette.pixels.bg, palette.pixels.compute, 0.3);
  const zero = yOf(0);
  for (let x = 0, end = 1; x < width; x = end++) {
    if (!(low[x]! <= high[x]!)) continue;
    while (end < width && low[end] === low[x] && high[end] === high[x]) end++;
    const [top, bottom] = [yOf(high[x]!), yOf(low[x]!) + unit];
    picture.fill(frame.left + x, frame.left + end, Math.min(bottom, zero), Math.max(top, zero + unit), area);
    picture.fill(frame.left + x, frame.left + end, top, bottom, palette.pixels.compute);
  }
}
