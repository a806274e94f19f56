// Builds the page that the server embeds. With `--check`, fails unless the committed files are current.

import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import process from "node:process";
import { URL, fileURLToPath } from "node:url";
import { build } from "esbuild";

const { outputFiles } = await build({
  absWorkingDir: fileURLToPath(new URL("..", import.meta.url)),
  entryPoints: { app: "src/main.ts" },
  outdir: "../crates/view/page",
  bundle: true,
  minify: true,
  target: ["chrome116", "firefox124", "safari17.4"],
  write: false,
});

for (const { path, text } of outputFiles) {
  // The server puts both files inline, where these would end or unsettle their element.
  if (/<\/(script|style)|<!--/i.test(text)) throw new Error(`${path} cannot stand inside an HTML page`);
  if (!process.argv.includes("--check")) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  } else if ((await readFile(path, "utf8").catch(() => null)) !== text) {
    process.stderr.write(`${path} is out of date\nhelp: run \`npm --prefix web run build\`, and commit the result\n`);
    process.exitCode = 1;
  }
}
