// The canvas, and what its painters and its input share. Lengths are in CSS pixels.

import type { Client } from "../api/client.js";
import { MAX_LEVEL, type Trace } from "../api/types.js";
import { el } from "../shared/dom.js";
import { Arrows } from "./arrows.js";
import { Camera } from "./camera.js";
import { Clocks } from "./clocks.js";
import { readPalette } from "./colours.js";
import type { Spot } from "./input/hit.js";
import { Picture, show } from "./paint/picture.js";
import { paintScene } from "./paint/scene.js";
import { makeFonts } from "./paint/text.js";
import {
  type Layout,
  type Pane,
  type Place,
  type Row,
  SCROLLBAR_WIDTH,
  layOut,
  topOf,
  visibleRows,
} from "./rows/layout.js";
import type { Slot } from "./rows/shape.js";
import type { Tree } from "./rows/tree.js";
import { Selection } from "./selection.js";
import { type RowKey, type Store, type Stretch, type ViewState, clamp, nodeOf, rowKey, runOf } from "./state.js";
import { TileCache, type TileId, tileNs } from "./tiles/cache.js";
import type { Piece } from "./tiles/digest.js";
import { TileLoader } from "./tiles/loader.js";

/** How the timeline speaks to the user. */
export interface Voice {
  /** To screen readers. */
  announce: (text: string) => void;
  /** To everyone, for a few seconds. */
  tell: (text: string) => void;
  report: (error: unknown) => void;
}

/** The tiles beside the view are fetched ahead, for up to so many lanes. */
const PREFETCH_LANES = 1024;
const FIRST_PICTURE_MS = 3000;

export class Timeline implements Voice {
  readonly canvas = el("canvas", { class: "timeline", tabindex: 0, role: "application", "aria-busy": true });
  readonly announce: Voice["announce"];
  readonly tell: Voice["tell"];
  readonly report: Voice["report"];
  readonly camera: Camera;
  readonly selection: Selection;
  readonly arrows: Arrows;
  palette = readPalette();
  readonly fonts = makeFonts(this.palette.font);
  width = 0;
  height = 0;
  /** Where the mouse is, and the event or column there, on its lane's own clock. */
  pointer: Spot | null = null;
  pointed: ({ place: Place } & Stretch) | null = null;
  isDragging = false;
  /** Where a dragged row would go. */
  dropLine: { pane: Pane; y: number } | null = null;
  /** Whether the row in focus is outlined: after a key or a panel has led to it, but not a click. */
  showsFocus = false;
  private focus: { pane: number; key: RowKey; lane?: number } | null = null;
  private readonly clocks: Clocks;
  private readonly cache = new TileCache();
  private readonly loader: TileLoader;
  private laidOut: Layout | null = null;
  private picture: Picture | null = null;
  private isDrawDue = false;
  private onFullPicture: () => void = () => undefined;
  /** Resolves once all in view has been drawn, or that has taken too long. */
  readonly firstPicture = new Promise<void>((resolve) => {
    this.onFullPicture = resolve;
    setTimeout(resolve, FIRST_PICTURE_MS);
  });

  constructor(
    readonly client: Client,
    readonly trace: Trace,
    readonly trees: Tree[],
    readonly store: Store,
    voice: Voice,
  ) {
    ({ announce: this.announce, tell: this.tell, report: this.report } = voice);
    this.canvas.ariaLabel = "Timeline. Arrow keys move between rows and events; the question mark lists all keys.";
    store.watch(["rankHeight", "folding", "isOpen", "pins", "moves", "filter"], () => this.dropLayout());
    store.watch(null, () => this.redraw());
    this.camera = new Camera(store, trace);
    this.selection = new Selection(this);
    this.arrows = new Arrows(this);
    this.clocks = new Clocks(this);
    this.loader = new TileLoader(client, this.cache, () => this.redraw(), voice.report);
    new ResizeObserver(() => this.resize()).observe(this.canvas);
    this.followDensity();
  }

  get state(): ViewState {
    return this.store.state;
  }

  get layout(): Layout {
    return (this.laidOut ??= layOut(this.trees, this.state, this.height));
  }

  get plotLeft(): number {
    return Math.round(Math.min(this.state.gutter, this.width / 2));
  }

  get plotWidth(): number {
    return Math.max(1, this.width - this.plotLeft - SCROLLBAR_WIDTH);
  }

  x(time: number): number {
    return this.plotLeft + ((time - this.state.from) / (this.state.to - this.state.from)) * this.plotWidth;
  }

  time(x: number): number {
    return this.state.from + ((x - this.plotLeft) / this.plotWidth) * (this.state.to - this.state.from);
  }

  tree(run: number): Tree {
    const tree = this.trees[run];
    if (!tree) throw new Error(`there is no run ${run}`);
    return tree;
  }

  pane(id: number): Pane | undefined {
    return this.layout.panes.find((pane) => pane.id === id);
  }

  /** What to add to a node's times to put them on the shown axis. */
  offset(run: number, node: number): number {
    const { shift, clocks, from, to } = this.state;
    const moved = run * shift;
    return clocks ? moved + this.clocks.shift(run, this.tree(run).rankOf(node), (from + to) / 2 - moved) : moved;
  }

