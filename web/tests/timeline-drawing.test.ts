// What the timeline draws, on the awkward jobs of `xtask/src/conformance/browser/jobs.rs`.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";

import { nameColour } from "../src/timeline/colours.js";
import { PLOT, announced, click, find, labels, line, numbers, press, rows, saved, xOf } from "./canvas.js";
import { faintTexts } from "./inspect.js";
import { wakeline } from "./server.js";
import { settled, view } from "./viewer.js";

/** The first and the last pixel of a colour. */
function reach(pixels: string[], colour: string): number[] {
  return [pixels.indexOf(colour, PLOT.left), pixels.lastIndexOf(colour)];
}

function assertNear(actual: number[], expected: number[], pixels: number): void {
  assert.ok(
    expected.every((x, at) => Math.abs((actual[at] ?? NaN) - x) <= pixels),
    `${actual.join()} is not near ${expected.join()}`,
  );
}

async function tooltip(page: Page, x: number, y: number, text: RegExp): Promise<void> {
  await page.mouse.move(x, y);
  await page.getByRole("tooltip").filter({ hasText: text }).waitFor();
}

test("kernels that overlap on one stream are both drawn whole, and can be clicked", () =>
  view(
    "overlap.sqlite",
    async (page) => {
      for (const [name, from, to] of [
        ["first", 0, 10],
        ["second", 8, 20],
      ] as const) {
        const { y } = await find(page, new RegExp(`^${name}$`));
        const expected = [from, to].map((time) => xOf(page, [-2, 22], time));
        assertNear(reach(await line(page, y + 6), nameColour(name)), expected, 3);
        await page.mouse.click(xOf(page, [-2, 22], 9), y);
        await announced(page, new RegExp(`^${name}, ${to - from} ns`));
      }
    },
    { hash: "t=-2,22" },
  ));

test("fifty ranges that never end look unfinished, and leave the other rows in reach", () =>
  view("unclosed.sqlite", async (page) => {
    const { y } = await find(page, /^open 0 \(unfinished\)$/);
    assert.ok(new Set((await line(page, y)).slice(1220, 1240)).size > 1, "it has no stripes");
    const open = async (): Promise<number> => (await labels(page)).filter(({ text }) => /^open \d/.test(text)).length;
    // They are also projected onto the GPU.
    assert.equal(await open(), 2 * 3);
    await find(page, /^work$/);
    await find(page, /^cudaLaunch/);
    await click(page, /^NVTX$/);
    assert.ok((await open()) > 15);
    await click(page, /^NVTX$/);
    assert.equal(await open(), 2 * 3);
  }));

test("a kernel of no length at the start of another can be found and clicked, in the same line", () =>
  view(
    "zero-length.sqlite",
    async (page) => {
      const { y } = await find(page, /^something$/);
      assert.equal((await find(page, /^before$/)).y, y);
      assert.deepEqual(await rows(page, /^(Stream|\+\d)/), ["Stream 7"]);
      await page.mouse.click(xOf(page, [0, 2000], 1000), y + 5);
      await announced(page, /^something, 1\.00 µs/);
      await page.mouse.click(xOf(page, [0, 2000], 1000), y - 5);
      await announced(page, /^nothing, 0 ns/);
      await press(page, "f", "Escape");
      const close = await numbers(page, "t");
      assert.deepEqual(close, [996, 1004]);
      await page.mouse.click(xOf(page, close, 1002), y);
      await announced(page, /^something, /);
      await page.mouse.click(xOf(page, close, 1000), y - 5);
      await announced(page, /^nothing, /);
      await press(page, "Escape", "0", "/", "n", "o", "t", "h", "Enter");
      await announced(page, /^nothing, /);
    },
    { hash: "t=0,2000" },
  ));

test("a rare long kernel and a rare gap are marked with the whole run in view", () =>
  view(
    "rare.sqlite",
    async (page) => {
      const [event = 0, gap = 0] = [3.001e9, 7.001e9].map((time) => xOf(page, [0, 1e10], time));
      const assertGap = async (y: number): Promise<void> =>
        assertNear(reach(await line(page, y + 6), "#d7191c"), [gap, gap], 6);
      const { y } = await find(page, /^Stream 7$/);
      assertNear(reach(await line(page, y - 7), "#1a1f27"), [event, event], 6);
      await assertGap(y);
      await tooltip(page, gap + 2, y, /Rare gap.*Longest gap2\.00 ms/);
      await page.mouse.click(event + 2, y);
      await announced(page, /^rare, 2\.00 ms/);
      await press(page, "Escape", "c");
      const folded = await find(page, /^Rank 0$/);
      await assertGap(folded.y);
    },
    { hash: "t=0,10000000000" },
  ));

test("a view is saved as PNG and as SVG, in which names stay text", () =>
  view(
    "hostile-a",
    async (page) => {
      const png = await saved(page, "PNG");
      assert.deepEqual([png.toString("latin1", 1, 4), png.readUInt32BE(16)], ["PNG", 2 * 1280]);
      const shown = (await labels(page)).map(({ text }) => text);
      assert.ok(shown.some((text) => text.includes("</svg></style><script>")));
      const { x, y } = await find(page, /<script>.*<img/);
      await tooltip(page, x, y, /<script>document\.title='ran'<\/script>/);
      assert.equal(await page.locator("img").count(), 0);
      assert.notEqual(await page.title(), "ran");

      const source = (await saved(page, "SVG")).toString();
      const blank = await page.context().browser()!.newPage();
      const { tags, texts } = await blank.evaluate((source) => {
        const parsed = new DOMParser().parseFromString(source, "image/svg+xml");
        const tags = new Set([...parsed.querySelectorAll("*")].map(({ tagName }) => tagName));
        return { tags: [...tags].sort(), texts: [...parsed.querySelectorAll("text")].map((text) => text.textContent) };
      }, source);
      await blank.close();
      assert.deepEqual(tags, ["clipPath", "desc", "g", "path", "rect", "svg", "text"]);
      assert.deepEqual(new Set(texts), new Set(shown));
    },
    { hash: "t=0,1000000" },
  ));

test("the theme follows the system until one is chosen, and a dense screen gets all its pixels", () =>
  view(
    "ring-a",
    async (page) => {
      const ground = async (): Promise<string[]> =>
        (await line(page, (await find(page, /^node1$/)).y)).slice(1000, 1001);
      assert.equal((await line(page, 100)).length, 2 * 1280);
      assert.deepEqual(await ground(), ["#14171c"]);
      assert.deepEqual(await page.evaluate(faintTexts), []);
      await page.emulateMedia({ colorScheme: "light" });
      await page.locator('[data-theme="light"]').waitFor({ state: "attached" });
      assert.deepEqual(await ground(), ["#ffffff"]);
      assert.deepEqual(await page.evaluate(faintTexts), []);
      await page.getByRole("combobox", { name: "Theme" }).selectOption("dark");
      await page.reload();
      await settled(page);
      assert.deepEqual(await ground(), ["#14171c"]);
    },
    { colorScheme: "dark", deviceScaleFactor: 2 },
  ));

test("a recording of top opens on its counters, utilisation first", () => {
  wakeline("top", "--demo", "2", "--record", "monitor.wakeline", "-d", "1", "--count", "5");
  return view("monitor.wakeline", async (page) => {
    const shown = (await rows(page, /GPU|Memory/)).join("|");
    assert.match(shown, /GPU 0.*GPU 1.*GPU Util.*Memory Util/);
  });
});
