// Each panel on the ring job, whose figures are in xtask/src/conformance/browser/jobs.rs.

import assert from "node:assert/strict";
import { test } from "node:test";

import type { Trace } from "../src/api/types.js";
import {
  choose,
  click,
  currentTab,
  inUrl,
  openTab,
  panel,
  press,
  push,
  row,
  rows,
  shownEvent,
  type,
  zoomedTo,
} from "./panels.js";
import { wakeline } from "./server.js";
import { view } from "./viewer.js";

const MS = 1_000_000;
/** Step 7, in which rank 1 has the one slow `relu`. */
const STEP_7 = { hash: `sel=0,${8 * MS},${9 * MS}` };

test("details lead from a send to its receive, and from a collective to its partners", () =>
  view(
    "ring-a",
    async (page) => {
      await openTab(page, "Events");
      await type(page, "Filter by name", "mpi_send");
      await click(row(page, 3));
      await openTab(page, "Details");
      const send = await shownEvent(page);
      assert.deepEqual([send.name, send.start], ["MPI_Send", 8.65 * MS]);
      assert.match(send.facts.Row ?? "", /^Rank 2\b/);
      await click(panel(page).getByRole("button", { name: /^→/ }));
      const receive = await shownEvent(page);
      assert.deepEqual([receive.name, receive.start, receive.ns], ["MPI_Recv", 8_460_000, 210_000]);
      assert.match(receive.facts.Row ?? "", /^Rank 3\b/);
      await push(page, "Zoom to it");
      await zoomedTo(page, 8_460_000, 8_670_000);

      await openTab(page, "Events");
      await type(page, "Filter by name", "allreduce");
      await click(row(page, 0));
      await openTab(page, "Details");
      assert.equal(
        await panel(page)
          .getByRole("button", { name: /^↔.*MPI_Allreduce/ })
          .count(),
        3,
      );
    },
    STEP_7,
  ));

test("the events table scrolls through more events than it holds, and misses none", () =>
  view("rare.sqlite", async (page) => {
    await openTab(page, "Events");
    assert.equal(await panel(page).locator(".tally").innerText(), "99,961 events");
    const body = panel(page).locator(".body");
    const topStart = (): Promise<string | undefined> =>
      body.evaluate((element) => {
        const { left, top } = element.getBoundingClientRect();
        return document.elementFromPoint(left + 5, top + 35)?.closest("tr")?.firstChild?.textContent ?? undefined;
      });
    let number = 0;
    for (const move of [95, 95, 95, -100, -100]) {
      await body.evaluate((element, rows) => element.scrollBy(0, rows * 22), move);
      number += move;
      const start = (at: number): string => `0.0${String(at).padStart(3, "0").replace(/.$/, " $&")}00 000 s`;
      for (const near of [number - 40, number + 40]) await panel(page).getByText(start(near)).waitFor();
      assert.equal(await topStart(), start(number));
    }
    assert.ok((await rows(page)).length <= 240);
    await push(page, "Duration");
    assert.deepEqual((await rows(page, "Name", "Start", "Duration"))[0], ["rare", "3.000 000 000 s", "2.00 ms"]);
  }));

test("the events table finds what the timeline selects, and its keys select on the timeline", () =>
  view("rare.sqlite", async (page) => {
    await openTab(page, "Events");
    await page.getByRole("searchbox", { name: "Find events" }).fill("rare");
    await page.keyboard.press("Enter");
    const selected = panel(page).locator('[aria-selected="true"]');
    await selected.getByText("rare").waitFor();
    assert.equal(await currentTab(page), "Events");
    await selected.focus();
    await press(page, "ArrowDown");
    assert.match(await selected.innerText(), /^3\.002 000 000 s/);
    await press(page, "Enter");
    await zoomedTo(page, 3002 * MS, 3002.1 * MS);
  }));

test("stats follow the interval, and are sorted, split and filtered", () =>
  view(
    "ring-a",
    async (page) => {
      await openTab(page, "Stats");
      const totals = async (): Promise<string> => (await rows(page, "Name", "Instances", "Total Time")).join("; ");
      assert.equal(await totals(), "gemm,4,1.40 ms; relu,4,70.0 µs");
      assert.match(await page.locator(".coverage").innerText(), /^1\.00 ms from 0\.008/);
      await click(page.locator(".coverage").getByRole("button", { name: "Clear the selection" }));
      assert.equal(await totals(), "gemm,40,14.0 ms; relu,40,430 µs");
      await choose(page, "Split", "By rank");
      await type(page, "Filter rows", "relu");
      await push(page, "Max");
      assert.deepEqual((await rows(page, "Rank", "Max")).join("; "), "1,40.0 µs; 0,10.0 µs; 2,10.0 µs; 3,10.0 µs");
      await choose(page, "Report", "openmp_sum");
      assert.match(await panel(page).locator(".message").innerText(), /no rows.*OpenMP/s);
    },
    STEP_7,
  ));

