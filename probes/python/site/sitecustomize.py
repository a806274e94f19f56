"""Starts the tracing, and then hands over to the `sitecustomize` that this one hides.

Every Python below the recorder runs this file, so it keeps to syntax that all of them know.
"""

import sys

if sys.version_info >= (3, 10):  # noqa: UP036
    import _wakeline_start

    _wakeline_start.start()

_folder = __file__.rpartition("/")[0]
sys.path[:] = [_entry for _entry in sys.path if _entry != _folder]
_own = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    if getattr(_error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", _own)
