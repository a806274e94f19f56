// Makes a tile ready for drawing. A decoded tile is a view on its whole response, which it would
// keep alive, so all is copied.

import { type CounterTile, type EventTile, TILE_COLUMNS, type Tile, coarseNs } from "../../api/types.js";
import { colourIndex } from "../colours.js";

/** In steps of `coarseNs`: four times as long. */
const FAR_ABOVE = 8;
/** The usual value is the greatest once this share of columns, and at least two, are set aside. */
const RARE_SHARE = 0.04;
/** Fewer columns do not tell what is usual. */
const ENOUGH_COLUMNS = 16;
/** Stands for the usual gap, about 25 µs, where work follows work with none at all. */
const SEAMLESS_GAP = 59;
/** Anything this many columns long is seen without a mark. Those of heat lanes are wider. */
const PLAIN_COLUMNS = { events: 8, heat: 3 };
/** What a typed array, or a tile's other objects, cost beyond their contents. */
const OVERHEAD_BYTES = 200;

/** Of the longest events, or gaps, of a tile's columns. */
interface Peaks {
  /** `null` if the tile has too few. */
  usual: number | null;
  /** Those that may stand out, each as `column * 256 + value`. */
  candidates: number[];
}

interface Marked {
  longest: Peaks;
  gap: Peaks;
}

export interface Events extends Marked {
  type: "events";
  events: EventTile["events"] & { colour: Uint8Array };
  crowds: Pick<EventTile["crowds"], "column" | "busy" | "name"> & { colour: Uint8Array };
}

export interface Heat extends Marked {
  type: "heat";
  /** For each column, compute in the lowest byte, then copy, then communication. */
  shares: Uint32Array;
  /** Of the whole tile. */
  computeNs: number;
  communicationNs: number;
}

export type Digest = (Events | Heat | CounterTile) & { bytes: number };

const tally = new Uint16Array(256);

/** A `floor` is what counts as usual at least, if few columns have a value. */
function peaks(values: Uint8Array, floor: number | null = null): Peaks {
  tally.fill(0);
  for (let column = 0; column < TILE_COLUMNS; column++) tally[values[column]!]!++;
  const filled = TILE_COLUMNS - tally[0]!;
  let usual: number | null = null;
  if (filled >= ENOUGH_COLUMNS || floor !== null) {
    let above = 0;
    for (usual = 255; (above += tally[usual]!) <= Math.max(2, filled * RARE_SHARE);) usual--;
    if (filled < ENOUGH_COLUMNS) usual = Math.max(usual, floor ?? 0);
  }
  const least = usual === null ? 1 : usual + FAR_ABOVE;
  const candidates: number[] = [];
  for (let column = 0; column < TILE_COLUMNS; column++) {
    if (values[column]! >= least) candidates.push(column * 256 + values[column]!);
  }
  return { usual, candidates };
}

/** `work` is not 0 in the columns where the lane does something. */
function gapPeaks(gaps: Uint8Array, work: Uint8Array | Uint32Array): Peaks {
  let columns = 0;
  for (let at = 0; at < TILE_COLUMNS && columns < ENOUGH_COLUMNS; at++) if (work[at] !== 0) columns++;
  return peaks(gaps, columns === ENOUGH_COLUMNS ? SEAMLESS_GAP : null);
}

function coarse(ns: number): number {
  return ns < 1 ? 0 : Math.min(255, Math.floor(4 * Math.log2(ns)) + 1);
}

