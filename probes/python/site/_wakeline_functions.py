"""Chooses and names the Python functions that are traced."""

import atexit
import sys
from types import CodeType, FrameType

import _wakeline
from _wakeline_start import warn

# Ids 0 to 2 and 5 are those of debuggers, coverage, profilers and optimisers.
TOOL = 4
PATTERNS: list[str] = [
    word.strip() for word in (_wakeline.setting("python-modules") or "").split(",") if word
]


def is_wanted(module: str) -> bool:
    """The last pattern that fits decides. Patterns that all begin with `-` narrow the default."""
    package = module.partition(".")[0]
    if package.startswith(("_wakeline", "wakeline_trace")):
        return False
    for pattern in reversed(PATTERNS):
        name = pattern.removeprefix("-")
        if name in ("*", module) or module.startswith(f"{name}."):
            return name == pattern
    only_narrows = all(pattern.startswith("-") for pattern in PATTERNS)
    return only_narrows and package not in sys.stdlib_module_names and package != "sitecustomize"


def name_of(code: CodeType, frame: FrameType) -> str | None:
    module = frame.f_globals.get("__name__")
    # `multiprocessing` runs a worker's main module under another name.
    module = "__main__" if module == "__mp_main__" else module
    if not isinstance(module, str) or not is_wanted(module):
        return None
    function, file = getattr(code, "co_qualname", code.co_name), code.co_filename.rpartition("/")[2]
    return f"{module}.{function} ({file}:{code.co_firstlineno})".encode(errors="replace").decode()


def describe(code: CodeType) -> str | None:
    frame = sys._getframe(1)
    while frame.f_code is not code and frame.f_back:
        frame = frame.f_back
    return name_of(code, frame)


def on_new_thread(frame: FrameType, _event: str, _argument: object) -> None:
    _wakeline.profile()
    _wakeline.enter(frame.f_code)


def check_is_not_displaced() -> None:
    # The first answer may be about the call that displaced it.
    if not (_wakeline.is_profiling() and _wakeline.is_profiling()):
        warn("another Python profiler, such as cProfile, took over, so later functions are missing")


def start() -> None:
    if sys.version_info >= (3, 12):
        monitoring, events = sys.monitoring, sys.monitoring.events
        _wakeline.prepare(describe, monitoring.DISABLE)
        monitoring.use_tool_id(TOOL, "wakeline")
        callbacks = {
            events.PY_START: _wakeline.enter,
            events.PY_RESUME: _wakeline.enter,
            events.PY_THROW: _wakeline.throw,
            events.PY_RETURN: _wakeline.leave,
            events.PY_YIELD: _wakeline.leave,
            events.PY_UNWIND: _wakeline.unwind,
        }
        for event, callback in callbacks.items():
            monitoring.register_callback(TOOL, event, callback)
        monitoring.set_events(TOOL, sum(callbacks))
    else:
        import threading

        _wakeline.prepare(describe, None)
        threading.setprofile(on_new_thread)
        atexit.register(check_is_not_displaced)
        _wakeline.profile()
