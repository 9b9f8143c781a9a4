"""The digests that tell encoders apart, whatever type their weights are stored in."""

import hashlib
import json
from collections.abc import Iterable, Mapping

import numpy as np

from rcnnparse.arrays import Array

_ROWS_AT_ONCE = 4096


def floats(weights: Array) -> Array:
    """A float32 copy. Numpy has no bfloat16, so uint16 stands for it."""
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
    subwords = sorted(vocabulary, key=vocabulary.__getitem__)
    whole = [depth, sorted(map(weight_digest, weights)), subwords]
    return hashlib.sha256(json.dumps(whole).encode()).hexdigest()[:32]
