// What users come to do, on published traces. The answers come from SQLite and from the other commands.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import type { Page } from "playwright-core";

import { setting } from "./browser.js";
import {
  choose,
  click,
  currentTab,
  inUrl,
  openTab,
  panel,
  push,
  row,
  rows,
  shownEvent,
  type,
  zoomedTo,
} from "./panels.js";
import { environment, jobs, sql, wakeline } from "./server.js";
import { settled, view } from "./viewer.js";

type Event = [name: string, start: number, end: number, correlation: number];

const KERNELS = `SELECT value, start, end, correlationId
  FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = shortName`;
const CALLS = `SELECT value, start, end, correlationId
  FROM CUPTI_ACTIVITY_KIND_RUNTIME JOIN StringIds ON id = nameId`;

function first<Row>(file: string, query: string): Row {
  const [found] = sql<Row>(file, `${query} LIMIT 1`);
  assert.ok(found, query);
  return found;
}

async function assertShown(page: Page, [name, start, end]: Event): Promise<void> {
  const shown = await shownEvent(page);
  assert.deepEqual([shown.start, shown.ns], [start, end - start]);
  assert.ok(shown.name.includes(name.replace(/_v\d+$/, "")), `${shown.name} is not ${name}`);
}

for (const file of ["real/cloverleaf/cloverleaf.sqlite", "real/torch-2gpu-nccl/before.sqlite"]) {
  test(`${file}: find the longest kernel, and follow it to its launch and back`, () =>
    view(file, async (page) => {
      const kernel = first<Event>(file, `${KERNELS} ORDER BY end - start DESC`);
      await openTab(page, "Events");
      await choose(page, "Kind of event", "Kernels");
      await push(page, "Duration");
      await row(page, 0).dblclick();
      await zoomedTo(page, kernel[1], kernel[2]);
      await openTab(page, "Details");
      await assertShown(page, kernel);
      await click(panel(page).getByRole("button", { name: /^←.*Launch/ }));
      await assertShown(page, first<Event>(file, `${CALLS} WHERE correlationId = ${kernel[3]} ORDER BY start`));
      await click(panel(page).getByRole("button", { name: /^→/ }));
      await assertShown(page, kernel);
    }));
}

