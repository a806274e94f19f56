from collections.abc import Sequence
from typing import final

from typing_extensions import Self

__all__ = ["VERSION", "Batches", "Events", "Job", "Report", "Table"]

VERSION: str

@final
class Table:
    def name(self) -> str: ...
    def __len__(self) -> int: ...
    def columns(self) -> list[str]: ...
    def values(self, name: str) -> list[bool | int | float | str | None] | None: ...
    def warnings(self) -> list[str]: ...
    def notes(self) -> list[str]: ...
    def render(self, format: str, rows: int) -> str: ...
    def stream(self) -> object: ...

@final
class Report:
    def json(self) -> str: ...
    def text(self) -> str: ...
    def tables(self) -> list[Table]: ...
    def warnings(self) -> list[str]: ...
    def notes(self) -> list[str]: ...

@final
class Batches:
    def take(self) -> Table | None: ...

@final
class Events:
    def heading(self) -> Table: ...
    def batches(self) -> Batches: ...
    def stream(self) -> object: ...

@final
class Job:
    def __new__(
        cls,
        paths: Sequence[str],
        jobs: int | None,
        memory: str | None,
        scratch: str | None,
        cache_dir: str | None,
        nsys: str | None,
        skip_bad: bool,
        align: str,
        comm_kernels: Sequence[str],
    ) -> Self: ...
    def tables(
        self,
        are_rules: bool,
        names: Sequence[str],
        by: str | None,
        spread: bool,
        filter_time: str,
        filter_nvtx: str | None,
    ) -> list[Table]: ...
    def efficiency(
        self,
        by_range: Sequence[str],
        scaling: Sequence[Job],
        work: str | Sequence[float] | None,
        filter_time: str,
    ) -> Report: ...
    def stragglers(self, iteration: str | None, filter_time: str) -> Report: ...
    def diff(
        self,
        other: Job,
        also_a: Sequence[Job],
        also_b: Sequence[Job],
        ranks: tuple[int, int] | None,
        ranges: tuple[str, str] | None,
        iteration: str | None,
        confidence: float,
        fail_above: float | None,
        filter_time: str,
    ) -> Report: ...
    def events(
        self,
        tables: Sequence[str],
        columns: Sequence[str] | None,
        ranks: Sequence[int] | None,
        filter_time: str,
    ) -> Events: ...
    def sql(self, query: str) -> Table: ...
    def verdict(self, iteration: str | None, filter_time: str) -> Report: ...
    def info(self) -> Report: ...
