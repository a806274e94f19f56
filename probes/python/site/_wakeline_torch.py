"""PyTorch's iterations and data-loader waits, and the moment to start tracing its collectives."""

import functools
import os
import weakref
from typing import Any

import _wakeline
import torch
from _wakeline_start import attempt

DOMAIN = "torch"


class Iterations:
    """One lasts to the end of a step of the first optimiser. The first begins with its data."""

    def __init__(self) -> None:
        self.optimiser: weakref.ref[Any] | None = None
        self.number = 0
        self.is_open = False
        # A loader's worker has no iterations.
        os.register_at_fork(after_in_child=lambda: setattr(self, "is_open", True))

    def begin(self) -> None:
        if not self.is_open:
            self.is_open = True
            _wakeline.push("iteration", DOMAIN, None, "number", self.number)

    def after_step(self, optimiser: object, *_: object) -> None:
        if torch.compiler.is_compiling():
            return
        if self.optimiser is None or self.optimiser() is None:
            self.optimiser = weakref.ref(optimiser)
        if self.optimiser() is optimiser:
            _wakeline.pop(DOMAIN)
            self.number, self.is_open = self.number + 1, False
            self.begin()


@functools.cache
def trace_training() -> None:
    from torch.optim.optimizer import register_optimizer_step_post_hook
    from torch.utils.data.dataloader import _BaseDataLoaderIter

    iterations, fetch = Iterations(), _BaseDataLoaderIter.__next__

    @functools.wraps(fetch)
    def fetch_in_range(loader: Any) -> Any:
        iterations.begin()
        _wakeline.push("DataLoader", DOMAIN)
        try:
            return fetch(loader)
        finally:
            _wakeline.pop(DOMAIN)

    _BaseDataLoaderIter.__next__ = fetch_in_range
    register_optimizer_step_post_hook(iterations.after_step)


def start() -> None:
    """Unless asked for by name, this touches only a job, and its operators only without NCCL."""
    is_named = _wakeline.setting("torch-is-named") is not None
    if is_named:
        trace_training()
    if not torch.distributed.is_available():
        return
    c10d = torch.distributed.distributed_c10d
    make = c10d._new_process_group_helper

    def trace_collectives(group: Any) -> None:
        if is_named or "nccl" not in str(torch.distributed.get_backend_config(group)):
            __import__("_wakeline_collectives").start()

    @functools.wraps(make)
    def make_first_group(*arguments: Any, **options: Any) -> Any:
        made = make(*arguments, **options)
        c10d._new_process_group_helper = make
        attempt("PyTorch's iterations are", trace_training)
        attempt("PyTorch's collectives are", lambda: trace_collectives(made[0]))
        return made

    c10d._new_process_group_helper = make_first_group
