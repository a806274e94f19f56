"""Tells people who run GPU and HPC jobs where their time went.

`open` gives a `Job`, whose methods are named after the commands and give their results:

    job = wakeline.open("reports/")
    kernels = job.stats("cuda_gpu_kern_sum").to_pandas()
    print(job.stragglers())
"""

from . import _native
from ._errors import Error, InputError, RequestError, StorageError, TraceWarning, UsageError
from ._job import Job, open
from ._results import Events, Report, Table, Tables
from ._timeline import Timeline

__version__: str = _native.VERSION

__all__ = [
    "Error",
    "Events",
    "InputError",
    "Job",
    "Report",
    "RequestError",
    "StorageError",
    "Table",
    "Tables",
    "Timeline",
    "TraceWarning",
    "UsageError",
    "open",
]

# So that tracebacks and help() show the names that users import.
for _name in __all__:
    globals()[_name].__module__ = __name__
