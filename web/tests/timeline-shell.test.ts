// The page while the trace loads, when it fails to, and when the server is out of reach.

import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, type Socket, connect, createServer } from "node:net";
import { test } from "node:test";
import type { Page } from "playwright-core";

import type { Routes, Status } from "../src/api/types.js";
import { drag, find, labels, numbers, press } from "./canvas.js";
import { serve } from "./server.js";
import { openUrl, settled, view } from "./viewer.js";

/** Changes what the server says on one route. */
async function rewrite<R extends keyof Routes>(
  page: Page,
  route: R,
  change: (answer: Routes[R][1]) => Routes[R][1],
): Promise<void> {
  await page.route(`**/api/${route}`, async (asked) => {
    const response = await asked.fetch();
    if (response.status() !== 200) return asked.fulfill({ response });
    await asked.fulfill({ response, json: change((await response.json()) as Routes[R][1]) });
  });
}

test("loading shows progress and what has been read, and a failure its message", () =>
  view("ring-a", async (page) => {
    const preview = { from: 0, to: 1e9, rows: [{ label: "<b>0.sqlite", busy: [0, 255, 128] }] };
    let change: Partial<Status> = { state: "loading", progress: { stage: "Reading", share: 0.25 }, preview };
    await rewrite(page, "status", (status) => ({ ...status, ...change }));
    await page.reload();
    await page.getByText("Reading: 25%").waitFor();
    await page.getByText("<b>0.sqlite").waitFor();
    assert.equal(await page.getByRole("img").getAttribute("width"), "3");
    change = { state: "failed", error: '"0.sqlite" is cut short\nhelp: export it again' };
    await page.getByRole("alert").getByText("help: export it again").waitFor();
  }));

test("a dropped tunnel gives a banner, and the page carries on when it is back", async (context) => {
  let server = await serve(["ring-a"]);
  const url = new URL(server.url);
  const sockets = new Set<Socket>();
  const tunnel = createServer((near) => {
    const far = connect(Number(new URL(server.url).port), url.hostname);
    for (const socket of [near, far]) sockets.add(socket.on("error", () => near.destroy()));
    near.pipe(far).pipe(near);
  });
  const drop = (): void => {
    tunnel.close();
    sockets.forEach((socket) => socket.destroy());
  };
  context.after(() => (drop(), server.stop()));
  await once(tunnel.listen(0, url.hostname), "listening");
  url.port = String((tunnel.address() as AddressInfo).port);
  const { page, problems } = await openUrl(url.href);
  await settled(page);

  drop();
  await press(page, "e");
  const banner = page.getByRole("alert").filter({ hasText: "The server cannot be reached." }).first();
  await banner.waitFor();
  tunnel.listen(Number(url.port), url.hostname);
  await banner.waitFor({ state: "hidden" });
  await find(page, /^Rank 1$/);

  await server.stop();
  server = await serve(["ring-a"]);
  await press(page, "w", "w", "w", "w", "w");
  await page.getByRole("alert").getByText("The server refuses this page's token.").waitFor();
  assert.deepEqual(
    problems.filter((problem) => !problem.includes("Failed to load resource")),
    [],
  );
  await page.close();
});

test("aligning the clocks moves the ranks that need it, and no others", () =>
  view(
    "ring-a",
    async (page) => {
      const trace = page.waitForResponse("**/api/trace");
      await page.reload();
      const { runs } = (await (await trace).json()) as Routes["trace"][1];
      const node = runs[0]?.nodes.findIndex(({ label }) => label === "Rank 0") ?? -1;
      await rewrite(page, "clocks", (): Routes["clocks"][1] => ({
        ranks: [
          {
            node,
            points: [
              [0, 0],
              [8e6, 200_000],
            ],
          },
        ],
      }));
      const starts = async (): Promise<number[]> => {
        const all = (await labels(page)).filter(({ text }) => text === "gemm").sort((a, b) => a.y - b.y || b.x - a.x);
        return [...new Map(all.toReversed().map(({ x, y }) => [y, x])).values()].reverse();
      };
      const before = await starts();
      await page.evaluate(() => (location.hash += "&clocks=1"));
      await page.getByText("1 rank shifted by up to 200 µs").first().waitFor();
      // 100 µs of the 4 ms that the plot's 1,040 pixels show.
      assert.deepEqual(
        (await starts()).map((x, at) => Math.round(x - (before[at] ?? 0))),
        [26, 0, 0, 0],
      );
    },
    { hash: "t=2000000,6000000&filter=stream" },
  ));

test("the panels can be resized and shut, and the timeline takes the room", () =>
  view("ring-a", async (page) => {
    const bottom = async (): Promise<number> => (await find(page, /^rare gap$/)).y;
    const before = await bottom();
    const handle = await page.getByRole("separator", { name: "Height of the panels" }).boundingBox();
    const y = (handle?.y ?? 0) + 3;
    await drag(page, [600, y], [600, 320]);
    assert.deepEqual(await numbers(page, "dock"), [400]);
    assert.ok((await bottom()) < before - 100);
    await press(page, "b");
    assert.ok((await bottom()) > 660);
    await page.getByRole("tab", { name: "Stats" }).click();
    assert.deepEqual(await numbers(page, "dock"), [400]);
  }));
