// Small pieces that several panels show.

import type { EventRef } from "../api/types.js";
import { type Child, el } from "../shared/dom.js";
import { count, duration } from "../shared/format.js";
import type { PanelHost } from "./host.js";

/** Text from a trace, short enough to lay out, and with nothing in it that reorders its neighbours. */
export function oneLine(text: string, longest = 400): string {
  const cut = text.length > longest ? `${text.slice(0, longest)}…` : text;
  return cut.replace(/\s/g, " ").replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\ufffd");
}

/** Cut where its box ends; the tooltip has more. */
export function clipped(text: string): HTMLElement {
  return el("span", { class: "clipped", title: oneLine(text, 2000) }, oneLine(text));
}

export function swatch(host: PanelHost, name: string): HTMLElement {
  return el("i", { class: "swatch", style: { background: host.colour(name) } });
}

/** A name after its colour on the timeline. */
export function named(host: PanelHost, name: string): HTMLElement {
  return el("span", { class: "named" }, swatch(host, name), clipped(name));
}

/** Rounded, with every digit in the tooltip. */
export function time(ns: number | null): HTMLElement {
  return el("span", { title: ns === null ? null : `${count(ns)} ns` }, duration(ns));
}

/** A figure over a bar whose length is `share`, from 0 to 1. */
export function barred(share: number, figure: Child): HTMLElement {
  return el("span", { class: "barred", style: { "--share": `${Math.min(Math.max(share, 0), 1) * 100}%` } }, figure);
}

/** A bar on a track that stands for 1. */
export function meter(share: number): HTMLElement {
  return el("span", { class: "meter" }, el("i", { style: { width: `${Math.min(share, 1) * 100}%` } }));
}

/** Sentences in which names stand between backticks. */
export function prose(text: string): Child {
  return oneLine(text, 2000)
    .split("`")
    .map((part, at) => (at % 2 ? el("code", {}, part) : part));
}

/** The command line's notes begin in lower case and have no full stop. A first word that may be a name stays. */
export function sentence(text: string): string {
  return text.replace(/^[a-z]+ /, (word) => word.charAt(0).toUpperCase() + word.slice(1)).replace(/[^.?]$/, "$&.");
}

/** Fills a body that has nothing else to show. */
export function message(headline: string, advice = "", ...more: Child[]): HTMLElement {
  const lines = [el("p", {}, prose(headline)), advice && el("p", { class: "muted" }, prose(advice))];
  return el("div", { class: "message" }, lines, more);
}

export function notes(lines: string[]): Child {
  const items = lines.map((line) => el("li", {}, prose(sentence(line))));
  return items.length > 0 && el("ul", { class: "notes" }, items);
}

/** What to say under a headline about having found nothing. */
export function widen(host: PanelHost): string {
  const { from, to, nodes } = host.scope();
  return from === null && to === null && nodes.length === 0 ? "" : "Widen the selection, or clear it.";
}

export function eventKey({ lane, index }: EventRef): string {
  return `${lane},${index}`;
}
