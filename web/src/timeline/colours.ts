// The colours of names, and those of the theme as the canvas needs them.

// Most are from Paul Tol's "light" scheme, which is made for colour-blind readers and for dark
// text on top. The warm ones are kept for communication, which is orange in the heat lanes too.
const WORK = ["#77aadd", "#99ddff", "#44bb99", "#bbcc33", "#b8a6e6", "#ffaabb", "#8fd9c4", "#a9bfd1", "#eedd88"];
const COMMUNICATION = ["#f0a132", "#ee8866", "#f7bd72"];
export const NAME_COLOURS = [...WORK, ...COMMUNICATION];

/** An index into `NAME_COLOURS` that depends on the name alone, so it holds across runs. */
export function colourIndex(name: string): number {
  // Tiles have only the start of a long name, and each name must come out the same everywhere.
  // Without its numbers, `step 7` looks like `step 8`.
  const stem = name.slice(0, 160).replace(/(?<=[ =#:])\d+|#/g, "");
  let hash = 0x811c9dc5;
  for (let at = 0; at < stem.length; at++) hash = Math.imul(hash ^ stem.charCodeAt(at), 0x01000193);
  hash = (hash ^ (hash >>> 15)) >>> 0;
  return /^(nccl|rccl|mpi_)/i.test(name) ? WORK.length + (hash % COMMUNICATION.length) : hash % WORK.length;
}

export function nameColour(name: string): string {
  return NAME_COLOURS[colourIndex(name)] ?? "";
}

/** A colour as the four bytes of a pixel, of which red is the lowest. */
export type Pixel = number;

export function pixel(hex: string): Pixel {
  // The bundler shortens `#ffffff` to `#fff`.
  const value = parseInt(hex.length === 4 ? hex.slice(1).replace(/./g, "$&$&") : hex.slice(1), 16);
  return 0xff000000 | ((value & 0xff) << 16) | (value & 0xff00) | (value >> 16);
}

export function hex(colour: Pixel): string {
  return `#${[0, 8, 16].map((shift) => ((colour >> shift) & 0xff).toString(16).padStart(2, "0")).join("")}`;
}

/** `share` of `over`, and the rest of `under`. */
export function mix(under: Pixel, over: Pixel, share: number): Pixel {
  const part = (shift: number): number =>
    Math.round(((under >> shift) & 0xff) * (1 - share) + ((over >> shift) & 0xff) * share) << shift;
  return 0xff000000 | part(0) | part(8) | part(16);
}

const VARIABLES = [
  ...["bg", "surface", "hover", "border", "grid", "text", "muted", "accent", "on-accent", "selected"],
  ...["compute", "copy", "communication", "mixed", "idle", "on-name", "gap"],
] as const;
type Variable = (typeof VARIABLES)[number];

export interface Palette {
  css: Record<Variable, string>;
  pixels: Record<Variable, Pixel>;
  /** For each of `NAME_COLOURS`, and last for names that a search does not match. */
  solid: Int32Array;
  faint: Int32Array;
  edge: Int32Array;
  hairline: Int32Array;
  stripe: Int32Array;
  /** From all compute to all communication. A plain blend of blue and orange would pass through grey. */
  ramp: Int32Array;
  font: string;
}

export const UNMATCHED = NAME_COLOURS.length;

export function readPalette(): Palette {
  const style = getComputedStyle(document.documentElement);
  const each = <T>(make: (value: string) => T): Record<Variable, T> => {
    const entries = VARIABLES.map((name) => [name, make(style.getPropertyValue(`--${name}`).trim())]);
    return Object.fromEntries(entries) as Record<Variable, T>;
  };
  const pixels = each(pixel);
  const solid = Int32Array.from([...NAME_COLOURS.map(pixel), mix(pixels.bg, pixels.border, 0.6)]);
  const edge = solid.map((colour, at) => mix(colour, pixels["on-name"], at === UNMATCHED ? 0.12 : 0.35));
  return {
    css: each(String),
    pixels,
    solid,
    faint: solid.map((colour) => mix(pixels.bg, colour, 0.55)),
    edge,
    hairline: edge.map((colour) => mix(pixels.bg, colour, 0.65)),
    stripe: solid.map((colour, at) => mix(colour, pixel("#fff"), at === UNMATCHED ? 0.1 : 0.55)),
    ramp: Int32Array.from({ length: 256 }, (_, at) =>
      at < 128
        ? mix(pixels.compute, pixels.mixed, at / 128)
        : mix(pixels.mixed, pixels.communication, (at - 128) / 127),
    ),
    font: style.getPropertyValue("--sans").trim(),
  };
}
