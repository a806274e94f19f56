"""Generated jobs. The tests run against an installed wheel: see docs/python.md."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

pytest.register_assert_rewrite("command")

import command
import wakeline


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        for name in [name for name in os.environ if name.startswith(("JUPYTER", "WAKELINE_TOKEN"))]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def small(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Its rank 2 is slow."""
    return command.demo(tmp_path_factory.mktemp("small"), 4, 10)


@pytest.fixture(scope="session")
def wide(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return command.demo(tmp_path_factory.mktemp("wide"), 8, 10)


@pytest.fixture(scope="session")
def long(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """About 600,000 events."""
    return command.demo(tmp_path_factory.mktemp("long"), 4, 1500)


@pytest.fixture(scope="session")
def job(small: Path) -> wakeline.Job:
    return wakeline.open(small)


@pytest.fixture(scope="session")
def hostile(small: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The small job, with markup and a terminal's escape in the name of its slowest kernel."""
    folder = shutil.copytree(small, tmp_path_factory.mktemp("hostile") / "job")
    for export in folder.glob("*.sqlite"):
        with closing(sqlite3.connect(export)) as database, database:
            rename = "UPDATE StringIds SET value = replace(value, 'conv2d_backward', ?)"
            database.execute(rename, ["<img src=x>$a$\x1b[2J"])
    return folder
