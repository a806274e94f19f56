// The events as a table. A few hundred rows are held at a time, and others come as it is scrolled.

import type { EventRef, Routes, TraceEvent } from "../api/types.js";
import { type Child, el, fill } from "../shared/dom.js";
import { count, counted, duration, instant } from "../shared/format.js";
import { pathLabel } from "../shared/nodes.js";
import { type Choice, textBox } from "./controls.js";
import { kindChoice, listed } from "./filter.js";
import type { Frame, Panel } from "./frame.js";
import { clipped, eventKey, message, named, oneLine, time, widen } from "./parts.js";
import { type Column, sortOf, table } from "./table.js";

type Request = Routes["events"][0];
type Rows = Routes["events"][1];
type Query = Omit<Request, "anchor" | "before" | "after">;

/** Rows on each side of the anchor. More are fetched when the view comes within `MARGIN` of an end. */
const [REACH, MARGIN] = [120, 30];
const BY_START = { title: "Start", descending: false };

class EventList {
  private readonly text: Choice<string>;
  private readonly kinds: Choice<string[] | undefined>;
  private readonly chips = el("span", { class: "chips" });
  private readonly tally = el("span", { class: "tally muted", role: "status" });
  private readonly top = el("button", { hidden: true, onclick: () => this.goTo(null) }, "To the top");
  private shown: { query: Query; rows: Rows } | null = null;
  private moving: AbortController | null = null;
  /** The selected event as of the last update. */
  private selected = "";

  constructor(private readonly frame: Frame) {
    this.text = textBox(frame, "text", "Filter by name");
    this.kinds = kindChoice(frame);
    fill(frame.tools, this.text.element, this.kinds.element, this.chips, this.tally, this.top);
    frame.body.addEventListener("scroll", () => this.scrolled());
  }

  update(): void {
    const { host } = this.frame;
    const query = this.query();
    const selected = host.selectedEvent();
    const anchor = selected?.run === query.run ? { lane: selected.lane, index: selected.index } : null;
    const key = anchor ? eventKey(anchor) : "";
    const isNew = key !== this.selected;
    this.selected = key;
    this.showChips(query);
    if (this.shown && JSON.stringify(this.shown.query) !== JSON.stringify(query)) {
      this.shown = null;
      this.moving?.abort();
    }
    const first = { ...query, anchor: null, before: 0, after: REACH };
    const wasShown = this.shown !== null;
    this.frame.ask("events", first, (rows) => {
      this.shown ??= { query, rows };
      if (anchor && isNew && !wasShown) queueMicrotask(() => this.reveal(anchor));
      return this.content();
    });
    this.mark();
    if (anchor && isNew && wasShown) this.reveal(anchor);
  }

  private columns(): Column<TraceEvent>[] {
    const { host, run } = this.frame;
    // The server sorts, so `order` only says that it can.
    const order = (): null => null;
    const length = (event: TraceEvent): Child => [event.unfinished && "≥ ", time(event.end - event.start)];
    return [
      { title: "Start", type: "number", rises: true, order, cell: (event) => instant(event.start) },
      { title: "Duration", type: "number", order, cell: length },
      { title: "Name", type: "wide", order, cell: (event) => named(host, event.name) },
      { title: "Kind", type: "text", cell: (event) => event.kind },
      { title: "Row", type: "text", order, cell: (event) => clipped(pathLabel(run, event.node)) },
    ];
  }

  private query(): Query {
    const { title, descending } = sortOf(this.frame, this.columns()) ?? BY_START;
    const filter = listed(this.frame);
    return {
      ...this.frame.host.scope(),
      ...filter,
      text: this.text.value() || undefined,
      kinds: this.kinds.value() ?? filter.kinds,
      sort: title.toLowerCase() as Query["sort"],
      descending,
    };
  }

  private showChips({ name, min_ns = 0, max_ns }: Query): void {
    const chip = (label: string, options: string[]): HTMLElement => {
      const onclick = (): void => this.frame.set(Object.fromEntries(options.map((option) => [option, null])));
      return el(
        "button",
        { class: "chip", title: "Remove this filter", onclick },
        el("span", { class: "clipped" }, label),
        "×",
      );
    };
    const only = name ?? this.frame.get("only");
    fill(
      this.chips,
      only !== null && chip(`Only ${oneLine(only)}`, ["name", "merged", "only"]),
      max_ns !== undefined && chip(`${duration(min_ns)} to ${duration(max_ns)}`, ["durations"]),
    );
  }

