"""Runs the wheel's command, and compares the package's results with what it prints."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pytest

import wakeline

PROGRAM = Path(sys.executable).with_name("wakeline")
Word = str | Path


def attempt(*words: Word) -> subprocess.CompletedProcess[str]:
    return subprocess.run([PROGRAM, *words], capture_output=True, text=True, check=False)


def run(*words: Word) -> str:
    done = attempt(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def demo(folder: Path, ranks: int, steps: int) -> Path:
    run("demo", "--no-convert", f"--ranks={ranks}", f"--steps={steps}", "--out", folder)
    return folder


def python(script: str, *words: Word) -> str:
    """In an interpreter of its own."""
    return subprocess.check_output([sys.executable, "-c", script, *words], text=True)


def listed(flag: str) -> list[str]:
    """The names of all reports or rules."""
    lines = run("stats" if flag == "reports" else "analyze", f"--help-{flag}").splitlines()
    return [line.split()[0].split("[")[0] for line in lines if re.match(r"  \w", line)]


def blank_as_none(rows: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """What does not apply is an empty text in the commands' tables."""
    return [{key: None if value == "" else value for key, value in row.items()} for row in rows]


def same_tables(tables: wakeline.Tables, *words: Word) -> int:
    """Gives the number of rows that were compared."""
    with tempfile.TemporaryDirectory() as folder:
        run(*words, "--quiet", "--format=json", f"--output={folder}/out")
        files = {file.stem.split("_nvtx=")[0]: file for file in Path(folder).iterdir()}
        printed = {name: json.loads(file.read_text()) for name, file in files.items()}
    assert sorted(printed) == sorted(f"out_{name}" for name in tables)
    for name, table in tables.items():
        assert blank_as_none(table.to_arrow().to_pylist()) == blank_as_none(printed[f"out_{name}"])
        assert not any("several types" in text for text in table.warnings)
    return sum(map(len, tables.values()))


def same_report(ask: Callable[[], wakeline.Report], *words: Word) -> wakeline.Report | None:
    """Both answer alike, or both refuse alike."""
    done = attempt(*words, "--format=json")
    if done.returncode in (1, 2):
        with pytest.raises(wakeline.Error) as refusal:
            ask()
        assert done.stderr.endswith(f"error: {refusal.value}\n")
        return None
    report = ask()
    assert report.data == json.loads(done.stdout)
    assert report.warnings == report.data["warnings"]
    assert all(table.warnings == report.warnings for table in report.tables.values())
    return report


def same_events(job: wakeline.Job, table: str) -> int:
    printed = json.loads(run("sql", "-q", "-f", "json", f"SELECT * FROM {table}", *job.paths))
    assert job.events(table).to_polars().to_dicts() == printed
    return len(printed)
