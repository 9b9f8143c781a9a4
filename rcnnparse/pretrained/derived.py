"""Bytes derived from an encoder's files, kept beside the Hugging Face cache.

They are only a short cut: where they are damaged or cannot be written, they are derived again.
"""

import hashlib
import json
import os
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.errors import InputError
from rcnnparse.formats.writing.atomic import replace_on_success
from rcnnparse.pretrained.hub import Files, assets

MAX_FILES = 8  # Each adapted model has its own. The least recently used are deleted.


def read(path: Path) -> Array | None:
    """Mapped, so that processes share them."""
    with suppress(OSError, ValueError):
        data = np.asarray(np.memmap(path, mode="r"))
        if _checksum(data[:-4]) == data[-4:].tobytes():
            with suppress(OSError):
                path.touch()
            return data[:-4]
    return None


def write(path: Path, data: Array) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replace_on_success(path) as file:
        file.write(data.data)
        file.write(_checksum(data))


def keep(path: Path, data: Array) -> None:
    """Write them if that can be done, in place of the oldest."""
    with suppress(OSError, InputError):
        write(path, data)
        for old in sorted(path.parent.glob("*.bin"), key=os.path.getmtime)[:-MAX_FILES]:
            old.unlink()


def path_for(files: Files, variant: object) -> Path:
    """A compact copy holds its own, named by its files' checksum, so that it can be moved."""
    total = 0
    for path in files.paths() if files.is_compact else ():
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                total = zlib.crc32(block, total)
    folder, key = (files.folder, total) if files.is_compact else (assets(), files.identity())
    return folder / f"{hashlib.sha256(json.dumps([variant, key]).encode()).hexdigest()[:32]}.bin"


def _checksum(data: Array) -> bytes:
    return zlib.crc32(data.data).to_bytes(4, "little")