/** Quoted fields may hold commas, but none here holds a line break. */
function csv(text: string): string[][] {
  const fields = (line: string): string[] =>
    [...line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g)].map(
      ([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare ?? "",
    );
  return text.trim().split("\n").map(fields);
}

const ITERATIONS = {
  "real/cupy-nvtx/power-iteration.sqlite": "Step",
  "real/torch-2gpu-nccl/before.sqlite": "AllToAll4D",
};

for (const [file, name] of Object.entries(ITERATIONS)) {
  test(`${file}: select an iteration, and read the numbers of stats and efficiency`, () =>
    view(file, async (page) => {
      const ranges = `SELECT start, end FROM NVTX_EVENTS LEFT JOIN StringIds ON id = textId
        WHERE coalesce(text, value) LIKE '%${name}%' AND end IS NOT NULL ORDER BY end - start DESC`;
      const [from, to] = first<[number, number]>(file, ranges);
      await openTab(page, "Events");
      await choose(page, "Kind of event", "NVTX ranges");
      await type(page, "Filter by name", name);
      await push(page, "Duration");
      await click(row(page, 0));
      await openTab(page, "Details");
      await push(page, "Select as interval");
      await inUrl(page, "sel", ([, left, right]) => left === from && right === to);

      await openTab(page, "Stats");
      await click(panel(page).getByLabel("Exact ns"));
      const filter = ["--filter-time", `${from}/${to}`, "-q", file];
      for (const report of ["cuda_gpu_kern_sum", "cuda_api_sum"]) {
        await choose(page, "Report", report);
        const printed = wakeline("stats", "-r", report, "-f", "csv", ...filter);
        const [titles = [], ...expected] = csv(printed);
        const plain = (cell: string): string => cell.replaceAll(",", "").slice(0, 300);
        assert.ok(expected.length > 0);
        assert.deepEqual((await rows(page, ...titles)).flat().map(plain), expected.flat().map(plain));

        const command = await panel(page).locator(".command code").innerText();
        const script = `wakeline() { "${setting("WAKELINE")}" "$@" -q -f csv; }; ${command}`;
        assert.equal(
          execFileSync("sh", ["-c", script], { cwd: jobs, env: environment, encoding: "utf8", stdio: "pipe" }),
          printed,
        );
      }

      await openTab(page, "Efficiency");
      const { runs } = JSON.parse(wakeline("efficiency", "--format", "json", ...filter)) as {
        runs: { metrics: Record<string, number | null> }[];
      };
      const lines = await panel(page)
        .locator(".tree tr")
        .evaluateAll((all) => all.map((line) => [line.dataset.key ?? "", line.children[1]?.textContent]));
      assert.ok(lines.length >= 6);
      for (const [key = "", shown] of lines) {
        const value = runs[0]?.metrics[key];
        assert.equal(shown, value === null ? "n/a" : `${((value ?? NaN) * 100).toFixed(1)}%`, key);
      }
    }));
}

test("the flame graph and the call tree count the CPU samples that SQL counts", () => {
  const file = "real/torch-cpu-samples/samples.sqlite";
  const leaves = `SELECT value, count(*) FROM COMPOSITE_EVENTS JOIN SAMPLING_CALLCHAINS USING (id)
    JOIN StringIds ON StringIds.id = symbol WHERE stackDepth = 0 GROUP BY value ORDER BY 2 DESC`;
  const [name, samples] = first<[string, number]>(file, leaves);
  const total = sql<[string, number]>(file, leaves).reduce((sum, [, count]) => sum + count, 0);
  return view(file, async (page) => {
    await openTab(page, "Call tree");
    await choose(page, "Source", "CPU samples");
    await choose(page, "Shape", "By name");
    assert.deepEqual((await rows(page, "Name", "Exclusive"))[0], [name, samples.toLocaleString("en-US")]);
    await openTab(page, "Flame graph");
    await choose(page, "Source", "CPU samples");
    assert.ok(
      (await panel(page).locator(".readout").innerText()).startsWith(`${total.toLocaleString("en-US")} samples`),
    );
  });
});

test("ranges that differ in a number count as one name, and a bar lists its own", () => {
  const file = "real/cupy-nvtx/power-iteration.sqlite";
  const [steps] = first<[number]>(
    file,
    "SELECT count(*) FROM NVTX_EVENTS LEFT JOIN StringIds ON id = textId WHERE coalesce(text, value) GLOB 'Step * to *'",
  );
  return view(file, async (page) => {
    await openTab(page, "Call tree");
    await choose(page, "Shape", "By name");
    await type(page, "Filter by name", "step");
    assert.deepEqual(await rows(page, "Name", "Calls"), [["Step # to #", String(steps)]]);
    await click(row(page, 0));
    await click(panel(page).getByLabel("Merge numbers"));
    assert.equal((await rows(page)).length, steps);
    await openTab(page, "Details");
    await push(page, "Histogram");
    await choose(page, "Kind of event", "NVTX ranges");
    assert.deepEqual(await rows(page, "Name", "Count"), [["Step # to #", String(steps)]]);
    const bar = row(page, 0).getByRole("button").first();
    const label = await bar.getAttribute("aria-label");
    await click(bar);
    assert.equal((await rows(page)).length, parseInt(label ?? ""));
  });
});

test("a search leads to an event's details, and the URL brings a colleague to the same place", () =>
  view("real/saxpy-mpi-2ranks", async (page) => {
    await page.getByRole("searchbox", { name: "Find events" }).fill("saxpy");
    await page.keyboard.press("Enter");
    await inUrl(page, "ev", (numbers) => numbers.length === 3);
    await settled(page);
    assert.equal(await currentTab(page), "Details");
    await push(page, "List all");
    await push(page, "Duration");
    const listed = await rows(page);
    const launched = (rank: number): number => sql(`real/saxpy-mpi-2ranks/rank${rank}.sqlite`, KERNELS).length;
    assert.equal(listed.length, launched(0) + launched(1));
    await page.waitForURL(/-Duration/);
    const check = async (other: Page): Promise<void> => {
      assert.equal(await currentTab(other), "Events");
      assert.deepEqual(await rows(other), listed);
      assert.equal(await panel(other).locator('[aria-selected="true"]').count(), 1);
    };
    await view("real/saxpy-mpi-2ranks", check, { hash: new URL(page.url()).hash.slice(1) });
  }));
