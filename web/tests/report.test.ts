// `wakeline report` in Chromium, on the jobs that `cargo xtask conformance --part browser` makes.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import type { BrowserContextOptions, Page } from "playwright-core";

import { launch, open, setting } from "./browser.js";
import { breakable, clipped, collidingLabels, faintTexts, rampDistances } from "./inspect.js";

const SECTIONS = "verdict efficiency findings ranks stragglers kernels communication notes";
/** Each page's arguments, and the sections that come before the usual ones. */
const PAGES = {
  demo: ["demo", ""],
  large: ["large", ""],
  hang: ["hang", ""],
  bare: ["bare.sqlite", ""],
  scaling: ["--scaling demo half", "scaling runs "],
  diff: ["--diff healthy slow", "diff runs "],
  hostile: ["--diff hostile-a hostile-b", "diff runs "],
} as const;
type Name = keyof typeof PAGES;

/** A4 less the page's margins, in CSS pixels. */
const PAPER = { width: 688, height: 1016 };

const jobs = setting("WAKELINE_JOBS");
const browser = await launch();
after(() => browser.close());

function report(name: Name): string {
  const file = join(jobs, `${name}.html`);
  const words = ["report", "-o", file, ...PAGES[name][0].split(" ")];
  if (!existsSync(file)) execFileSync(setting("WAKELINE"), words, { cwd: jobs, stdio: "pipe" });
  return file;
}

/** Whatever else is checked, a page may never complain or ask for anything. */
async function visit(name: Name, options: BrowserContextOptions, check: (page: Page) => Promise<void>): Promise<void> {
  const { page, problems } = await open(browser, report(name), options);
  await check(page);
  assert.deepEqual(problems, []);
  await page.close();
}

function isDark(page: Page): Promise<boolean> {
  const ground = page.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor);
  return ground.then((colour) => Number(/\d+/.exec(colour)?.[0]) < 128);
}

for (const name of Object.keys(PAGES) as Name[]) {
  test(`${name}: has every section, fits any screen and is legible in both themes`, () =>
    visit(name, {}, async (page) => {
      const ids = await page.locator("section").evaluateAll((all) => all.map((one) => one.id));
      assert.equal(ids.join(" "), PAGES[name][1] + SECTIONS);
      assert.equal(await page.locator("#verdict .sentences p").count(), 3);
      for (const colorScheme of ["light", "dark"] as const) {
        await page.emulateMedia({ colorScheme });
        assert.equal(await isDark(page), colorScheme === "dark");
        assert.deepEqual(await page.evaluate(faintTexts), [], colorScheme);
      }
      for (const width of [1200, 700, 360]) {
        await page.setViewportSize({ width, height: 900 });
        assert.deepEqual(await page.evaluate(clipped), [], `at ${width} px`);
        assert.deepEqual(await page.evaluate(collidingLabels), [], `at ${width} px`);
      }
    }));

  test(`${name}: prints in the light theme, with no plot clipped or cut`, () =>
    visit(name, { viewport: PAPER, colorScheme: "dark" }, async (page) => {
      await page.getByText("Dark", { exact: true }).click();
      await page.emulateMedia({ media: "print" });
      assert.equal(await isDark(page), false);
      assert.deepEqual(await page.evaluate(clipped), []);
      assert.deepEqual(await page.evaluate(breakable, PAPER.height), []);
      const pdf = (await page.pdf({ format: "A4" })).toString("latin1");
      const sheets = pdf.match(/\/Type \/Page\b/g)?.length ?? 0;
      assert.ok(sheets >= 1 && sheets <= 10, `${sheets} sheets`);
    }));
}

test("the theme switch overrides the system, without script", () =>
  visit("demo", { javaScriptEnabled: false, colorScheme: "light" }, async (page) => {
    await page.getByText("Dark", { exact: true }).click();
    assert.equal(await isDark(page), true);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.keyboard.press("ArrowLeft");
    assert.equal(await isDark(page), false);
    await page.getByText("Auto", { exact: true }).click();
    assert.equal(await isDark(page), true);
  }));

test("the levels of a heat map differ in lightness alone, in both themes", () =>
  visit("demo", {}, async (page) => {
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      const ramps = await page.evaluate(rampDistances);
      assert.ok(ramps.length >= 3);
      for (const ramp of ramps) {
        assert.equal(ramp.length, 10);
        const rises = ramp.slice(1).every((far, at) => far >= (ramp[at] ?? NaN) + 10);
        assert.ok(rises, `${colorScheme}: ${ramp.join(" ")}`);
      }
    }
  }));

test("1,024 ranks take under 5 MB, and their one straggler can be seen", () =>
  visit("large", {}, async (page) => {
    assert.ok(statSync(report("large")).size < 5_000_000);
    assert.match(await page.locator(".shape").innerText(), /^1,024 ranks/);
    const rank = /^Rank (\d+)/.exec(await page.locator("#stragglers h3").first().innerText())?.[1];
    const label = page.locator("#awaited .marked");
    assert.equal(await label.textContent(), `▸ ${rank}`);
    const darkest = await page.locator("#awaited .plot .l9").boundingBox();
    const beside = await label.boundingBox();
    assert.ok(darkest && beside && darkest.height >= 6 && darkest.height <= 12);
    assert.ok(Math.abs(darkest.y + darkest.height / 2 - beside.y - beside.height / 2) < 3);
  }));

test("hostile names stay text, even without the policy", async () => {
  const html = readFileSync(report("hostile"), "utf8");
  const file = join(jobs, "unguarded.html");
  writeFileSync(file, html.replace(/<meta http-equiv[^>]*>/, ""));
  const { page, problems } = await open(browser, file);
  assert.equal(await page.locator("meta[http-equiv], script, img, [onerror]").count(), 0);
  assert.equal(await page.title(), "hostile-b against hostile-a · Wakeline");
  for (const id of ["diff", "verdict", "findings", "stragglers", "kernels", "notes"]) {
    const text = await page.locator(`#${id}`).innerText();
    assert.ok(text.includes("</title></svg></style>"), id);
    assert.ok(!text.includes("\u202e") && !text.includes("\u001b"), id);
  }
  assert.ok(html.length < 500_000);
  assert.deepEqual(problems, []);
  await page.close();
});

test("the policy stops a script and a style that the page did not come with", async () => {
  const extra = "<script>document.title = 'ran'</script><style>main { display: none }</style>";
  const file = join(jobs, "tampered.html");
  writeFileSync(file, readFileSync(report("demo"), "utf8").replace("<main>", `${extra}<main>`));
  const { page, problems } = await open(browser, file);
  assert.equal(await page.title(), "demo · Wakeline");
  assert.ok(await page.locator("main").isVisible());
  assert.equal(problems.filter((text) => text.includes("Content Security Policy")).length, 2);
  await page.close();
});
