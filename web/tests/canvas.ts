// Reads the timeline as a user does: by the text and the pixels that it draws, and by its URL.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";

import { settled } from "./viewer.js";

/** The width of the labels, and that of the scroll bar, unless a test changes them. */
export const PLOT = { left: 230, rightMargin: 10 };

export interface Label {
  text: string;
  /** On the page, just within the text. */
  x: number;
  y: number;
}

/** Every text on the canvas. */
export async function labels(page: Page): Promise<Label[]> {
  await settled(page);
  return page.locator("canvas.timeline").evaluate(async (canvas: HTMLCanvasElement) => {
    const context = canvas.getContext("2d")!;
    const { top } = canvas.getBoundingClientRect();
    const drawn = new Map<string, Label>();
    context.fillText = (text, x, y) => {
      drawn.set(`${x} ${y} ${text}`, { text, x: x + 3, y: top + y - 4 });
      CanvasRenderingContext2D.prototype.fillText.call(context, text, x, y);
    };
    canvas.dispatchEvent(new PointerEvent("pointerleave"));
    await new Promise(requestAnimationFrame);
    Reflect.deleteProperty(context, "fillText");
    return [...drawn.values()];
  });
}

/** The topmost text that matches. */
export async function find(page: Page, pattern: RegExp): Promise<Label> {
  const all = (await labels(page)).sort((a, b) => a.y - b.y);
  const found = all.find(({ text }) => pattern.test(text));
  assert.ok(found, `${pattern} is not among ${all.map(({ text }) => text).join(" | ")}`);
  return found;
}

/** The labels at the left that match, from the top. */
export async function rows(page: Page, pattern: RegExp): Promise<string[]> {
  const matching = (await labels(page)).filter(({ x, text }) => x < PLOT.left && pattern.test(text));
  return matching.sort((a, b) => a.y - b.y).map(({ text }) => text);
}

export async function click(page: Page, pattern: RegExp): Promise<void> {
  const { x, y } = await find(page, pattern);
  await page.mouse.click(x, y);
}

export async function drag(page: Page, from: [number, number], to: [number, number]): Promise<void> {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 3 });
  await page.mouse.up();
}

export async function press(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) await page.keyboard.press(key);
}

/** The URL's fragment, once the view has come to rest. */
export async function fragment(page: Page): Promise<URLSearchParams> {
  await page.evaluate(async () => {
    // The page's own timer for the URL is shorter, and so has fired first.
    const canvas = document.querySelector("canvas.timeline");
    for (let isMoving = true; isMoving;) {
      isMoving = false;
      const observer = new MutationObserver(() => (isMoving = true));
      if (canvas) observer.observe(canvas, { attributeFilter: ["aria-busy"] });
      await new Promise(requestAnimationFrame);
      await new Promise((resolve) => setTimeout(resolve, 160));
      observer.disconnect();
    }
  });
  return new URLSearchParams(await page.evaluate(() => location.hash.slice(1)));
}

export async function numbers(page: Page, name: string): Promise<number[]> {
  return (await fragment(page)).get(name)?.split(",").map(Number) ?? [];
}

/** Where a time is on the page, in a view from `from` to `to`. */
export function xOf(page: Page, [from = 0, to = 1]: number[], time: number): number {
  const width = (page.viewportSize()?.width ?? 0) - PLOT.left - PLOT.rightMargin;
  return PLOT.left + ((time - from) / (to - from)) * width;
}

/** The colours, as `#rrggbb`, of a line of the canvas, by its height on the page. */
export async function line(page: Page, y: number): Promise<string[]> {
  await settled(page);
  return page.locator("canvas.timeline").evaluate((canvas: HTMLCanvasElement, y) => {
    const copy = new OffscreenCanvas(canvas.width, 1).getContext("2d")!;
    copy.drawImage(canvas, 0, -Math.round((y - canvas.getBoundingClientRect().top) * devicePixelRatio));
    const { data } = copy.getImageData(0, 0, canvas.width, 1);
    const hex = (x: number): string =>
      [...data.subarray(4 * x, 4 * x + 3)].map((part) => part.toString(16).padStart(2, "0")).join("");
    return Array.from({ length: canvas.width }, (_, x) => `#${hex(x)}`);
  }, y);
}

/** Waits until screen readers have been told something that matches. */
export async function announced(page: Page, pattern: RegExp): Promise<void> {
  const region = page.locator("#announcer");
  await region
    .filter({ hasText: pattern })
    .waitFor({ state: "attached" })
    .catch(async () => assert.match((await region.textContent()) ?? "", pattern));
}

export async function saved(page: Page, format: "PNG" | "SVG"): Promise<Buffer> {
  await page.getByRole("button", { name: "Share" }).click();
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: `Save as ${format}` }).click();
  return readFileSync(await (await download).path());
}