test("a row of a rule zooms to its place", () =>
  view("ring-a", async (page) => {
    await openTab(page, "Analyze");
    await choose(page, "Rule", "cuda_api_sync");
    assert.deepEqual((await rows(page, "Duration", "Start"))[0], ["550 µs", "0.001 100 000 s"]);
    await click(row(page, 0));
    await zoomedTo(page, 1_100_000, 1_650_000);
  }));

test("the efficiency tree has the load balance of the GPUs", () =>
  view(
    "ring-a",
    async (page) => {
      await openTab(page, "Efficiency");
      // They compute for 310, 340, 510 and 310 us.
      assert.equal(await panel(page).locator('[data-key="device_load_balance"] .number').innerText(), "72.1%");
    },
    STEP_7,
  ));

test("the call tree has inclusive and exclusive time, and folds", () =>
  view("ring-a", async (page) => {
    await openTab(page, "Call tree");
    const tree = async (): Promise<string[]> =>
      (await rows(page, "Name", "Inclusive", "Exclusive", "Calls")).map(String);
    assert.deepEqual(await tree(), [
      "step,40.0 ms,12.8 ms,40",
      "cudaDeviceSynchronize,16.0 ms,16.0 ms,40",
      "MPI_Allreduce,5.20 ms,5.20 ms,40",
      "forward,3.20 ms,2.40 ms,40",
      "MPI_Recv,2.40 ms,2.40 ms,40",
      "MPI_Send,400 µs,400 µs,40",
      "MPI_Init,4.00 µs,4.00 µs,4",
    ]);
    await row(page, 3).focus();
    await press(page, "ArrowRight");
    assert.equal((await tree())[4], "cudaLaunchKernel,800 µs,800 µs,80");
    for (const key of ["ArrowLeft", "ArrowLeft", "ArrowLeft"]) await press(page, key);
    assert.equal((await tree()).length, 2);
    await choose(page, "Source", "CPU samples");
    assert.equal(
      (await rows(page, "Name", "Inclusive", "Exclusive")).join(" "),
      "main,160,0 solve,120,120 write,40,40",
    );
  }));

test("a box of the flame graph is as wide as its time, and a click zooms to it", () =>
  view("ring-a", async (page) => {
    await openTab(page, "Flame graph");
    const box = (name: string): ReturnType<typeof panel> =>
      panel(page).getByRole("button", { name: new RegExp(`: ${name}$`) });
    const share = async (part: string, whole: string): Promise<string> => {
      const [a, b] = await Promise.all([part, whole].map((name) => box(name).boundingBox()));
      assert.ok(a && b && a.y > b.y);
      return (a.width / b.width).toFixed(2);
    };
    assert.equal(await share("cudaDeviceSynchronize", "step"), "0.40");
    await click(box("forward"));
    assert.equal(await share("forward", "step"), "1.00");
    assert.equal(await share("cudaLaunchKernel", "step"), "0.25");
    await push(page, "Zoom out");
    await type(page, "Highlight names", "mpi_");
    assert.match(await panel(page).locator(".readout").innerText(), /^20\.0% /);
    await click(box("MPI_Recv"));
    await push(page, "Show the longest");
    await openTab(page, "Details");
    assert.equal((await shownEvent(page)).ns, 210_000);
  }));

test("a bin of a histogram lists its events", () =>
  view("ring-a", async (page) => {
    await openTab(page, "Histograms");
    await choose(page, "Kind of event", "Kernels");
    const figures = await rows(page, "Name", "Count", "Total", "Min", "Max");
    assert.equal(figures.join("; "), "gemm,40,14.0 ms,300 µs,500 µs; relu,40,430 µs,10.0 µs,40.0 µs");
    const bars = row(page, 1).getByRole("button");
    assert.deepEqual(await bars.evaluateAll((all) => all.map((bar) => parseInt(bar.ariaLabel ?? ""))), [39, 1]);
    await click(bars.last());
    assert.equal(await currentTab(page), "Events");
    assert.deepEqual(await rows(page, "Name", "Start", "Duration"), [["relu", "0.008 400 000 s", "40.0 µs"]]);
    await click(panel(page).getByTitle("Remove this filter").last());
    assert.equal((await rows(page)).length, 40);
  }));

