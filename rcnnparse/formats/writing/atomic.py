"""Write a file so that a failure leaves the old one intact."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO

from rcnnparse.errors import InputError

_OWN_DESCRIPTORS = "/proc/self/fd"
_DESCRIPTOR = re.compile(rf"/dev/stdout|(/dev/stderr)|(?:/dev/fd|{_OWN_DESCRIPTORS})/([0-9]+)")


@contextmanager
def replace_on_success(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` if the block ends without an exception.

    Links are followed. What cannot be replaced is written to directly.
    A path that cannot be opened is an InputError; a failed write is an OSError.
    """
    with ExitStack() as stack:
        try:
            if is_replaceable(path):
                file = stack.enter_context(_replacement(os.path.realpath(path)))
            elif match := _DESCRIPTOR.fullmatch(os.fspath(path)):  # reopening would undo a `>>`
                file = stack.enter_context(
                    open(2 if match[1] else int(match[2] or 1), "wb", closefd=False)
                )
            else:
                file = stack.enter_context(open(path, "wb"))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            cause = "no such folder" if isinstance(error, FileNotFoundError) else cause
            raise InputError(f"{path}: cannot write: {cause}") from None
        yield file


def write_file(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace the file. A failed write names it."""
    with naming(path), replace_on_success(path) as file:
        file.write(data)


@contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put the output's name on a failed write, which comes with none."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = "<stdout>" if path == "-" else os.fspath(path)
        raise


def is_replaceable(path: str | os.PathLike[str]) -> bool:
    """Whether it names a regular file or a new one, and no folder, FIFO, device or descriptor."""
    name = os.fspath(path)
    if "\0" in name or not os.path.basename(name) or _DESCRIPTOR.fullmatch(name):
        return False
    return os.path.isfile(name) or not os.path.exists(name)


@contextmanager
def _replacement(target: str) -> Iterator[BinaryIO]:
    old_mode = None
    with suppress(FileNotFoundError):
        old_mode = stat.S_IMODE(os.stat(target).st_mode)
        if not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    folder = os.path.dirname(target)
    temporary = os.path.join(folder, f".rcnnparse-{os.urandom(6).hex()}.tmp")
    try:
        unnamed = _open_unnamed(folder)
        with open(temporary, "xb") if unnamed is None else open(unnamed, "wb") as file:
            if old_mode is not None:
                with suppress(OSError):  # some mounts have no permissions
                    os.chmod(temporary if unnamed is None else unnamed, old_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if unnamed is not None:
                # Python follows the link in /proc only if given a dir_fd, which is then ignored.
                os.link(f"{_OWN_DESCRIPTORS}/{unnamed}", temporary, src_dir_fd=unnamed)
        os.replace(temporary, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def _open_unnamed(folder: str) -> int | None:
    """A file that not even SIGKILL leaves behind, where the system has such files."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir(_OWN_DESCRIPTORS):
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None
