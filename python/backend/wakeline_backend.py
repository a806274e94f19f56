"""The build backend: maturin's, with the programs added to the wheel as they are.

maturin packs either programs or a module. A console script will not do for the command: it would
hand Python's start-up time, signal dispositions and locale on to every recorded program.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import maturin

Settings = Mapping[str, Any] | None

# As in pyproject.toml. A backend runs in the project's root.
DATA = Path("target/wheel-data")

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def build_programs(settings: Settings) -> list[Path]:
    """Both packages are selected, so that the module's build finds every crate compiled."""
    command = ["cargo", "build", "--locked", "--bins", "--message-format=json-render-diagnostics"]
    command += ["--package=wakeline", "--package=wakeline-python"]
    chosen = {"--profile": "release"}
    words = [part for word in maturin.get_maturin_pep517_args(settings) for part in word.split("=")]
    for flag, value in pairwise(words):
        if flag in ("--profile", "--target", "--target-dir"):
            chosen[flag] = value
    command += [f"{flag}={value}" for flag, value in chosen.items()]
    if not shutil.which("cargo"):
        raise SystemExit("building wakeline needs Rust\nhelp: install it from https://rustup.rs")
    built = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if built.returncode != 0:
        raise SystemExit(built.returncode)
    messages = map(json.loads, built.stdout.splitlines())
    return [Path(message["executable"]) for message in messages if message.get("executable")]


@contextmanager
def stage(programs: list[Path]) -> Iterator[None]:
    shutil.rmtree(DATA, ignore_errors=True)
    (DATA / "scripts").mkdir(parents=True)
    try:
        for program in programs:
            shutil.copy(program, DATA / "scripts")
        yield
    finally:
        shutil.rmtree(DATA)


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    with stage([]):
        return maturin.prepare_metadata_for_build_wheel(metadata_directory, config_settings)


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with stage(build_programs(config_settings)):
        return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with stage(build_programs(config_settings)):
        return maturin.build_editable(wheel_directory, config_settings, metadata_directory)


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    """maturin's would leave out the probes, which no crate depends on but a build script builds."""
    raise SystemExit("wakeline has no source distribution\nhelp: use `pip wheel .` in a checkout")