test("the matrix has the bytes of the ring, and the rank that is waited for", () =>
  view("ring-a", async (page) => {
    await openTab(page, "Communication");
    const pairs = async (): Promise<string[]> =>
      (await rows(page)).map((cells) => String(cells.slice(0, 4)).replace(/rank /gi, ""));
    assert.deepEqual(await pairs(), ["3,0,40.0 KiB,10", "2,3,30.0 KiB,10", "1,2,20.0 KiB,10", "0,1,10.0 KiB,10"]);
    await panel(page)
      .locator(".cells i")
      .nth(2 * 4 + 3)
      .hover();
    assert.match(await panel(page).locator(".readout").innerText(), /2 sent to .*3: 30\.0 KiB in 10 messages$/);
    await choose(page, "Measure", "Time waited");
    assert.ok((await pairs()).includes("3,2,1.90 ms,10"), String(await pairs()));
  }));

test("the page opens on the verdict that the command prints", () =>
  view("slow", async (page) => {
    assert.equal(await currentTab(page), "Findings");
    const words = (text: string): string => text.replaceAll("`", "").replace(/\s+/g, " ");
    const printed = words(wakeline("verdict", "slow"));
    const sentences = await panel(page).locator(".summary p").allInnerTexts();
    assert.equal(sentences.length, 3);
    for (const sentence of sentences) assert.ok(printed.includes(words(sentence)), sentence);
  }));

test("a click on a straggler unfolds its rank, and one on a finding zooms to it", () =>
  view("ring-a", async (page) => {
    const answer = page.waitForResponse(/api\/trace$/);
    await page.reload();
    const { runs } = (await (await answer).json()) as Trace;
    const rank = runs[0]?.nodes.findIndex(({ label }) => label === "Rank 2");
    await click(panel(page).getByRole("button", { name: /Straggler Rank 2\b/ }));
    await page.waitForURL(new RegExp(`[&#]open=0\\.${rank}\\b`));
    // Ranks 0 and 1 wait in the collective from 470 us into each step.
    await click(panel(page).getByRole("button", { name: /The longest wait/ }));
    await zoomedTo(page, 1_470_000, 1_700_000);
  }));

test("two runs are aligned on a range, and their diff names the kernel", () =>
  view("--diff ring-a ring-b", async (page) => {
    assert.equal(await currentTab(page), "Diff");
    await choose(page, "Time", "Per step");
    assert.deepEqual((await rows(page, "Name", "A", "B", "Change"))[0], ["gemm", "350 µs", "450 µs", "+100 µs"]);
    const enter = async (label: string, text: string): Promise<void> => {
      await panel(page).getByLabel(label).fill(text);
      await press(page, "Enter");
    };
    await enter("Range to align on", "step");
    await enter("Instance in A", "3");
    await enter("Instance in B", "5");
    await zoomedTo(page, 4 * MS, 5.1 * MS);
    await inUrl(page, "shift", ([shift]) => shift === (4 - 11.5) * MS);
    await choose(page, "What to compare", "Compare these instances");
    assert.match(
      await panel(page).locator(".headline").innerText(),
      /Wall time\s+1\.00 ms\s+1\.10 ms\s+\+100 µs\s+\+10\.0%/,
    );
    await choose(page, "What to compare", "Compare whole runs");
    await enter("Instance in B", "10");
    assert.match(await panel(page).locator(".alignment").innerText(), /B has 10 instances/);

    // The step in view stays selected when the panels turn from A to B.
    await openTab(page, "Stats");
    await page.locator("canvas.timeline").focus();
    await press(page, "v");
    assert.deepEqual((await rows(page, "Name", "Min"))[0], ["gemm", "300 µs"]);
    await click(page.locator(".coverage").getByRole("button", { name: "B", exact: true }));
    assert.deepEqual((await rows(page, "Name", "Min"))[0], ["gemm", "400 µs"]);
    assert.match(await page.locator(".coverage").innerText(), /ms from 0\.011 /);
  }));
