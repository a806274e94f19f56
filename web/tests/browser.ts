// Starts the system's Chromium, and opens files in it.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, type Page, chromium } from "playwright-core";

export interface Opened {
  page: Page;
  /** Console messages, errors, dialogs, and requests other than that for the file itself. */
  problems: string[];
}

export function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; use \`cargo xtask conformance --part browser\``);
  return value;
}

export function launch(): Promise<Browser> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? found.find((path) => existsSync(path));
  if (!executablePath) throw new Error("no chromium is on PATH; install it, or set CHROMIUM");
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-quic"];
  // A name that the server does not trust by itself, for the proxies' tests.
  args.push("--no-proxy-server", "--host-resolver-rules=MAP *.test 127.0.0.1");
  return chromium.launch({ executablePath, args });
}

/** Collects a page's complaints, and the requests that it should not make. */
export function watch(page: Page, mayFetch: (url: string) => boolean): string[] {
  const problems: string[] = [];
  page.on("console", (message) => problems.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => problems.push(`error: ${error.message}`));
  page.on("dialog", (dialog) => {
    problems.push(`dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  page.on("request", (request) => {
    if (!mayFetch(request.url())) problems.push(`request: ${request.url()}`);
  });
  return problems;
}

export async function open(browser: Browser, file: string, options: BrowserContextOptions = {}): Promise<Opened> {
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, ...options });
  const url = pathToFileURL(file).href;
  const problems = watch(page, (asked) => asked === url);
  await page.goto(url);
  return { page, problems };
}
