// Which events a panel lists, from its options.

import type { EventFilter, TraceEvent } from "../api/types.js";
import { type Choice, choice } from "./controls.js";
import type { Frame, Options } from "./frame.js";

export const RANGE_KINDS = ["nvtx_pushpop", "nvtx_startend"];

const GROUPS: Record<string, [label: string, kinds: string[]]> = {
  kernels: ["Kernels", ["kernel", "graph"]],
  copies: ["Copies and memsets", ["memcpy", "memset"]],
  cuda: ["CUDA calls", ["cuda_api"]],
  nvtx: ["NVTX ranges", RANGE_KINDS],
  projected: ["NVTX on the GPU", ["nvtx_projected"]],
  marks: ["NVTX marks", ["nvtx_mark"]],
  mpi: ["MPI calls", ["mpi"]],
  libraries: ["Library calls", ["cublas", "cudnn", "openacc", "openmp"]],
  os: ["OS calls", ["osrt", "pthread"]],
  states: ["States", ["state"]],
};

export function kindChoice(frame: Frame): Choice<string[] | undefined> {
  const labels = Object.fromEntries(Object.entries(GROUPS).map(([key, [label]]) => [key, label]));
  const group = choice<string>(frame, "kind", "Kind of event", { "": "All kinds", ...labels });
  return { element: group.element, value: () => GROUPS[group.value()]?.[1] };
}

/** An event's name as the server gives it with `merge_numbers`. */
export function mergedName({ name, kind }: TraceEvent): string {
  return kind.startsWith("nvtx") ? name.replace(/\d+/g, "#") : name;
}

/** The longest piece of a merged name that a filter by text finds, as that sees the names unmerged. */
export function searchable(name: string): string {
  return name
    .split("#")
    .reduce((longest, piece) => (piece.length > longest.length ? piece : longest))
    .slice(0, 200);
}

/** The options of the events panel that list the events of one name, and perhaps of some durations. */
export function listing(
  name: string,
  kind: string,
  isMerged: boolean,
  durations?: [from: number, to: number],
): Options {
  return {
    name,
    merged: isMerged ? "1" : null,
    only: kind,
    durations: durations?.join(",") ?? null,
    text: null,
    kind: null,
  };
}

/** Reads what `listing` wrote. */
export function listed(frame: Frame): EventFilter {
  const [, from, to] = /^(\d{1,18}),(\d{1,18})$/.exec(frame.get("durations") ?? "") ?? [];
  const kind = frame.get("only");
  return {
    name: frame.get("name") ?? undefined,
    merge_numbers: frame.get("merged") === "1",
    ...(kind !== null && { kinds: [kind] }),
    ...(from !== undefined && { min_ns: Number(from), max_ns: Number(to) }),
  };
}
