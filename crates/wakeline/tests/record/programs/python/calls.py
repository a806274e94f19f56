"""Calls functions in every way that a frame can begin and end."""

import asyncio
import importlib
import site
import sys
import threading

import helper
import wakeline_trace


def leaf():
    return 1


def fibonacci(n):
    return leaf() if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def fails():
    raise KeyError


def counts():
    try:
        yield leaf()
        yield 2
    except KeyError:
        yield 3


async def naps():
    await asyncio.sleep(0)


def bottomless():
    bottomless()


class Worker(threading.Thread):
    def run(self):
        leaf()


@wakeline_trace.range("decorated", domain="mine", size=3, label="x")
def main():
    print(fibonacci(10))
    for attempt in (fails, bottomless):
        try:
            attempt()
        except (KeyError, RecursionError):
            pass
    numbers = counts()
    print(next(numbers), numbers.throw(KeyError()), list(numbers))
    asyncio.run(naps())
    worker = Worker()
    worker.start()
    worker.join()
    helper.assist()
    for module in (helper, wakeline_trace, site):
        sys.modules[module.__spec__.name] = module
        importlib.reload(module)
    helper.assist()
    wakeline_trace.mark("done \ud800")


main()
print(getattr(sys, "customised", None), [entry for entry in sys.path if "probes" in entry])
