// W, A, S and D: the view moves smoothly for as long as they are held.

import { clamp } from "../state.js";
import type { Timeline } from "../timeline.js";

const KEYS = ["KeyW", "KeyA", "KeyS", "KeyD"];
/** Lengths of the view, and factors of e, in a second. */
const SPEED = { pan: 1.1, zoom: 3.2 };
/** However short a tap is, it moves as far as holding for so long does. */
const TAP_MS = 90;

export class Glide {
  /** For each key, how long it still acts for after it has been let go. */
  private readonly keys = new Map<string, { isHeld: boolean; owedMs: number }>();
  private lastMs = 0;

  constructor(private readonly timeline: Timeline) {
    addEventListener("keyup", ({ code }) => this.letGo(code));
    addEventListener("blur", () => KEYS.forEach((code) => this.letGo(code)));
  }

  /** Tells whether the key is one of its own. They count by their place, whatever the keyboard's layout. */
  press({ code, repeat }: KeyboardEvent): boolean {
    if (!KEYS.includes(code)) return false;
    if (repeat) return true;
    if (this.keys.size === 0) {
      this.lastMs = performance.now();
      requestAnimationFrame(() => this.step());
    }
    this.keys.set(code, { isHeld: true, owedMs: Math.max(0, this.keys.get(code)?.owedMs ?? 0) + TAP_MS });
    return true;
  }

  private letGo(code: string): void {
    const key = this.keys.get(code);
    if (key) key.isHeld = false;
  }

  private step(): void {
    const now = performance.now();
    const elapsed = Math.min(now - this.lastMs, 100);
    this.lastMs = now;
    const [w = 0, a = 0, s = 0, d = 0] = KEYS.map((code) => {
      const key = this.keys.get(code);
      if (!key) return 0;
      const ms = key.isHeld ? elapsed : clamp(key.owedMs, 0, elapsed);
      key.owedMs -= ms;
      if (!key.isHeld && key.owedMs <= 0) this.keys.delete(code);
      return ms / 1000;
    });
    // Asked for first, so that in the next frame the view moves before it is drawn.
    if (this.keys.size > 0) requestAnimationFrame(() => this.step());
    if (a !== d) this.timeline.camera.pan((d - a) * SPEED.pan);
    if (w !== s) this.timeline.camera.zoom(Math.exp((s - w) * SPEED.zoom), this.anchor());
  }

  /** At the pointer, or else at the selected event, or else in the middle. */
  private anchor(): number {
    const { pointer, selection, plotLeft, plotWidth } = this.timeline;
    const event = selection.shownEvent;
    const isPointing = pointer?.zone === "plot" || pointer?.zone === "ruler";
    const x = isPointing ? pointer.x : event ? this.timeline.x((event.from + event.to) / 2) : -1;
    const share = (x - plotLeft) / plotWidth;
    return share >= 0 && share <= 1 ? share : 0.5;
  }
}