  private content(): Child {
    if (!this.shown) return null;
    const { frame } = this;
    const { query, rows } = this.shown;
    this.tell();
    if (rows.total === 0) {
      const isFiltered = [query.text, query.name, query.kinds, query.max_ns].some((one) => one !== undefined);
      return message(isFiltered ? "No event matches the filter." : "No event starts here.", widen(frame.host));
    }
    const element = table(frame, {
      label: "Events",
      columns: this.columns(),
      rows: rows.events,
      sort: BY_START,
      isSorted: true,
      attributes: (event) => ({ "data-key": eventKey(event), "aria-selected": eventKey(event) === this.selected }),
      onPick: (event) => frame.pick(query.run, event, false),
      onMove: (event) => frame.pick(query.run, event, false),
      onOpen: (event) => frame.pick(query.run, event, true),
    });
    element.className = "events";
    return element;
  }

  private mark(): void {
    this.frame.body.querySelector('[aria-selected="true"]')?.setAttribute("aria-selected", "false");
    this.frame.find(this.selected)?.setAttribute("aria-selected", "true");
  }

  private reveal(event: EventRef): void {
    const row = this.frame.find(eventKey(event));
    if (row) row.scrollIntoView({ block: "nearest" });
    else this.goTo(event);
  }

  /** Jumps to an event, or to the top. It stays where it is if the list lacks the event. */
  private goTo(anchor: EventRef | null): void {
    const { frame } = this;
    frame.setBusy(true);
    void this.fetchAround(anchor, (rows) => {
      if (anchor && !rows.events.some((event) => eventKey(event) === eventKey(anchor))) {
        return this.tally.append(". The selected one is not among them");
      }
      this.replace(rows);
      if (anchor) frame.find(eventKey(anchor))?.scrollIntoView({ block: "center" });
      else frame.body.scrollTop = 0;
    });
  }

  private rowHeight(): number {
    return this.frame.body.querySelector("tbody tr")?.getBoundingClientRect().height || Infinity;
  }

  private tell(): void {
    const { total = 0, position = 0 } = this.shown?.rows ?? {};
    const at = position + Math.round(this.frame.body.scrollTop / this.rowHeight());
    this.tally.textContent = counted(total, "event") + (at > 0 ? `, from number ${count(at + 1)}` : "");
    this.top.hidden = at === 0;
  }

  private scrolled(): void {
    if (!this.shown) return;
    this.tell();
    const { body } = this.frame;
    const { total, position, events } = this.shown.rows;
    const height = this.rowHeight();
    const [first, last] = [body.scrollTop / height, (body.scrollTop + body.clientHeight) / height];
    const needsEarlier = position > 0 && first < MARGIN;
    const needsLater = position + events.length < total && last > events.length - MARGIN;
    const middle = events[Math.min(Math.floor((first + last) / 2), events.length - 1)];
    if (this.moving || !middle || !(needsEarlier || needsLater)) return;
    void this.fetchAround({ lane: middle.lane, index: middle.index }, (rows) => {
      const scrollTop = body.scrollTop + (position - rows.position) * height;
      this.replace(rows);
      body.scrollTop = scrollTop;
    });
  }

  private replace(rows: Rows): void {
    if (this.shown) this.shown.rows = rows;
    this.frame.draw(() => this.content());
  }

  private async fetchAround(anchor: EventRef | null, use: (rows: Rows) => void): Promise<void> {
    const { frame, shown } = this;
    if (!shown) return;
    this.moving?.abort();
    const { signal } = (this.moving = new AbortController());
    const request = { ...shown.query, anchor, before: anchor ? REACH : 0, after: REACH };
    try {
      const rows = await frame.host.client.call("events", request, { signal });
      if (signal.aborted) return;
      use(rows);
      frame.setBusy(false);
    } catch (error) {
      if (signal.aborted) return;
      this.shown = null;
      frame.fail(error);
    } finally {
      if (this.moving?.signal === signal) this.moving = null;
    }
  }
}

export const events: Panel = {
  id: "events",
  title: "Events",
  follows: "rows",
  create(frame) {
    const list = new EventList(frame);
    return () => list.update();
  },
};
