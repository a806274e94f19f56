// A table that is sorted by a click on a heading, and walked with the arrow keys.

import { type Attributes, type Child, el } from "../shared/dom.js";
import type { Frame } from "./frame.js";
import { UP_AND_DOWN, roving } from "./roving.js";

export interface Column<Row> {
  title: string;
  /** A `number` stands to the right and sorts downwards at first. A `wide` one takes the room that is left. */
  type: "number" | "text" | "wide";
  cell: (row: Row) => Child;
  /** What to sort by; `null` is unknown, and comes last. */
  order?: (row: Row) => number | string | null;
  /** Whether the first click sorts upwards although it is a number. */
  rises?: boolean;
}

export interface Sort {
  title: string;
  descending: boolean;
}

export interface Table<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  /** Until the user chooses another. */
  sort?: Sort;
  /** Whether `rows` are in their final order, as when the server sorts them. */
  isSorted?: boolean;
  attributes?: (row: Row) => Attributes;
  /** On a click, and on Enter unless there is an `onOpen`. */
  onPick?: (row: Row) => void;
  /** On a double click or Enter. */
  onOpen?: (row: Row) => void;
  /** When the arrow keys reach a row. */
  onMove?: (row: Row) => void;
}

/** The option `sort` is a column's title, after a minus if it descends. */
export function sortOf<Row>(frame: Frame, columns: Column<Row>[], fallback?: Sort): Sort | undefined {
  const text = frame.get("sort") ?? "";
  const sort = { title: text.replace(/^-/, ""), descending: text.startsWith("-") };
  return columns.some(({ title, order }) => order && title === sort.title) ? sort : fallback;
}

export function sorted<Row>(rows: Row[], columns: Column<Row>[], sort: Sort | undefined): Row[] {
  const order = columns.find(({ title }) => title === sort?.title)?.order;
  if (!order) return rows;
  const sign = sort?.descending ? -1 : 1;
  return rows.toSorted((first, second) => {
    const [a, b] = [order(first), order(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return a < b ? -sign : a > b ? sign : 0;
  });
}

function heading<Row>(frame: Frame, column: Column<Row>, sort: Sort | undefined): HTMLElement {
  const { title, type } = column;
  if (!column.order) return el("th", { class: type, scope: "col" }, title);
  const isSorted = sort?.title === title;
  const descends = isSorted ? !sort.descending : type === "number" && !column.rises;
  const onclick = (): void => frame.set({ sort: (descends ? "-" : "") + title });
  const direction = isSorted ? (sort.descending ? "descending" : "ascending") : null;
  const button = el("button", { "data-key": `sort ${title}`, onclick }, title);
  return el("th", { class: type, scope: "col", "aria-sort": direction }, button);
}

export function table<Row>(frame: Frame, spec: Table<Row>): HTMLTableElement {
  const { columns, onPick, onOpen = onPick, onMove } = spec;
  const sort = sortOf(frame, columns, spec.sort);
  const rows = spec.isSorted ? spec.rows : sorted(spec.rows, columns, sort);
  const lines = rows.map((row) =>
    el(
      "tr",
      {
        onclick: () => onPick?.(row),
        ondblclick: () => spec.onOpen?.(row),
        onkeydown: ({ key }) => key === "Enter" && onOpen?.(row),
        ...spec.attributes?.(row),
      },
      columns.map(({ type, cell }) => el("td", { class: type }, cell(row))),
    ),
  );
  const body = el("tbody", { class: onPick && "pickable" }, lines);
  if (onPick) roving(body, lines, UP_AND_DOWN, (at) => onMove?.(rows[at] as Row));
  const headings = columns.map((column) => heading(frame, column, sort));
  return el(
    "table",
    { "aria-label": spec.label, role: onPick && "grid" },
    el("thead", {}, el("tr", {}, headings)),
    body,
  );
}
