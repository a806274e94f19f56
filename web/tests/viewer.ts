// Opens the page of `wakeline view` for a test. Importing this starts a browser for the test file.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import type { BrowserContextOptions, Page } from "playwright-core";

import { type Opened, launch, watch } from "./browser.js";
import { type Server, serve } from "./server.js";

export const browser = await launch();
const servers = new Map<string, Promise<Server>>();

after(async () => {
  await browser.close();
  await Promise.allSettled([...servers.values()].map(async (server) => (await server).stop()));
});

/** With WAKELINE_PAGE set to `crates/view/page`, a new build of the page is tried without one of the program. */
async function replaceBundle(page: Page, url: URL, folder: string): Promise<void> {
  await page.route(
    (asked) => asked.pathname === url.pathname,
    async (route) => {
      const response = await route.fetch();
      const headers = response.headers();
      let body = await response.text();
      for (const [tag, file] of Object.entries({ style: "app.css", script: "app.js" })) {
        const text = readFileSync(join(folder, file), "utf8");
        const source = `${tag}-src 'sha256-${createHash("sha256").update(text).digest("base64")}'`;
        const policy = headers["content-security-policy"] ?? "";
        headers["content-security-policy"] = policy.replace(new RegExp(`${tag}-src [^;]*`), source);
        body = body.replace(new RegExp(`(<${tag}[^>]*>).*?(?=</${tag}>)`, "s"), (_, start: string) => start + text);
      }
      await route.fulfill({ status: response.status(), headers, body });
    },
  );
}

/** Any request outside the page's own folder is a problem. This does not wait for the trace. */
export async function openUrl(address: string, options: BrowserContextOptions = {}): Promise<Opened> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, ...options });
  page.setDefaultTimeout(20_000);
  const url = new URL(address);
  const folder = url.origin + url.pathname;
  const problems = watch(page, (asked) => asked.startsWith(folder) || /^(data|blob):/.test(asked));
  // Only the browser can resolve a proxy's name, so those tests get the page that the program has.
  const bundle = url.hostname.endsWith(".test") ? undefined : process.env.WAKELINE_PAGE;
  if (bundle) await replaceBundle(page, url, bundle);
  await page.goto(address);
  return { page, problems };
}

/** Waits until the timeline and the open panel show all that they asked for. */
export async function settled(page: Page): Promise<void> {
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.waitForFunction(
    () => document.querySelector("canvas.timeline") && !document.querySelector('[aria-busy="true"]'),
  );
}

/**
 * Checks the settled page of `wakeline view INPUTS`, which may never complain or fetch from
 * elsewhere. The tests of a file share one server for the same `inputs`.
 */
export async function view(
  inputs: string,
  check: (page: Page) => Promise<void>,
  { hash = "", ...options }: BrowserContextOptions & { hash?: string } = {},
): Promise<void> {
  const server = servers.get(inputs) ?? serve(inputs.split(" "));
  servers.set(inputs, server);
  const { page, problems } = await openUrl((await server).url + (hash && `#${hash}`), options);
  try {
    await settled(page);
    await check(page);
    assert.deepEqual(problems, []);
  } finally {
    await page.close();
  }
}
