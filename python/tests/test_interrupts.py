"""Long calls leave other threads running, and end on Ctrl-C."""

import _thread
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from operator import methodcaller
from pathlib import Path

import pyarrow as pa
import pytest

import wakeline

ENDLESS = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT max(x) FROM n"


@pytest.fixture(autouse=True)
def handler() -> Iterator[None]:
    """A shell's background job starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@contextmanager
def interrupted(is_under_way: Callable[[], bool]) -> Iterator[None]:
    """Ctrl-C comes from a Python thread, which can only run if the call has released the GIL."""

    def press() -> None:
        while not is_under_way():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        yield


def has_worker() -> bool:
    with suppress(OSError):
        return any(
            name.read_text() == "wakeline\n" for name in Path("/proc/self/task").glob("*/comm")
        )
    return False


def test_an_endless_query(job: wakeline.Job) -> None:
    while has_worker():
        time.sleep(0.01)
    with interrupted(has_worker):
        job.sql(ENDLESS)
    assert job.sql("SELECT count(*) AS n FROM ranks")["n"] == [4]


@pytest.mark.parametrize(
    "ask",
    [
        *map(methodcaller, ["stats", "analyze", "efficiency", "stragglers", "events", "verdict"]),
        methodcaller("info"),
        methodcaller("diff", ranks=(0, 1)),
        methodcaller("sql", "SELECT 1"),
    ],
    ids=str,
)
def test_an_export_that_never_ends(ask: Callable[[wakeline.Job], object], tmp_path: Path) -> None:
    report, nsys, mark, scratch = (tmp_path / name for name in ("a.nsys-rep", "nsys", "pid", "tmp"))
    report.write_text("NVIDIA Tegra Profiler Report 2025@5@1@0.\n")
    nsys.write_text(f"#!/bin/sh\necho $$ >{mark}.part; mv {mark}.part {mark}; exec sleep 1000\n")
    nsys.chmod(0o700)
    scratch.mkdir()
    job = wakeline.open(report, nsys=nsys, scratch=scratch, cache_dir=tmp_path / "cache")
    with interrupted(mark.exists):
        ask(job)
    assert not Path("/proc", mark.read_text().strip()).exists()
    assert list(scratch.iterdir()) == []


def test_a_consumer_that_reads_a_whole_stream(long: Path) -> None:
    reader = pa.RecordBatchReader.from_stream(wakeline.open(long).events())
    with pytest.raises(KeyboardInterrupt), suppress(pa.ArrowInvalid):
        # No bytecode runs between these two, so the signal is pending when the reading begins.
        list(map(methodcaller("__call__"), [_thread.interrupt_main, reader.read_all]))
    assert len(reader.read_all()) > 500_000


def count_kernels(path: Path) -> int:
    return len(wakeline.open(path).stats("cuda_gpu_trace"))


def test_threads_and_forked_children(job: wakeline.Job, small: Path) -> None:
    expected = count_kernels(small)
    with ThreadPoolExecutor(4) as threads:
        assert set(map(len, threads.map(job.stats, ["cuda_gpu_trace"] * 8))) == {expected}
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(count_kernels, [small] * 2) == [expected] * 2
