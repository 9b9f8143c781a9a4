"""Finds, reads and writes model files, and tells a damaged one from a sound one."""

from __future__ import annotations

import json
import os
import zlib
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from rcnnparse.errors import ModelError
from rcnnparse.model.model import FORMAT_VERSION, Model
from rcnnparse.model.sections import from_sections, to_sections
from rcnnparse.rerank.arrays import Array, Tensors

BUNDLED = ("en", "en-accurate", "pt", "ko")

# One metadata entry holds everything: safetensors writes several in no fixed order.
_ENTRY = "rcnnparse"
_MAX_HEADER_BYTES = 1 << 26


class ModelSource(NamedTuple):
    """A bundled model's name, or a file's path with its bytes, in a form that can travel.

    The file may be gone or elsewhere by the time that a pickle or a cluster's worker opens it.
    """

    name: str
    data: bytes | None

    @classmethod
    def of(cls, model: str | os.PathLike[str]) -> ModelSource:
        return cls(str(model), None) if model in BUNDLED else cls(*read_model_file(model))

    def load(self) -> Model:
        return (
            load_model(self.name) if self.data is None else model_from_bytes(self.name, self.data)
        )


def read_model_file(model: str | os.PathLike[str]) -> tuple[str, bytes]:
    """The path and the bytes of a bundled model or a file."""
    if not isinstance(model, str | os.PathLike):
        raise ModelError(f"a model is a name or a path, not {type(model).__name__}")
    path = os.fspath(model)
    if model in BUNDLED:
        path = os.path.join(os.path.dirname(__file__), "bundled", f"{model}.safetensors")
    try:
        with open(path, "rb") as file:
            start = file.read(9)
            # A large file of another kind is refused before it is read.
            if start[8:] != b"{" or int.from_bytes(start[:8], "little") > _MAX_HEADER_BYTES:
                raise ModelError(f"{path}: not a model file (it is not in safetensors format)")
            return path, start + file.read()
    except FileNotFoundError:
        raise ModelError(
            f"{path}: no such model file; the bundled models are {', '.join(BUNDLED)}"
        ) from None
    except (OSError, ValueError) as error:
        raise ModelError(f"{path}: {getattr(error, 'strerror', error)}") from None


def load_model(model: str | os.PathLike[str]) -> Model:
    return model_from_bytes(*read_model_file(model))


def model_from_bytes(path: str, data: bytes) -> Model:
    header, tensors = _unpack(path, data)
    try:
        return from_sections(header, tensors)
    except (KeyError, IndexError, StopIteration, AttributeError) as error:
        raise ModelError(f"{path}: the model is incomplete: {error!r}") from error
    except (ValueError, TypeError, ArithmeticError) as error:
        raise ModelError(f"{path}: the model is inconsistent: {error}") from error


def model_to_bytes(model: Model) -> bytes:
    return pack(*to_sections(model))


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


def _unpack(path: str, data: bytes) -> tuple[dict[str, Any], dict[str, Array]]:
    damaged = f"{path}: the model file is damaged or cut short"
    try:
        listing = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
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
