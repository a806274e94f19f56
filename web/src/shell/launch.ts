// The form that records a program and then opens its recording. The server offers it under --allow-launch.

import { type Client, Unreachable } from "../api/client.js";
import type { LaunchForm, Launched, Order } from "../api/types.js";
import { type Child, el } from "../shared/dom.js";
import { messageOf } from "./messages.js";

const POLL_MS = 400;

const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, POLL_MS));
const field = (label: string, input: HTMLElement): Child => el("label", { class: "field" }, label, input);

export class Launch {
  readonly element: HTMLElement;
  private readonly command = el("input", { required: true, placeholder: "python train.py", spellcheck: "false" });
  private readonly folder = el("input", { required: true, spellcheck: "false" });
  private readonly environment = el("textarea", { rows: 3, placeholder: "NAME=VALUE", spellcheck: "false" });
  private readonly traces: HTMLInputElement[];
  private readonly start = el("button", {}, "Record");
  private readonly stop = this.button("Stop", () => this.client.call("launch-stop", {}));
  private readonly open = this.button("Open the recording", () => this.openRecording());
  private readonly state = el("p", { role: "status" });
  private readonly output = el("pre", { hidden: true, tabindex: 0, "aria-label": "The program's output" });

  constructor(
    private readonly client: Client,
    private readonly instance: string,
    { folder, traces }: LaunchForm,
  ) {
    this.folder.value = folder;
    this.traces = traces.map(({ name, is_default }) => el("input", { type: "checkbox", name, checked: is_default }));
    const choices = traces.map(({ name, about }, at) => el("label", { title: about }, this.traces[at], ` ${name}`));
    const submit = (event: Event): void => {
      event.preventDefault();
      this.attempt(async () => this.follow(await client.call("launch", this.order())));
    };
    this.element = el(
      "form",
      // Typing here is not meant for the timeline.
      { class: "launch", onsubmit: submit, onkeydown: (event) => event.stopPropagation() },
      field("Command line", this.command),
      field("Working folder", this.folder),
      field("Environment", this.environment),
      el("fieldset", {}, el("legend", {}, "What to trace"), choices),
      el("div", {}, this.start, " ", this.stop, " ", this.open),
      this.state,
      this.output,
    );
    this.attempt(async () => this.resume(await client.call("launch-status", {})));
  }

  private button(text: string, act: () => Promise<unknown>): HTMLButtonElement {
    return el("button", { type: "button", hidden: true, onclick: () => this.attempt(act) }, text);
  }

  private attempt(act: () => Promise<unknown>): void {
    act().catch((error: unknown) => (this.state.textContent = messageOf(error)));
  }

  private order(): Order {
    const traces = this.traces.filter((box) => box.checked).map((box) => box.name);
    return { command: this.command.value, folder: this.folder.value, environment: this.environment.value, traces };
  }

  /** Shows the latest program again, as after a reload. */
  private async resume(launched: Launched | null): Promise<void> {
    if (!launched) return;
    const { command, folder, environment, traces } = launched.order;
    [this.command.value, this.folder.value, this.environment.value] = [command, folder, environment];
    for (const box of this.traces) box.checked = traces.includes(box.name);
    if (launched.is_running) await this.follow(launched);
    else this.show(launched);
  }

  private show({ is_running, failure, recording, output }: Launched): void {
    [this.start.disabled, this.stop.hidden, this.open.hidden] = [is_running, !is_running, is_running || !recording];
    const ending = failure === null ? "The program has ended." : `The program ended with ${failure}.`;
    this.state.textContent = is_running ? "Recording…" : `${ending} ${recording ?? "Nothing was recorded."}`;
    if (this.output.textContent === output) return;
    [this.output.hidden, this.output.textContent] = [output === "", output];
    this.output.scrollTop = this.output.scrollHeight;
  }

  /** A program that failed leaves its output on the screen. */
  private async follow(first: Launched | null): Promise<void> {
    let launched = first;
    while (launched?.is_running) {
      this.show(launched);
      await pause();
      launched = await this.client.call("launch-status", {}).catch((error: unknown) => {
        if (error instanceof Unreachable) return launched;
        throw error;
      });
    }
    if (launched) this.show(launched);
    if (launched?.recording && launched.failure === null) await this.openRecording();
  }

  /** The server starts anew, on the same address and with the same token. */
  private async openRecording(): Promise<void> {
    await this.client.call("launch-open", {});
    this.state.textContent = "Opening the recording…";
    const ask = (): Promise<string> =>
      this.client.call("status", {}).then(
        ({ instance }) => instance,
        () => this.instance,
      );
    do await pause();
    while ((await ask()) === this.instance);
    history.replaceState(null, "", location.pathname + location.search);
    location.reload();
  }
}
