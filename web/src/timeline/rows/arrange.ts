// What a user does to rows: scroll, fold, pin, reorder, and make them higher or lower.

import { lineage } from "../../shared/nodes.js";
import { MAX_RANK_HEIGHT, PINNED, type RowKey, type ViewState, clamp, nodeOf, rowKey, runOf } from "../state.js";
import type { Timeline } from "../timeline.js";
import { type Pane, type Place, isUnfolded, ordering, rowIndexAt, scrollOf } from "./layout.js";

export function scrollTo({ store }: Timeline, pane: Pane, y: number): void {
  const allowed = clamp(y, 0, Math.max(0, pane.contentHeight - pane.height));
  store.update({ scroll: store.state.scroll.with(pane.id, allowed) });
}

export function scrollBy(timeline: Timeline, pane: Pane, pixels: number): void {
  const now = Math.min(timeline.state.scroll[pane.id] ?? 0, Math.max(0, pane.contentHeight - pane.height));
  scrollTo(timeline, pane, now + pixels);
}

/** Scrolls only if the row, or its lane, is not wholly in view. */
export function scrollIntoView(timeline: Timeline, { pane, row, slot }: Place, isCentred = false): void {
  const [top, height] = slot ? [row.top + slot.top - 2, slot.height + 4] : [row.top, row.height];
  const scroll = scrollOf(pane, timeline.state);
  if (top >= scroll && top + height <= scroll + pane.height) return;
  const nearest = top < scroll || height > pane.height ? top : top + height - pane.height;
  scrollTo(timeline, pane, isCentred ? top - pane.height / 3 : nearest);
}

export function setOpen({ store }: Timeline, key: RowKey, isOpen: boolean): void {
  store.update({ isOpen: new Map(store.state.isOpen).set(key, isOpen) });
}

export function toggleFold(timeline: Timeline, { pane, row }: Place): void {
  if (row.isOpen === null) return;
  setOpen(timeline, row.key, !row.isOpen);
  timeline.announce(`${row.label} ${row.isOpen ? "folded" : "unfolded"}`);
  if (!row.isOpen) showWithChildren(timeline, pane.id, row.key);
}

/** Scrolls so that as much as fits of what lies below a row is seen. */
function showWithChildren(timeline: Timeline, paneId: number, key: RowKey): void {
  const pane = timeline.pane(paneId);
  const row = pane?.byKey.get(key);
  if (!pane || !row) return;
  const next = pane.rows.slice(pane.rows.indexOf(row) + 1).find(({ indent }) => indent <= row.indent);
  const bottom = next?.top ?? pane.contentHeight;
  scrollTo(timeline, pane, Math.min(row.top, Math.max(scrollOf(pane, timeline.state), bottom - pane.height)));
}

export function foldAll(timeline: Timeline, folding: ViewState["folding"]): void {
  timeline.store.update({ folding, isOpen: new Map(), scroll: [0, 0, 0] });
  timeline.announce(`All ranks ${folding}`);
}

export function resetRows(timeline: Timeline): void {
  timeline.store.update({ pins: [], moves: [], rows: [], filter: "", rankHeight: null });
  foldAll(timeline, "usual");
  timeline.announce("Rows are as they were at first");
}

/** Unfolds what hides a node or one of its lanes, drops a filter that does, and scrolls to it. */
export function reveal(timeline: Timeline, run: number, node: number, lane?: number): void {
  const tree = timeline.tree(run);
  const key = rowKey(run, node);
  const isShown = (place: Place | null): place is Place =>
    place?.row.key === key && (lane === undefined ? place.row.isOpen !== false : (place.slot?.height ?? 0) > 4);
  const find = (): Place | null => timeline.placeOf(run, node, lane);
  if (!isShown(find())) {
    const path = lineage(tree.run, node).map((id) => rowKey(run, id));
    const fitsFolded = lane !== undefined && tree.lane(lane)?.lane.depth === 0;
    const shut = path.slice(0, fitsFolded ? -1 : undefined).filter((step) => !isUnfolded(tree, step, timeline.state));
    timeline.store.update({
      isOpen: new Map([...timeline.state.isOpen, ...shut.map((step) => [step, true] as const)]),
    });
    if (!isShown(find())) timeline.store.update({ filter: "" });
  }
  const place = find();
  if (place && lane === undefined) showWithChildren(timeline, place.pane.id, place.row.key);
  else if (place) scrollIntoView(timeline, place, true);
}

function toggled(keys: readonly RowKey[], key: RowKey): RowKey[] {
  return keys.includes(key) ? keys.filter((other) => other !== key) : [...keys, key];
}

export function togglePin(timeline: Timeline, { row }: Place): void {
  timeline.store.update({ pins: toggled(timeline.state.pins, row.key) });
  timeline.announce(`${row.label} ${timeline.state.pins.includes(row.key) ? "pinned" : "unpinned"}`);
}

export function toggleSelected(timeline: Timeline, { row }: Place): void {
  timeline.store.update({ rows: toggled(timeline.state.rows, row.key), run: row.run });
  timeline.announce(`${row.label} ${timeline.state.rows.includes(row.key) ? "selected" : "no longer selected"}`);
}

const isPin = ({ pane, row }: Place): boolean => pane.id === PINNED && row.indent === 0;

/** The rows among which one can be moved, itself included. */
export function siblings(timeline: Timeline, place: Place): readonly RowKey[] {
  if (isPin(place)) return timeline.state.pins;
  const { run, node } = place.row;
  const tree = timeline.tree(run);
  return ordering(tree, run, timeline.state)(tree.node(node).parent).map((id) => rowKey(run, id));
}

export function move(timeline: Timeline, place: Place, position: number): void {
  const { key, label } = place.row;
  const all = siblings(timeline, place);
  if (position < 0 || position >= all.length || all[position] === key) return;
  const { pins, moves } = timeline.state;
  if (isPin(place)) timeline.store.update({ pins: toggled(pins, key).toSpliced(position, 0, key) });
  else timeline.store.update({ moves: [...(moves.at(-1)?.[0] === key ? moves.slice(0, -1) : moves), [key, position]] });
  timeline.announce(`${label} is now ${position + 1} of ${all.length}`);
}

/** Changes the height of rows, and keeps what is at `y` on the canvas where it is. */
export function zoomRows(timeline: Timeline, factor: number, y: number): void {
  const { sizes, leastRankHeight, panes } = timeline.layout;
  const anchors = panes.map((pane) => {
    const offset = y >= pane.top && y < pane.top + pane.height ? y - pane.top : pane.height / 2;
    const at = Math.min(scrollOf(pane, timeline.state) + offset, pane.contentHeight - 0.001);
    const row = pane.rows[rowIndexAt(pane, at)];
    return row && { id: pane.id, offset, key: row.key, share: (at - row.top) / row.height };
  });
  timeline.store.update({ rankHeight: clamp(sizes.rank * factor, leastRankHeight, MAX_RANK_HEIGHT) });
  for (const anchor of anchors) {
    const pane = anchor && timeline.pane(anchor.id);
    if (!anchor || !pane) continue;
    // A host's header goes when rows become thin; its first rank is the next node.
    const row = pane.byKey.get(anchor.key) ?? pane.byKey.get(rowKey(runOf(anchor.key), nodeOf(anchor.key) + 1));
    if (row) scrollTo(timeline, pane, row.top + anchor.share * row.height - anchor.offset);
  }
}
