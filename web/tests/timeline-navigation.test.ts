// Moving around the timeline and its rows. `ring-a` has four ranks with ten steps each.

import assert from "node:assert/strict";
import { test } from "node:test";

import { PLOT, announced, click, drag, find, fragment, labels, numbers, press, rows, xOf } from "./canvas.js";
import { settled, view } from "./viewer.js";

const VIEW = [2_000_000, 6_000_000];
const hash = `t=${VIEW.join()}`;
const RANK = /^Rank \d+$/;

function near(actual: number | undefined, expected: number, tolerance: number): void {
  assert.ok(Math.abs((actual ?? NaN) - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}

test("the wheel zooms at the pointer, dragging pans, and each can be undone", () =>
  view(
    "ring-a",
    async (page) => {
      const x = xOf(page, VIEW, 3_000_000);
      await page.mouse.move(x, 200);
      await page.mouse.wheel(0, -400);
      await page.waitForURL((url) => !url.hash.includes(hash));
      const zoomed = await numbers(page, "t");
      const [from = 0, to = 0] = zoomed;
      assert.ok(to - from < 2_000_000);
      near(xOf(page, zoomed, 3_000_000), x, 1);
      await press(page, "z");
      assert.deepEqual(await numbers(page, "t"), VIEW);
      await press(page, "Shift+Z");
      assert.deepEqual(await numbers(page, "t"), zoomed);

      await drag(page, [x, 200], [x + 200, 200]);
      near(xOf(page, await numbers(page, "t"), 3_000_000), x + 200, 1);
      await press(page, "0");
      const [first = 1, last = 0] = await numbers(page, "t");
      assert.ok(first <= 0 && last > 10_000_000);
    },
    { hash },
  ));

test("W and S zoom, and A and D pan", () =>
  view(
    "ring-a",
    async (page) => {
      let [from = 0, to = 0] = VIEW;
      for (const [key, fromGoes, toGoes] of [
        ["w", 1, -1],
        ["d", 1, 1],
        ["a", -1, -1],
        ["s", -1, 1],
      ] as const) {
        await press(page, key);
        const [nextFrom = 0, nextTo = 0] = await numbers(page, "t");
        assert.deepEqual([key, Math.sign(nextFrom - from), Math.sign(nextTo - to)], [key, fromGoes, toGoes]);
        [from, to] = [nextFrom, nextTo];
      }
    },
    { hash },
  ));

test("dragging on the ruler selects an interval, and F zooms to it", () =>
  view(
    "ring-a",
    async (page) => {
      const { y } = await find(page, /in view$/);
      await drag(page, [xOf(page, VIEW, 4_000_000), y], [xOf(page, VIEW, 3_000_000), y]);
      const [, from = 0, to = 0] = await numbers(page, "sel");
      near(from, 3_000_000, 4000);
      near(to, 4_000_000, 4000);
      await find(page, /^(1\.00 ms|99\d µs)$/);
      await press(page, "f");
      const [left, right] = await numbers(page, "t");
      near(left, from - 100_000, 1000);
      near(right, to + 100_000, 1000);
      await press(page, "Escape");
      assert.equal((await fragment(page)).get("sel"), null);
    },
    { hash },
  ));

test("rows fold, move, pin and filter, and the URL brings all of it back", () =>
  view(
    "ring-a",
    async (page) => {
      assert.deepEqual(await rows(page, /^Stream/), ["Stream 7"]);
      await click(page, /^Rank 0$/);
      assert.deepEqual(await rows(page, /^Stream/), []);

      const [second, last] = [await find(page, /^Rank 1$/), await find(page, /^Rank 3$/)];
      await drag(page, [last.x, last.y], [second.x, second.y]);
      assert.deepEqual(await rows(page, RANK), ["Rank 0", "Rank 3", "Rank 1", "Rank 2"]);
      await page.mouse.click(PLOT.left - 12, (await find(page, /^Rank 2$/)).y);
      assert.deepEqual(await rows(page, RANK), ["Rank 2", "Rank 0", "Rank 3", "Rank 1", "Rank 2"]);

      await page.getByRole("searchbox", { name: "Filter rows" }).fill("STREAM, no such row");
      assert.deepEqual(
        (await rows(page, /Stream 7$/)).map((text) => text.slice(0, 6)),
        ["Rank 0", "Rank 3", "Rank 1", "Rank 2"],
      );
      await click(page, /^gemm$/);
      await announced(page, /^gemm, /);
      await press(page, "m");

      const before = [(await fragment(page)).toString(), await labels(page)];
      await page.reload();
      await settled(page);
      assert.deepEqual([(await fragment(page)).toString(), await labels(page)], before);
      await press(page, "Shift+R");
      assert.deepEqual(await rows(page, RANK), ["Rank 0", "Rank 1", "Rank 2", "Rank 3"]);
    },
    { hash },
  ));

test("a fragment that makes no sense gives the opening view", () =>
  view("ring-a", async (page) => {
    const opening = await labels(page);
    await page.evaluate(() => {
      location.hash =
        "t=9,NaN&sel=7,1,2&ev=0,1e9,-1&pin=0.99999,x,__proto__&move=0.-1.3&h=Infinity&y=-5,a&labels=&all=%00&run=0.5&dock=-1";
    });
    await fragment(page);
    assert.deepEqual(await labels(page), opening);
  }));

test("the keyboard alone reaches rows, events and their links", () =>
  view(
    "ring-a",
    async (page) => {
      await press(page, "ArrowDown", "ArrowDown");
      await announced(page, /^Rank 0, unfolded$/);
      await press(page, "Enter");
      await announced(page, /^Rank 0 folded$/);
      await press(page, "Alt+ArrowDown");
      assert.deepEqual(await rows(page, RANK), ["Rank 1", "Rank 0", "Rank 2", "Rank 3"]);
      await press(page, "ArrowRight", "ArrowDown", "ArrowDown", "ArrowDown");
      await announced(page, /NVTX on GPU, unfolded, line 2 of 2/);
      await press(page, "ArrowDown");
      await announced(page, /Stream 7, 20 events$/);
      await press(page, "ArrowRight");
      await announced(page, /^gemm, .* in Rank 0 › .*Stream 7$/);
      await press(page, "ArrowRight");
      await announced(page, /^relu, 10\.0 µs/);
      await press(page, ",");
      await announced(page, /^cudaLaunchKernel, 10\.0 µs/);
      await press(page, "Space");
      assert.match((await fragment(page)).get("rows") ?? "", /^0\.\d+$/);
      await press(page, "?");
      await page.getByRole("dialog").getByText("Zoom to the selection").waitFor();
    },
    { hash: "t=4300000,6300000" },
  ));

test("search steps through the matches in both directions, and says when there is none", () =>
  view("ring-a", async (page) => {
    await press(page, "/", "R", "e", "l", "u", "Enter");
    await announced(page, /^relu, .* in Rank 0 /);
    await press(page, "Escape", "n");
    await announced(page, /^relu, .* in Rank 1 /);
    await find(page, /^relu$/);
    await press(page, "Shift+N");
    await announced(page, /^relu, .* in Rank 0 /);
    await press(page, "/", "x", "y", "z", "Enter");
    await announced(page, /^No event has “xyz”/);
  }));

test("a large job opens as a heat map that fits, and leads down to its events", () =>
  view(
    "large",
    async (page) => {
      const ranks = (await rows(page, RANK)).map((text) => Number(text.slice(5)));
      assert.ok(ranks[0] === 0 && Math.max(...ranks) >= 896, ranks.join());
      const { y } = await find(page, /^Rank 512$/);
      await page.mouse.move(700, y);
      await page.keyboard.down("Alt");
      for (let turn = 0; turn < 2; turn++) await page.mouse.wheel(0, -700);
      await page.keyboard.up("Alt");
      await page.waitForURL(/h=2\d/);
      const middle = (await labels(page)).find((label) => RANK.test(label.text) && Math.abs(label.y - y) < 35);
      near(Number(middle?.text.slice(5)), 512 + 18, 18);
      await page.mouse.dblclick(700, middle?.y ?? 0);
      await find(page, /^Stream/);
    },
    { hash: "p.tab=details" },
  ));

test("two runs stand one above the other, and the second can be shifted", () =>
  view(
    "--diff ring-a ring-b",
    async (page) => {
      const [first, second] = [await find(page, /^A: .*ring-a/), await find(page, /^B: .*ring-b/)];
      assert.ok(second.y > first.y + 100);
      await page.keyboard.down("Alt");
      await drag(page, [xOf(page, VIEW, 4_000_000), second.y + 40], [xOf(page, VIEW, 3_000_000), second.y + 40]);
      await page.keyboard.up("Alt");
      near((await numbers(page, "shift"))[0], -1_000_000, 4000);
      await find(page, /drawn 1\.00 ms earlier$/);
    },
    { hash },
  ));
