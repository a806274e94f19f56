"""Each failure has its class, its cause and a remedy."""

import os
import pickle
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import wakeline
from command import attempt
from wakeline import InputError, RequestError, StorageError, UsageError


@pytest.mark.parametrize(
    ("ask", "error", "text"),
    [
        (lambda job: job.stats("cuda_api_sun"), UsageError, "did you mean `cuda_api_sum`"),
        (lambda job: job.stats("findings"), UsageError, "findings is not a report"),
        (lambda job: job.stats(by="gpu"), UsageError, '"rank", "device", "host"'),
        (lambda job: job.stats(filter_time=(2, 1)), UsageError, "start must come before the end"),
        (lambda job: job.stats(filter_time="soon"), UsageError, "filter_time cannot be"),
        (lambda job: job.stats(filter_nvtx="absent"), RequestError, "absent"),
        (lambda job: job.sql("SELECT * FROM kernels"), UsageError, "did you mean `kernel`"),
        (lambda job: job.sql("DROP TABLE ranks"), UsageError, "can only read"),
        (lambda job: job.events("kernels"), UsageError, "did you mean `kernel`"),
        (lambda job: job.events("kernel", columns="nam"), UsageError, "did you mean `name`"),
        (lambda job: job.events(columns="value"), UsageError, "differs in type"),
        (lambda job: job.events(columns=[]), UsageError, "no column"),
        (lambda job: job.events(ranks=[4]), RequestError, "no rank 4"),
        (lambda job: job.efficiency(scaling=job, work=[1]), UsageError, "work of 2 runs"),
        (lambda job: job.efficiency(work="hard"), UsageError, '"strong", "weak"'),
        (lambda job: job.diff(), UsageError, "nothing to compare"),
        (lambda job: job.diff(job, confidence=95), UsageError, "0.5 to 0.9999"),
        (lambda job: job.diff(ranks=(0, 9)), RequestError, "rank 9"),
        (lambda job: job.view(allow_host="https://a/"), UsageError, "give a host name alone"),
        (lambda job: wakeline.open([]), UsageError, "no input"),
        (lambda job: wakeline.open(job.paths, jobs=-1), UsageError, "1 to 1024"),
        (lambda job: wakeline.open(job.paths, memory="much"), UsageError, "512M or 4G"),
        (lambda job: wakeline.open(job.paths, scratch="/no/such"), StorageError, "/no/such"),
    ],
)
def test_refusals(
    job: wakeline.Job, ask: Callable[[Any], object], error: type[Exception], text: str
) -> None:
    with pytest.raises(error) as refusal:
        ask(job)
    assert text in str(refusal.value) and "help" in str(refusal.value)


def test_bad_inputs_are_all_named(small: Path, tmp_path: Path) -> None:
    missing, junk = tmp_path / os.fsdecode(b"missing-\xff.sqlite"), tmp_path / "junk.sqlite"
    junk.write_text("no trace")
    with pytest.raises(InputError) as refusal:
        wakeline.open([small, missing, junk])
    assert sorted(refusal.value.paths) == [junk, missing]
    assert attempt("info", small, missing, junk).stderr == f"error: {refusal.value}\n"
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (type(copy), str(copy), copy.paths) == (
        InputError,
        str(refusal.value),
        refusal.value.paths,
    )


def test_damage_is_found_by_the_call_that_reads(small: Path, tmp_path: Path) -> None:
    export = Path(shutil.copy(small / "rank-0000.sqlite", tmp_path))
    job = wakeline.open(export)
    os.truncate(export, 8192)
    with pytest.raises(InputError, match="cut short") as refusal:
        job.stats()
    assert refusal.value.paths == [export]


def test_python_s_own_errors(job: wakeline.Job) -> None:
    with pytest.raises(KeyError, match="Total Time"):
        job.stats("nvtx_sum")["Total"]
    with pytest.raises(TypeError, match="wakeline.open"):
        job.diff("after/")  # type: ignore[arg-type]
