// Paints the labels at the left of the rows.

import { compact } from "../../shared/format.js";
import { type Pane, type Row, scrollOf } from "../rows/layout.js";
import { HEADER_HEIGHT, LABELLED_HEIGHT } from "../rows/shape.js";
import type { Timeline } from "../timeline.js";
import { counterScale } from "./counter.js";
import { type Frame, label } from "./frame.js";
import { type Layer, boxPath } from "./picture.js";
import type { Font } from "./text.js";

const INDENT = 11;
/** The last two such widths of a label hold its buttons: first select, then pin. */
export const BUTTON_WIDTH = 20;

/** Of a path, the end tells most, so steps are dropped from the middle before letters are. */
function fitPath(font: Font, text: string, room: number): string {
  const steps = text.split(" › ");
  const short = steps.length > 2 ? `${steps[0]} › ${steps.at(-1)}` : text;
  return font.fit(font.width(text) <= room ? text : short, room);
}

function buttons(timeline: Timeline, frame: Frame, shapes: Layer["shapes"], row: Row, y: number): number {
  const { css } = frame.palette;
  const isPointedAt = timeline.pointer?.zone === "label" && timeline.pointer.place?.row === row;
  const [isPinned, isSelected] = [timeline.state.pins.includes(row.key), timeline.state.rows.includes(row.key)];
  const x = timeline.plotLeft - 2 * BUTTON_WIDTH;
  if (isPointedAt || isSelected) {
    const stroke = isSelected ? css.accent : css.muted;
    shapes.push({ path: boxPath(x + 5.5, y - 4.5, 9, 9) + (isSelected ? "m2 4.5l2 2l3.5 -4.5" : ""), stroke });
  }
  if (isPointedAt || isPinned) {
    const path = `M${x + BUTTON_WIDTH + 5.5} ${y - 5.5}h6l-1 1v3l2.5 3h-4.5v4.5v-4.5h-4.5l2.5 -3v-3z`;
    shapes.push(isPinned ? { path, stroke: css.accent, fill: css.accent } : { path, stroke: css.muted });
  }
  return isPointedAt || isSelected ? 2 * BUTTON_WIDTH : isPinned ? BUTTON_WIDTH : 0;
}

function paintLabel(timeline: Timeline, frame: Frame, shapes: Layer["shapes"], row: Row, top: number): void {
  const { fonts, palette } = frame;
  const tree = timeline.tree(row.run);
  const { type } = tree.node(row.node);
  const height = Math.min(row.height, HEADER_HEIGHT + 1);
  const middle = Math.round(top + height / 2);
  const x = 6 + row.indent * INDENT;
  if (row.isOpen !== null) {
    const path = row.isOpen ? `M${x} ${middle - 2}h8l-4 5z` : `M${x + 2} ${middle - 4}v8l5 -4z`;
    shapes.push({ path, fill: palette.css.muted });
  }
  const taken = buttons(timeline, frame, shapes, row, middle);
  let right = timeline.plotLeft - 5 - taken;
  const aside = (text: string, y: number, room: number, end: number): number => {
    const width = fonts.small.width(text);
    shapes.push(label(fonts.small, text, end - width, y, room, palette.css.muted));
    return end - width - 6;
  };
  const lane = row.slots[0]?.lane;
  if (lane?.type === "counter" && taken < 2 * BUTTON_WIDTH) {
    const [least, most] = counterScale(lane);
    aside(compact(least), top + row.height - 14, 13, timeline.plotLeft - 5);
    right = aside(compact(most), top + 1, 13, right);
  } else if (row.hiddenLines > 0) {
    right = aside(`+${row.hiddenLines}`, top, height, right);
  } else if (type === "rank" && row.indent === 0 && taken === 0) {
    right = aside(fonts.small.fit(tree.hostLabel(row.node), timeline.plotLeft * 0.45), top, height, right);
  }
  const font = type === "host" || (type === "rank" && row.isOpen) ? fonts.bold : fonts.plain;
  const room = right - x - 13;
  shapes.push(label(font, fitPath(font, row.label, room), x + 13, top, height, palette.css.text));
  // A counter has a second line for the rest of a long name.
  const shown = font.fit(row.label, room);
  if (lane?.type === "counter" && row.height >= 34 && row.indent > 0 && shown.endsWith("…")) {
    const cut = shown.lastIndexOf(" ") > 0 ? shown.lastIndexOf(" ") + 1 : shown.length - 1;
    shapes.pop();
    shapes.push(label(font, shown.slice(0, cut), x + 13, top, height, palette.css.text));
    shapes.push(label(font, font.fit(row.label.slice(cut), room), x + 13, top + 14, height, palette.css.text));
  }
}

