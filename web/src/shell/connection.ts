// Notices when the server is out of reach, says so, and carries on when it is back.

import type { Client } from "../api/client.js";
import { el } from "../shared/dom.js";
import { type Messages, isTokenRefused } from "./messages.js";

/** An idle page asks now and then, so that a dropped tunnel shows before the next click. */
const HEARTBEAT_MS = 10_000;
const RETRY_MS = 1000;

const TEXTS = {
  lost: [
    "The server cannot be reached.",
    "If an SSH tunnel has dropped, start it again: this page carries on by itself.",
  ],
  restarted: ["The server was restarted.", "It may now hold another trace. Reloading keeps this view."],
  refused: [
    "The server refuses this page's token.",
    "It was probably restarted: open the URL that it printed. To keep this view, add the part from # on.",
  ],
};
type Health = keyof typeof TEXTS | "fine";

export class Connection {
  onBack: () => void = () => undefined;
  private health: Health = "fine";
  private timer: number | undefined;
  private isAsking = false;
  private hasLostRequests = false;

  constructor(
    private readonly client: Client,
    private readonly messages: Messages,
    private readonly instance: string,
  ) {
    const suspect = (): void => {
      this.hasLostRequests = true;
      if (this.health === "fine") void this.ask();
    };
    client.onContact = (isReachable) => isReachable || suspect();
    messages.onLost = suspect;
    this.askLater();
  }

  private askLater(): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => void this.ask(), this.health === "lost" ? RETRY_MS : HEARTBEAT_MS);
  }

  private async ask(): Promise<void> {
    if (this.isAsking) return;
    this.isAsking = true;
    const health = await this.client.call("status", {}).then(
      ({ instance }): Health => (instance === this.instance ? "fine" : "restarted"),
      (error): Health => (isTokenRefused(error) ? "refused" : "lost"),
    );
    this.show(health);
    if (health === "fine" && this.hasLostRequests) {
      this.hasLostRequests = false;
      this.onBack();
      // If only some requests fail, asking again at once would go round without a pause.
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    this.isAsking = false;
    if (health === "fine" && this.hasLostRequests) void this.ask();
    else this.askLater();
  }

  private show(health: Health): void {
    if (health === this.health) return;
    this.health = health;
    if (health === "fine") {
      this.messages.setBanner();
      return this.messages.tell("The server is back.");
    }
    const [cause, remedy] = TEXTS[health];
    const reload = health === "restarted" && el("button", { onclick: () => location.reload() }, "Reload");
    this.messages.setBanner(el("strong", {}, cause), " ", remedy, " ", reload);
  }
}
