"""Results reach other packages typed, without a copy, and in batches."""

import gc
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa

import wakeline
from command import python


def addresses(column: Any) -> list[int]:
    return [buffer.address for chunk in column.chunks for buffer in chunk.buffers() if buffer]


def test_every_reader_shares_the_tables_memory(job: wakeline.Job) -> None:
    """A copy would lie elsewhere each time, as all are alive at once."""
    table = job.sql("SELECT start_ns, nullif(rank, 1) * 0.5 AS half, full_name FROM kernel")
    first, second, frame, polars = (
        pa.table(table),
        table.to_arrow(),
        table.to_pandas(),
        table.to_polars(),
    )
    from_pandas = pa.Table.from_pandas(frame)
    from_polars = polars.to_arrow(compat_level=pl.CompatLevel.newest())
    for name in table.columns:
        own = addresses(first[name])
        assert addresses(second[name]) == addresses(from_pandas[name]) == own
        # Polars indexes texts in its own way, but leaves their bytes where they are.
        assert addresses(from_polars[name])[-1] == own[-1]


def test_frames_outlive_their_table(job: wakeline.Job) -> None:
    expected = list(job.stats("cuda_gpu_trace"))
    frame = job.stats("cuda_gpu_trace").to_polars()
    gc.collect()
    job.stats("cuda_api_trace")
    assert frame.to_dicts() == expected


def test_columns_are_typed(job: wakeline.Job) -> None:
    schema = job.stats("cuda_gpu_kern_sum").to_polars().schema
    kinds = [schema[name] for name in ("Time (%)", "Total Time (ns)", "Name")]
    assert kinds == [pl.Float64(), pl.Int64(), pl.String()]
    none = job.events("kernel", filter_time="1h/")
    for frame in (job.events("kernel").to_polars(), none.to_polars(), pl.DataFrame(none)):
        kinds = [frame.schema[name] for name in ("is_communication", "start_ns", "name")]
        assert kinds == [pl.Boolean(), pl.Int64(), pl.String()]
    assert job.stragglers().tables["hangs"].to_polars().schema["since_ns"] == pl.Int64()


def test_unknown_is_null_and_integers_stay_exact(job: wakeline.Job) -> None:
    table = job.sql("SELECT 9007199254740993 AS n UNION ALL SELECT NULL")
    assert table["n"] == table.to_polars()["n"].to_list() == [2**53 + 1, None]
    assert table.to_pandas()["n"].to_list() == [2**53 + 1, pd.NA]
    assert job.efficiency().to_polars().select("speedup").schema["speedup"] == pl.Float64()
    assert job.efficiency().to_polars()["speedup"].to_list() == [None]


def test_events_come_in_batches_any_number_of_times(long: Path) -> None:
    events = wakeline.open(long).events()
    sizes = [len(batch) for batch in events]
    assert len(sizes) > 5 and all(0 < size < 70_000 for size in sizes)
    assert [len(batch) for batch in pa.RecordBatchReader.from_stream(events)] == sizes
    assert events.to_polars().equals(pl.DataFrame(events))
    assert len(events.to_pandas()) == sum(sizes)


def test_streaming_holds_a_fraction_of_the_events(long: Path) -> None:
    script = """if True:
        import re, sys, wakeline
        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        events = wakeline.open(sys.argv[1], memory="16M").events()
        start = peak()
        sum(map(len, events))
        streamed = peak()
        held = list(events)
        print(streamed - start, peak() - start)
    """
    streamed, held = map(int, python(script, long).split())
    assert streamed < held / 2


def test_no_other_package_is_needed(small: Path) -> None:
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["numpy", "pandas", "polars", "pyarrow"]))
        import wakeline
        table = wakeline.open(sys.argv[1]).stats("nvtx_sum")
        assert list(table) and repr(table) and table._repr_html_()
        try:
            table.to_pandas()
        except ImportError as error:
            print(error)
        del sys.modules["polars"]
        print(table.to_polars().height == len(table))
    """
    assert python(script, small) == "this needs pandas\nhelp: pip install pandas pyarrow\nTrue\n"