/** Labels every so many of a stretch of thin ranks, and beside it the host wherever that has changed. */
function paintThin(timeline: Timeline, frame: Frame, shapes: Layer["shapes"], pane: Pane, rows: Row[]): void {
  const { picture, palette } = frame;
  const font = frame.fonts.small;
  const [first, last] = [rows[0], rows.at(-1)];
  if (!first || !last) return;
  const paneTop = pane.top - scrollOf(pane, timeline.state);
  const bottom = Math.min(paneTop + last.top + last.height, pane.top + pane.height);
  const tree = timeline.tree(first.run);
  const every = 2 ** Math.ceil(Math.log2((LABELLED_HEIGHT + 1) / first.height));
  const right = timeline.plotLeft;
  // Counting ranks and not rows, the same ones keep their labels when another unfolds.
  const start = Math.max(0, tree.ranks.indexOf(first.node));
  let lastHost = "";
  for (let at = (every - (start % every)) % every; at < rows.length; at += every) {
    const row = rows[at]!;
    const y = paneTop + row.top;
    if (y < pane.top - 2 || y + LABELLED_HEIGHT - 2 > bottom) continue;
    const host = tree.hostLabel(row.node);
    const text = font.fit(row.label, right * 0.45);
    const left = right - 8 - font.width(text);
    shapes.push(label(font, text, left, y + 1, LABELLED_HEIGHT, palette.css.text));
    if (host !== lastHost)
      shapes.push(label(font, font.fit(host, left - 16), 8, y + 1, LABELLED_HEIGHT, palette.css.muted));
    const from = host === lastHost ? left - 4 : 0;
    picture.box(from, y, right - from, 1 / picture.ratio, palette.pixels.border);
    lastHost = host;
  }
}

export function paintGutter(timeline: Timeline, frame: Frame, pane: Pane, rows: Row[]): void {
  const { picture, palette } = frame;
  const { plotLeft, plotWidth, pointer, state } = timeline;
  const shapes = picture.layer(0, pane.top, plotLeft - 1, pane.height);
  const paneTop = pane.top - scrollOf(pane, state);
  const selected = new Set(state.rows);
  let thin: Row[] = [];
  for (const row of rows) {
    const top = paneTop + row.top;
    const isSelected = selected.has(row.key);
    if (isSelected || pointer?.place?.row === row) {
      const isThin = row.height < LABELLED_HEIGHT;
      const colour = isSelected ? (isThin ? "accent" : "selected") : isThin ? "border" : "hover";
      picture.box(0, top, plotLeft, row.height, palette.pixels[colour]);
    }
    if (row.height < LABELLED_HEIGHT) {
      thin.push(row);
      continue;
    }
    paintThin(timeline, frame, shapes, pane, thin);
    thin = [];
    const { type } = timeline.tree(row.run).node(row.node);
    const line = type === "host" || type === "rank" ? palette.pixels.border : palette.pixels.grid;
    picture.box(0, top, plotLeft + plotWidth, 1 / picture.ratio, line);
    // The label of a high row stays in view while any of the row does.
    const held = Math.max(top, Math.min(pane.top, top + row.height - HEADER_HEIGHT));
    paintLabel(timeline, frame, shapes, row, row.slots[0]?.lane.type === "counter" ? top : held);
  }
  paintThin(timeline, frame, shapes, pane, thin);
}