function digestEvents({ events, crowds }: EventTile, level: number, tile: number): Digest {
  const [longest, gap] = [new Uint8Array(TILE_COLUMNS), new Uint8Array(TILE_COLUMNS)];
  const isCrowd = new Uint8Array(TILE_COLUMNS);
  crowds.column.forEach((column, at) => {
    [longest[column], gap[column], isCrowd[column]] = [crowds.longest[at]!, crowds.gap[at]!, 1];
  });
  const width = 2 ** level;
  events.start.forEach((start, at) => {
    const column = Math.floor(start / width) - tile * TILE_COLUMNS;
    if (column < 0 || isCrowd[column]) return;
    longest[column] = coarse(events.end[at]! - start);
    if (events.index[at - 1] === events.index[at]! - 1) gap[column] = coarse(start - events.end[at - 1]!);
  });

  const colours = new Map<string, number>();
  const coloured = (names: string[]): Uint8Array =>
    Uint8Array.from(names, (name) => colours.get(name) ?? colours.set(name, colourIndex(name)).get(name) ?? 0);
  const { start, end, index, flags, name } = events;
  const [eventColours, crowdColours] = [coloured(name), coloured(crowds.name)];
  const textBytes = [...colours.keys()].reduce((sum, text) => sum + 16 + text.length, 0);
  // Where each event is drawn by itself, none can hide among the others.
  const marked = (all: Peaks): Peaks => (crowds.column.length > 0 ? all : { ...all, candidates: [] });
  return {
    type: "events",
    events: {
      start: start.slice(),
      end: end.slice(),
      index: index.slice(),
      flags: flags.slice(),
      name,
      colour: eventColours,
    },
    crowds: { column: crowds.column.slice(), busy: crowds.busy.slice(), name: crowds.name, colour: crowdColours },
    longest: marked(peaks(longest)),
    gap: marked(gapPeaks(gap, longest)),
    bytes: 10 * OVERHEAD_BYTES + 33 * start.length + 11 * crowds.column.length + textBytes,
  };
}

export function digest(source: Tile, level: number, tile: number): Digest {
  if (source.type === "events") return digestEvents(source, level, tile);
  if (source.type === "counter") {
    const { time, min, max, last } = source;
    const bytes = 5 * OVERHEAD_BYTES + 32 * time.length;
    return { type: "counter", time: time.slice(), min: min.slice(), max: max.slice(), last: last.slice(), bytes };
  }
  const { compute, copy, communication } = source;
  const shares = new Uint32Array(TILE_COLUMNS);
  for (let at = 0; at < TILE_COLUMNS; at++) shares[at] = compute[at]! | (copy[at]! << 8) | (communication[at]! << 16);
  const bytes = 3 * OVERHEAD_BYTES + shares.byteLength;
  const totalNs = (values: Uint8Array): number => {
    let sum = 0;
    for (let at = 0; at < TILE_COLUMNS; at++) sum += values[at]!;
    return (sum / 255) * 2 ** level;
  };
  return {
    type: "heat",
    shares,
    computeNs: totalNs(compute),
    communicationNs: totalNs(communication),
    longest: peaks(source.longest),
    gap: gapPeaks(source.gap, shares),
    bytes,
  };
}

/** A tile, and the stretch of a lane that it is drawn for. */
export interface Piece {
  from: number;
  to: number;
  level: number;
  /** Its first column. */
  column: number;
  /** `null` while nothing at all has come for this stretch. */
  digest: Digest | null;
}

export interface Mark {
  kind: "longest" | "gap";
  level: number;
  /** Where the event starts, or the gap ends. */
  column: number;
  /** About the middle of the event or gap. */
  time: number;
  /** At least so long. */
  ns: number;
  usualNs: number;
}

const KINDS = ["longest", "gap"] as const;

/** The columns of a lane whose longest event or gap stands far above the usual, yet is too short to be seen. */
export function marksOf(pieces: Piece[]): Mark[] {
  const marks: Mark[] = [];
  const peaksOf = ({ digest }: Piece, kind: Mark["kind"]): Peaks | null =>
    digest && digest.type !== "counter" ? digest[kind] : null;
  for (const piece of pieces) {
    for (const kind of KINDS) {
      const own = peaksOf(piece, kind);
      if (!own?.candidates.length) continue;
      // The last tile of a lane may have only a few columns; its neighbours then tell what is usual.
      const usual = own.usual ?? Math.max(...pieces.map((other) => peaksOf(other, kind)?.usual ?? 0));
      const width = 2 ** piece.level;
      const plain = PLAIN_COLUMNS[piece.digest?.type === "heat" ? "heat" : "events"];
      for (const candidate of own.candidates) {
        const [column, value] = [piece.column + (candidate >> 8), candidate & 0xff];
        const [middle, ns] = [(column + 0.5) * width, coarseNs(value)];
        if (usual === 0 || value < usual + FAR_ABOVE || ns >= plain * width) continue;
        if (middle < piece.from || middle >= piece.to) continue;
        const time = middle + (kind === "gap" ? -ns : ns) / 2;
        marks.push({ kind, level: piece.level, column, time, ns, usualNs: coarseNs(usual) });
      }
    }
  }
  return marks;
}
