// The parts of the timeline that need no browser, against plain references on seeded inputs.

import assert from "node:assert/strict";
import { test } from "node:test";

import { type HeatTile, TILE_COLUMNS, type Trace, type TreeNode } from "../src/api/types.js";
import { compact, duration, instant } from "../src/shared/format.js";
import { fromFragment, toFragment } from "../src/timeline/address.js";
import { NAME_COLOURS, colourIndex } from "../src/timeline/colours.js";
import { oddestOfEachLine } from "../src/timeline/paint/heat.js";
import { ticksOf } from "../src/timeline/paint/ruler.js";
import { layOut, rowIndexAt } from "../src/timeline/rows/layout.js";
import { Tree } from "../src/timeline/rows/tree.js";
import { type ViewState, openingState, rowKey } from "../src/timeline/state.js";
import { TileCache, type TileId, tileNs } from "../src/timeline/tiles/cache.js";
import { type Digest, type Piece, digest, marksOf } from "../src/timeline/tiles/digest.js";

/** Gives whole numbers from 0 up to, but not including, its argument. */
function seeded(state: number): (bound: number) => number {
  return (bound) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * bound);
}

function job(ranks: number): Trace {
  const nodes: TreeNode[] = [];
  const add = (node: TreeNode): number => nodes.push(node) - 1;
  for (let rank = 0, host = 0; rank < ranks; rank++) {
    if (rank % 4 === 0) host = add({ parent: null, type: "host", label: `node${rank / 4}` });
    const parent = add({ parent: host, type: "rank", label: `Rank ${rank}` });
    const device = add({
      parent,
      type: "device",
      label: "GPU",
      lanes: [{ id: 2 * rank, type: "heat", depth: 0, count: 0 }],
    });
    add({
      parent: device,
      type: "row",
      label: "Stream",
      lanes: [{ id: 2 * rank + 1, type: "spans", depth: 0, count: 9 }],
    });
  }
  const run = {
    name: "job",
    shape: "",
    first: 0,
    last: 1e9,
    events: 0,
    has_samples: false,
    nodes,
    warnings: [],
    notes: [],
  };
  return { version: "", runs: [run], reports: [] };
}

function heat(arrays: Partial<HeatTile> = {}): Digest {
  const none = new Uint8Array(TILE_COLUMNS);
  return digest(
    { type: "heat", compute: none, copy: none, communication: none, longest: none, gap: none, ...arrays },
    20,
    0,
  );
}

const all = (value: number): Uint8Array => new Uint8Array(TILE_COLUMNS).fill(value);
const pieceOf = (digest: Digest): Piece => ({ from: 0, to: tileNs(20), level: 20, column: 0, digest });

test("numbers read as they should at the edges of their units", () => {
  assert.deepEqual([0, 999, 1000, 999_499, 999_500, 12.34e9, null].map(duration), [
    "0 ns",
    "999 ns",
    "1.00 µs",
    "999 µs",
    "1.00 ms",
    "12.3 s",
    "n/a",
  ]);
  assert.deepEqual(
    [instant(1_234_567_890), instant(-5), instant(3e9, 1e6)],
    ["1.234 567 890 s", "-0.000 000 005 s", "3.000 s"],
  );
  assert.deepEqual([0, 0.25, 999.4, 999.6, -1_500_000, 2e-5].map(compact), [
    "0",
    "0.25",
    "999",
    "1k",
    "-1.5M",
    "2.0e-5",
  ]);
});

test("the ruler's ticks are in view, and their labels give their times", () => {
  const random = seeded(1);
  const units: Record<string, number> = { s: 1e9, ms: 1e6, µs: 1e3, ns: 1 };
  for (let round = 0; round < 2000; round++) {
    const from = random(10 ** random(15)) - 1000;
    const to = from + 8 + random(10 ** random(14));
    const { base, times, labels } = ticksOf({ from, to }, 1000);
    assert.ok(times.length >= 4 && times.length <= 12 && times.every((time) => time >= from && time <= to));
    const read = labels.map(
      (label) => base + Math.round(parseFloat(label) * (units[label.split(" ")[1] ?? ""] ?? NaN)),
    );
    assert.deepEqual(
      read,
      times.map((time) => time + 0),
    );
  }
});

test("any number of ranks fits the window at first, and rows are found as by a scan", () => {
  const random = seeded(2);
  for (const ranks of [17, 24, 64, 100, 512, 4096]) {
    const trace = job(ranks);
    const [pane] = layOut(
      trace.runs.map((run) => new Tree(run)),
      openingState(trace),
      500,
    ).panes;
    assert.ok(
      pane && pane.contentHeight <= pane.height + 0.01 && pane.contentHeight > 0.75 * pane.height,
      `${ranks} ranks`,
    );
    assert.equal(pane.rows.flatMap(({ slots }) => slots).length, ranks);
    for (let round = 0; round < 100; round++) {
      const y: number = random(pane.contentHeight * 10) / 10;
      assert.equal(
        rowIndexAt(pane, y),
        pane.rows.findIndex(({ top, height }) => top + height > y),
      );
    }
  }
});

