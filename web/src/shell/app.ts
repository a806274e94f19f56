// Puts the page together, once the trace is ready.

import type { Client } from "../api/client.js";
import type { Trace } from "../api/types.js";
import { mountPanels } from "../panels/index.js";
import { el, fill } from "../shared/dom.js";
import { shortName } from "../shared/nodes.js";
import { Address, fromFragment } from "../timeline/address.js";
import { Pointer } from "../timeline/input/pointer.js";
import { Tooltip } from "../timeline/input/tooltip.js";
import { Tree } from "../timeline/rows/tree.js";
import { Store } from "../timeline/state.js";
import { Timeline } from "../timeline/timeline.js";
import { Connection } from "./connection.js";
import { dock } from "./dock.js";
import { dialog, helpDialog } from "./help.js";
import { panelHost } from "./host.js";
import { type Controls, bindings, listenForKeys } from "./keys.js";
import type { Messages } from "./messages.js";
import { Search } from "./search.js";
import type { Theme } from "./theme.js";
import { filterBox, toolbar } from "./toolbar.js";

export interface Page {
  parent: HTMLElement;
  client: Client;
  messages: Messages;
  theme: Theme;
}

export function mountApp(
  { parent, client, messages, theme }: Page,
  trace: Trace,
  instance: string,
  form: HTMLElement | null,
): void {
  document.title = `${shortName(trace)} - wakeline`;
  const trees = trace.runs.map((run) => new Tree(run));
  const store = new Store(fromFragment(location.hash, trace, trees));
  const address = new Address(store, trace, trees);
  const timeline = new Timeline(client, trace, trees, store, messages);
  const tooltip = new Tooltip(timeline);
  new Pointer(timeline, tooltip);

  const controls: Controls = {
    search: new Search(timeline),
    filter: filterBox(timeline),
    showHelp: () => help.showModal(),
  };
  const keys = bindings(timeline, controls);
  const help = helpDialog(keys, trace.version);
  listenForKeys(timeline, Object.values(keys).flat());

  const panels = dock(store);
  const scene = el("main", { class: "scene" }, timeline.canvas, tooltip.element);
  const launch = form && dialog("Record a program", form);
  const record = launch && el("button", { onclick: () => launch.showModal() }, "Record…");
  fill(parent, toolbar(timeline, address, theme, controls, record), scene, panels.element, help, launch);
  timeline.canvas.focus({ focusVisible: false });
  timeline.refresh();

  const { host, notify } = panelHost(timeline);
  address.onVisit = () => notify("settings");
  theme.listeners.push(
    () => timeline.retheme(),
    () => notify("theme"),
  );
  new Connection(client, messages, instance).onBack = () => {
    timeline.refresh();
    notify("reconnect");
  };
  // A panel's first question can take the server seconds, so the first picture goes ahead of it.
  void timeline.firstPicture.then(() => mountPanels(panels.container, host));
}