  /** The row of a node in a pane, or else the folded row that hides it. */
  placeIn(pane: Pane, run: number, node: number, lane?: number): Place | null {
    for (let id: number | null = node; id !== null; id = this.tree(run).node(id).parent) {
      const row = pane.byKey.get(rowKey(run, id));
      if (row) return { pane, row, slot: row.slots.find((slot) => slot.lane.id === lane) };
    }
    return null;
  }

  /** As `placeIn`, in the pane that shows it best. */
  placeOf(run: number, node: number, lane?: number): Place | null {
    const places = this.layout.panes.flatMap((pane) => this.placeIn(pane, run, node, lane) ?? []);
    const isInView = (place: Place): boolean => {
      const top = topOf(place, this.state);
      return top + place.row.height > place.pane.top && top < place.pane.top + place.pane.height;
    };
    const own = places.filter((place) => place.row.node === node);
    return own.find(isInView) ?? own.at(-1) ?? places.at(-1) ?? null;
  }

  /** Of the lanes that share the line of pixels at `y`, the one that is drawn. */
  shownAt(y: number): Place | undefined {
    return this.picture?.shownOnLine.get(Math.floor(y * this.picture.ratio));
  }

  get focusedPlace(): Place | null {
    if (!this.focus) return null;
    const { pane: id, key, lane } = this.focus;
    const pane = this.pane(id);
    return (pane && this.placeIn(pane, runOf(key), nodeOf(key), lane)) ?? this.placeOf(runOf(key), nodeOf(key), lane);
  }

  focusOn(place: Place | null): void {
    this.focus = place && { pane: place.pane.id, key: place.row.key, lane: place.slot?.lane.id };
    this.redraw();
  }

  /** What there is to draw of a lane. */
  pieces(row: Row, slot: Slot, missing: TileId[] = []): Piece[] {
    const { first, last } = this.tree(row.run).run;
    const pieces = this.cache.cover(row.run, slot.lane.id, this.levelOf(slot), this.ownStretch(row, 0), missing);
    // Beyond its run, a lane is neither idle nor does a counter hold its value.
    for (const piece of pieces) [piece.from, piece.to] = [Math.max(piece.from, first), Math.min(piece.to, last + 1)];
    return pieces;
  }

  /** Fetches again whatever a broken connection has lost. */
  refresh(): void {
    this.loader.resume();
    this.arrows.refresh();
    this.clocks.load();
    if (!this.selection.current) this.selection.load();
  }

  retheme(): void {
    this.palette = readPalette();
    this.redraw();
  }

  redraw(): void {
    this.canvas.ariaBusy = "true";
    if (this.isDrawDue) return;
    this.isDrawDue = true;
    requestAnimationFrame(() => {
      this.isDrawDue = false;
      this.draw();
    });
  }

  /** Columns are 1 to 2 pixels wide; those of heat lanes 2 to 4, and twice that where lanes share a line. */
  private levelOf({ lane, height }: Slot): number {
    const pixels = lane.type !== "heat" ? 1 : height < 0.5 ? 4 : 2;
    return clamp(Math.ceil(Math.log2((pixels * (this.state.to - this.state.from)) / this.plotWidth)), 0, MAX_LEVEL);
  }

  /** The part of a row's run that is in view or within `margin` of it, on the row's own clock. */
  private ownStretch({ run, node }: Row, margin: number): Stretch {
    const { first, last } = this.tree(run).run;
    const offset = this.offset(run, node);
    return {
      from: Math.max(first, this.state.from - offset - margin),
      to: Math.min(last, this.state.to - offset + margin),
    };
  }

  private tilesBeside(): TileId[] {
    const rows = this.layout.panes.flatMap((pane) => visibleRows(pane, this.state));
    const missing: TileId[] = [];
    if (rows.reduce((sum, row) => sum + row.slots.length, 0) > PREFETCH_LANES) return missing;
    for (const row of rows) {
      for (const slot of row.slots) {
        const level = this.levelOf(slot);
        this.cache.cover(row.run, slot.lane.id, level, this.ownStretch(row, tileNs(level) / 2), missing);
      }
    }
    return missing;
  }

  private dropLayout(): void {
    this.laidOut = null;
    this.picture?.shownOnLine.clear();
    this.pointed = null;
    this.arrows.refresh();
  }

  /** Draws at once, as a canvas is blank after it has changed size. */
  private resize(): void {
    ({ width: this.width, height: this.height } = this.canvas.getBoundingClientRect());
    this.picture = new Picture(this.width, this.height, devicePixelRatio);
    [this.canvas.width, this.canvas.height] = [this.picture.width, this.picture.height];
    this.dropLayout();
    this.draw();
  }

  /** The density changes when the window moves to another screen. */
  private followDensity(): void {
    const onChange = (): void => {
      this.resize();
      this.followDensity();
    };
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", onChange, { once: true });
  }

  private draw(): void {
    const context = this.canvas.getContext("2d", { alpha: false });
    if (!context) throw new Error("the browser gave no canvas to draw on\nhelp: close other tabs, and reload");
    if (!this.picture || this.width < 40) return;
    this.cache.beginFrame();
    const missing = paintScene(this, this.picture);
    show(this.picture, context, this.palette.font);
    this.loader.want(missing.length > 0 ? missing : this.tilesBeside());
    this.cache.trim();
    if (missing.length === 0) this.onFullPicture();
    this.canvas.ariaBusy = String(missing.length > 0 || this.isDrawDue);
  }
}
