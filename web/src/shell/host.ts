// Joins the panels to the timeline.

import type { Change, PanelHost } from "../panels/host.js";
import { nameColour } from "../timeline/colours.js";
import { reveal } from "../timeline/rows/arrange.js";
import { confined } from "../timeline/state.js";
import type { Timeline } from "../timeline/timeline.js";

export function panelHost(timeline: Timeline): { host: PanelHost; notify: (change: Change) => void } {
  const { client, trace, store, selection, camera } = timeline;
  const listeners: ((change: Change) => void)[] = [];
  const notify = (change: Change): void => listeners.forEach((listener) => listener(change));
  const notifyOfChanges = (change: Change, read: () => unknown): (() => void) => {
    let last = JSON.stringify(read());
    return () => {
      const now = JSON.stringify(read());
      if (now === last) return;
      last = now;
      notify(change);
    };
  };
  store.watch(
    ["interval", "rows", "run", "shift"],
    notifyOfChanges("scope", () => selection.scope()),
  );
  store.watch(
    ["event"],
    notifyOfChanges("event", () => store.state.event),
  );

  const host: PanelHost = {
    client,
    trace,
    scope: () => selection.scope(),
    selectedEvent: () => store.state.event,
    showEvent: (run, event, zoom) => selection.show(run, event, zoom ? "fill" : "keep"),
    showTarget: (run, { from, to, node }) => {
      const offset = node === null ? run * store.state.shift : timeline.offset(run, node);
      camera.frame({ from: from + offset, to: to + offset });
      if (node === null) return;
      reveal(timeline, run, node);
      timeline.showsFocus = true;
      timeline.focusOn(timeline.placeOf(run, node));
    },
    selectInterval: (run, interval) => {
      selection.selectInterval(run, interval && { from: interval[0], to: interval[1] });
      if (!interval) store.update({ rows: [] });
    },
    selectRun: (run) => store.update({ run }),
    align: ([first, second]) => {
      store.update({ shift: Math.round(first - second) });
      store.update(confined(store.state, camera.whole));
    },
    colour: nameColour,
    setting: (key) => store.state.settings.get(key) ?? null,
    setSetting: (key, value) => {
      const settings = new Map(store.state.settings);
      if (value === null) settings.delete(key);
      else settings.set(key, value);
      store.update({ settings });
    },
    subscribe: (listener) => listeners.push(listener),
  };
  return { host, notify };
}
