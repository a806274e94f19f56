// Measures the page of `wakeline view`, and prints the figures as JSON:
// `npm run -s bench -- [--scale DEVICE_PIXELS] WAKELINE ARGUMENT...`

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import type { Browser, Page } from "playwright-core";

import { launch } from "../tests/browser.js";

const REFRESH_MS = 1000 / 60;
/** Shorter than the view needs to reach the end of the run. */
const PAN_MS = 6000;
const LOAD_PATIENCE_MS = 30 * 60_000;

const words = process.argv.slice(2);
const scale = words[0] === "--scale" ? Number(words.splice(0, 2)[1]) : 1;
const [binary, ...inputs] = words;
if (!binary || inputs.length === 0) throw new Error("usage: npm run bench -- [--scale N] WAKELINE ARGUMENT...");

/** Gives the time, since 1970, at which the timeline has drawn all that is in view. */
function fullPicture(page: Page): Promise<number> {
  return page.evaluate(
    (patienceMs) =>
      new Promise<number>((resolve, reject) => {
        const look = (): void => {
          const failure = document.querySelector(".failure");
          if (failure) reject(new Error(failure.textContent));
          else if (!document.querySelector('canvas.timeline[aria-busy="false"]')) return;
          observer.disconnect();
          // A task from within a frame runs once that frame has been painted.
          setTimeout(() => resolve(Date.now()));
        };
        const observer = new MutationObserver(look);
        observer.observe(document, { subtree: true, childList: true, attributeFilter: ["aria-busy"] });
        setTimeout(() => reject(new Error("the timeline was never drawn in full")), patienceMs);
        look();
      }),
    LOAD_PATIENCE_MS,
  );
}

interface Panning {
  frames: number;
  /** The share of frames that came one refresh after the one before. */
  within_refresh: number;
  /** CPU time of the page's own thread, which other work on the machine hardly changes. */
  cpu_ms_per_frame: number;
}

/** Zooms in twentyfold near the start, and holds D, so that the view keeps reaching tiles that it has not seen. */
async function pan(page: Page): Promise<Panning> {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const cpuMs = async (): Promise<number> => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "ThreadTime")?.value ?? NaN);
  };
  await page.keyboard.press("0");
  await page.mouse.move(400, 300);
  await page.mouse.wheel(0, -1000);
  await page.waitForTimeout(300);
  await fullPicture(page);
  const [view, cpuBefore] = [page.url(), await cpuMs()];
  await page.keyboard.down("d");
  const gaps = await page.evaluate(async (ms) => {
    const times = [await new Promise(requestAnimationFrame)];
    while (times.at(-1)! - times[0]! < ms) times.push(await new Promise(requestAnimationFrame));
    return times.slice(1).map((time, at) => time - times[at]!);
  }, PAN_MS);
  const cpu = (await cpuMs()) - cpuBefore;
  await page.keyboard.up("d");
  await page.waitForURL((url) => url.href !== view);
  // Frames come at multiples of the refresh, give or take the clock's grain.
  const inTime = gaps.filter((gap) => gap < 1.5 * REFRESH_MS).length;
  return { frames: gaps.length, within_refresh: inTime / gaps.length, cpu_ms_per_frame: cpu / gaps.length };
}

/** Of the largest renderer, which is the tab's. Resident memory includes the browser's shared code. */
async function tabMemory(browser: Browser): Promise<{ tab_peak_resident_bytes: number; tab_private_bytes: number }> {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const statuses = processInfo
    .filter(({ type }) => type === "renderer")
    .map(({ id }) => readFileSync(`/proc/${id}/status`, "utf8"));
  const most = (...fields: string[]): number => {
    const bytes = (status: string, field: string): number =>
      1024 * Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(status)?.[1]);
    return Math.max(...statuses.map((status) => fields.reduce((sum, field) => sum + bytes(status, field), 0)));
  };
  return { tab_peak_resident_bytes: most("VmHWM"), tab_private_bytes: most("RssAnon", "RssShmem") };
}

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, deviceScaleFactor: scale });
const started = Date.now();
const server = spawn(binary, ["view", "--no-open", "--port", "0", ...inputs], { stdio: ["ignore", "pipe", "inherit"] });
try {
  const ended = once(server, "close").then(() => Promise.reject(new Error("the server ended")));
  const [url] = (await Promise.race([once(createInterface(server.stdout), "line"), ended])) as [string];
  await page.goto(url, { waitUntil: "commit" });
  const first_picture_ms = (await Promise.race([fullPicture(page), ended])) - started;
  // What the open panel asks for is not part of panning.
  await page.waitForFunction(
    () => document.querySelector("[role=tab]") && !document.querySelector('[aria-busy="true"]'),
    null,
    { timeout: LOAD_PATIENCE_MS },
  );
  await page.keyboard.press("c");
  const folded = await pan(page);
  await page.keyboard.press("e");
  const unfolded = await pan(page);
  const figures = { first_picture_ms, folded, unfolded, ...(await tabMemory(browser)), chromium: browser.version() };
  console.log(JSON.stringify(figures));
} finally {
  server.kill();
  await browser.close();
}
