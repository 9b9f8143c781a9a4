"""An ordered map on threads, for input that may be endless or may stall."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_AHEAD = 4  # results that may wait, for each thread


def available_cores() -> int:
    """The cores that this process may use, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max") as limit:
        quota, period = map(int, limit.read().split())
        return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def map_in_order(
    function: Callable[[Task], Result], tasks: Iterator[Task], threads: int
) -> Generator[Result, None, None]:
    """Each result as soon as it and those before it are ready.

    Unlike an executor's, these threads take turns to draw the tasks. The caller then only waits,
    so it gets results while the input stalls, and signals while a thread is in compiled code.
    They are daemons, and are not waited for: one that is busy ends after its task.
    """
    slots: SimpleQueue[SimpleQueue[tuple[Any, BaseException | None]]] = SimpleQueue()
    room = threading.Semaphore(_AHEAD * threads)
    drawing = threading.Lock()
    closed = False

    def work() -> None:
        while room.acquire() and not closed:
            slot: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
            try:
                with drawing:
                    slots.put(slot)
                    task = next(tasks)
                slot.put((function(task), None))
            except BaseException as error:
                slot.put((None, error))
                return

    try:
        for _ in range(threads):
            threading.Thread(target=work, daemon=True).start()
        while True:
            result, error = slots.get().get()
            if isinstance(error, StopIteration):
                return
            if error is not None:
                raise error
            room.release()
            yield result
    finally:
        closed = True
        room.release(threads)
