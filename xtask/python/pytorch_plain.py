"""Prints what a PyTorch trace holds as JSON, by Python's own parser and exact decimals."""

import gzip
import json
import sys
from decimal import Decimal
from typing import Any

Span = tuple[int, int]
RANGES = {"user_annotation": "", "cpu_op": "cpu_op", "python_function": "python_function"}
WORK = ("kernel", "gpu_memcpy", "gpu_memset")


def span(event: dict[str, Any]) -> Span:
    start = round(event["ts"] * 1000)
    return start, start + round(event["dur"] * 1000)


def covered(spans: list[Span]) -> int:
    total = reached = 0
    for start, end in sorted(spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total


def row(event: dict[str, Any]) -> tuple[str, str] | None:
    """The report and the row in which an event counts."""
    category, name = event["cat"], event["name"]
    if name.startswith("gloo:"):
        return "mpi_op_sum", name
    if category in RANGES:
        return "nvtx_sum", f"{RANGES[category]}:{name}"
    if category in ("cuda_runtime", "cuda_driver"):
        return "cuda_api_sum", name
    if category == "kernel":
        return "cuda_gpu_kern_sum", name
    if category == "gpu_memset":
        return "cuda_gpu_mem_time_sum", "[CUDA memset]"
    if category == "gpu_memcpy":
        source, target = ({"H": "Host", "D": "Device"}[end] for end in name.split()[1][::3])
        return "cuda_gpu_mem_time_sum", f"[CUDA memcpy {source}-to-{target}]"
    return None


def main(path: str) -> None:
    with gzip.open(path) as file:
        events = json.load(file, parse_float=Decimal)["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    tables: dict[str, dict[str, list[int]]] = {}
    for event in spans:
        if found := row(event):
            start, end = span(event)
            cell = tables.setdefault(found[0], {}).setdefault(found[1], [0, 0])
            cell[0] += 1
            cell[1] += end - start
    origin = min(span(event)[0] for event in spans if row(event))
    work = [event for event in spans if event["cat"] in WORK]
    kernels = [event for event in work if event["cat"] == "kernel"]
    compute = [span(event) for event in kernels if "nccl" not in event["name"]]
    busy = [span(event) for event in work]
    talk = [event["args"] for event in kernels if "In msg nelems" in event["args"]]
    sizes = {"Float": 4, "Long": 8}
    result = {
        "tables": tables,
        "work": len(work),
        "from_ns": min((start for start, _ in busy), default=origin) - origin,
        "to_ns": max((end for _, end in busy), default=origin) - origin,
        "compute_ns": covered(compute),
        "busy_ns": covered(busy),
        "nccl_bytes": sum(args["In msg nelems"] * sizes[args["dtype"]] for args in talk),
    }
    json.dump(result, sys.stdout)


main(sys.argv[1])
