// Takes the README's picture of a report: `npm run picture -- REPORT.html PICTURE.png`.

import { resolve } from "node:path";

import { launch, open } from "./browser.js";

const [report, path] = process.argv.slice(2);
if (!report || !path) throw new Error("usage: npm run picture -- REPORT.html PICTURE.png");

const browser = await launch();
const { page } = await open(browser, resolve(report), { viewport: { width: 1120, height: 600 } });
// It is an excerpt, so that the heat maps fit on a screen with the verdict.
const others = "section:not(#verdict, #efficiency, #ranks), footer";
await page.locator(others).evaluateAll((all) => all.forEach((one) => one.remove()));
const height = await page.evaluate(() => document.body.scrollHeight);
await page.setViewportSize({ width: 1120, height: height + 28 });
await page.screenshot({ path });
await browser.close();
