// The form of `wakeline view --allow-launch`.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { jobs, serve } from "./server.js";
import { openUrl, settled, view } from "./viewer.js";

test("the form records a program and opens it, and shows why one failed", async (context) => {
  const server = await serve(["--allow-launch"]);
  context.after(() => server.stop());
  const [{ page }, folder] = [await openUrl(server.url), mkdtempSync(join(jobs, "launched-"))];
  await page.getByLabel("Command line").fill('sleep 0.1; echo "$GREETING" >said');
  await page.getByLabel("Working folder").fill(folder);
  await page.getByLabel("Environment").fill("GREETING=a, b=c");
  await page.getByRole("button", { name: "Record", exact: true }).click();
  await page.getByRole("heading", { name: "run1" }).waitFor();
  await settled(page);
  assert.equal(readFileSync(join(folder, "said"), "utf8"), "a, b=c\n");

  await page.getByRole("button", { name: "Record…" }).click();
  await page.getByLabel("Command line").fill("echo '<b>began'; sleep 600");
  await page.getByRole("button", { name: "Record", exact: true }).click();
  await page.locator("pre").getByText("<b>began").waitFor();
  await page.getByRole("button", { name: "Stop" }).click();
  await page.getByText("ended with signal: 15").waitFor();
  await page.getByRole("button", { name: "Open the recording" }).click();
  await page.getByRole("heading", { name: "run2" }).waitFor();
});

test("without the flag there is no form", () =>
  view("ring-a", async (page) => assert.equal(await page.getByRole("button", { name: "Record…" }).count(), 0)));
