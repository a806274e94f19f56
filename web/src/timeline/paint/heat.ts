// Paints heat lanes: as stacked shares where there is height for them, or else as one colour for each column.

import { TILE_COLUMNS } from "../../api/types.js";
import type { Palette } from "../colours.js";
import type { Piece } from "../tiles/digest.js";
import { type Frame, type Strip, pixelAt, scratch } from "./frame.js";

/** In CSS pixels. */
export const STACKED_HEIGHT = 9;

const lineOf = scratch(Int32Array);

/** Compute and communication pick a colour from the ramp, which copies tint and idle time fades. */
function blend({ ramp, pixels: { copy, idle } }: Palette, shares: number): number {
  const [communication, copying] = [shares >> 16, (shares >> 8) & 0xff];
  const work = (shares & 0xff) + communication;
  const colour = ramp[work === 0 ? 0 : ((communication * 255) / work) | 0]!;
  const rest = 256 - work - copying;
  // Red and blue are weighed at once, as there are eight free bits between them.
  const outer = (colour & 0xff00ff) * work + (copy & 0xff00ff) * copying + (idle & 0xff00ff) * rest;
  const green = (colour & 0xff00) * work + (copy & 0xff00) * copying + (idle & 0xff00) * rest;
  return 0xff000000 | ((outer >>> 8) & 0xff00ff) | ((green >>> 8) & 0xff00);
}

/** The colour at a height, from 0 to 255, of a column's stack. */
function stackedAt({ pixels }: Palette, shares: number, height: number): number {
  if ((height -= shares & 0xff) < 0) return pixels.compute;
  if ((height -= (shares >> 8) & 0xff) < 0) return pixels.copy;
  return height < shares >> 16 ? pixels.communication : pixels.idle;
}

export class HeatPainter {
  /** For each tile, the pixels at which its columns begin. All lanes on one clock share these. */
  private readonly edges = new Map<number, { piece: Piece; origin: number; at: Int32Array }>();

  constructor(private readonly frame: Frame) {}

  paint(strip: Strip): void {
    const { picture, unit } = this.frame;
    const { top, bottom } = strip;
    if (bottom - top < STACKED_HEIGHT * picture.ratio) return this.paintLines(strip, top, bottom, null);
    for (let y = bottom; y > top; y -= unit) {
      // The lowest line shows any work at all, so that a sparse lane does not look idle.
      const height = y === bottom ? 0 : Math.floor((255 * (bottom - y + unit / 2)) / (bottom - top));
      this.paintLines(strip, Math.max(top, y - unit), y, Math.min(height, 250));
    }
  }

  /** With the colours at one height of the stacks, or else with the blends. */
  private paintLines(strip: Strip, top: number, bottom: number, height: number | null): void {
    const { picture, palette, left, width, ground } = this.frame;
    const line = lineOf(width);
    line.set(ground);
    for (const piece of strip.pieces) {
      if (piece.digest?.type !== "heat") continue;
      const { shares } = piece.digest;
      const edges = this.edgesOf(strip, piece);
      let x = edges[0]!;
      let known = -1;
      let colour = 0;
      for (let column = 0; column < TILE_COLUMNS; column++) {
        const end = edges[column + 1]!;
        if (x === end) continue;
        if (shares[column] !== known) {
          known = shares[column]!;
          colour = height === null ? blend(palette, known) : stackedAt(palette, known, height);
        }
        for (; x < end; x++) line[x] = colour;
      }
    }
    picture.repeat(line, left, top, bottom);
  }

  private edgesOf(strip: Strip, piece: Piece): Int32Array {
    const known = this.edges.get(piece.from);
    if (known?.origin === strip.origin && known.piece.level === piece.level && known.piece.to === piece.to)
      return known.at;
    const at = new Int32Array(TILE_COLUMNS + 1);
    const columnNs = 2 ** piece.level;
    for (let column = 0; column <= TILE_COLUMNS; column++) {
      at[column] = pixelAt(
        this.frame,
        strip,
        Math.max(piece.from, Math.min(piece.to, (piece.column + column) * columnNs)),
      );
    }
    this.edges.set(piece.from, { piece, origin: strip.origin, at });
    return at;
  }
}

/**
 * Of the lanes that share a line of pixels, keeps the one that is most unlike the mean of all.
 * Averaging them would hide one slow rank among thousands.
 */
export function oddestOfEachLine<S extends Strip>(strips: S[]): S[] {
  const totals = new Float64Array(2 * strips.length).fill(NaN);
  let [compute, communication, count] = [0, 0, 0];
  strips.forEach(({ pieces }, at) => {
    let [own, shared] = [0, 0];
    for (const { digest, level } of pieces) {
      // A lane that is still drawn from other levels does not compare.
      if (digest?.type !== "heat" || level !== pieces[0]?.level) return;
      own += digest.computeNs;
      shared += digest.communicationNs;
    }
    [totals[2 * at], totals[2 * at + 1]] = [own, shared];
    [compute, communication, count] = [compute + own, communication + shared, count + 1];
  });
  const kept: S[] = [];
  let most = 0;
  strips.forEach((strip, at) => {
    const oddness =
      Math.abs(totals[2 * at]! - compute / count) + Math.abs(totals[2 * at + 1]! - communication / count) || 0;
    const isSameLine = kept.at(-1)?.top === strip.top;
    if (isSameLine && oddness <= most) return;
    kept[kept.length - Number(isSameLine)] = strip;
    most = oddness;
  });
  return kept;
}
