"""Prints the tables of rocprofv3's CSV files in a folder, or of its JSON, by Python's own parsers."""

import csv
import json
import lzma
import sys
from collections.abc import Iterator
from pathlib import Path

Row = tuple[str, str, int]


def of_csv(path: Path) -> Iterator[Row]:
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            ns, domain = (
                int(row["End_Timestamp"]) - int(row["Start_Timestamp"]),
                row.get("Domain", ""),
            )
            if row.get("Kind") == "KERNEL_DISPATCH":
                yield "cuda_gpu_kern_sum", row["Kernel_Name"], ns
            elif "Direction" in row:
                source, _, target = row["Direction"].title().split("_")[2:]
                yield "cuda_gpu_mem_time_sum", f"[CUDA memcpy {source}-to-{target}]", ns
            elif domain.startswith("HIP"):
                yield "cuda_api_sum", row["Function"], ns
            elif domain and ns > 0:
                yield "nvtx_sum", ("NCCL:" if domain == "RCCL_API" else ":") + row["Function"], ns


def of_json(path: Path) -> Iterator[Row]:
    with lzma.open(path) as file:
        for process in json.load(file)["rocprofiler-sdk-tool"]:
            names = {
                it["kernel_id"]: it["formatted_kernel_name"] for it in process["kernel_symbols"]
            }
            for record in process["buffer_records"]["kernel_dispatch"]:
                ns = record["end_timestamp"] - record["start_timestamp"]
                yield "cuda_gpu_kern_sum", names[record["dispatch_info"]["kernel_id"]], ns


def main(given: Path) -> None:
    tables: dict[str, dict[str, list[int]]] = {}
    for path in given.iterdir() if given.is_dir() else [given]:
        for report, name, ns in of_csv(path) if path.suffix == ".csv" else of_json(path):
            cell = tables.setdefault(report, {}).setdefault(name, [0, 0])
            cell[0] += 1
            cell[1] += ns
    json.dump(tables, sys.stdout)


main(Path(sys.argv[1]))
