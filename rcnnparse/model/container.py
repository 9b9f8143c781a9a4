"""The safetensors file that holds a model: a header and tensors, under one checksum."""

import json
import os
import zlib
from typing import Any

import numpy as np
import safetensors.numpy

from rcnnparse.arrays import Array, Tensors
from rcnnparse.errors import ModelError
from rcnnparse.model.model import FORMAT_VERSION

# One metadata entry holds everything: safetensors writes several in no fixed order.
_ENTRY = "rcnnparse"
_MAX_HEADER_BYTES = 1 << 26
START_BYTES = 9


def starts_well(start: bytes) -> bool:
    """Whether a file's first bytes are those of a safetensors file."""
    return start[8:] == b"{" and int.from_bytes(start[:8], "little") <= _MAX_HEADER_BYTES


def is_container(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return starts_well(file.read(START_BYTES))


def listing_of(data: bytes) -> bytes:
    """The JSON that names the tensors, and holds the header."""
    return data[8 : 8 + int.from_bytes(data[:8], "little")]


def pack(header: dict[str, Any], tensors: Tensors) -> bytes:
    arrays = {name: np.ascontiguousarray(array) for name, array in tensors.items()}
    entry = json.dumps({**header, "checksum": _checksum(header, arrays)})
    return safetensors.numpy.save(arrays, {_ENTRY: entry})


def _checksum(header: dict[str, Any], tensors: Tensors) -> str:
    described = {key: value for key, value in header.items() if key != "checksum"}
    total = zlib.crc32(json.dumps(described, sort_keys=True).encode())
    for name, array in sorted(tensors.items()):
        total = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), total)
        total = zlib.crc32(array.data, total)
    return f"crc32:{total:08x}"


def unpack(path: str, data: bytes) -> tuple[dict[str, Any], dict[str, Array]]:
    damaged = f"{path}: the model file is damaged or cut short"
    try:
        listing = json.loads(listing_of(data))
        entry = (listing.get("__metadata__") or {}).get(_ENTRY)
        if entry is None:
            raise ModelError(f"{path}: a safetensors file, but not an rcnnparse model")
        header = json.loads(entry)
        if header["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{path}: the model has format version {header['format_version']}, newer than "
                f"this release's {FORMAT_VERSION}; upgrade rcnnparse"
            )
        tensors = safetensors.numpy.load(data)
    except (
        safetensors.SafetensorError, ValueError, KeyError, TypeError, AttributeError, RecursionError
    ) as error:  # fmt: skip
        raise ModelError(f"{damaged} ({error})") from error
    if header.get("checksum") != _checksum(header, tensors):
        raise ModelError(f"{damaged} (its checksum does not match)")
    return header, tensors
