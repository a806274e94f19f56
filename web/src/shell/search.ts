// Finds events by name, one after the other.

import { el } from "../shared/dom.js";
import { Latest } from "../timeline/latest.js";
import type { Timeline } from "../timeline/timeline.js";
import { iconButton } from "./icons.js";

export class Search {
  readonly input = el("input", {
    type: "search",
    placeholder: "Find events  /",
    "aria-label": "Find events",
    maxlength: 1000,
    spellcheck: "false",
    oninput: () => this.timeline.store.update({ search: this.input.value }),
    onkeydown: (event) => {
      if (event.key === "Enter") this.step(event.shiftKey);
      if (event.key !== "Escape") return;
      // The browser would empty the box, but N needs the text.
      event.preventDefault();
      this.timeline.canvas.focus();
    },
  });
  readonly element = el(
    "div",
    { class: "group", role: "search" },
    this.input,
    iconButton("previous", "Previous match (Shift+N)", () => this.step(true)),
    iconButton("next", "Next match (N)", () => this.step(false)),
  );
  private readonly latest: Latest;

  constructor(private readonly timeline: Timeline) {
    this.latest = new Latest(timeline.report);
    const show = (): void => {
      this.latest.cancel();
      this.input.value = timeline.state.search;
      this.input.ariaInvalid = null;
    };
    timeline.store.watch(["search"], show);
    show();
  }

  /** From the selected event on, or else from the edge of the view. */
  step(backwards: boolean): void {
    const { client, selection, state, tell } = this.timeline;
    if (state.search === "") return this.input.focus();
    const { run, nodes } = selection.scope();
    const after = state.event?.run === run ? { lane: state.event.lane, index: state.event.index } : null;
    const time = Math.round((backwards ? state.to : state.from) - run * state.shift);
    this.latest.run(async (signal) => {
      const request = { run, nodes, text: state.search, backwards, time, after };
      const { event, wrapped } = await client.call("search", request, { signal, onProgress: () => tell("Searching…") });
      this.input.ariaInvalid = event ? null : "true";
      if (!event)
        return tell(`No event ${nodes.length > 0 ? "in the selected rows " : ""}has “${state.search}” in its name.`);
      if (wrapped) tell(`The search went on from the ${backwards ? "end" : "start"}.`);
      selection.show(run, event, "near");
    });
  }
}
