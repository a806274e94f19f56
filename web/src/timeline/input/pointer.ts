// The mouse, the wheel and touch.

import type { EventRef } from "../../api/types.js";
import { Latest } from "../latest.js";
import { reveal, scrollBy, toggleFold, togglePin, toggleSelected, zoomRows } from "../rows/arrange.js";
import { PINNED, clamp } from "../state.js";
import type { Timeline } from "../timeline.js";
import { type Drag, beginDrag, centreOnOverview, otherEdge, scrolling } from "./drags.js";
import { type Hit, type Spot, hitAt, spotAt } from "./hit.js";
import { type Tooltip, buttonAt } from "./tooltip.js";

/** A press that moves less is a click. */
const DRAG_PIXELS = 4;
const ZOOM_PER_PIXEL = 0.003;
/** A pinch comes as a wheel with Ctrl, in much smaller steps. */
const PINCH_PER_PIXEL = 0.01;

export class Pointer {
  private press: { spot: Spot; event: PointerEvent; drag: Drag | null } | null = null;
  private wasDrag = false;
  private readonly picking: Latest;

  constructor(
    private readonly timeline: Timeline,
    private readonly tooltip: Tooltip,
  ) {
    this.picking = new Latest(timeline.report);
    const { canvas, store } = timeline;
    canvas.addEventListener("pointerdown", (event) => this.down(event));
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", () => this.release(true));
    canvas.addEventListener("pointercancel", () => this.release(false));
    canvas.addEventListener("pointerleave", () => this.point(null));
    canvas.addEventListener("click", (event) => this.wasDrag || this.click(event));
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    // What was under the pointer has moved away.
    store.watch(["from", "to", "scroll", "isOpen", "folding", "pins", "moves", "rankHeight"], () => {
      timeline.pointed = null;
      tooltip.hide();
    });
  }

  private spot({ clientX, clientY }: MouseEvent): Spot {
    const { left, top } = this.timeline.canvas.getBoundingClientRect();
    return spotAt(this.timeline, clientX - left, clientY - top);
  }

  private point(spot: Spot | null): void {
    const { timeline, tooltip } = this;
    timeline.pointer = spot;
    const hit = spot && hitAt(timeline, spot);
    timeline.pointed = hit;
    if (spot) tooltip.show(spot, hit);
    else tooltip.hide();
    const isEdge = spot && (spot.zone === "divider" || otherEdge(timeline, spot) !== null);
    const isLink =
      spot?.zone === "overview" ||
      (spot?.zone === "label" && spot.place) ||
      hit?.type === "event" ||
      hit?.type === "crowd";
    timeline.canvas.style.cursor = isEdge ? "col-resize" : spot?.zone === "ruler" ? "text" : isLink ? "pointer" : "";
    timeline.redraw();
  }

  private down(event: PointerEvent): void {
    if (event.button > 1 || !event.isPrimary) return;
    this.press = { spot: this.spot(event), event, drag: null };
    this.wasDrag = this.timeline.showsFocus = false;
    this.timeline.canvas.setPointerCapture(event.pointerId);
  }

  private move(event: PointerEvent): void {
    const { timeline, press } = this;
    if (!event.isPrimary) return;
    const spot = this.spot(event);
    if (!press) return this.point(spot);
    if (!this.wasDrag) {
      if (Math.hypot(spot.x - press.spot.x, spot.y - press.spot.y) < DRAG_PIXELS) return;
      this.point(null);
      press.drag = beginDrag(timeline, press.spot, press.event);
      this.wasDrag = timeline.isDragging = true;
      timeline.canvas.style.cursor = press.drag?.cursor ?? "";
    }
    press.drag?.move(spot.x, spot.y);
    timeline.redraw();
  }

  private release(isDone: boolean): void {
    const { timeline } = this;
    if (isDone) this.press?.drag?.end?.();
    this.press = timeline.selection.draft = timeline.dropLine = null;
    timeline.isDragging = false;
    timeline.canvas.style.cursor = "";
    timeline.redraw();
  }

