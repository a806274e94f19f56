"""Prints the lowest time of one call of an empty function, in ns, over several bursts."""

import time

CALLS = 200_000


def empty():
    pass


def burst():
    time.sleep(0.2)
    start = time.perf_counter_ns()
    for _ in range(CALLS):
        empty()
    return (time.perf_counter_ns() - start) / CALLS


print(min(burst() for _ in range(4)))
