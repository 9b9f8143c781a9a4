"""Keeps each stage's result under a digest of its inputs, so that no run repeats finished work."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from rcnnparse.arrays import Tensors
from rcnnparse.errors import InputError, ModelError
from rcnnparse.formats.writing.atomic import write_file
from rcnnparse.formats.writing.locks import locked
from rcnnparse.model.container import pack, unpack
from rcnnparse.model.model import FORMAT_VERSION

Saved = tuple[dict[str, Any], Tensors]  # a header of JSON values, and tensors

_OWN_FILE = re.compile(r"[a-z]+-[0-9a-f]{32}\.(safetensors|conllu)")  # no other is ever deleted


def digest(*inputs: object) -> str:
    """Of arrays, mappings of them, and values whose `repr` tells them apart."""
    found = hashlib.sha256()
    for each in inputs:
        if isinstance(each, np.ndarray):
            found.update(np.ascontiguousarray(each).data)
            each = each.dtype, each.shape
        elif isinstance(each, Mapping):
            each = [digest(name, each[name]) for name in sorted(each)]
        found.update(f"{each!r}\n".encode())
    return found.hexdigest()[:32]


class Checkpoints:
    """A folder with a file for each stage and `key`, which is a `digest` of all that it reads."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.is_kept = folder, False

    def path(self, stage: str, key: str, suffix: str = "safetensors") -> Path:
        return self.folder / f"{stage}-{key}.{suffix}"

    def load(self, stage: str, key: str) -> Saved | None:
        path = self.path(stage, key)
        try:
            return unpack(str(path), path.read_bytes()) if path.exists() else None
        except ModelError as error:
            raise InputError(f"{path}: damaged checkpoint; delete it to redo its stage") from error

    def save(self, stage: str, key: str, header: dict[str, Any], tensors: Tensors) -> None:
        header = {"format_version": FORMAT_VERSION, **header}
        write_file(self.path(stage, key), pack(header, tensors))

    def stage(self, stage: str, key: str, compute: Callable[[], Saved]) -> Saved:
        """Always as read from its file, so that a resumed run sees just what a first one does."""
        while (saved := self.load(stage, key)) is None:
            self.save(stage, key, *compute())
        return saved

    def clear(self) -> None:
        for path in self.folder.iterdir():
            if _OWN_FILE.fullmatch(path.name):
                path.unlink()


@contextmanager
def open_checkpoints(output: Path, resume: bool, cache: str | None = None) -> Iterator[Checkpoints]:
    """A `cache` serves any number of runs. Without one, the folder is one run's own, and goes if
    the block ends well."""
    folder = Path(cache or f"{output}.checkpoint")
    checkpoints, lock = Checkpoints(folder), folder / "training.lock"
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not cache:
                stack.enter_context(locked(lock, f"{folder}: another run is training this model"))
        except OSError as error:
            raise InputError(f"{folder}: cannot write checkpoints: {error.strerror}") from error
        if not (cache or resume):
            checkpoints.clear()
        yield checkpoints
        if cache or checkpoints.is_kept:
            return
        checkpoints.clear()
    lock.unlink(missing_ok=True)
    with suppress(OSError):  # the user has put files of their own in it
        folder.rmdir()
