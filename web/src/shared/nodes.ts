// Finds the way around a run's tree of rows.

import type { Run, Trace } from "../api/types.js";

/** A node and all above it, outermost first. */
export function lineage(run: Run, node: number): number[] {
  const ids: number[] = [];
  for (let id: number | null = node; id !== null; id = run.nodes[id]?.parent ?? null) ids.unshift(id);
  return ids;
}

/** `Rank 3 › GPU 1 › Stream 7`. The host is left out, as the rank tells it. */
export function pathLabel(run: Run, node: number): string {
  return lineage(run, node)
    .filter((id) => id === node || run.nodes[id]?.type !== "host")
    .map((id) => run.nodes[id]?.label)
    .join(" › ");
}

/** The runs' names without the folders that they lie in. */
export function shortName({ runs }: Trace): string {
  return runs.map(({ name }) => name.split("/").findLast(Boolean) ?? name).join(" and ");
}
