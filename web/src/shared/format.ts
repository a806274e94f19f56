// Numbers in words. They read the same in every locale, as the command line's do.

export const UNKNOWN = "n/a";

const TIME_UNITS = ["ns", "µs", "ms", "s"];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

/** Three digits in the largest unit that fits; the smallest unit has no fractions. */
function scaled(value: number, units: string[], factor: number): string {
  let unit = 0;
  for (; unit < units.length - 1 && Math.abs(value) >= factor - 0.5; unit++) value /= factor;
  const size = Math.abs(value);
  return `${value.toFixed(unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

/** `12.3 ms` */
export function duration(ns: number | null): string {
  return ns === null ? UNKNOWN : scaled(ns, TIME_UNITS, 1000);
}

/** `1.234 567 890 s`: a place on the axis, with the groups of digits that tell times `stepNs` apart. */
export function instant(ns: number, stepNs = 1): string {
  const digits = String(Math.abs(Math.round(ns))).padStart(10, "0");
  const groups = stepNs >= 1e9 ? 0 : stepNs >= 1e6 ? 1 : stepNs >= 1e3 ? 2 : 3;
  const fraction = [-9, -6, -3].slice(0, groups).map((at) => digits.slice(at, at + 3 || undefined));
  return `${Math.round(ns) < 0 ? "-" : ""}${digits.slice(0, -9)}${groups ? "." : ""}${fraction.join(" ")} s`;
}

/** `1,234,567` */
export function count(value: number | null): string {
  return value === null ? UNKNOWN : value.toLocaleString("en-US");
}

/** `1 event`, `1,200 events` */
export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** `1.50 MiB` */
export function bytes(value: number | null): string {
  return value === null ? UNKNOWN : scaled(value, BYTE_UNITS, 1024);
}

/** `12.3%`, from a share of 1. */
export function percent(share: number | null, decimals = 1): string {
  return share === null ? UNKNOWN : `${(share * 100).toFixed(decimals)}%`;
}

/** `1.23M`: a counter's value, whatever its unit. */
export function compact(value: number): string {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e15)) return value.toExponential(1);
  const thousands = size < 999.5 ? 0 : Math.floor(Math.log10(size / 0.9995) / 3);
  return `${Number((value / 1000 ** thousands).toPrecision(3))}${["", "k", "M", "G", "T", "P"][thousands]}`;
}
