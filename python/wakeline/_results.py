"""What a job's methods give."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _display, _native
from ._frames import Frames


class Result(Frames):
    """Rows, with what the command would say about them on standard error."""

    warnings: list[str]
    """What makes it doubtful, such as a skipped input. Each is also raised as a `TraceWarning`."""
    notes: list[str]
    """What was dropped, clipped or inferred, and why it is empty."""

    def __init__(self, source: _native.Table | _native.Report) -> None:
        self.warnings, self.notes = source.warnings(), source.notes()

    def _remarks(self) -> list[str]:
        return _display.remarks(self.warnings, self.notes)


class Table(Result):
    """Named, typed columns. `table[name]` is a list of one column's values; unknown is `None`."""

    name: str
    """The report or rule as it was asked for, or else what its rows are."""
    columns: list[str]
    """As in the command's CSV. One that repeats ends in `:1`, `:2` and so on."""

    def __init__(self, native: _native.Table) -> None:
        super().__init__(native)
        self._native = native
        self.name, self.columns = native.name(), native.columns()

    def __len__(self) -> int:
        return len(self._native)

    def __getitem__(self, column: str) -> list[Any]:
        values = self._native.values(column) if isinstance(column, str) else None
        if values is None:
            raise KeyError(f"there is no column {column!r} among {self.columns}")
        return values

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each row as a dictionary."""
        return (dict(zip(self.columns, row)) for row in zip(*map(self.__getitem__, self.columns)))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream()

    def _title(self) -> str:
        return f"{self.name}: {_display.size(len(self))}"

    def __repr__(self) -> str:
        return _display.table_text(self._title(), self._native, self._remarks())

    def _repr_html_(self) -> str:
        return _display.table_html(self._title(), self._native, self._remarks())


class Tables(Mapping[str, Table]):
    """Several tables, by name."""

    def __init__(self, tables: Iterable[_native.Table]) -> None:
        self._tables = {table.name(): Table(table) for table in tables}

    def __getitem__(self, name: str) -> Table:
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def _shown(self) -> tuple[list[Table], list[str]]:
        """Those with rows, and one list of remarks for all."""
        empty = [name for name, table in self.items() if not table]
        said = dict.fromkeys(line for table in self.values() for line in table._remarks())
        footer = [f"without rows: {', '.join(empty)}"] if empty else []
        return [table for table in self.values() if table], footer + list(said)

    def __repr__(self) -> str:
        tables, footer = self._shown()
        parts = [_display.table_text(table._title(), table._native, []) for table in tables]
        return "\n\n".join([*parts, _display.plain("\n".join(footer))]).rstrip()

    def _repr_html_(self) -> str:
        tables, footer = self._shown()
        parts = [_display.table_html(table._title(), table._native, []) for table in tables]
        return _display.block("".join(parts), footer)


class Report(Result):
    """A command's answer. `str` gives its text, and `to_pandas` and the like its first table."""

    data: dict[str, Any]
    """What the command prints with `--format json`."""
    tables: Tables
    """The main lists of `data` as tables, the most important first."""

    def __init__(self, native: _native.Report) -> None:
        super().__init__(native)
        self._text = native.text()
        self.data, self.tables = json.loads(native.json()), Tables(native.tables())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return next(iter(self.tables.values())).__arrow_c_stream__()

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return self._text + _display.plain("\n".join(self._remarks()))

    def _repr_html_(self) -> str:
        return _display.block(f"<pre>{_display.escaped(self._text)}</pre>", self._remarks())


class Events(Result):
    """Events that wait in memory or scratch. Iterating gives tables of about 65,000 rows.

    They come by table, then by process, then in their trace's order, which need not be that of
    time. It can be iterated or streamed any number of times. `to_pandas` and the like hold all rows.
    """

    columns: list[str]
    """Those of every batch."""

    def __init__(self, native: _native.Events) -> None:
        self._native, self._heading = native, native.heading()
        super().__init__(self._heading)
        self.columns = self._heading.columns()

    def __iter__(self) -> Iterator[Table]:
        batches = self._native.batches()
        while (batch := batches.take()) is not None:
            yield Table(batch)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream()

    def _parts(self) -> list[Frames]:
        # Through a stream, our exceptions would arrive as the consumer's.
        return [*self] or [Table(self._heading)]

    def _preview(self) -> tuple[str, _native.Table, list[str]]:
        first = self._native.batches().take() or self._heading
        title = f"events: the first {_display.ROWS}"
        if len(first) < _display.ROWS:
            title = f"events: {_display.size(len(first))}"
        return title, first, self._remarks()

    def __repr__(self) -> str:
        return _display.table_text(*self._preview())

    def _repr_html_(self) -> str:
        return _display.table_html(*self._preview())
