// What every panel has: a row of tools, a body, options in the URL, and one request at a time.

import { type CallOptions, Refused, Unreachable } from "../api/client.js";
import type { EventRef, Interval, Progress, Routes, Run } from "../api/types.js";
import { type Child, el, fill } from "../shared/dom.js";
import { percent } from "../shared/format.js";
import type { PanelHost } from "./host.js";
import { eventKey, message, sentence } from "./parts.js";

export interface Panel {
  /** In the URL, and before each of its options there. */
  id: string;
  title: string;
  /** What it can be limited to: the selected interval and rows, the interval alone, or neither. */
  follows: "rows" | "interval" | null;
  /** Builds the tools. The result is called whenever the panel is in view and anything has changed. */
  create(frame: Frame): () => void;
}

/** The status of a request that the trace has no answer to, which is no fault. */
const UNANSWERABLE = 422;

/** `null` is an option's default. */
export type Options = Record<string, string | null>;

export function store(host: PanelHost, panel: string, options: Options): void {
  for (const [option, value] of Object.entries(options)) host.setSetting(`${panel}.${option}`, value);
}

export class Frame {
  readonly tools = el("div", { class: "tools" });
  readonly body = el("div", { class: "body" });
  readonly element: HTMLElement;
  /** Bring the tools into line with the options. */
  readonly syncs: (() => void)[] = [];
  private readonly progress = el("div", { class: "working", role: "status" });
  private readonly optionsRead = new Set<string>();
  private request: { key: string; abort: AbortController; answer?: { value: unknown } } | null = null;
  /** The options that the body was drawn with. */
  private drawnWith: string | null = null;
  private picked: string | null = null;

  constructor(
    readonly host: PanelHost,
    private readonly id: string,
    /** Sets options of a panel, and shows it. */
    readonly open: (panel: string, options: Options) => void,
    /** Updates the panel that is in view. */
    readonly refresh: () => void,
  ) {
    const attributes = { id: `panel-${id}`, role: "tabpanel", "aria-labelledby": `tab-${id}`, hidden: true };
    this.element = el("section", attributes, this.tools, this.body, this.progress);
  }

  get run(): Run {
    return this.host.trace.runs[this.host.scope().run] as Run;
  }

  get interval(): Interval {
    const { run, from, to } = this.host.scope();
    return { run, from, to };
  }

  get(option: string): string | null {
    this.optionsRead.add(option);
    return this.host.setting(`${this.id}.${option}`);
  }

  set(options: Options): void {
    store(this.host, this.id, options);
    this.refresh();
  }

  /** Selects an event on the timeline, and stays in this panel. */
  pick(run: number, event: EventRef, zoom: boolean): void {
    this.picked = eventKey(event);
    this.host.setSetting("tab", this.id);
    this.host.showEvent(run, { lane: event.lane, index: event.index }, zoom);
  }

  hasPicked(event: EventRef): boolean {
    return this.picked === eventKey(event);
  }

  ask<R extends keyof Routes>(route: R, request: Routes[R][0], draw: (answer: Routes[R][1]) => Child): void {
    this.load([route, request], (options) => this.host.client.call(route, request, options), draw);
  }

  /** Fetches only if `question` has changed, and draws only if it or an option has. */
  load<T>(question: unknown, fetch: (options: CallOptions) => Promise<T>, draw: (answer: T) => Child): void {
    const key = JSON.stringify(question);
    if (this.request?.key === key) {
      const { answer } = this.request;
      if (!answer) return;
      if (this.drawnWith !== this.options()) this.draw(() => draw(answer.value as T));
      return this.setBusy(false);
    }
    this.forget();
    const request: Frame["request"] = (this.request = { key, abort: new AbortController() });
    const { signal } = request.abort;
    this.setBusy(true);
    fetch({ signal, onProgress: (progress) => signal.aborted || this.report(progress) })
      .then((value) => {
        if (signal.aborted) return;
        request.answer = { value };
        this.body.scrollTop = 0;
        this.draw(() => draw(value));
        this.setBusy(false);
      })
      .catch((error: unknown) => signal.aborted || this.fail(error));
  }

  /** Shows something that needs no request. */
  show(content: Child): void {
    this.forget();
    this.draw(() => content);
    this.setBusy(false);
  }

  /** Replaces the body. The keyboard stays on the element with the same `data-key`. */
  draw(content: () => Child): void {
    const focused = document.activeElement;
    const key = this.body.contains(focused) ? (focused as HTMLElement).dataset.key : undefined;
    const scrolled = [...this.body.querySelectorAll(".scroller")].map((one) => one.scrollLeft);
    fill(this.body, content());
    this.drawnWith = this.options();
    this.body.querySelectorAll(".scroller").forEach((one, at) => (one.scrollLeft = scrolled[at] ?? 0));
    if (key !== undefined) this.find(key)?.focus({ preventScroll: true });
  }

  find(key: string): HTMLElement | null {
    return this.body.querySelector(`[data-key="${CSS.escape(key)}"]`);
  }

  /** The next update draws again, as after a change of theme. */
  invalidate(): void {
    this.drawnWith = null;
  }

  /** The next update asks again. */
  forget(): void {
    this.request?.abort.abort();
    this.request = null;
  }

  /** Gives up what has not been answered, as when the panel goes out of view. */
  pause(): void {
    if (!this.request?.answer) this.forget();
    this.setBusy(false);
  }

  setBusy(isBusy: boolean): void {
    if (isBusy && this.element.ariaBusy !== "true") this.report({ stage: "Working", share: null });
    this.element.setAttribute("aria-busy", String(isBusy));
  }

  private options(): string {
    return JSON.stringify([...this.optionsRead].map((option) => this.get(option)));
  }

  private report({ stage, share }: Progress): void {
    const words = stage.charAt(0).toUpperCase() + stage.slice(1);
    fill(
      this.progress,
      el("progress", { value: share }),
      share === null ? `${words}…` : `${words}, ${percent(share, 0)}`,
    );
  }

  fail(error: unknown): void {
    const again = el("button", { onclick: this.refresh }, "Try again");
    if (error instanceof Unreachable) {
      return this.show(message("The server cannot be reached.", "This fills in when it is back.", again));
    }
    if (!(error instanceof Refused)) reportError(error);
    const [cause = "", ...remedy] = (error instanceof Error ? error.message : String(error)).split("\n");
    const box = message(sentence(cause), sentence(remedy.join(" ").replace(/^help: /, "")), again);
    box.role = "alert";
    box.classList.toggle("failure", !(error instanceof Refused && error.status === UNANSWERABLE));
    this.show(box);
  }
}
