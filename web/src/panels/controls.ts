// Tools whose value is an option of their panel.

import { el, fill } from "../shared/dom.js";
import type { Frame } from "./frame.js";
import { oneLine } from "./parts.js";

const TYPING_MS = 200;

/** The value of an option, or `fallback` if the URL has none of `allowed`. */
export function chosen<T extends string>(frame: Frame, option: string, allowed: Record<T, unknown>, fallback: T): T {
  const value = frame.get(option);
  return value !== null && Object.hasOwn(allowed, value) ? (value as T) : fallback;
}

export interface Choice<T> {
  element: HTMLElement;
  value(): T;
}

/** A list of values with their labels. The first is the default, unless `fallback` names another. */
export function choice<T extends string>(
  frame: Frame,
  option: string,
  label: string,
  labels: Record<T, string>,
  fallback = (): T => Object.keys(labels)[0] as T,
): Choice<T> {
  const options = Object.entries<string>(labels).map(([value, text]) => el("option", { value }, text));
  const onchange = (): void => frame.set({ [option]: element.value || null });
  const element = el("select", { "aria-label": label, title: label, onchange }, options);
  const value = (): T => chosen(frame, option, labels, fallback());
  frame.syncs.push(() => (element.value = value()));
  return { element, value };
}

export function toggle(frame: Frame, option: string, label: string, usual = false): Choice<boolean> {
  const onchange = (): void => frame.set({ [option]: box.checked === usual ? null : String(Number(box.checked)) });
  const box = el("input", { type: "checkbox", onchange });
  const value = (): boolean => (usual ? frame.get(option) !== "0" : frame.get(option) === "1");
  frame.syncs.push(() => (box.checked = value()));
  return { element: el("label", {}, box, label), value };
}

/** Without it, ranges that carry a step's or an operation's number would each stand alone. */
export function numberMerging(frame: Frame): Choice<boolean> {
  const merging = toggle(frame, "merge", "Merge numbers", true);
  merging.element.title = 'Count the NVTX ranges "step 1" and "step 2" as "step #"';
  return merging;
}

export function textBox(frame: Frame, option: string, label: string): Choice<string> {
  let timer: number | undefined;
  const oninput = (): void => {
    clearTimeout(timer);
    frame.setBusy(true);
    timer = window.setTimeout(() => {
      timer = undefined;
      frame.set({ [option]: element.value || null });
    }, TYPING_MS);
  };
  const element = el("input", { type: "search", placeholder: label, "aria-label": label, maxlength: 200, oninput });
  const value = (): string => frame.get(option) ?? "";
  frame.syncs.push(() => timer === undefined && (element.value = value()));
  return { element, value };
}

export interface CommandLine {
  element: HTMLElement;
  show(command: string | null): void;
}

/** The command that prints what the panel shows. */
export function commandLine(): CommandLine {
  const code = el("code", { class: "clipped" });
  let whole = "";
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(whole);
      fill(button, "Copied");
    } catch {
      // A page on plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(code);
      fill(button, "Press Ctrl+C");
    }
  };
  const reset = (): void => fill(button, "Copy");
  const button = el("button", { title: "Copy the command", onclick: () => void copy(), onblur: reset }, "Copy");
  const element = el("span", { class: "command", hidden: true }, code, button);
  const show = (command: string | null): void => {
    whole = command ?? "";
    element.hidden = !command;
    code.title = code.textContent = oneLine(whole, Infinity);
  };
  return { element, show };
}
