// Works the panels as a user does, and reads what they show.

import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";

import { settled } from "./viewer.js";

/** The panel in view. */
export function panel(page: Page): Locator {
  return page.locator('[role="tabpanel"]:not([hidden])');
}

export function currentTab(page: Page): Promise<string> {
  return page.locator('[role="tab"][aria-selected="true"]').innerText();
}

export async function click(target: Locator): Promise<void> {
  await target.click();
  await settled(target.page());
}

export async function press(page: Page, key: string): Promise<void> {
  await page.keyboard.press(key);
  await settled(page);
}

export function openTab(page: Page, name: string): Promise<void> {
  return click(page.getByRole("tab", { name, exact: true }));
}

export function push(page: Page, button: string): Promise<void> {
  return click(panel(page).getByRole("button", { name: button, exact: true }));
}

export async function choose(page: Page, label: string, option: string): Promise<void> {
  await panel(page).getByLabel(label, { exact: true }).selectOption(option);
  await settled(page);
}

export async function type(page: Page, label: string, text: string): Promise<void> {
  await panel(page).getByLabel(label, { exact: true }).fill(text);
  await settled(page);
}

export function row(page: Page, at: number): Locator {
  return panel(page).locator("thead + tbody tr").nth(at);
}

/** The cells of the panel's table under these headings, or else under all. */
export async function rows(page: Page, ...headings: string[]): Promise<string[][]> {
  const [titles = [], ...body] = await panel(page)
    .locator("table:has(thead) tr")
    .evaluateAll((lines) => lines.map((line) => [...line.children].map((cell) => cell.textContent)));
  for (const heading of headings) assert.ok(titles.includes(heading), `${heading} is not among ${titles.join(", ")}`);
  return body.map((cells) => (headings.length > 0 ? headings.map((one) => cells[titles.indexOf(one)] ?? "") : cells));
}

/** The digits of `1.234 567 890 s`, or of `1.50 ms (1,500,000 ns)`. */
function nanoseconds(text = ""): number {
  return Number(text.replace(/.*\(/, "").replace(/\D/g, "") || NaN);
}

export interface Shown {
  name: string;
  start: number;
  ns: number;
  facts: Record<string, string>;
}

/** What the details say of the selected event. */
export async function shownEvent(page: Page): Promise<Shown> {
  const [labels, values] = await Promise.all(["dt", "dd"].map((tag) => panel(page).locator(tag).allTextContents()));
  const facts = Object.fromEntries(labels?.map((label, at) => [label, values?.[at] ?? ""]) ?? []);
  const name = await panel(page).locator("h2").innerText();
  return { name, start: nanoseconds(facts.Start), ns: nanoseconds(facts.Duration), facts };
}

/** Numbers of the view as the URL has them: `t` is the time in view, and `sel` the selection. */
export async function inUrl(page: Page, key: string, holds: (numbers: number[]) => boolean): Promise<void> {
  const numbers = (url: URL): number[] => new URLSearchParams(url.hash.slice(1)).get(key)?.split(",").map(Number) ?? [];
  await page.waitForURL((url) => holds(numbers(url))).catch(() => assert.fail(`${key} is wrong in ${page.url()}`));
}

/** Waits until the timeline shows all of a stretch, and not much more. */
export function zoomedTo(page: Page, from: number, to: number): Promise<void> {
  return inUrl(
    page,
    "t",
    ([left = NaN, right = NaN]) => left <= from && right >= to && right - left <= 2 * (to - from),
  );
}
