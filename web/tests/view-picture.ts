// Takes the README's picture of the timeline: `npm run view-picture -- WAKELINE PICTURE.png`.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

import { launch } from "./browser.js";

/** About two steps, in nanoseconds. */
const STEPS = [336_000_000, 367_000_000];

const [program, path] = process.argv.slice(2);
if (!program || !path) throw new Error("usage: npm run view-picture -- WAKELINE PICTURE.png");

const cwd = mkdtempSync(join(tmpdir(), "wakeline-picture-"));
const options = { cwd, env: { ...process.env, XDG_CACHE_HOME: cwd } };
execFileSync(resolve(program), ["demo", "--quiet", "--no-convert"], options);
const server = spawn(resolve(program), ["view", "--no-open", "--port", "0", "wakeline-demo"], options);
const browser = await launch();
try {
  const [url] = (await once(createInterface(server.stdout), "line")) as [string];
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, deviceScaleFactor: 1.5 });
  await page.goto(`${url}#t=${STEPS.join()}&dock=215&p.tab=findings`);
  const settled = (): Promise<unknown> =>
    page.waitForFunction(() => document.querySelector("[role=tab]") && !document.querySelector('[aria-busy="true"]'));
  await settled();
  // On the unfolded rank's all-reduce, which waits for the slow rank.
  await page.mouse.click(680, 388);
  await page.getByRole("tab", { name: "Details", selected: true }).waitFor();
  await page.getByRole("tab", { name: "Findings" }).click();
  await page.mouse.move(0, 0);
  await settled();
  await page.screenshot({ path });
} finally {
  await browser.close();
  server.kill();
  await once(server, "exit");
  rmSync(cwd, { recursive: true });
}
