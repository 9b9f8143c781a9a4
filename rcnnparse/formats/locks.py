"""Keeps two runs from writing to one place."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rcnnparse.errors import InputError


@contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Hold the lock file at `path` until the block ends, or the process does in any way."""
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(refusal) from None
    try:
        yield
    finally:
        lock.release()


def lock_or_refuse(descriptor: int, refusal: str) -> None:
    """Hold an open file or folder until it is closed, or the process ends in any way."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(refusal) from None
    except OSError:
        pass  # some network file systems have no locks
