// The tabs under the timeline. Only the panel in view asks the server for anything.

import type { RowKind, Run } from "../api/types.js";
import { el } from "../shared/dom.js";
import { callTree } from "./call-tree.js";
import { coverage } from "./coverage.js";
import { details } from "./details.js";
import { diff } from "./diff.js";
import { efficiency } from "./efficiency.js";
import { events } from "./events.js";
import { findings } from "./findings.js";
import { flameGraph } from "./flame-graph.js";
import { Frame, type Options, type Panel, store } from "./frame.js";
import { histograms } from "./histograms.js";
import type { Change, PanelHost } from "./host.js";
import { matrix } from "./matrix.js";
import "./panels.css";
import "./plots.css";
import { analyze, stats } from "./reports.js";
import { LEFT_AND_RIGHT, roving } from "./roving.js";

/** An interval that is being dragged is asked about only when it rests. */
const REST_MS = 120;
/** Findings and differences read the whole trace again, so a larger one waits to be asked. */
const EAGER_EVENTS = 2_000_000;

/** A run with none of these rows, as one of OS calls alone, has no findings. */
const JUDGED_ROWS: (RowKind | undefined)[] = ["stream", "cuda_api", "mpi", "nvtx", "state"];

function opensOnFindings(runs: Run[]): boolean {
  const size = runs.reduce((sum, run) => sum + run.events, 0);
  return size <= EAGER_EVENTS && runs.every((run) => run.nodes.some(({ kind }) => JUDGED_ROWS.includes(kind)));
}

interface Tab {
  panel: Panel;
  button: HTMLElement;
  frame: Frame;
  update: () => void;
}

class Dock {
  private readonly tabs: Tab[];
  private readonly covers = el("div", { class: "coverage" });
  private readonly isEager: boolean;
  private isInView = false;
  private timer: number | undefined;
  /** The selected event and the run as of the last update. */
  private selected: string;
  private run = 0;
  /** What has changed since the last update. */
  private changes = new Set<Change>();

  constructor(
    container: HTMLElement,
    private readonly host: PanelHost,
  ) {
    const panels = [findings, details, events, stats, analyze, efficiency, flameGraph, callTree, histograms, matrix];
    this.tabs = [...(host.trace.runs.length > 1 ? [diff] : []), ...panels].map((panel) => this.createTab(panel));
    this.isEager = opensOnFindings(host.trace.runs);
    this.selected = JSON.stringify(host.selectedEvent());
    const buttons = this.tabs.map((tab) => tab.button);
    const list = el("div", { role: "tablist", "aria-label": "Panels" }, buttons);
    roving(list, buttons, LEFT_AND_RIGHT, (at) => this.open(this.tabs[at]?.panel.id ?? "", {}));
    const frames = this.tabs.map((tab) => tab.frame.element);
    const stage = el("div", { class: "stage" }, frames);
    container.append(el("div", { class: "panels" }, el("div", { class: "strip" }, list, this.covers), stage));
    this.isInView = stage.clientHeight > 0;
    new ResizeObserver(() => {
      const wasInView = this.isInView;
      this.isInView = stage.clientHeight > 0;
      if (this.isInView !== wasInView) this.refresh();
    }).observe(stage);
    host.subscribe((change) => this.notice(change));
    this.refresh();
  }

  private createTab(panel: Panel): Tab {
    const { id, title } = panel;
    const open = (other: string, options: Options): void => {
      this.open(other, options);
      // The element that had the keyboard has just been hidden.
      this.current().button.focus();
    };
    const frame = new Frame(this.host, id, open, () => this.refresh());
    const attributes = { id: `tab-${id}`, role: "tab", "aria-controls": frame.element.id };
    const button = el("button", { ...attributes, onclick: () => this.open(id, {}) }, title);
    return { panel, button, frame, update: panel.create(frame) };
  }

  private current(): Tab {
    const named = (id: string | null): Tab | undefined => this.tabs.find((tab) => tab.panel.id === id);
    const isEager = this.isEager && !this.host.selectedEvent();
    return named(this.host.setting("tab")) ?? ((isEager ? this.tabs[0] : named(details.id)) as Tab);
  }

  private open(panel: string, options: Options): void {
    store(this.host, panel, options);
    this.host.setSetting("tab", panel);
    this.refresh();
  }

  private notice(change: Change): void {
    this.changes.add(change);
    for (const { frame } of this.tabs) {
      if (change === "theme") frame.invalidate();
      if (change === "reconnect") frame.forget();
    }
    const { panel, frame } = this.current();
    const isStale = change === "scope" && panel.follows !== null;
    if (this.isInView) frame.setBusy(true);
    if (isStale) coverage(this.covers, this.host, panel.follows);
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => this.refresh(), isStale ? REST_MS : 0);
  }

  /** An event picked on the timeline opens its details, unless it was picked as the interval or by the URL. */
  private followSelection(): void {
    const selected = this.host.selectedEvent();
    const [text, { run }] = [JSON.stringify(selected), this.host.scope()];
    const isInterval = this.changes.has("scope") && run === this.run;
    const isNew = selected !== null && text !== this.selected && !isInterval && !this.changes.has("settings");
    const { panel, frame } = this.current();
    if (isNew && panel !== events && !frame.hasPicked(selected)) this.host.setSetting("tab", details.id);
    [this.selected, this.run] = [text, run];
    this.changes.clear();
  }

  private refresh(): void {
    clearTimeout(this.timer);
    this.followSelection();
    const current = this.current();
    for (const tab of this.tabs) {
      const { button, frame } = tab;
      button.setAttribute("aria-selected", String(tab === current));
      button.tabIndex = tab === current ? 0 : -1;
      frame.element.hidden = tab !== current;
      if (tab !== current || !this.isInView) frame.pause();
    }
    coverage(this.covers, this.host, current.panel.follows);
    if (!this.isInView) return;
    for (const sync of current.frame.syncs) sync();
    current.update();
  }
}

export function mountPanels(container: HTMLElement, host: PanelHost): void {
  new Dock(container, host);
}
