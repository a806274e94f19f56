// What the page has to say: a banner that stays, a notice that goes, and words for screen readers.

import { Refused, Unreachable } from "../api/client.js";
import { type Child, el, fill } from "../shared/dom.js";
import type { Voice } from "../timeline/timeline.js";

const NOTICE_MS = 5000;
const ERROR_MS = 15_000;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function isTokenRefused(error: unknown): boolean {
  return error instanceof Refused && (error.status === 401 || error.status === 403);
}

export class Messages implements Voice {
  readonly banner = el("div", { class: "banner", role: "alert", hidden: true });
  readonly notice = el("div", { class: "notice", hidden: true, onclick: () => (this.notice.hidden = true) });
  readonly announcer = el("div", { id: "announcer", class: "unseen", role: "status" });
  /** Told of errors that mean that the server is gone, or is another. */
  onLost: () => void = () => undefined;
  private timer: number | undefined;

  readonly announce = (text: string): void => void (this.announcer.textContent = text);

  readonly tell = (text: string, ms = NOTICE_MS): void => {
    this.announce(text);
    this.notice.textContent = text;
    this.notice.hidden = false;
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => (this.notice.hidden = true), ms);
  };

  readonly report = (error: unknown): void => {
    if (error instanceof Unreachable || isTokenRefused(error)) this.onLost();
    else if (!(error instanceof DOMException && error.name === "AbortError"))
      this.tell(`Error: ${messageOf(error)}`, ERROR_MS);
  };

  /** Without content, takes the banner away. */
  setBanner(...content: Child[]): void {
    fill(this.banner, ...content);
    this.banner.hidden = content.length === 0;
  }
}
