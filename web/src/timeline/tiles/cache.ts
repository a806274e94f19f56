// Keeps the tiles drawn most recently, and stands in for missing ones from other levels.

import { MAX_LEVEL, TILE_COLUMNS } from "../../api/types.js";
import type { Stretch } from "../state.js";
import type { Digest, Piece } from "./digest.js";

const BUDGET_BYTES = 48 * 2 ** 20;
const COARSER_LEVELS = 12;
const FINER_LEVELS = 2;

export interface TileId {
  run: number;
  level: number;
  tile: number;
  lane: number;
}

/** Keyed by numbers all the way, as a heat map looks up thousands of tiles in each frame. */
export class TileMap<T> {
  private readonly levels: (Map<number, Map<number, T>> | undefined)[] = [];

  get(run: number, level: number, tile: number, lane: number): T | undefined {
    return this.levels[level * 2 + run]?.get(tile)?.get(lane);
  }

  set({ run, level, tile, lane }: TileId, value: T): void {
    const tiles = (this.levels[level * 2 + run] ??= new Map<number, Map<number, T>>());
    tiles.set(tile, (tiles.get(tile) ?? new Map<number, T>()).set(lane, value));
  }

  delete({ run, level, tile, lane }: TileId): void {
    const tiles = this.levels[level * 2 + run];
    const lanes = tiles?.get(tile);
    if (lanes?.delete(lane) && lanes.size === 0) tiles?.delete(tile);
  }
}

interface Entry {
  id: TileId;
  digest: Digest;
  /** The frame in which it was last drawn. */
  used: number;
}

export const tileNs = (level: number): number => TILE_COLUMNS * 2 ** level;

export class TileCache {
  private readonly map = new TileMap<Entry>();
  private entries: Entry[] = [];
  private bytes = 0;
  private frame = 0;

  beginFrame(): void {
    this.frame++;
  }

  has({ run, level, tile, lane }: TileId): boolean {
    return this.map.get(run, level, tile, lane) !== undefined;
  }

  add(id: TileId, digest: Digest): void {
    if (this.has(id)) return;
    const entry = { id, digest, used: this.frame };
    this.map.set(id, entry);
    this.entries.push(entry);
    this.bytes += digest.bytes;
  }

  /** Drops the tiles unused for longest, but none that is in view, as it would be fetched again at once. */
  trim(): void {
    if (this.bytes <= BUDGET_BYTES) return;
    this.entries.sort((a, b) => a.used - b.used);
    this.entries = this.entries.filter((entry) => {
      if (this.bytes <= BUDGET_BYTES * 0.8 || entry.used === this.frame) return true;
      this.map.delete(entry.id);
      this.bytes -= entry.digest.bytes;
      return false;
    });
  }

  /** The best that there is for a stretch of a lane, from left to right. What it lacks goes into `missing`. */
  cover(run: number, lane: number, level: number, { from, to }: Stretch, missing: TileId[]): Piece[] {
    const pieces: Piece[] = [];
    const length = tileNs(level);
    const first = Math.floor(from / length);
    // Counted from 0, as a tile's number may be too large to be increased by 1.
    for (let at = 0, count = from <= to ? Math.floor(to / length) - first + 1 : 0; at < count; at++) {
      const tile = first + at;
      const exact = this.piece(run, lane, level, tile, tile * length, (tile + 1) * length);
      if (exact.digest) pieces.push(exact);
      else {
        missing.push({ run, level, tile, lane });
        pieces.push(...this.standIns(run, lane, exact));
      }
    }
    return pieces;
  }

  private piece(run: number, lane: number, level: number, tile: number, from: number, to: number): Piece {
    const entry = this.map.get(run, level, tile, lane);
    if (entry) entry.used = this.frame;
    return { from, to, level, column: tile * TILE_COLUMNS, digest: entry?.digest ?? null };
  }

  private standIns(run: number, lane: number, wanted: Piece): Piece[] {
    const { from, to } = wanted;
    for (let level = wanted.level + 1; level <= Math.min(MAX_LEVEL, wanted.level + COARSER_LEVELS); level++) {
      const tile = Math.floor(from / tileNs(level));
      if (this.map.get(run, level, tile, lane)) return [this.piece(run, lane, level, tile, from, to)];
    }
    for (let level = wanted.level - 1; level >= Math.max(0, wanted.level - FINER_LEVELS); level--) {
      const length = tileNs(level);
      const starts = Array.from({ length: 2 ** (wanted.level - level) }, (_, at) => from + at * length);
      const parts = starts.map((start) => this.piece(run, lane, level, start / length, start, start + length));
      if (parts.some((part) => part.digest)) return parts;
    }
    return [wanted];
  }
}
