"""Threads, processes, signals, sockets and errors, with a result for each that does not vary."""

import asyncio
import concurrent.futures
import errno
import multiprocessing
import os
import select
import signal
import socket
import sqlite3
import subprocess
import threading
import time


class Alarm(Exception):
    pass


def ring(*_):
    raise Alarm


async def echo():
    near, far = socket.socketpair()
    reader, _writer = await asyncio.open_connection(sock=near)
    far.send(b"line\n")
    return await reader.readline()


def main():
    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        print(sum(threads.map(lambda n: sum(range(n)), range(2000))))
    with multiprocessing.get_context("fork").Pool(3) as workers:
        print(workers.map(abs, range(-5, 5)))
    print(subprocess.run(["cat"], input=b"through", capture_output=True, env={}, check=False))
    print(os.system("exit 3"), asyncio.run(echo()), select.select([], [], [], 0.01))
    print(threading.Event().wait(0.01))
    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        time.sleep(600)
    except Alarm:
        print("woken")
    for attempt in (
        lambda: open("missing").close(),
        lambda: os.read(99, 1),
        lambda: subprocess.call(["/no/such"]),
    ):
        try:
            attempt()
        except OSError as error:
            print(errno.errorcode[error.errno])
    with sqlite3.connect("base") as base:
        base.execute("create table t as select 1 union select 2")
        print(base.execute("select count(*) from t").fetchall(), os.open("base", os.O_RDONLY))


main()
