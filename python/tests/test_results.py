"""Each method gives what its command prints."""

import json
import re
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import pytest

import wakeline
from command import attempt, listed, run, same_events, same_report, same_tables

EVENT_TABLES = re.findall(r"CREATE TABLE (\w+)", run("sql", "--schema"))[3:]


def flags(options: dict[str, Any]) -> list[str]:
    pairs = [(f"--{key.replace('_', '-')}", value) for key, value in options.items()]
    return [flag if value is True else f"{flag}={value}" for flag, value in pairs]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"by": "rank"},
        {"by": "device", "spread": True},
        {"by": "host", "filter_time": "50ms/0.1s"},
        {"filter_nvtx": "step/3"},
    ],
)
def test_every_report_and_rule(wide: Path, options: dict[str, Any]) -> None:
    job, reports, rules = wakeline.open(wide), listed("reports"), listed("rules")
    assert len(reports) > 30 and "findings" in rules
    words = [*flags(options), str(wide)]
    assert same_tables(job.stats(reports, **options), "stats", "-r", ",".join(reports), *words)
    assert same_tables(job.analyze(rules, **options), "analyze", "-r", ",".join(rules), *words)


def test_default_tables(job: wakeline.Job, small: Path) -> None:
    assert same_tables(job.stats(), "stats", small)
    assert same_tables(job.analyze(), "analyze", small)


def test_an_empty_table_says_why(job: wakeline.Job) -> None:
    table = job.stats("cuda_gpu_kern_sum:base", filter_time=("1h", None))
    assert (len(table), table.name, table.columns[-1]) == (0, "cuda_gpu_kern_sum:base", "Name")
    assert table.notes[-1].endswith("does not contain CUDA kernel data within the filter.")
    assert table.to_pandas().shape == table.to_polars().shape == (0, len(table.columns))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("info", {}),
        ("verdict", {}),
        ("verdict", {"iteration": "forward", "filter_time": "60ms/"}),
        ("efficiency", {}),
        ("efficiency", {"by_range": "*ward", "filter_time": "/120ms"}),
        ("stragglers", {}),
        ("stragglers", {"iteration": "backward", "filter_time": "60ms/"}),
    ],
)
def test_reports(job: wakeline.Job, small: Path, name: str, options: dict[str, Any]) -> None:
    report = same_report(partial(getattr(job, name), **options), name, *flags(options), small)
    assert report and str(report) == run(name, *flags(options), small)


@pytest.mark.parametrize("options", [{"align": "none"}, {"comm_kernels": "gemm"}])
@pytest.mark.filterwarnings("ignore::wakeline.TraceWarning")
def test_the_options_of_open(wide: Path, options: dict[str, Any]) -> None:
    job = wakeline.open(wide, jobs=1, memory="16M", **options)
    report = same_report(job.efficiency, "efficiency", *flags(options), wide)
    assert report and report.data != wakeline.open(wide).efficiency().data


@pytest.mark.parametrize(
    ("work", "words"),
    [(None, []), ("strong", ["--strong"]), ("weak", ["--weak"]), ([3, 1], ["--work=3,1"])],
)
def test_scaling(job: wakeline.Job, small: Path, wide: Path, work: Any, words: list[str]) -> None:
    ask = partial(wakeline.open(wide).efficiency, scaling=job, work=work)
    report = same_report(ask, "efficiency", "--scaling", *words, wide, small)
    assert report and report.tables["runs"]["ranks"] == [4, 8]


def test_diff(job: wakeline.Job, small: Path, wide: Path, tmp_path: Path) -> None:
    other, again = wakeline.open(wide), shutil.copytree(small, tmp_path / "again")
    assert str(job.diff(other)) == run("diff", small, wide)
    assert same_report(partial(job.diff, ranks=(0, 2)), "diff", "--ranks=0,2", small)
    ask = partial(job.diff, ranges=("forward", "backward"), fail_above=0.05)
    report = same_report(ask, "diff", "--ranges=forward,backward", "--fail-above=5%", small)
    assert report and report.data["gate"]["passed"] is False
    ask = partial(job.diff, other, also_a=wakeline.open(again), confidence=0.8, iteration="forward")
    words = ["--confidence=80%", "--iteration=forward", "--also-a", str(again)]
    assert same_report(ask, "diff", small, wide, *words)
    ask = partial(other.diff, job, also_b=[wakeline.open(again)], filter_time=(0, 150_000_000))
    assert same_report(ask, "diff", wide, small, "--filter-time=0/150ms", "--also-b", again)


def flat(row: dict[str, Any]) -> dict[str, Any]:
    cells = {}
    for key, value in row.items():
        cells[key] = json.dumps(value, separators=(",", ":")) if isinstance(value, list) else value
        if isinstance(value, dict):
            prefix = "" if key == "metrics" else f"{key}_"
            cells |= {prefix + name: inner for name, inner in value.items()}
    return cells


