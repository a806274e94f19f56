// How high one row is, and where its lanes lie in it. Lengths are in CSS pixels.

import type { Lane } from "../../api/types.js";
import { DEEP_LINES, type Tree } from "./tree.js";

export const HEADER_HEIGHT = 20;
/** A lower row has no room for a label of its own. */
export const LABELLED_HEIGHT = 13;
/** A folded deep row keeps some lines whole, and hints at the next ones. */
const FOLDED = { lines: 3, hints: 6, hintHeight: 2 };

export interface Slot {
  lane: Lane;
  /** From the top of its row. */
  top: number;
  height: number;
}

export interface Shape {
  height: number;
  slots: Slot[];
  /** The lines that folding has taken away. */
  hiddenLines: number;
}

export interface Sizes {
  /** Of a folded rank. */
  rank: number;
  /** Of one line of spans. */
  line: number;
}

function stacked(lanes: Lane[], height: number): Shape {
  const margin = height >= LABELLED_HEIGHT ? 2 : 0;
  const each = (height - 2 * margin) / lanes.length;
  const gap = each >= 5 && (margin === 0 || lanes.length > 1) ? 1 : 0;
  const slots = lanes.map((lane, at) => ({ lane, top: margin + at * each, height: each - gap }));
  return { height, slots, hiddenLines: 0 };
}

function ofRow(tree: Tree, node: number, isOpen: boolean, { line }: Sizes): Shape {
  const lanes = tree.node(node).lanes ?? [];
  if (lanes[0]?.type === "counter") return stacked(lanes, 2 * line + 2);
  const lines = tree.lineCount(node);
  const whole = isOpen ? lines : lines > DEEP_LINES ? FOLDED.lines : 1;
  const hints = Math.min(lines - whole, FOLDED.hints);
  const slots = lanes
    .filter((lane) => lane.depth < whole + hints)
    // Instants come last, as they are drawn over the spans.
    .sort((a, b) => Number(a.type === "instants") - Number(b.type === "instants") || a.depth - b.depth)
    .map((lane) =>
      lane.depth < whole
        ? { lane, top: 2 + lane.depth * line, height: line - 1 }
        : { lane, top: 2 + whole * line + (lane.depth - whole) * FOLDED.hintHeight, height: FOLDED.hintHeight },
    );
  return { height: 3 + whole * line + hints * FOLDED.hintHeight, slots, hiddenLines: lines - whole };
}

export function shapeOf(tree: Tree, node: number, isOpen: boolean, sizes: Sizes): Shape {
  const { type, lanes = [] } = tree.node(node);
  const usual = Math.max(HEADER_HEIGHT, sizes.line + 3);
  if (type === "row") return ofRow(tree, node, isOpen, sizes);
  if (isOpen) {
    // In a heat map, a header for each host would take more room than its ranks.
    const isHidden = type === "host" && sizes.rank < LABELLED_HEIGHT;
    return stacked(lanes, isHidden ? 0 : lanes.length > 0 ? usual : HEADER_HEIGHT);
  }
  const heat = tree.heatLanes(node);
  const leading = heat.length === 0 ? tree.leadingLane(node) : undefined;
  const shown = leading ? [leading] : heat;
  if (type !== "rank") return stacked(shown, leading?.type === "counter" ? 2 * sizes.line + 2 : usual);
  return stacked(shown, tree.hasManyRanks ? sizes.rank : Math.max(sizes.rank, Math.min(heat.length, 8) * 8 + 4));
}
