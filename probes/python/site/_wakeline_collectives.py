"""Logs the `c10d` operators, through which Python and DDP's C++ alike start their collectives.

Each call is a range. gloo does the work later on threads of its own, so for each group a thread of
ours waits for it, and logs that time as a collective that the analyses can match.
"""

import atexit
import os
import queue
import threading
import time
import zlib
from collections.abc import Callable
from typing import Any

import _wakeline
import torch
import torch.distributed as dist
from _wakeline_start import warn

# Kinds of the recording, and the class of a collective.
MPI, THREAD_NAME, MPI_RANK, COMMUNICATOR, COLLECTIVE = 19, 130, 133, 134, 2
EXIT_PATIENCE_S = 1.0

# By operator: gloo's name for a collective, and which arguments it sends and receives into.
OPERATORS: dict[str, tuple[str | None, int | None, int | None]] = {
    "allreduce_": ("all_reduce", 0, 0),
    "allreduce_coalesced_": ("all_reduce", 0, 0),
    "broadcast_": ("broadcast", 0, 0),
    "reduce_": ("reduce", 0, 0),
    "allgather_": ("all_gather", 1, 0),
    "_allgather_base_": ("all_gather", 1, 0),
    "allgather_coalesced_": ("all_gather", 1, 0),
    "allgather_into_tensor_coalesced_": ("all_gather", 1, 0),
    "gather_": ("gather", 1, 0),
    "scatter_": ("scatter", 1, 0),
    "alltoall_": ("all_to_all", 1, 0),
    "alltoall_base_": ("all_to_all", 1, 0),
    "barrier": ("barrier", None, None),
    # Waiting for one of these does part of its work, and so is left to the program.
    "reduce_scatter_": (None, 1, 0),
    "_reduce_scatter_base_": (None, 1, 0),
    "reduce_scatter_tensor_coalesced_": (None, 1, 0),
    "monitored_barrier_": (None, None, None),
    "send": (None, 0, None),
    "recv_": (None, None, 0),
    "recv_any_source_": (None, None, 0),
}


def size_of(tensors: Any) -> int:
    if isinstance(tensors, list):
        return sum(map(size_of, tensors))
    stored = tensors._values() if tensors.is_sparse else tensors
    return int(stored.numel() * stored.element_size())


class Group:
    def __init__(self, group: Any) -> None:
        self.name, self.count = str(group.group_name), 0
        self.handle = zlib.crc32(self.name.encode())
        self.pending: queue.Queue[tuple[Any, ...]] | None = None
        if "gloo" in str(dist.get_backend_config(group)):
            members = dist.get_process_group_ranks(group)
            _wakeline.define(MPI_RANK, "", dist.get_rank(), dist.get_world_size())
            place = (group.rank(), group.size(), members[0], self.handle)
            _wakeline.define(COMMUNICATOR, "", self.handle, *place, ",".join(map(str, members)))
            self.pending = queue.Queue()
            threading.Thread(target=self.watch, args=(self.pending,), daemon=True).start()

    def watch(self, pending: queue.Queue[tuple[Any, ...]]) -> None:
        _wakeline.define(THREAD_NAME, f"gloo group {self.name}", 1)
        last_end = 0
        while True:
            work, began, *call = pending.get()
            span = _wakeline.start(max(began, last_end), MPI, *call)
            try:
                work.wait()
            except RuntimeError:
                pass  # The program gets the same error. The collective stays unfinished.
            else:
                _wakeline.end(span)
            del work
            last_end = _wakeline.now()
            pending.task_done()


GROUPS: dict[str, Group] = {}
LIBRARIES: list[Any] = []


def kernel_for(operator: Any, name: str) -> Callable[..., Any]:
    collective, sends, receives = OPERATORS[name]
    places = {argument.name: index for index, argument in enumerate(operator._schema.arguments)}
    peer_at = next((places[key] for key in ("root_rank", "dst", "src") if key in places), None)
    below = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)

    def describe(arguments: tuple[Any, ...]) -> tuple[Group, list[int | None]]:
        found = dist.ProcessGroup.unbox(arguments[places["process_group"]])
        group = GROUPS.get(found.group_name) or GROUPS.setdefault(found.group_name, Group(found))
        sizes = [None if at is None else size_of(arguments[at]) for at in (sends, receives)]
        return group, [None if peer_at is None else arguments[peer_at], None, *sizes]

    def kernel(keys: Any, *arguments: Any, **options: Any) -> Any:
        try:
            group, envelope = describe(arguments)
        except Exception as error:  # noqa: BLE001
            warn(f"a call of c10d::{name} is not traced: {error!r}")
            return operator.redispatch(keys & below, *arguments, **options)
        peer, _, sent, received = envelope
        group.count += 1
        payload = ("group", group.name, "sequence", group.count, "peer", peer)
        began = _wakeline.now()
        _wakeline.push(f"c10d::{name}", "torch", None, *payload, "bytes", sent or received or 0)
        try:
            result = operator.redispatch(keys & below, *arguments, **options)
        finally:
            _wakeline.pop("torch")
        work = result[-1] if isinstance(result, tuple) else result
        if began and collective and group.pending and work is not None and is_on_host(keys):
            call = (f"gloo:{collective}", COLLECTIVE, group.handle, None, *envelope)
            group.pending.put((dist.Work.unbox(work), began, *call))
        return result

    return kernel


def is_on_host(keys: Any) -> bool:
    return bool(keys.has(torch._C.DispatchKey.CPU))


def finish() -> None:
    """A thread that is still inside PyTorch when Python exits would abort the process."""
    deadline = time.monotonic() + EXIT_PATIENCE_S
    for pending in (group.pending for group in GROUPS.values() if group.pending):
        while pending.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.001)


def start() -> None:
    library = torch.library.Library("c10d", "IMPL")
    LIBRARIES.append(library)
    for name in OPERATORS:
        if packet := getattr(torch.ops.c10d, name, None):
            library.impl(name, kernel_for(packet.default, name), "BackendSelect", with_keyset=True)
    atexit.register(finish)
    os.register_at_fork(after_in_child=GROUPS.clear)
