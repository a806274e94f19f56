"""The package against the command on published traces of every format."""

import lzma
import os
from functools import partial
from pathlib import Path

import pytest

import wakeline
from command import listed, same_events, same_report, same_tables

INPUTS = [
    "nsys/cloverleaf",
    "nsys/clue-unified-memory",
    "nsys/empty",
    "nsys/file-access",
    "nsys/saxpy-mpi-2ranks",
    "nsys/torch-cpu-samples",
    "kineto/a100-alexnet.json.gz",
    "rocm/csv-llm-decode",
    "paraver/epoch/epoch_2proc.prv.gz",
    "otf2/ping-pong-papi",
]


def unpacked(name: str, folder: Path) -> Path:
    source = Path(os.environ["WAKELINE_CORPUS"], name)
    for packed in source.glob("*.sqlite.xz"):
        (folder / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    return folder if name.startswith("nsys/") else source


@pytest.mark.filterwarnings("ignore::wakeline.TraceWarning")
@pytest.mark.parametrize("name", INPUTS)
def test_all_results(name: str, tmp_path: Path) -> None:
    path, reports = unpacked(name, tmp_path), listed("reports")
    job = wakeline.open(path)
    rows = same_tables(job.stats(reports), "stats", "-r", ",".join(reports), path)
    rows += same_tables(job.stats(), "stats", path) + same_tables(job.analyze(), "analyze", path)
    answers = [
        same_report(getattr(job, command), command, path)
        for command in ("info", "efficiency", "stragglers", "verdict")
    ]
    tables = job.events(columns="table").to_polars()["table"].unique()
    events = sum(same_events(job, table) for table in tables)
    assert name == "nsys/empty" or (rows and events and all(answers))


@pytest.mark.filterwarnings("ignore::wakeline.TraceWarning")
def test_a_difference(tmp_path: Path) -> None:
    folder = unpacked("nsys/torch-2gpu-nccl", tmp_path)
    a, b = folder / "before.sqlite", folder / "after.sqlite"
    assert same_report(partial(wakeline.open(a).diff, wakeline.open(b)), "diff", a, b)
