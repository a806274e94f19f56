// What is shown until the trace is ready, or instead of it.

import { type Client, Unreachable } from "../api/client.js";
import type { Preview, Status } from "../api/types.js";
import { type Child, el, fill } from "../shared/dom.js";
import { duration, percent } from "../shared/format.js";
import { mix, readPalette } from "../timeline/colours.js";
import type { Messages } from "./messages.js";

/** The pause between two questions grows, so that a small trace opens at once and a large one is not slowed. */
const PAUSE_MS = { first: 25, share: 0.02, most: 400, unreachable: 1000 };
/** Without a GPU, painting takes cores from a server on the same machine. */
const PAINT_MS = 500;
const MAX_LABELS = 16;

export function showFailure(parent: HTMLElement, title: string, message: string, more?: Child): void {
  document.title = `${title} - wakeline`;
  fill(
    parent,
    el(
      "main",
      { class: "waiting", role: "alert" },
      el("h1", {}, title),
      el("pre", { class: "failure" }, message),
      more,
    ),
  );
}

function drawPreview(parent: HTMLElement, { from, to, rows }: Preview): void {
  const width = rows[0]?.busy.length ?? 0;
  if (width === 0) return;
  const { idle, compute } = readPalette().pixels;
  const shades = Int32Array.from({ length: 256 }, (_, busy) => mix(idle, compute, busy / 255));
  const image = new ImageData(width, rows.length);
  const pixels = new Int32Array(image.data.buffer);
  rows.forEach(({ busy }, y) =>
    pixels.set(
      busy.map((value) => shades[value] ?? idle),
      y * width,
    ),
  );
  const canvas = el("canvas", {
    width,
    height: rows.length,
    role: "img",
    "aria-label": "How busy each input read so far is",
  });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  const every = Math.ceil(rows.length / MAX_LABELS);
  const labels = rows
    .filter((_, at) => at % every === 0)
    .map(({ label }, at) => {
      return el("div", { style: { top: `${(100 * at * every) / rows.length}%` } }, label);
    });
  parent.style.setProperty("--rows", String(rows.length));
  const axis = el("div", { class: "axis muted" }, el("span", {}, duration(from)), el("span", {}, duration(to)));
  fill(parent, el("div", { class: "labels muted" }, labels), canvas, axis);
}

/** Shows the progress until the server has read the trace, or has failed to. */
export async function waitForTrace(client: Client, parent: HTMLElement, messages: Messages): Promise<Status> {
  const stage = el("p", { class: "muted" }, "Asking the server…");
  const bar = el("progress", { "aria-label": "Loading", value: 0 });
  const preview = el("div", { class: "preview" });
  document.title = "Loading - wakeline";
  fill(parent, el("main", { class: "waiting" }, el("h1", {}, "Opening the trace"), bar, stage, preview));
  const paint = ({ progress, preview: sketch }: Status): void => {
    stage.textContent = progress.share === null ? progress.stage : `${progress.stage}: ${percent(progress.share, 0)}`;
    if (progress.share === null) bar.removeAttribute("value");
    else bar.value = progress.share;
    if (sketch) drawPreview(preview, sketch);
  };
  let paintedMs = -Infinity;
  for (const start = performance.now(); ;) {
    let pause = Math.min(PAUSE_MS.most, PAUSE_MS.first + (performance.now() - start) * PAUSE_MS.share);
    try {
      const status = await client.call("status", {});
      messages.setBanner();
      if (status.state !== "loading") return status;
      if (performance.now() - paintedMs >= PAINT_MS) {
        paintedMs = performance.now();
        paint(status);
      }
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      if (messages.banner.hidden)
        messages.setBanner(el("strong", {}, "The server cannot be reached."), " Trying again…");
      pause = PAUSE_MS.unreachable;
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
