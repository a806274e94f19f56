// Paints what frames the rows: the ruler with the overview above it, and the legend.

import { duration, instant } from "../../shared/format.js";
import { LEGEND_HEIGHT, OVERVIEW_HEIGHT, RULER_HEIGHT } from "../rows/layout.js";
import { type Stretch, clamp } from "../state.js";
import type { Timeline } from "../timeline.js";
import { type Frame, label } from "./frame.js";
import { STACKED_HEIGHT } from "./heat.js";
import { markPath } from "./lanes.js";
import { boxPath } from "./picture.js";

const TICK_SPACING = 90;
const UNITS = [
  ["s", 1e9],
  ["ms", 1e6],
  ["µs", 1e3],
  ["ns", 1],
] as const;

export interface Ticks {
  /** What the labels count from, as whole times would be too long to read. */
  base: number;
  times: number[];
  labels: string[];
}

export function ticksOf({ from, to }: Stretch, width: number): Ticks {
  const least = Math.max(1, ((to - from) * TICK_SPACING) / width);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const [unit, unitNs] = UNITS.find(([, ns]) => ns <= step * 10) ?? UNITS[3];
  const isLong = Math.max(Math.abs(from), Math.abs(to)) >= unitNs * 1e4 && (unit !== "s" || from > 1e15);
  const base = isLong ? Math.floor(from / (unitNs * 1000)) * unitNs * 1000 : 0;
  const first = Math.ceil(from / step);
  const times = Array.from({ length: Math.floor(to / step) - first + 1 }, (_, at) => (first + at) * step);
  const text = (time: number): string => ((time - base) / unitNs).toFixed(step < unitNs ? 1 : 0);
  return { base, times, labels: times.map((time) => `${base === 0 ? "" : "+"}${text(time)} ${unit}`) };
}

export function paintRuler(timeline: Timeline, frame: Frame, ticks: Ticks): void {
  const { picture, palette, fonts } = frame;
  const { pixels, css } = palette;
  const { plotLeft, plotWidth, state, width } = timeline;
  const height = RULER_HEIGHT - OVERVIEW_HEIGHT;
  picture.box(0, 0, width, RULER_HEIGHT, pixels.surface);
  picture.box(0, RULER_HEIGHT - 1, width, 1, pixels.border);

  const whole = timeline.camera.whole;
  const inWhole = (time: number): number =>
    plotLeft + plotWidth * clamp((time - whole.from) / (whole.to - whole.from), 0, 1);
  const thumb = Math.max(4, inWhole(state.to) - inWhole(state.from));
  picture.box(plotLeft, 2, plotWidth, 4, pixels.border);
  if (thumb < plotWidth)
    picture.box(Math.min(inWhole(state.from), plotLeft + plotWidth - thumb), 2, thumb, 4, pixels.accent);

  const corner = picture.layer(0, 0, plotLeft, RULER_HEIGHT);
  const base =
    ticks.base === 0 ? "" : instant(ticks.base, ticks.base % 1e9 === 0 ? 1e9 : ticks.base % 1e6 === 0 ? 1e6 : 1e3);
  const baseLeft = plotLeft - 8 - fonts.small.width(base);
  const length = fonts.small.fit(`${duration(state.to - state.from)} in view`, baseLeft - 14);
  corner.push(label(fonts.small, length, 8, OVERVIEW_HEIGHT, height, css.muted));
  if (base) corner.push(label(fonts.small, base, baseLeft, OVERVIEW_HEIGHT, height, css.text));

  const shapes = picture.layer(plotLeft, OVERVIEW_HEIGHT, width - plotLeft, height);
  const tags: { text: string; left: number; width: number; fill: string; ink: string }[] = [];
  const tag = (text: string, middle: number, fill: string, ink: string): void => {
    const wide = Math.round(fonts.small.width(text)) + 12;
    const left = Math.round(clamp(middle - wide / 2, plotLeft, plotLeft + plotWidth - wide));
    if (tags.some((other) => left < other.left + other.width && left + wide > other.left)) return;
    tags.push({ text, left, width: wide, fill, ink });
  };
  const interval = timeline.selection.shownInterval;
  if (interval && interval.to > state.from && interval.from < state.to) {
    const [left = 0, right = 0] = [interval.from, interval.to].map((time) =>
      clamp(timeline.x(time), plotLeft, plotLeft + plotWidth),
    );
    picture.box(left, OVERVIEW_HEIGHT, right - left, height - 1, pixels.selected);
    picture.box(left, RULER_HEIGHT - 3, right - left, 2, pixels.accent);
    tag(duration(interval.to - interval.from), (left + right) / 2, css.accent, css["on-accent"]);
  }
  const { pointer } = timeline;
  if (pointer && ["plot", "ruler"].includes(pointer.zone) && !timeline.isDragging) {
    tag(instant(timeline.time(pointer.x), (state.to - state.from) / plotWidth), pointer.x, css.text, css.bg);
  }

  ticks.times.forEach((time, at) => {
    const [x, text] = [Math.round(timeline.x(time)), ticks.labels[at] ?? ""];
    const end = x + 4 + fonts.small.width(text);
    picture.box(x, OVERVIEW_HEIGHT + 5, 1, height - 8, pixels.border);
    if (end > width || tags.some((tag) => x < tag.left + tag.width && end > tag.left)) return;
    shapes.push(label(fonts.small, text, x + 4, OVERVIEW_HEIGHT, height, css.muted));
  });
  for (const { text, left, width, fill, ink } of tags) {
    shapes.push({ path: boxPath(left, OVERVIEW_HEIGHT + 2, width, height - 5), fill });
    shapes.push(label(fonts.small, text, left + 6, OVERVIEW_HEIGHT + 2, height - 5, ink));
  }
}

export function paintLegend({ width, height, plotLeft, layout }: Timeline, { picture, palette, fonts }: Frame): void {
  const { pixels, css } = palette;
  const top = height - LEGEND_HEIGHT;
  picture.box(0, top, width, LEGEND_HEIGHT, pixels.surface);
  picture.box(0, top, width, 1, pixels.border);
  const shapes = picture.layer(0, top, width, LEGEND_HEIGHT);
  let x = width > plotLeft + 960 ? plotLeft : 8;
  const say = (text: string, indent: number): void => {
    shapes.push(label(fonts.small, text, x + indent, top + 1, LEGEND_HEIGHT - 1, css.muted));
    x = Math.round(x + indent + fonts.small.width(text) + 14);
  };
  say("Ranks and devices:", 0);
  for (const key of ["compute", "copy", "communication", "idle"] as const) {
    picture.box(x, top + 6, 11, 11, key === "idle" ? pixels.border : pixels[key]);
    picture.box(x + 1, top + 7, 9, 9, pixels[key]);
    say(key, 15);
  }
  if (layout.sizes.rank < STACKED_HEIGHT + 1) {
    for (let at = 0; at < 32; at++) picture.box(x + at, top + 6, 1, 11, palette.ramp[at * 8]!);
    say("compute to communication", 36);
  }
  x += 14;
  shapes.push({ path: markPath("longest", x + 5, top + 9, 4), fill: css.text });
  say("rare long event", 14);
  shapes.push({ path: markPath("gap", x + 5, top + 15, 4), fill: css.gap });
  say("rare gap", 14);
  const [left, right, y, bottom] = [x, x + 20, top + 6, top + 17].map((length) => picture.device(length)) as [
    number,
    number,
    number,
    number,
  ];
  picture.fill(left, right, y, bottom, palette.solid[0]!);
  picture.stripe(left, right, y, bottom, palette.stripe[0]!, 0);
  say("unfinished", 24);
}
