"""A job, and the questions that it answers."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias, TypeVar, overload

from . import _display, _native
from ._errors import TraceWarning, UsageError
from ._results import Events, Report, Result, Table, Tables
from ._timeline import Timeline

Path: TypeAlias = "str | os.PathLike[str]"
Names: TypeAlias = "str | Iterable[str]"
Part: TypeAlias = Literal["rank", "device", "host"]
Time: TypeAlias = "int | str | None"
TimeFilter: TypeAlias = "str | tuple[Time, Time] | None"
R = TypeVar("R", bound=Result)


def _names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _stretch(given: TimeFilter) -> str:
    """In the syntax of `--filter-time`."""
    if isinstance(given, str):
        return given
    return "/".join("" if time is None else str(time) for time in given or (None, None))


def _jobs(given: Job | Iterable[Job]) -> list[_native.Job]:
    jobs = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(job, Job) for job in jobs):
        raise TypeError(f"expected jobs from wakeline.open(), not {given!r}")
    return [job._native for job in jobs]


def _warn(texts: Iterable[str]) -> None:
    """At the line that called the job's method, which is three calls up."""
    for text in texts:
        warnings.warn(_display.plain(text), TraceWarning, stacklevel=4)


def _told(result: R) -> R:
    _warn(result.warnings)
    return result


def open(
    paths: Path | Iterable[Path],
    *,
    jobs: int | None = None,
    memory: int | str | None = None,
    scratch: Path | None = None,
    cache_dir: Path | None = None,
    nsys: Path | None = None,
    skip_bad: bool = False,
    align: Literal["auto", "wall-clock", "mpi-init", "none"] = "auto",
    comm_kernels: Names = (),
) -> Job:
    """Finds the traces of one job: files, folders or globs, in any format that the commands read.

    Each keyword is the commands' flag of that name. `jobs` is the threads of each call, and
    `memory` what a call aims for apart from its result, in bytes or as in "4G". Nothing is read or
    exported yet. Raises `InputError` if an input is missing or is no trace, unless `skip_bad`.
    """

    def text(path: Path) -> str:
        return os.path.expanduser(os.fsdecode(path))

    typed = [text(paths)] if isinstance(paths, str | bytes | os.PathLike) else [*map(text, paths)]
    scratch, cache_dir, nsys = (text(path) if path else None for path in (scratch, cache_dir, nsys))
    size, patterns = None if memory is None else str(memory), _names(comm_kernels)
    native = _native.Job(typed, jobs, size, scratch, cache_dir, nsys, skip_bad, align, patterns)
    flags = {"jobs": jobs, "memory": size, "scratch": scratch, "cache-dir": cache_dir, "nsys": nsys}
    arguments = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
    arguments += [f"--comm-kernels={pattern}" for pattern in patterns]
    return Job(native, typed, [*arguments, f"--align={align}", *["--skip-bad"] * skip_bad])


