"""Ranges from Python, in workers that start in the way that the argument names."""

import multiprocessing
import sys

import nvtx


@nvtx.annotate("work", domain="workers", category="chores")
def work():
    nvtx.mark("inside", payload=4)


if __name__ == "__main__":
    with nvtx.annotate("parent"):
        nvtx.end_range(nvtx.start_range("before"))
        workers = [multiprocessing.get_context(sys.argv[1]).Process(target=work) for _ in range(3)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
