// All that the panels know of the rest of the page.

import type { Client } from "../api/client.js";
import type { EventRef, Scope, Target, Trace } from "../api/types.js";

export type Change = "scope" | "event" | "theme" | "settings" | "reconnect";

export interface PanelHost {
  readonly client: Client;
  readonly trace: Trace;
  /** The selected interval and rows of the run last worked in, on that run's axis. */
  scope(): Scope;
  selectedEvent(): ({ run: number } & EventRef) | null;
  /** Selects an event, unfolds its row and brings it into view; with `zoom`, it fills the view. */
  showEvent(run: number, event: EventRef, zoom: boolean): void;
  /** Zooms to a stretch, and unfolds its node and scrolls to it. */
  showTarget(run: number, target: Target): void;
  /** Sets the interval that the panels follow; `null` for the whole run. */
  selectInterval(run: number, interval: [from: number, to: number] | null): void;
  /** Turns the scope to another run. The interval keeps its place on the screen. */
  selectRun(run: number): void;
  /** Moves the second run, so that these two times stand one above the other. */
  align(times: [first: number, second: number]): void;
  /** A CSS colour, the same as on the timeline. */
  colour(name: string): string;
  /** Kept in the URL, so anyone may have written it. */
  setting(key: string): string | null;
  setSetting(key: string, value: string | null): void;
  /** `settings` comes when the URL has changed them, and `reconnect` when the server is back. */
  subscribe(listener: (change: Change) => void): void;
}
