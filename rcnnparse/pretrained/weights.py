"""An encoder's weights as the checkpoint has them, and the digests that tell encoders apart."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from rcnnparse.rerank.arrays import Array

# Numpy has no bfloat16, which is the upper half of a float32.
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_ROWS_AT_ONCE = 4096


def mapped(path: Path) -> dict[str, Array]:
    """The floats of a safetensors file, which are read only as they are used. See `floats`.

    The library would copy them, and a multilingual table of embeddings has 768 MB.
    """
    from safetensors import safe_open

    with safe_open(path, "np"):  # which checks the header against the file
        data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int(data[:8].view("<u8")[0])
    return {
        name: data[start:][slice(*entry["data_offsets"])]
        .view(_TYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in json.loads(data[8:start].tobytes()).items()
        if name != "__metadata__" and entry["dtype"] in _TYPES
    }


def floats(weights: Array) -> Array:
    """A float32 copy of what `mapped` gave, or of a part of it."""
    if weights.dtype == np.uint16:
        return (weights.astype(np.uint32) << 16).view(np.float32)
    return weights.astype(np.float32)


def weight_digest(weights: Array) -> str:
    """Each row of a matrix is first summed as integers, at the speed of memory."""
    weights, digest = np.atleast_1d(weights), hashlib.sha256()
    for start in range(0, len(weights), _ROWS_AT_ONCE):
        bits = floats(weights[start : start + _ROWS_AT_ONCE]).view(np.uint32)
        sums = bits.sum(axis=-1, dtype=np.uint32) if bits.ndim > 1 else bits
        digest.update(sums.astype("<u4").tobytes())
    return digest.hexdigest()


def fingerprint(depth: int, weights: Iterable[Array], vocabulary: Mapping[str, int]) -> str:
    """A digest of the vocabulary and of every weight that is run.

    The weights' names and order stay out of it: they change between versions of transformers.
    """
    whole = [
        depth,
        sorted(map(weight_digest, weights)),
        sorted(vocabulary, key=vocabulary.__getitem__),
    ]
    return hashlib.sha256(json.dumps(whole).encode()).hexdigest()[:32]