test("a view comes back from its fragment, and any fragment gives a view that can be laid out", () => {
  const random = seeded(3);
  const trace = job(8);
  const trees = trace.runs.map((run) => new Tree(run));
  const keys = (): number[] => [...new Set(Array.from({ length: random(4) }, () => rowKey(0, random(26))))];
  const scraps = ["", "-1", "1e308", "NaN", "0.5", "3", ",", ".", "%", "&", "9".repeat(30)];
  for (let round = 0; round < 500; round++) {
    const from = random(5e8);
    const state: ViewState = {
      ...openingState(trace),
      from,
      to: from + 8 + random(10 ** random(9)),
      isOpen: new Map(keys().map((key) => [key, random(2) === 0])),
      pins: keys(),
      rows: keys(),
      moves: keys().map((key) => [key, random(4)]),
      interval: { run: 0, from, to: from + 1 + random(100) },
      event: { run: 0, lane: 2 * random(8) + 1, index: random(9) },
      rankHeight: 1 + random(40),
      filter: "a&b=c, #%2C+",
      settings: new Map([["a b", "=&,"]]),
    };
    const fragment = toFragment(state, trace);
    assert.deepEqual(fromFragment(fragment, trace, trees), state);
    const damaged = fragment.replace(/\d+/g, (digits) =>
      random(4) === 0 ? (scraps[random(scraps.length)] ?? "") : digits,
    );
    const read = fromFragment(damaged, trace, trees);
    assert.ok(read.to - read.from >= 7.99 && read.to - read.from <= 2e9 + 1, damaged);
    assert.ok(
      layOut(trees, read, 500).panes.every(({ contentHeight }) => Number.isFinite(contentHeight)),
      damaged,
    );
  }
});

test("whatever the cache holds, it covers a stretch without holes and names just the tiles that it lacks", () => {
  const random = seeded(4);
  for (let round = 0; round < 300; round++) {
    const cache = new TileCache();
    for (let added = random(30); added > 0; added--)
      cache.add({ run: 0, lane: 0, level: random(6), tile: random(8) - 2 }, heat());
    const [level, from] = [random(6), random(4000) - 1000];
    const to = from + random(4000);
    const missing: TileId[] = [];
    const pieces = cache.cover(0, 0, level, { from, to }, missing);
    assert.ok(pieces[0]!.from <= from && pieces.at(-1)!.to > to);
    pieces.forEach((piece, at) => {
      assert.equal(piece.from, pieces[at - 1]?.to ?? piece.from);
      const start = piece.column * 2 ** piece.level;
      assert.ok(start <= piece.from && piece.to <= start + tileNs(piece.level));
    });
    const needed = new Set(Array.from({ length: to - from + 1 }, (_, at) => Math.floor((from + at) / tileNs(level))));
    assert.deepEqual(
      missing.map(({ tile }) => tile),
      [...needed].filter((tile) => !cache.has({ run: 0, lane: 0, level, tile })),
    );
  }
});

test("the cache drops the tiles unused for longest, but none in view", () => {
  const cache = new TileCache();
  const id = (tile: number): TileId => ({ run: 0, lane: 0, level: 0, tile });
  for (let tile = 0; tile < 500; tile++) {
    cache.add(id(tile), { ...heat(), bytes: 2 ** 20 });
    cache.beginFrame();
    cache.cover(0, 0, 0, { from: 0, to: 1 }, []);
    cache.trim();
  }
  const kept = Array.from({ length: 500 }, (_, tile) => tile).filter((tile) => cache.has(id(tile)));
  assert.ok(kept.length <= 48 && kept[0] === 0 && kept[1] === 501 - kept.length, kept.join());
});

test("a rare long event is marked, and one that comes in every iteration is not", () => {
  const marked = (columns: number[], value: number): number[] => {
    const longest = all(50).map((usual, column) => (columns.includes(column) ? value : usual));
    return marksOf([pieceOf(heat({ longest }))]).map(({ column }) => column);
  };
  assert.deepEqual(marked([3, 200], 60), [3, 200]);
  assert.deepEqual(marked([3, 200], 55), []);
  assert.deepEqual(
    marked(
      Array.from({ length: 25 }, (_, at) => 10 * at),
      60,
    ),
    [],
  );
});

test("one slow rank among thousands keeps its line of the heat map", () => {
  const [usual, slow] = [100, 140].map((compute) => [
    pieceOf(heat({ compute: all(compute), communication: all(200 - compute) })),
  ]);
  const strips = Array.from({ length: 4096 }, (_, rank) => ({
    rank,
    top: rank >> 3,
    bottom: rank >> 3,
    origin: 0,
    pieces: (rank === 1235 ? slow : usual) ?? [],
  }));
  const kept = oddestOfEachLine(strips);
  assert.deepEqual([kept.length, kept[1235 >> 3]?.rank], [512, 1235]);
});

test("labels can be read on the colour of every name", () => {
  const luminance = (colour: string): number =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => {
      const part = parseInt(colour.slice(1 + 2 * at, 3 + 2 * at), 16) / 255;
      return sum + weight * ((part + 0.055) / 1.055) ** 2.4;
    }, 0.05);
  for (const colour of NAME_COLOURS) assert.ok(luminance(colour) / luminance("#10141a") >= 7, colour);
  const names = Array.from({ length: 200 }, (_, at) => `${at % 4 ? "kernel" : "MPI_Call"}_${at}`);
  assert.equal(new Set(["7", "8", "1234", "#"].map((id) => colourIndex(`aten::to, op_id = ${id}`))).size, 1);
  assert.equal(new Set(names.map(colourIndex)).size, NAME_COLOURS.length);
});