  private click(event: MouseEvent): void {
    const { timeline } = this;
    const spot = this.spot(event);
    const { zone, place, pane } = spot;
    const isDouble = event.detail > 1;
    if (place) timeline.focusOn(place);
    if (zone === "overview") centreOnOverview(timeline, spot.x);
    else if (zone === "ruler") timeline.selection.selectInterval(timeline.state.run, null);
    else if (zone === "scrollbar" && pane) scrolling(timeline, pane, spot.y)?.move(spot.x, spot.y);
    else if (zone === "label" && place) {
      const button = buttonAt(timeline, spot);
      if (button === "pin") togglePin(timeline, place);
      else if (button === "select" || event.ctrlKey || event.metaKey || event.shiftKey) toggleSelected(timeline, place);
      else toggleFold(timeline, place);
    } else if (zone === "plot") {
      if (pane && pane.id !== PINNED) timeline.store.update({ run: pane.id });
      const hit = hitAt(timeline, spot);
      if (hit?.type === "heat") {
        if (isDouble || hit.mark) this.lookCloser(hit);
      } else this.pick(hit, isDouble, event.shiftKey);
    }
  }

  /** Unfolds a heat lane's rank or device, and zooms in around the column. */
  private lookCloser({ place: { row, slot }, from, to }: Hit): void {
    const { timeline } = this;
    const offset = timeline.offset(row.run, row.node);
    reveal(timeline, row.run, timeline.tree(row.run).lane(slot.lane.id)?.node ?? row.node);
    timeline.camera.frame({ from: from + offset, to: to + offset }, 16);
  }

  private pick(hit: Hit | null, isDouble: boolean, isInterval: boolean): void {
    const { selection, store } = this.timeline;
    this.picking.run(async (signal) => {
      if (hit?.type !== "event" && hit?.type !== "crowd") return store.update({ event: null });
      const { run } = hit.place.row;
      const lane = hit.place.slot.lane.id;
      const event = hit.type === "event" ? { lane, index: hit.index } : await this.ofCrowd(hit, isDouble, signal);
      if (!event) return;
      selection.select(run, event);
      if (isInterval) selection.selectIntervalOfEvent();
      if (isDouble) selection.zoom();
    });
  }

  /** Its longest event. Instants are all equally long, so each click goes on to the next of them. */
  private async ofCrowd(
    hit: Hit & { type: "crowd" },
    isDouble: boolean,
    signal: AbortSignal,
  ): Promise<EventRef | null> {
    const { client, state } = this.timeline;
    const { level, column, place } = hit;
    const [run, { id: lane, type }] = [place.row.run, place.slot.lane];
    const { longest, count } = await client.call("column", { run, lane, level, column }, { signal });
    if (!longest || type !== "instants" || state.event?.run !== run || state.event.lane !== lane) return longest;
    const step = state.event.index - longest.index;
    return step >= 0 && step < count ? { lane, index: longest.index + ((step + Number(!isDouble)) % count) } : longest;
  }

  private wheel(event: WheelEvent): void {
    event.preventDefault();
    const { timeline } = this;
    const { camera, plotLeft, plotWidth } = timeline;
    const spot = this.spot(event);
    const unit = [1, 32, timeline.height][event.deltaMode] ?? 1;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    const isOverRows = ["label", "divider", "scrollbar"].includes(spot.zone);
    const isPinch = event.ctrlKey || event.metaKey;
    const factor = Math.exp(isPinch ? clamp(dy * PINCH_PER_PIXEL, -0.35, 0.35) : clamp(dy * ZOOM_PER_PIXEL, -3, 3));
    if (event.altKey || (isPinch && isOverRows)) zoomRows(timeline, 1 / factor, spot.y);
    else if (isOverRows) {
      if (spot.pane) scrollBy(timeline, spot.pane, dy);
    } else if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) camera.pan((dx || dy) / plotWidth);
    else camera.zoom(factor, clamp((spot.x - plotLeft) / plotWidth, 0, 1));
    timeline.pointer = this.spot(event);
  }
}
