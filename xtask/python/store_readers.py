"""Checks that pandas, Polars and DuckDB read from a store what `wakeline sql` finds in its input."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import duckdb
import pandas
import polars

Cell = str | float | None
Columns = dict[str, list[Cell]]

# Sums of times would overflow SQLite's integers.
MODULUS = 1_000_003


def of_pandas(path: Path) -> Columns:
    frame = pandas.read_parquet(path, dtype_backend="numpy_nullable")
    return {
        name: [None if it is pandas.NA else it for it in frame[name].tolist()] for name in frame
    }


def of_polars(path: Path) -> Columns:
    return dict(polars.read_parquet(path).to_dict(as_series=False))


def of_duckdb(path: Path) -> Columns:
    rows = duckdb.read_parquet(str(path)).to_arrow_table()
    return dict(rows.to_pydict())


def digest(values: Iterable[Cell]) -> list[int]:
    """How many are known, how many differ, and a sum over the texts' lengths or the numbers."""
    known = [it for it in values if it is not None]
    sizes = (len(it.encode()) if isinstance(it, str) else abs(int(it)) for it in known)
    return [len(known), len(set(known)), sum(size % MODULUS for size in sizes)]


def digests_in_sql(table: str, columns: list[tuple[str, str]]) -> str:
    def one(name: str, kind: str) -> str:
        size = f"octet_length({name})" if kind == "TEXT" else f"abs({name} % {MODULUS})"
        return f"json_array(count({name}), count(DISTINCT {name}), CAST(total({size} % {MODULUS}) AS INT))"

    pairs = ", ".join(f"'{name}', {one(name, kind)}" for name, kind in columns)
    return f"SELECT '{table}' AS name, json_object({pairs}) AS digests FROM {table}"


def main(wakeline: str, original: str, store: Path) -> None:
    def sql(*arguments: str) -> list[dict[str, str]]:
        command = [wakeline, "sql", "-q", "-f", "json", *arguments]
        return list(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))

    schema: dict[str, list[tuple[str, str]]] = {}
    for row in sql("--schema"):
        schema.setdefault(row["table"], []).append((row["column"], row["type"]))
    query = " UNION ALL ".join(digests_in_sql(*table) for table in schema.items())
    readers: list[Callable[[Path], Columns]] = [of_pandas, of_polars, of_duckdb]
    compared = 0
    for row in sql(query, original):
        path, expected = store / f"{row['name']}.parquet", json.loads(row["digests"])
        if not path.exists():
            if any(count for count, _, _ in expected.values()):
                sys.exit(f"{path.name} is missing")
            continue
        for read in readers:
            found = {name: digest(values) for name, values in read(path).items()}
            if list(found.items()) != list(expected.items()):
                sys.exit(f"{read.__name__}, {path.name}: {found}, not {expected}")
        compared += len(expected)
    print(compared)


main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
