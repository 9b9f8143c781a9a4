"""Runs stages ahead on other cores. They leave their results as checkpoints."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

Task = Callable[[], object]


@contextmanager
def in_background(tasks: Sequence[Task], workers: int) -> Iterator[None]:
    """Works on the tasks during the block, with the processor time that it leaves, and waits.

    This is only a head start: the caller runs each task afterwards, and so meets its checkpoint or
    its error. Much of the work is Python, which threads cannot share, and only Linux forks safely.
    """
    if workers < 2 or sys.platform != "linux" or multiprocessing.current_process().daemon:
        yield
        return
    context = multiprocessing.get_context("fork")
    taken = context.Value("i", 0)
    processes = [context.Process(target=_work, args=(tasks, taken)) for _ in tasks[:workers]]
    try:
        for process in processes:
            process.start()
        yield
        for process in processes:
            process.join()
    finally:
        for running in set(multiprocessing.active_children()).intersection(processes):
            running.kill()
            running.join()


def _work(tasks: Sequence[Task], taken: Any) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.nice(10)
    with suppress(Exception, KeyboardInterrupt):
        while True:
            with taken.get_lock():
                number, taken.value = taken.value, taken.value + 1
            if number >= len(tasks):
                return
            tasks[number]()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
