// A picture is pixels, with text and shapes on top. Bars go straight into the pixels: a lane is one
// line that is copied down, which costs the same however many events it has, and needs no GPU.

import type { Pixel } from "../colours.js";
import type { Place } from "../rows/layout.js";

export interface Text {
  text: string;
  x: number;
  /** Of the baseline. */
  y: number;
  fill: string;
  size: number;
  isBold?: boolean;
}

export interface Path {
  /** As in SVG. */
  path: string;
  fill?: string;
  stroke?: string;
  width?: number;
  opacity?: number;
}

export type Box = [x: number, y: number, width: number, height: number];

export interface Layer {
  clip: Box;
  shapes: (Text | Path)[];
}

export function boxPath(...[x, y, width, height]: Box): string {
  return `M${x} ${y}h${width}v${height}h${-width}z`;
}

/** Its methods take device pixels; layers are in CSS pixels. */
export class Picture {
  readonly image: ImageData;
  readonly pixels: Int32Array;
  readonly width: number;
  readonly height: number;
  layers: Layer[] = [];
  /** For each line of pixels that several lanes share, the one that is drawn there. */
  readonly shownOnLine = new Map<number, Place>();
  private clipTop = 0;
  private clipBottom = 0;

  constructor(
    cssWidth: number,
    cssHeight: number,
    readonly ratio: number,
  ) {
    this.width = Math.max(1, this.device(cssWidth));
    this.height = Math.max(1, this.device(cssHeight));
    this.image = new ImageData(this.width, this.height);
    this.pixels = new Int32Array(this.image.data.buffer);
  }

  device(css: number): number {
    return Math.round(css * this.ratio);
  }

  /** Keeps later pixels between these heights, in CSS pixels. */
  clipRows(top: number, bottom: number): void {
    this.clipTop = Math.max(0, this.device(top));
    this.clipBottom = Math.min(this.height, this.device(bottom));
  }

  /** Begins a layer above all earlier ones. */
  layer(...clip: Box): Layer["shapes"] {
    const shapes: Layer["shapes"] = [];
    this.layers.push({ clip, shapes });
    return shapes;
  }

  fill(left: number, right: number, top: number, bottom: number, colour: Pixel): void {
    const { pixels, width } = this;
    [left, right] = [Math.max(0, left), Math.min(width, right)];
    for (let y = Math.max(top, this.clipTop), end = Math.min(bottom, this.clipBottom); y < end; y++) {
      if (right - left > 16) pixels.fill(colour, y * width + left, y * width + right);
      else for (let x = left; x < right; x++) pixels[y * width + x] = colour;
    }
  }

  /** As `fill`, in CSS pixels. */
  box(x: number, y: number, width: number, height: number, colour: Pixel): void {
    const [left, top] = [this.device(x), this.device(y)];
    this.fill(
      left,
      Math.max(left + 1, this.device(x + width)),
      top,
      Math.max(top + 1, this.device(y + height)),
      colour,
    );
  }

  /** Repeats a line of pixels downwards. */
  repeat(line: Int32Array, left: number, top: number, bottom: number): void {
    for (let y = Math.max(top, this.clipTop), end = Math.min(bottom, this.clipBottom); y < end; y++) {
      this.pixels.set(line, y * this.width + left);
    }
  }

  /** Slanted stripes, which stay put against `phase` as the view moves. */
  stripe(left: number, right: number, top: number, bottom: number, colour: Pixel, phase: number): void {
    const [period, thickness] = [this.device(10), this.device(4)];
    for (let y = Math.max(top, this.clipTop), end = Math.min(bottom, this.clipBottom); y < end; y++) {
      const start = left - ((((left - phase + y) % period) + period) % period);
      for (let x = start; x < right; x += period) {
        const stop = Math.min(right, x + thickness);
        for (let at = Math.max(left, x); at < stop; at++) this.pixels[y * this.width + at] = colour;
      }
    }
  }
}

export function show(picture: Picture, context: CanvasRenderingContext2D, family: string): void {
  context.putImageData(picture.image, 0, 0);
  for (const { clip, shapes } of picture.layers.filter((layer) => layer.shapes.length > 0)) {
    context.save();
    context.beginPath();
    // A clip on whole pixels is far cheaper than a smoothed one.
    context.rect(...(clip.map((length) => picture.device(length)) as Box));
    context.clip();
    context.scale(picture.ratio, picture.ratio);
    let [font, fill] = ["", ""];
    for (const shape of shapes) {
      if (shape.fill && shape.fill !== fill) context.fillStyle = fill = shape.fill;
      if ("text" in shape) {
        const wanted = `${shape.isBold ? "bold " : ""}${shape.size}px`;
        if (wanted !== font) context.font = `${(font = wanted)} ${family}`;
        context.fillText(shape.text, shape.x, shape.y);
        continue;
      }
      const path = new Path2D(shape.path);
      context.globalAlpha = shape.opacity ?? 1;
      if (shape.stroke) {
        context.strokeStyle = shape.stroke;
        context.lineWidth = shape.width ?? 1;
        context.stroke(path);
      }
      if (shape.fill) context.fill(path);
      context.globalAlpha = 1;
    }
    context.restore();
  }
}
