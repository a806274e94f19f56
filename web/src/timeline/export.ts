// Saves the timeline as it is shown, as PNG or SVG.

import { el, svg } from "../shared/dom.js";
import { shortName } from "../shared/nodes.js";
import { hex } from "./colours.js";
import { paintScene } from "./paint/scene.js";
import { type Path, Picture, type Text, show } from "./paint/picture.js";
import type { Timeline } from "./timeline.js";

/** Sharp enough for a slide or a paper, whatever the screen. */
const RATIO = 2;

/** The pixels as one path of rectangles for each colour. Equal lines are joined, as most of a lane's are. */
function rectangles({ pixels, width, height }: Picture, ground: number): SVGElement[] {
  const paths = new Map<number, string[]>();
  const lineAt = (y: number): Int32Array => pixels.subarray(y * width, (y + 1) * width);
  for (let top = 0, bottom = 1; top < height; top = bottom++) {
    const line = lineAt(top);
    while (bottom < height && lineAt(bottom).every((pixel, x) => pixel === line[x])) bottom++;
    for (let left = 0, right = 1; left < width; left = right++) {
      const colour = line[left]!;
      while (line[right] === colour) right++;
      if (colour === ground) continue;
      if (!paths.has(colour)) paths.set(colour, []);
      paths.get(colour)?.push(`M${left} ${top}h${right - left}v${bottom - top}h${left - right}z`);
    }
  }
  return [...paths].map(([colour, parts]) => svg("path", { fill: hex(colour), d: parts.join("") }));
}

function element(shape: Text | Path): SVGElement {
  if ("text" in shape) {
    const { x, y, fill, size, isBold, text } = shape;
    return svg("text", { x: x.toFixed(1), y, fill, "font-size": size, "font-weight": isBold ? "bold" : null }, text);
  }
  const { path, fill = "none", stroke, width, opacity } = shape;
  return svg("path", { d: path, fill, stroke, "stroke-width": width, opacity, "paint-order": stroke && "stroke" });
}

function toSvg(picture: Picture, { width, height, palette, trace }: Timeline): Blob {
  const layers = picture.layers.filter(({ shapes }) => shapes.length > 0);
  const root = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": palette.font },
    svg("desc", {}, `Drawn by wakeline ${trace.version}`),
    svg("rect", { width, height, fill: palette.css.bg }),
    svg(
      "g",
      { transform: `scale(${1 / RATIO})`, "shape-rendering": "crispEdges" },
      rectangles(picture, palette.pixels.bg),
    ),
    layers.map(({ clip: [x, y, width, height], shapes }, at) => [
      svg("clipPath", { id: `clip${at}` }, svg("rect", { x, y, width, height })),
      svg("g", { "clip-path": `url(#clip${at})` }, shapes.map(element)),
    ]),
  );
  return new Blob([new XMLSerializer().serializeToString(root)], { type: "image/svg+xml" });
}

async function toPng(picture: Picture, { palette }: Timeline): Promise<Blob> {
  const canvas = el("canvas", { width: picture.width, height: picture.height });
  const context = canvas.getContext("2d");
  if (context) show(picture, context, palette.font);
  const blob = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve));
  if (!context || !blob) throw new Error("the browser could not make the picture\nhelp: try a smaller window, or SVG");
  return blob;
}

export async function saveAs(timeline: Timeline, format: "png" | "svg"): Promise<void> {
  const picture = new Picture(timeline.width, timeline.height, RATIO);
  paintScene(timeline, picture);
  const href = URL.createObjectURL(format === "svg" ? toSvg(picture, timeline) : await toPng(picture, timeline));
  const name = shortName(timeline.trace)
    .replace(/[^\w-]+/g, "-")
    .replace(/^-|-$/g, "")
    .slice(-60);
  el("a", { href, download: `${name || "wakeline"}-timeline.${format}` }).click();
  // The download reads the blob some time after the click.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