class Job:
    """The traces of one job, from `open`. Like a command, each call reads them again.

    Keywords are the commands' flags. `filter_time` is a text such as "1.5s/2s", or a pair such as
    `(1_000, None)` or `("1.5s", "2s")`. Times in results are nanoseconds.
    """

    paths: tuple[str, ...]
    """As they were given."""

    def __init__(self, native: _native.Job, paths: list[str], flags: list[str]) -> None:
        self.paths, self._native, self._flags = tuple(paths), native, flags
        self._folder = os.getcwd()
        self._timelines: dict[object, Timeline] = {}

    def __repr__(self) -> str:
        more = f" and {len(self.paths) - 1} more" if len(self.paths) > 1 else ""
        return f"<wakeline.Job {self.paths[0]!r}{more}>"

    @overload
    def stats(  # type: ignore[overload-overlap]
        self,
        report: str,
        *,
        by: Part | None = None,
        spread: bool = False,
        filter_time: TimeFilter = None,
        filter_nvtx: str | None = None,
    ) -> Table: ...

    @overload
    def stats(
        self,
        report: Iterable[str] = (),
        *,
        by: Part | None = None,
        spread: bool = False,
        filter_time: TimeFilter = None,
        filter_nvtx: str | None = None,
    ) -> Tables: ...

    def stats(
        self,
        report: Names = (),
        *,
        by: Part | None = None,
        spread: bool = False,
        filter_time: TimeFilter = None,
        filter_nvtx: str | None = None,
    ) -> Table | Tables:
        """Time by kernel, call and range. `wakeline stats --help-reports` lists the reports.

        One name, as in "cuda_gpu_kern_sum:base", gives its table. A list gives its tables from
        one reading, and none gives the command's default ones.
        """
        return self._tables(False, report, by, spread, filter_time, filter_nvtx)

    @overload
    def analyze(  # type: ignore[overload-overlap]
        self,
        rule: str,
        *,
        by: Part | None = None,
        spread: bool = False,
        filter_time: TimeFilter = None,
        filter_nvtx: str | None = None,
    ) -> Table: ...

    @overload
    def analyze(
        self,
        rule: Iterable[str] = (),
        *,
        by: Part | None = None,
        spread: bool = False,
        filter_time: TimeFilter = None,
        filter_nvtx: str | None = None,
    ) -> Tables: ...

    def analyze(
        self,
        rule: Names = (),
        *,
        by: Part | None = None,
        spread: bool = False,
        filter_time: TimeFilter = None,
        filter_nvtx: str | None = None,
    ) -> Table | Tables:
        """The usual ways in which a GPU program loses time; the rule "findings" ranks them all.

        It takes names as `stats` does. `wakeline analyze --help-rules` lists them.
        """
        return self._tables(True, rule, by, spread, filter_time, filter_nvtx)

    def _tables(
        self,
        are_rules: bool,
        names: Names,
        by: Part | None,
        spread: bool,
        time: TimeFilter,
        nvtx: str | None,
    ) -> Table | Tables:
        found = self._native.tables(are_rules, _names(names), by, spread, _stretch(time), nvtx)
        tables = Tables(found)
        _warn(dict.fromkeys(text for table in tables.values() for text in table.warnings))
        return tables[names] if isinstance(names, str) else tables

    def efficiency(
        self,
        *,
        by_range: Names = (),
        scaling: Job | Iterable[Job] = (),
        work: Literal["strong", "weak"] | Sequence[float] | None = None,
        filter_time: TimeFilter = None,
    ) -> Report:
        """The POP efficiency tree. Its table is "runs", with a row for each run and range.

        `scaling` adds runs of other sizes. `work` says how they scale, or gives the amount of
        work of this run and then of each other; by default it is guessed.
        """
        ranges, time = _names(by_range), _stretch(filter_time)
        return _told(Report(self._native.efficiency(ranges, _jobs(scaling), work, time)))

    def stragglers(self, *, iteration: str | None = None, filter_time: TimeFilter = None) -> Report:
        """Who the others wait for. Its tables are "stragglers", "hangs" and "critical_path"."""
        return _told(Report(self._native.stragglers(iteration, _stretch(filter_time))))

    def diff(
        self,
        other: Job | None = None,
        *,
        also_a: Job | Iterable[Job] = (),
        also_b: Job | Iterable[Job] = (),
        ranks: tuple[int, int] | None = None,
        ranges: tuple[str, str] | None = None,
        iteration: str | None = None,
        confidence: float = 0.95,
        fail_above: float | None = None,
        filter_time: TimeFilter = None,
    ) -> Report:
        """What changed from this job, A, to `other`, B; or between two of its ranks or ranges.

        Its tables are "parts", "step_parts", "shifts" and "workers". With `fail_above`, a share
        such as 0.05, `data["gate"]["passed"]` says whether B is within it; nothing is raised.
        """
        if other is None and ranks is None and ranges is None:
            remedy = "give another job, or ranks=(0, 3), or ranges=('forward', 'backward')"
            raise UsageError(f"there is nothing to compare the job with\nhelp: {remedy}")
        sides = _jobs([self if other is None else other])[0], _jobs(also_a), _jobs(also_b)
        time = _stretch(filter_time)
        found = self._native.diff(*sides, ranks, ranges, iteration, confidence, fail_above, time)
        return _told(Report(found))

    def events(
        self,
        table: Names = (),
        *,
        columns: Names | None = None,
        ranks: int | Iterable[int] | None = None,
        filter_time: TimeFilter = None,
    ) -> Events:
        """The events of the tables of `wakeline sql --schema`, such as "kernel"; by default of all.

        One table comes with all its columns. Several come with those that most share, and the
        column "table". `filter_time` keeps the events that start in its stretch.
        """
        chosen = None if columns is None else _names(columns)
        kept = None if ranks is None else list(ranks) if isinstance(ranks, Iterable) else [ranks]
        return _told(
            Events(self._native.events(_names(table), chosen, kept, _stretch(filter_time)))
        )

    def sql(self, query: str) -> Table:
        """One SELECT, in SQLite's dialect, over the tables of `wakeline sql --schema`."""
        return _told(Table(self._native.sql(query)))

    def verdict(self, *, iteration: str | None = None, filter_time: TimeFilter = None) -> Report:
        """Why the job is slow, on one screen. Its table is "findings"."""
        return _told(Report(self._native.verdict(iteration, _stretch(filter_time))))

    def info(self) -> Report:
        """Its ranks, hosts, devices and events. Its table is "ranks"."""
        return _told(Report(self._native.info()))

    def view(
        self, *, height: int = 640, proxy: str | bool = True, allow_host: Names = ()
    ) -> Timeline:
        """Starts the viewer. As a cell's last value, the result shows the timeline there.

        Under JupyterHub the page goes through jupyter-server-proxy, unless `proxy` is False.
        Elsewhere `proxy` can give Jupyter's base URL, such as "/", for the same. `allow_host` is
        the name in the browser's address bar, if the hub does not tell it.
        """
        hosts = _names(allow_host)
        key = (height, proxy, *hosts)
        if key not in self._timelines or not self._timelines[key].is_running:
            arguments = [*self._flags, "--one-run", "--", *self.paths]
            self._timelines[key] = Timeline(arguments, self._folder, proxy, hosts, height)
        return self._timelines[key]
