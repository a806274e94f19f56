// Runs `wakeline` in the folder of jobs that `cargo xtask conformance --part browser` makes.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { setting } from "./browser.js";

export const jobs = setting("WAKELINE_JOBS");
export const environment = { ...process.env, XDG_CACHE_HOME: join(jobs, "cache") };

export interface Server {
  /** The first line that it printed. */
  url: string;
  stop(): Promise<void>;
}

export async function stop(child: ChildProcess): Promise<void> {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill();
  await once(child, "exit");
}

/** Starts `wakeline view`, on a free port unless `words` name a port or a socket. */
export async function serve(words: string[], env: Record<string, string> = {}): Promise<Server> {
  const port = words.includes("--port") || words.includes("--socket") ? [] : ["--port", "0"];
  const child = spawn(setting("WAKELINE"), ["view", "--no-open", ...port, ...words], {
    cwd: jobs,
    env: { ...environment, ...env },
  });
  let errors = "";
  child.stderr.on("data", (text: Buffer) => (errors += text.toString()));
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).once("line", resolve);
    child.once("error", reject);
    child.once("close", () => reject(new Error(`wakeline view ${words.join(" ")} ended: ${errors}`)));
  });
  return { url, stop: () => stop(child) };
}

/** What another command prints. */
export function wakeline(...words: string[]): string {
  return execFileSync(setting("WAKELINE"), words, { cwd: jobs, env: environment, encoding: "utf8", stdio: "pipe" });
}

/** The rows of a query, from SQLite itself. */
export function sql<Row>(file: string, query: string): Row[] {
  const script = `import json, sqlite3, sys
rows = sqlite3.connect(f"file:{sys.argv[1]}?mode=ro", uri=True).execute(sys.argv[2])
print(json.dumps(rows.fetchall()))`;
  return JSON.parse(execFileSync("python3", ["-c", script, file, query], { cwd: jobs, encoding: "utf8" })) as Row[];
}
