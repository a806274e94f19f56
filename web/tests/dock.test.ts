// What holds for all panels: keys, requests, empty and failed answers, looks, and hostile names.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";

import { faintTexts } from "./inspect.js";
import { choose, click, currentTab, openTab, panel, press, push, row, rows } from "./panels.js";
import { settled, view } from "./viewer.js";

const TABS = "Findings,Details,Events,Stats,Analyze,Efficiency,Flame graph,Call tree,Histograms,Communication".split(
  ",",
);

/** The panels' requests from now on, by route. */
function requests(page: Page): string[] {
  const routes: string[] = [];
  const ours = /api\/(events|table|efficiency|findings|calls|histograms|matrix|diff)$/;
  page.on("request", (request) => routes.push(...(ours.exec(request.url())?.slice(1) ?? [])));
  return routes;
}

test("the arrow keys walk the tabs, and only the panel in view asks the server, once", () =>
  view("ring-a", async (page) => {
    const asked = requests(page);
    await page.getByRole("tab", { name: "Findings" }).focus();
    for (const name of [...TABS.slice(1), "Communication"]) {
      await press(page, "ArrowRight");
      assert.equal(await currentTab(page), name);
    }
    await press(page, "Home");
    await openTab(page, "Stats");
    assert.equal(asked.join(" "), "events table table efficiency calls calls histograms matrix");
  }));

test("a slow answer shows its progress, and is given up when another is wanted", () =>
  view("ring-a", async (page) => {
    const headers = { "X-Wakeline": "1" };
    await page.route("**/api/table", async (route) => {
      if (!route.request().postData()?.includes("kern_sum")) return route.fallback();
      await new Promise((resolve) => setTimeout(resolve, 100));
      await route.fulfill({ status: 202, headers, json: { stage: "reading", share: 0.25 } });
    });
    await page.getByRole("tab", { name: "Stats" }).click();
    await panel(page).getByText("Reading, 25%").waitFor();
    await choose(page, "Report", "mpi_event_sum");
    const asked = requests(page);
    await page.waitForTimeout(300);
    assert.deepEqual(asked, []);
    assert.match(String(await rows(page)), /MPI_Allreduce/);
  }));

test("a panel says that the server is out of reach, and fills in when it is back", () =>
  view("ring-a", async (page) => {
    // A proxy's own page, as when the tunnel behind it has dropped.
    await page.route("**/api/*", (route) => route.fulfill({ body: "log in" }));
    await page.getByRole("tab", { name: "Stats" }).click();
    await panel(page).getByText("The server cannot be reached.").waitFor();
    await page.unroute("**/api/*");
    await row(page, 0).getByText("gemm").waitFor();
  }));

test("every panel has words for a job or an interval with nothing in it", async () => {
  const check = async (page: Page, tabs: string[]): Promise<void> => {
    for (const name of tabs) {
      await openTab(page, name);
      assert.match(await panel(page).locator(".body").innerText(), /^(No|This|There)|n\/a/m, name);
      assert.equal(await panel(page).getByRole("alert").count(), 0, name);
    }
  };
  await view("bare.sqlite", (page) => check(page, ["Details", "Analyze", "Communication"]));
  await view(
    "ring-a",
    (page) =>
      check(
        page,
        TABS.slice(1).filter((name) => name !== "Efficiency"),
      ),
    { hash: "sel=0,2000,3000" },
  );
});

test("a trace of OS calls alone opens without an error, on a table of them", () =>
  view("os-calls.sqlite", async (page) => {
    assert.equal(await currentTab(page), "Details");
    await openTab(page, "Stats");
    assert.equal(await panel(page).getByLabel("Report").inputValue(), "osrt_sum");
    assert.deepEqual(await rows(page, "Name", "Total Time"), [["poll", "1.00 µs"]]);
  }));

test("options from a mangled URL fall back to their defaults", () =>
  view(
    "ring-a",
    async (page) => {
      assert.equal(await currentTab(page), "Findings");
      await openTab(page, "Stats");
      assert.equal(String(await rows(page, "Name")), "gemm,relu");
      await openTab(page, "Events");
      assert.equal((await rows(page, "Name"))[0]?.[0], "MPI_Init");
    },
    {
      hash: "p.tab=x&p.stats.report=constructor&p.stats.by=0&p.events.sort=Kind&p.events.kind=__proto__&p.events.durations=1e99,-1",
    },
  ));

test("every panel is legible in both themes, and fits a laptop's width", async () => {
  for (const colorScheme of ["light", "dark"] as const) {
    await view(
      "--diff healthy slow",
      async (page) => {
        for (const name of ["Diff", ...TABS]) {
          await openTab(page, name);
          if (name === "Events") await click(row(page, 9));
          assert.deepEqual(await page.evaluate(faintTexts), [], `${name}, ${colorScheme}`);
          const overflows = (all: Element[]): string[] =>
            all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.className);
          assert.deepEqual(await page.locator('[role="tablist"], .tools, .body').evaluateAll(overflows), [], name);
        }
      },
      { colorScheme },
    );
  }
});

test("hostile names stay text in every panel", () =>
  view("--diff hostile-a hostile-b", async (page) => {
    const title = await page.title();
    const check = async (name: string): Promise<void> => {
      const text = await panel(page).locator(".body").innerText();
      assert.ok(text.includes("<img src=x.png onerror="), name);
      assert.ok(!text.includes("\u202e") && !text.includes("\u001b") && text.length < 200_000, name);
    };
    for (const name of ["Diff", "Findings", "Stats", "Flame graph", "Call tree", "Histograms", "Events"]) {
      await openTab(page, name);
      await check(name);
    }
    await choose(page, "Kind of event", "Kernels");
    await click(row(page, 0));
    await openTab(page, "Details");
    await check("Details");
    await push(page, "List all");
    assert.equal(await panel(page).locator(".tally").innerText(), "48 events");
    for (const name of ["Analyze", "Efficiency", "Communication"]) await openTab(page, name);
    await settled(page);
    assert.equal(await page.locator("img, [onerror]").count(), 0);
    assert.equal(await page.locator("script").count(), 1);
    assert.equal(await page.title(), title);
  }));
