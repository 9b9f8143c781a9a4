"""Keeps two runs from writing to one place."""

import fcntl

from rcnnparse.errors import InputError


def lock_or_refuse(descriptor: int, refusal: str) -> None:
    """Hold an open file or folder until it is closed, or the process ends in any way."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(refusal) from None
    except OSError:
        pass  # some network file systems have no locks
