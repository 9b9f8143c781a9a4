"""Batches, and an ordered map on threads, for input that may be endless, may stall or may fail."""

import atexit
import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import TypeVar
from weakref import WeakKeyDictionary

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 3  # results that may wait, for each thread
_workers: WeakKeyDictionary[threading.Thread, Callable[[], None]] = WeakKeyDictionary()


def available_cores() -> int:
    """The cores that this process may use, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max") as limit:
        quota, period = map(int, limit.read().split())
        return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def batched(
    items: Iterable[Item | None], size_of: Callable[[Item], int], full: int
) -> Iterator[list[Item]]:
    """Lists that end once their sizes add up to `full`. None ends a list early."""
    batch: list[Item] = []
    size = 0
    try:
        for item in items:
            if item is not None:
                batch.append(item)
                size += size_of(item)
            if batch and (item is None or size >= full):
                yield batch
                batch, size = [], 0
    except Exception:
        if batch:  # what comes out before an error must not depend on the batching
            yield batch
        raise
    if batch:
        yield batch


def map_in_order(
    function: Callable[[Item], Result], tasks: Iterable[Item], threads: int, may_stall: bool = False
) -> Generator[Result, None, None]:
    """The results in order, and an error in its place among them.

    The caller's own thread draws the tasks, since a user's iterator may be tied to it. With
    `may_stall` another does, so that results come out while a pipe is idle. Unlike an executor's,
    the threads are daemons, so that a signal ends the program at once. Any other end waits for
    them, here or else at exit.
    """
    waiting: SimpleQueue[tuple[Item, Future[Result]] | None] = SimpleQueue()
    closed = False

    def work() -> None:
        while (entry := waiting.get()) and not closed:
            task, future = entry
            try:
                future.set_result(function(task))
            except BaseException as error:
                future.set_exception(error)

    def stop() -> None:
        nonlocal closed
        closed = True
        for _ in range(threads):
            waiting.put(None)

    def started() -> Iterator[Future[Result]]:
        future: Future[Result] = Future()
        try:
            for task in tasks:
                waiting.put((task, future))
                yield future
                future = Future()
        except Exception as error:
            future.set_exception(error)
            yield future

    futures = (_drawn_by_thread if may_stall else _drawn_early)(started(), _AHEAD * threads)
    workers = [threading.Thread(target=work, daemon=True) for _ in range(threads)]
    try:
        for worker in workers:
            worker.start()
            _workers[worker] = stop
        for future in futures:
            yield future.result()
    finally:
        stop()
        futures.close()
    for worker in workers:
        worker.join()


@atexit.register
def _wait_for_workers() -> None:
    """A thread that is inside a library such as torch when Python shuts down aborts the process."""
    if getattr(sys, "last_type", None) is not KeyboardInterrupt:
        for worker, stop in list(_workers.items()):
            stop()
            worker.join()


def _drawn_early(items: Iterator[Item], ahead: int) -> Generator[Item, None, None]:
    held: deque[Item] = deque()
    for item in items:
        held.append(item)
        if len(held) > ahead:
            yield held.popleft()
    yield from held


def _drawn_by_thread(items: Iterator[Item], ahead: int) -> Generator[Item, None, None]:
    held: SimpleQueue[Item | None] = SimpleQueue()
    room = threading.Semaphore(ahead)
    closed = False

    def draw() -> None:
        while room.acquire() and not closed and (item := next(items, None)) is not None:
            held.put(item)
        held.put(None)

    threading.Thread(target=draw, daemon=True).start()
    try:
        while (item := held.get()) is not None:
            yield item
            room.release()
    finally:
        closed = True
        room.release()
