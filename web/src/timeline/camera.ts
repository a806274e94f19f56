// Moves the view along the time axis, and remembers where it has been.

import type { Trace } from "../api/types.js";
import { type Store, type Stretch, allowedLength, confined, extent, padded, wholeView } from "./state.js";

/** Small moves closer together than this are undone as one. */
const GESTURE_MS = 400;
const MAX_UNDO = 200;

export class Camera {
  private past: Stretch[] = [];
  private future: Stretch[] = [];
  private lastMoveMs = -Infinity;

  constructor(
    private readonly store: Store,
    private readonly trace: Trace,
  ) {}

  get whole(): Stretch {
    return extent(this.trace, this.store.state.shift);
  }

  get canUndo(): boolean {
    return this.past.length > 0;
  }

  private get view(): Stretch {
    return { from: this.store.state.from, to: this.store.state.to };
  }

  /** By a share of the view's length. */
  pan(share: number): void {
    const { from, to } = this.view;
    this.go({ from: from + share * (to - from), to: to + share * (to - from) }, true);
  }

  /** Multiplies the view's length, and keeps in place the time at `anchor`, from 0 (left) to 1. */
  zoom(factor: number, anchor: number): void {
    const { from, to } = this.view;
    const length = allowedLength((to - from) * factor, this.whole);
    const start = from + anchor * (to - from - length);
    this.go({ from: start, to: start + length }, true);
  }

  frame(stretch: Stretch, margin = 0.1): void {
    this.go(padded(stretch, margin), false);
  }

  /** Keeps the zoom, and moves only if no part of the stretch is in view. */
  bringIntoView(stretch: Stretch): void {
    const { from, to } = this.view;
    if (stretch.to >= from && stretch.from < to) return;
    const start = stretch.from - Math.max(0.1 * (to - from), (to - from - (stretch.to - stretch.from)) / 2);
    this.go({ from: start, to: start + (to - from) }, false);
  }

  reset(): void {
    this.go(wholeView(this.trace, this.store.state.shift), false);
  }

  undo(): void {
    this.step(this.past, this.future);
  }

  redo(): void {
    this.step(this.future, this.past);
  }

  private step(source: Stretch[], other: Stretch[]): void {
    const view = source.pop();
    if (!view) return;
    other.push(this.view);
    this.lastMoveMs = -Infinity;
    this.store.update(view);
  }

  private go(wanted: Stretch, isGesture: boolean): void {
    const [now, next] = [this.view, confined(wanted, this.whole)];
    if (next.from === now.from && next.to === now.to) return;
    if (!isGesture || performance.now() - this.lastMoveMs > GESTURE_MS)
      this.past = [...this.past.slice(-MAX_UNDO), now];
    this.future = [];
    this.lastMoveMs = isGesture ? performance.now() : -Infinity;
    this.store.update(next);
  }
}
