// The room for the panels, below the timeline.

import { el } from "../shared/dom.js";
import { type Store, clamp } from "../timeline/state.js";
import { iconButton } from "./icons.js";

/** In pixels. Shut, only the panels' tabs show. */
const HEIGHT = { shut: 32, least: 100, usual: 300, leftOver: 160, step: 24 };

export function dock(store: Store): { element: HTMLElement; container: HTMLElement } {
  const most = (): number => Math.max(HEIGHT.least, innerHeight - HEIGHT.leftOver);
  const height = (): number => {
    const wanted = store.state.dock ?? Math.min(HEIGHT.usual, Math.round(innerHeight * 0.35));
    return store.state.isDockShut ? HEIGHT.shut : clamp(wanted, HEIGHT.least, most());
  };
  const resize = (to: number): void =>
    store.update(to < HEIGHT.least ? { isDockShut: true } : { isDockShut: false, dock: Math.min(to, most()) });
  const flip = (): void => store.update({ isDockShut: !store.state.isDockShut });
  const open = (): void => store.update({ isDockShut: false });

  const handle: HTMLElement = el("div", {
    class: "dock-handle",
    role: "separator",
    tabindex: 0,
    "aria-label": "Height of the panels",
    onpointerdown: (event) => {
      event.preventDefault();
      handle.setPointerCapture(event.pointerId);
    },
    onpointermove: ({ pointerId, clientY }) => handle.hasPointerCapture(pointerId) && resize(innerHeight - clientY),
    ondblclick: flip,
    onkeydown: ({ key }) => {
      if (key === "ArrowUp") resize(Math.max(HEIGHT.least, height() + HEIGHT.step));
      if (key === "ArrowDown") resize(height() - HEIGHT.step);
      if (key === "Enter") flip();
    },
  });
  const button = iconButton("down", "Show or hide the panels (B)", flip);
  const container = el("div", {
    class: "dock-panels",
    onclick: open,
    onkeydown: ({ key }) => key === "Enter" && open(),
  });
  const element = el("section", { class: "dock", "aria-label": "Panels" }, handle, container, button);

  const show = (): void => {
    element.style.height = `${height() + 1}px`;
    container.toggleAttribute("data-collapsed", store.state.isDockShut);
    button.ariaExpanded = String(!store.state.isDockShut);
    [handle.ariaValueMin, handle.ariaValueNow, handle.ariaValueMax] = [
      String(HEIGHT.shut),
      String(height()),
      String(most()),
    ];
  };
  store.watch(["dock", "isDockShut"], show);
  addEventListener("resize", show);
  show();
  return { element, container };
}
