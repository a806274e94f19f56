// Turns the trees and the view's state into panes of rows. Lengths are in CSS pixels.

import { pathLabel } from "../../shared/nodes.js";
import { PINNED, type RowKey, type ViewState, clamp, nodeOf, rowKey, runOf } from "../state.js";
import { HEADER_HEIGHT, LABELLED_HEIGHT, type Shape, type Sizes, type Slot, shapeOf } from "./shape.js";
import type { Tree } from "./tree.js";

export const OVERVIEW_HEIGHT = 8;
export const RULER_HEIGHT = 30;
export const LEGEND_HEIGHT = 22;
export const SCROLLBAR_WIDTH = 10;
export const TITLE_HEIGHT = 20;
const USUAL_RANK_HEIGHT = 21;
const PINNED_SHARE = 0.45;
const PINNED_GAP = 3;

export interface Row extends Shape {
  key: RowKey;
  run: number;
  node: number;
  label: string;
  indent: number;
  /** From the top of its pane's content. */
  top: number;
  /** `null` if it cannot fold. */
  isOpen: boolean | null;
}

export interface Pane {
  /** Its run, or `PINNED`. */
  id: number;
  /** Stands above `top`. */
  title: string | null;
  top: number;
  height: number;
  contentHeight: number;
  rows: Row[];
  byKey: Map<RowKey, Row>;
}

export interface Layout {
  panes: Pane[];
  sizes: Sizes;
  /** The height of a folded rank at which all fit, and below which there is no point in going. */
  leastRankHeight: number;
}

export function isUnfolded(tree: Tree, key: RowKey, { isOpen, folding }: ViewState): boolean {
  const node = nodeOf(key);
  const { type } = tree.node(node);
  if (type !== "row" && folding === "unfolded") return isOpen.get(key) ?? true;
  if (type === "rank" && folding === "folded") return isOpen.get(key) ?? false;
  return isOpen.get(key) ?? tree.isUsuallyOpen(node);
}

/** Gives the children of a node, or the roots, in the order that the user has put them in. */
export function ordering(tree: Tree, run: number, state: ViewState): (parent: number | null) => number[] {
  const moved = new Map<number | null, number[]>();
  const children = (parent: number | null): number[] =>
    moved.get(parent) ?? (parent === null ? tree.roots : tree.childrenOf(parent));
  for (const [key, position] of state.moves.filter(([key]) => runOf(key) === run)) {
    const node = nodeOf(key);
    const { parent } = tree.node(node);
    const others = children(parent).filter((sibling) => sibling !== node);
    moved.set(parent, others.toSpliced(position, 0, node));
  }
  return children;
}

/** The outermost nodes whose label has one of the filter's comma-separated parts. */
function filtered(tree: Tree, children: (parent: number | null) => number[], filter: string): number[] {
  const parts = filter.toLowerCase().split(",");
  const wanted = parts.map((part) => part.trim()).filter((part) => part !== "");
  const matches = (node: number): boolean => wanted.some((part) => tree.node(node).label.toLowerCase().includes(part));
  const below = (parent: number | null): number[] =>
    children(parent).flatMap((node) => (matches(node) ? [node] : below(node)));
  return wanted.length > 0 ? below(null) : children(null);
}

function fittingRankHeight(tree: Tree, roots: number[], room: number): number {
  if (!tree.hasManyRanks) return USUAL_RANK_HEIGHT;
  const hosts = roots.filter((node) => tree.node(node).type === "host");
  const ranks = [...roots, ...hosts.flatMap((host) => tree.childrenOf(host))];
  const count = Math.max(1, ranks.filter((node) => tree.node(node).type === "rank").length);
  const withHeaders = Math.floor((room - hosts.length * HEADER_HEIGHT) / count);
  if (withHeaders >= LABELLED_HEIGHT) return Math.min(withHeaders, USUAL_RANK_HEIGHT);
  const each = Math.min(room / count, LABELLED_HEIGHT - 1);
  // Uneven heights would show as stripes.
  return each >= 4 ? Math.floor(each) : each;
}

