"""Ranges and marks for `wakeline record`.

    with wakeline_trace.range("step", index=3): ...

    @wakeline_trace.range("solve")
    def solve(): ...

The recorder makes this module importable. A copy of it beside a program does nothing when that is
not recorded.
"""

import sys
from contextlib import ContextDecorator

_native = sys.modules.get("_wakeline")


def _text(value: object) -> str:
    return str(value).encode(errors="replace").decode()


def _values(domain: str | None, payload: dict[str, object]) -> list[int | str | None]:
    values: list[int | str | None] = [_text(domain) if domain else None, None]
    for key, value in payload.items():
        values += [key, value if isinstance(value, int) and abs(value) < 2**53 else _text(value)]
    return values


class range(ContextDecorator):
    """Nests like NVTX's push and pop, and so can be a capture range or a step."""

    def __init__(self, name: str, /, domain: str | None = None, **payload: object) -> None:
        self._name, self._values = _text(name), _values(domain, payload)

    def __enter__(self) -> None:
        if _native:
            _native.push(self._name, *self._values)

    def __exit__(self, *_: object) -> None:
        if _native:
            _native.pop(self._values[0])


def mark(name: str, /, domain: str | None = None, **payload: object) -> None:
    if _native:
        _native.mark(_text(name), *_values(domain, payload))
