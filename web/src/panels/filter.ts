// Which events a panel lists, from its options.

import type { EventFilter } from "../api/types.js";
import { type Choice, choice } from "./controls.js";
import type { Frame, Options } from "./frame.js";

/** A longer name would not fit into a URL or a request. */
const LONGEST_NAME = 4000;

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

/** The options of the events panel that list the events of one name, and perhaps of some durations. */
export function listing(name: string, kind: string | null, durations?: [from: number, to: number]): Options {
  const isShort = name.length <= LONGEST_NAME;
  return {
    name: isShort ? name : null,
    text: isShort ? null : name.slice(0, 200),
    kind: null,
    only: kind,
    durations: durations?.join(",") ?? null,
  };
}

/** Reads what `listing` wrote. */
export function listed(frame: Frame): EventFilter {
  const [, from, to] = /^(\d{1,18}),(\d{1,18})$/.exec(frame.get("durations") ?? "") ?? [];
  const kind = frame.get("only");
  return {
    name: frame.get("name") ?? undefined,
    ...(kind !== null && { kinds: [kind] }),
    ...(from !== undefined && { min_ns: Number(from), max_ns: Number(to) }),
  };
}