export function layOut(trees: Tree[], state: ViewState, height: number): Layout {
  const titleHeight = trees.length > 1 ? TITLE_HEIGHT : 0;
  const runs = trees.map((tree, run) => {
    const children = ordering(tree, run, state);
    return { tree, children, roots: filtered(tree, children, state.filter) };
  });
  const hasManyRanks = trees.some((tree) => tree.hasManyRanks);
  const sizesAt = (rank: number): Sizes => ({ rank, line: Math.round(Math.max(hasManyRanks ? 18 : 10, rank - 3)) });

  const paneOf = (id: number, roots: RowKey[], sizes: Sizes): Pane => {
    const pane: Pane = { id, title: null, top: 0, height: 0, contentHeight: 0, rows: [], byKey: new Map() };
    const add = (key: RowKey, indent: number, isRoot: boolean): void => {
      const [run, node] = [runOf(key), nodeOf(key)];
      const { tree, children } = runs[run] ?? {};
      if (!tree || !children) return;
      const isOpen = tree.canFold(node) ? isUnfolded(tree, key, state) : null;
      const shape = shapeOf(tree, node, isOpen ?? tree.node(node).type === "row", sizes);
      const prefix = isRoot && id === PINNED && trees.length > 1 ? `${runLetter(run)}: ` : "";
      const label = prefix + (isRoot ? pathLabel(tree.run, node) : tree.node(node).label);
      const { height, slots, hiddenLines } = shape;
      const row = { height, slots, hiddenLines, key, run, node, label, indent, top: pane.contentHeight, isOpen };
      if (shape.height > 0) {
        pane.rows.push(row);
        pane.byKey.set(key, row);
        pane.contentHeight += shape.height;
      }
      if (isOpen) for (const child of children(node)) add(rowKey(run, child), indent + Number(shape.height > 0), false);
    };
    for (const key of roots) add(key, 0, true);
    return pane;
  };

  const available = Math.max(40, height - RULER_HEIGHT - LEGEND_HEIGHT - trees.length * titleHeight);
  const pinned = paneOf(PINNED, [...state.pins], sizesAt(Math.max(state.rankHeight ?? 0, USUAL_RANK_HEIGHT)));
  pinned.top = RULER_HEIGHT;
  pinned.height = Math.floor(Math.min(pinned.contentHeight, available * PINNED_SHARE));
  const taken = pinned.height > 0 ? pinned.height + PINNED_GAP : 0;
  const room = available - taken;
  const fit = Math.min(...runs.map(({ tree, roots }) => fittingRankHeight(tree, roots, room / runs.length)));
  const leastRankHeight = Math.min(fit, LABELLED_HEIGHT);
  const sizes = sizesAt(Math.max(state.rankHeight ?? fit, leastRankHeight));

  const keysOf = (run: number, nodes: number[]): RowKey[] => nodes.map((node) => rowKey(run, node));
  const panes = runs.map(({ roots }, run) => paneOf(run, keysOf(run, roots), sizes));
  const [first, second] = panes;
  // Each of two runs gets half of the room, and what the other leaves.
  const firstHeight =
    first && second ? Math.ceil(Math.min(first.contentHeight, Math.max(room / 2, room - second.contentHeight))) : room;
  for (const pane of panes) {
    pane.title = second ? `${runLetter(pane.id)}: ${trees[pane.id]?.run.name}` : null;
    pane.top = RULER_HEIGHT + taken + titleHeight + pane.id * (firstHeight + titleHeight);
    pane.height = pane === first ? firstHeight : room - firstHeight;
  }
  return { panes: pinned.height > 0 ? [pinned, ...panes] : panes, sizes, leastRankHeight };
}

export function runLetter(run: number): string {
  return run === 0 ? "A" : "B";
}

export function scrollOf(pane: Pane, state: ViewState): number {
  return Math.round(clamp(state.scroll[pane.id] ?? 0, 0, Math.max(0, pane.contentHeight - pane.height)));
}

/** The index of the first row that ends below `y`, which counts from the top of the content. */
export function rowIndexAt({ rows }: Pane, y: number): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const row = rows[middle];
    if (row && row.top + row.height <= y) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function visibleRows(pane: Pane, state: ViewState): Row[] {
  const scroll = scrollOf(pane, state);
  return pane.rows.slice(rowIndexAt(pane, scroll), rowIndexAt(pane, scroll + pane.height) + 1);
}

/** A row as it stands in one pane; a pinned one stands in two. */
export interface Place {
  pane: Pane;
  row: Row;
  slot?: Slot;
}

/** Where the top of a row is on the canvas. */
export function topOf({ pane, row }: Place, state: ViewState): number {
  return pane.top + row.top - scrollOf(pane, state);
}
