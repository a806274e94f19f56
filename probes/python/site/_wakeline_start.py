"""Loads the extension module, and starts what `--trace` names. It imports little, to start fast."""

import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import ModuleType
    from typing import Any

FOLDER = __file__.rpartition("/")[0]
OURS = ("wakeline_trace", "_wakeline_functions", "_wakeline_torch", "_wakeline_collectives")
MESSAGE = 135


class Finder:
    """Finds our modules, whose folder leaves `sys.path`, and notices when PyTorch is imported."""

    def __init__(self, awaits_torch: bool) -> None:
        self.awaits_torch = awaits_torch

    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name in OURS:
            return PathFinder.find_spec(name, [FOLDER])
        if name != "torch" or not self.awaits_torch:
            return None
        others = (other for other in sys.meta_path if other is not self)
        found = (
            other.find_spec(name, path, target) for other in others if hasattr(other, "find_spec")
        )
        spec = next(filter(None, found), None)
        if spec and spec.loader and not isinstance(spec.loader, type):
            self.follow(spec.loader)
        return spec

    def follow(self, loader: "Any") -> None:
        execute = loader.exec_module

        def execute_and_trace(module: "ModuleType") -> None:
            execute(module)
            if module.__name__ == "torch" and self.awaits_torch:
                self.awaits_torch = False
                attempt("PyTorch is", lambda: __import__("_wakeline_torch").start())

        loader.exec_module = execute_and_trace


def warn(sentence: str) -> None:
    sys.modules["_wakeline"].define(MESSAGE, sentence.encode(errors="replace").decode())


def attempt(subject: str, begin: "Callable[[], None]") -> None:
    try:
        begin()
    except Exception as error:  # noqa: BLE001
        warn(f"{subject} not traced: {error!r}")


def start() -> None:
    # Other implementations, and builds without the global lock, lay their objects out differently.
    is_known = sys.implementation.name == "cpython" and "t" not in sys.abiflags
    if not is_known or "_wakeline" in sys.modules:
        return
    loader = ExtensionFileLoader("_wakeline", f"{FOLDER}/../libwakeline_python.so")
    try:
        native = loader.create_module(ModuleSpec(loader.name, loader, origin=loader.path))
    except ImportError:
        return
    sys.modules["_wakeline"] = native
    traces = (native.setting("trace") or "").split(",")
    sys.meta_path.insert(0, Finder("torch" in traces))
    if "python" in traces:
        attempt("Python's functions are", lambda: __import__("_wakeline_functions").start())