def test_the_tables_of_a_report_hold_its_json(job: wakeline.Job) -> None:
    reports = job.efficiency(), job.stragglers(), job.verdict(), job.info(), job.diff(job)
    for report in reports:
        for name, table in report.tables.items():
            place = {"parts": "wall", "step_parts": "step", "critical_path": "critical_path"}
            rows = report.data[place.get(name, name)]
            if name in place:
                rows = rows["ranks" if name == "critical_path" else "parts"]
            assert rows or name == "hangs"
            assert list(table) == [{key: flat(row)[key] for key in table.columns} for row in rows]
        assert report.to_arrow() == next(iter(report.tables.values())).to_arrow()


@pytest.mark.filterwarnings("ignore::wakeline.TraceWarning")
def test_a_hang_is_a_row(tmp_path: Path) -> None:
    def entry(sequence: int, state: str) -> dict[str, Any]:
        times = {"time_created_ns": 1_700_000_000_000_000_000 + sequence * 1000}
        names = {"profiling_name": "nccl:all_reduce", "process_group": ["0", "default_pg"]}
        return (
            {"record_id": sequence, "collective_seq_id": sequence, "state": state} | times | names
        )

    for rank in range(3):
        entries = [entry(1, "completed"), entry(2, "scheduled")][: 1 if rank == 1 else 2]
        dump = {"version": "2.4", "pg_config": {"0": {"ranks": "[0, 1, 2]"}}, "entries": entries}
        (tmp_path / f"rank_{rank}.json").write_text(json.dumps(dump))
    report = wakeline.open(tmp_path).stragglers()
    (row,), (hang,) = report.tables["hangs"], report.data["hangs"]
    assert row == {key: flat(hang)[key] for key in row} and row["missing"] == "[1]"


def test_sql(job: wakeline.Job, small: Path) -> None:
    query = """SELECT name, count(*), median(duration_ns), stddev(duration_ns), 1e300, x'0aff', NULL
        FROM kernel GROUP BY name"""
    printed = json.loads(run("sql", "-f", "json", query, small))
    assert list(job.sql(query)) == [row | {"1e300": 1e300} for row in printed]


def test_sql_with_awkward_columns(job: wakeline.Job) -> None:
    assert list(job.sql("SELECT 1 AS a, 2 AS a, 3 AS a")) == [{"a": 1, "a:1": 2, "a:2": 3}]
    assert job.sql("SELECT 1 AS a UNION ALL SELECT 0.5")["a"] == [1.0, 0.5]
    with pytest.warns(wakeline.TraceWarning, match="all are text"):
        assert job.sql("SELECT 1 AS a UNION ALL SELECT 'b'")["a"] == ["1", "b"]
    with pytest.warns(wakeline.TraceWarning, match="all are floating point"):
        job.sql("SELECT 9007199254740993 UNION ALL SELECT 0.5")


def test_every_table_of_events(job: wakeline.Job) -> None:
    counts = {table: same_events(job, table) for table in EVENT_TABLES}
    together = job.events().to_polars()["table"].value_counts()
    assert dict(together.iter_rows()) == {name: rows for name, rows in counts.items() if rows}
    assert len(together) > 15


def test_chosen_events(job: wakeline.Job) -> None:
    columns = ["table", "rank", "start_ns", "bytes"]
    events = job.events(["kernel", "memcpy"], columns=columns, ranks=3, filter_time="50ms/90ms")
    only = "WHERE rank + 0 = 3 AND start_ns + 0 BETWEEN 50000000 AND 89999999"
    query = f"""SELECT 'kernel' AS "table", rank, start_ns, NULL AS bytes FROM kernel {only}
        UNION ALL SELECT 'memcpy', rank, start_ns, bytes FROM memcpy {only}"""
    assert events.columns == columns
    assert [row for batch in events for row in batch] == list(job.sql(query)) != []


def test_warnings_are_raised_at_the_caller_and_kept(small: Path, tmp_path: Path) -> None:
    (bad := tmp_path / "bad.sqlite").write_text("no trace")
    job = wakeline.open([small, bad], skip_bad=True)
    said = attempt("info", "--skip-bad", small, bad).stderr
    for ask in (
        partial(job.stats, "nvtx_sum"),
        partial(job.analyze, "findings"),
        partial(job.sql, "SELECT 1"),
        partial(job.diff, ranks=(0, 1)),
        *(job.efficiency, job.stragglers, job.verdict, job.events, job.info),
    ):
        with pytest.warns(wakeline.TraceWarning, match="skipped: .*bad.sqlite") as raised:
            (text,) = ask().warnings
        assert [warning.filename for warning in raised] == [__file__]
        assert text.endswith(said.removeprefix("warning: ").strip())


def test_nothing_is_printed(job: wakeline.Job, capfd: pytest.CaptureFixture[str]) -> None:
    job.stats(), job.efficiency(), job.stragglers(), job.diff(job), job.events(), job.verdict()
    assert capfd.readouterr() == ("", "")


def test_a_job_outlives_a_change_of_folder(small: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(small)
    job = wakeline.open("*.sqlite")
    before = list(job.stats("nvtx_sum"))
    monkeypatch.chdir("/")
    assert list(job.stats("nvtx_sum")) == before != []
