// Unpacks the answer of the `tiles` route. `crates/view/src/routes/tiles.rs` has the layout.

import { TILE_COLUMNS, type Tile } from "./types.js";

/** Each array starts at a multiple of 8 bytes. */
class Reader {
  at = 0;

  constructor(private readonly buffer: ArrayBuffer) {}

  take<T>(
    type: { new (buffer: ArrayBuffer, at: number, length: number): T; BYTES_PER_ELEMENT: number },
    length: number,
  ): T {
    const array = new type(this.buffer, this.at, length);
    this.at += Math.ceil((length * type.BYTES_PER_ELEMENT) / 8) * 8;
    return array;
  }
}

export function decodeTiles(buffer: ArrayBuffer): Tile[] {
  const reader = new Reader(buffer);
  const [count = 0, textBytes = 0] = reader.take(Uint32Array, 2);
  const names = JSON.parse(new TextDecoder().decode(reader.take(Uint8Array, textBytes))) as string[];
  const bytes = (length: number): Uint8Array => reader.take(Uint8Array, length);
  const words = (length: number): Uint32Array => reader.take(Uint32Array, length);
  const reals = (length: number): Float64Array => reader.take(Float64Array, length);
  const texts = (length: number): string[] => Array.from(words(length), (index) => names[index] ?? "");
  return Array.from({ length: count }, (): Tile => {
    const [type, n = 0, m = 0] = reader.take(Uint16Array, 4);
    if (type === 1) return { type: "counter", time: reals(n), min: reals(n), max: reals(n), last: reals(n) };
    if (type === 2) {
      const all = (): Uint8Array => bytes(TILE_COLUMNS);
      return { type: "heat", compute: all(), copy: all(), communication: all(), longest: all(), gap: all() };
    }
    return {
      type: "events",
      events: { start: reals(n), end: reals(n), index: words(n), name: texts(n), flags: words(n) },
      crowds: { column: bytes(m), busy: bytes(m), longest: bytes(m), gap: bytes(m), name: texts(m) },
    };
  });
}
