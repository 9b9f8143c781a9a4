"""Batches, and an ordered map on threads, for input that may be endless, may stall or may fail."""

import atexit
import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

Item = TypeVar("Item")
Result = TypeVar("Result")
# Where one task's result, or its error, will arrive.
_Slot = SimpleQueue[tuple[Any, BaseException | None]]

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
    waiting: SimpleQueue[tuple[Item, _Slot] | None] = SimpleQueue()
    closed = False

    def work() -> None:
        while (entry := waiting.get()) and not closed:
            task, slot = entry
            try:
                slot.put((function(task), None))
            except BaseException as error:
                slot.put((None, error))

    def stop() -> None:
        nonlocal closed
        closed = True
        for _ in range(threads):
            waiting.put(None)

    def started() -> Iterator[_Slot]:
        slot: _Slot = SimpleQueue()
        try:
            for task in tasks:
                waiting.put((task, slot))
                yield slot
                slot = SimpleQueue()
        except Exception as error:
            slot.put((None, error))
            yield slot

    slots = (_drawn_by_thread if may_stall else _drawn_early)(started(), _AHEAD * threads)
    workers = [threading.Thread(target=work, daemon=True) for _ in range(threads)]
    try:
        for worker in workers:
            worker.start()
            _workers[worker] = stop
        for slot in slots:
            result, error = slot.get()
            if error is not None:
                raise error
            yield result
    finally:
        stop()
        slots.close()
    for worker in workers:
        worker.join()


@atexit.register
def _wait_for_workers() -> None:
    """A thread that is inside a library such as torch when Python shuts down aborts the process."""
    if getattr(sys, "last_type", None) is not KeyboardInterrupt:
        for worker, stop in list(_workers.items()):
            stop()
            worker.join()


def _drawn_early(slots: Iterator[_Slot], ahead: int) -> Generator[_Slot, None, None]:
    held: deque[_Slot] = deque()
    for slot in slots:
        held.append(slot)
        if len(held) > ahead:
            yield held.popleft()
    yield from held


def _drawn_by_thread(slots: Iterator[_Slot], ahead: int) -> Generator[_Slot, None, None]:
    held: SimpleQueue[_Slot | None] = SimpleQueue()
    room = threading.Semaphore(ahead)
    closed = False

    def draw() -> None:
        while room.acquire() and not closed and (slot := next(slots, None)):
            held.put(slot)
        held.put(None)

    threading.Thread(target=draw, daemon=True).start()
    try:
        while slot := held.get():
            yield slot
            room.release()
    finally:
        closed = True
        room.release()
