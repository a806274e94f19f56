// `wakeline view` behind nginx, set up as the proxies in docs/reference/server.md are, and the Open OnDemand app.

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type TestContext, test } from "node:test";
import { fileURLToPath } from "node:url";

import { setting } from "./browser.js";
import { PORTAL, freePort, nginx } from "./nginx.js";
import { openTab, rows } from "./panels.js";
import { environment, jobs, serve, stop } from "./server.js";
import { browser, openUrl, settled } from "./viewer.js";

const TOKEN = "0123456789abcdefghijklmnopqrstuv";
const APP = fileURLToPath(new URL("../../../contrib/ondemand", import.meta.url));
const KEEP_HOST = "proxy_set_header Host $http_host;";

function scratch(t: TestContext): string {
  const folder = mkdtempSync(join(tmpdir(), "wakeline-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function proxy(t: TestContext, locations: string): Promise<string> {
  const server = await nginx(locations);
  t.after(() => server.stop());
  return server.url;
}

/** Returns the port, unless it listens on a socket. */
async function backend(t: TestContext, ...words: string[]): Promise<string> {
  const server = await serve([...words, "ring-a"], { WAKELINE_TOKEN: TOKEN });
  t.after(() => server.stop());
  return /:(\d+)\//.exec(server.url)?.[1] ?? "";
}

/** The timeline is drawn and a panel is filled, also after a reload, and all requests stay under the prefix. */
async function checkPage(address: string): Promise<void> {
  const { page, problems } = await openUrl(address);
  await settled(page);
  await openTab(page, "Stats");
  await page.waitForURL(/p\.tab=stats/);
  await page.reload();
  await settled(page);
  assert.deepEqual((await rows(page, "Name", "Instances")).join(" "), "gemm,40 relu,40");
  assert.deepEqual(problems, []);
  await page.close();
}

async function statusOf(address: string): Promise<number | undefined> {
  const page = await browser.newPage();
  const response = await page.goto(address);
  await page.close();
  return response?.status();
}

test("behind a proxy that strips its prefix and keeps the host, as JupyterHub's does", async (t) => {
  const port = await backend(t, "--allow-host", PORTAL);
  const prefix = `/user/me/proxy/${port}/`;
  const url = await proxy(t, `location ${prefix} { proxy_pass http://127.0.0.1:${port}/; ${KEEP_HOST} }`);
  await checkPage(`${url}${prefix}?token=for-the-proxy&wakeline-token=${TOKEN}`);
  assert.match(String(await statusOf(`${url}${prefix}`)), /^40[13]$/);
});

test("behind a proxy that keeps its prefix, as Open OnDemand's /node/ does", async (t) => {
  const port = String(await freePort());
  const prefix = `/node/node1/${port}`;
  await backend(t, "--port", port, "--base-path", prefix, "--allow-host", PORTAL);
  const url = await proxy(t, `location /node/ { proxy_pass http://127.0.0.1:${port}; }`);
  await checkPage(`${url}${prefix}/?token=${TOKEN}`);
});

test("behind a proxy that talks to a Unix socket", async (t) => {
  const socket = join(scratch(t), "view.sock");
  await backend(t, "--socket", socket, "--allow-host", PORTAL);
  const url = await proxy(t, `location /trace/ { proxy_pass http://unix:${socket}:/; ${KEEP_HOST} }`);
  await checkPage(`${url}/trace/?token=${TOKEN}`);
});

test("a proxy whose name was not allowed is told which option allows it", async (t) => {
  const port = await backend(t);
  const url = await proxy(t, `location / { proxy_pass http://127.0.0.1:${port}; ${KEEP_HOST} }`);
  const { page } = await openUrl(`${url}/?token=${TOKEN}`);
  assert.match(await page.locator("body").innerText(), /--allow-host/);
  assert.equal(await page.locator("canvas").count(), 0);
  await page.close();
});

function ruby(script: string, ...words: string[]): string {
  return execFileSync("ruby", ["-rerb", "-rjson", "-ryaml", "-e", script, ...words], { encoding: "utf8" });
}

/** Templates see the values both by name and as `context`. A name that is not among them is an error. */
function render(file: string, values: Record<string, string>): string {
  const script = `values = JSON.parse(ARGV[1], symbolize_names: true)
context = Struct.new(*values.keys).new(*values.values)
print ERB.new(File.read(ARGV[0]), trim_mode: "-").result_with_hash(values.merge(context: context))`;
  return ruby(script, join(APP, file), JSON.stringify(values));
}

function yaml<T>(text: string): T {
  return JSON.parse(ruby("print YAML.safe_load(ARGV[0]).to_json", "--", text)) as T;
}

/** What the form gives if the user fills in `answers` alone. */
function formValues(answers: Record<string, string>): Record<string, string> {
  type Form = { form: string[]; attributes: Record<string, string | { value?: number }> };
  const { form, attributes } = yaml<Form>(readFileSync(join(APP, "form.yml"), "utf8"));
  const value = (attribute: Form["attributes"][string] = ""): string =>
    typeof attribute === "string" ? attribute : String(attribute.value ?? "");
  return Object.fromEntries(form.map((name) => [name, answers[name] ?? value(attributes[name])]));
}

/** The steps of OnDemand's basic batch script, as its manual describes them. It prints the connection. */
const BATCH_SCRIPT = `
create_passwd() { tr -dc A-Za-z0-9 </dev/urandom 2>/dev/null | head -c "$1"; }
clean_up() { exit "$1"; }
export host=localhost port
source before.sh
./script.sh &
SCRIPT_PID=$!
trap 'kill $SCRIPT_PID; wait' TERM
source after.sh
echo "$host $port $password"
wait`;

/** Stages the app in `home` and runs it, on loopback. */
function startSession(t: TestContext, home: string, answers: Record<string, string>): ChildProcess {
  const staged = join(home, "session");
  cpSync(join(APP, "template"), staged, { recursive: true });
  mkdirSync(join(home, "bin"));
  symlinkSync(setting("WAKELINE"), join(home, "bin/wakeline"));
  const values = formValues({ portal: PORTAL, bind: "127.0.0.1", setup: "PATH=~/bin:$PATH", ...answers });
  const { mode } = statSync(join(staged, "script.sh.erb"));
  writeFileSync(join(staged, "script.sh"), render("template/script.sh.erb", values), { mode });
  const child = spawn("bash", ["-c", BATCH_SCRIPT], { cwd: staged, env: { ...environment, HOME: home } });
  t.after(() => stop(child));
  return child;
}

test("the OnDemand app describes itself and asks for the cores in its form", () => {
  assert.equal(yaml<{ role: string }>(readFileSync(join(APP, "manifest.yml"), "utf8")).role, "batch_connect");
  type Submit = { batch_connect: { template: string }; script: { native: string[] } };
  const { batch_connect, script } = yaml<Submit>(render("submit.yml.erb", formValues({})));
  assert.equal(batch_connect.template, "basic");
  assert.ok(script.native.includes("--cpus-per-task=4"));
  const comparing = render("template/script.sh.erb", formValues({ baseline: "-old", input: "~/new/*.sqlite" }));
  assert.ok(comparing.endsWith(" --diff ./-old new/\\*.sqlite\n"), comparing);
});

test("the OnDemand app starts a server that its link reaches through /rnode/", async (t) => {
  const home = scratch(t);
  const input = "my 'run' $(1)";
  cpSync(join(jobs, "ring-a"), join(home, input), { recursive: true });
  const session = startSession(t, home, { input });
  assert.ok(session.stdout && session.stderr);
  session.stderr.resume();
  const lines = createInterface(session.stdout);
  const [line = ""] = (await Promise.race([once(lines, "line"), once(lines, "close")])) as string[];
  const [host = "", port = "", password = ""] = line.split(" ");
  assert.match(port, /^\d+$/);
  assert.equal(statSync(join(home, "session/address")).mode & 0o777, 0o600);
  const link = /href="([^"]*)"/.exec(render("view.html.erb", { host, port, password }))?.[1];
  const pass = `proxy_pass http://127.0.0.1:${port}/; proxy_set_header Host ${host}:${port};`;
  await checkPage((await proxy(t, `location /rnode/${host}/${port}/ { ${pass} }`)) + link);
});

test("the OnDemand app ends its job if the server does not start", async (t) => {
  const session = startSession(t, scratch(t), { input: "missing" });
  let errors = "";
  session.stderr?.on("data", (text: Buffer) => (errors += text.toString()));
  assert.deepEqual(await once(session, "close"), [1, null]);
  assert.match(errors, /"missing" cannot be read.*did not start/s);
});
