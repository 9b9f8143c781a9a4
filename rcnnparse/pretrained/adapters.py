"""Low-rank changes to an encoder's matrices (Hu et al. 2022), small enough for a model file.

An adapter is `NAME.down` [rank, inputs] and `NAME.up` [rank, outputs]. NAME is a digest of the
matrix that it changes, since the matrices' own names differ between versions of transformers.
"""

import hashlib

import numpy as np

from rcnnparse.arrays import Array, Tensors, restored
from rcnnparse.pretrained.weights import weight_digest


def adapter_name(weights: Array) -> str:
    return weight_digest(weights)[:16]


def adapters_digest(adapters: Tensors) -> str:
    digest = hashlib.sha256()
    for name in sorted(adapters):
        digest.update(name.encode() + adapters[name].tobytes())
    return digest.hexdigest()


def check_adapters(adapters: Tensors) -> None:
    """As far as can be told without the encoder."""
    for down, up in _factors(adapters).values():
        if down.ndim != 2 or up.ndim != 2 or len(down) != len(up):
            raise ValueError("the encoder's adapters are malformed")


class Merger:
    """Adds each adapter to its matrix, so that it costs no time."""

    def __init__(self, adapters: Tensors) -> None:
        self._factors = _factors(adapters)
        self.unused = set(self._factors)

    def merged(self, weights: Array) -> Array:
        """Float32 weights [outputs, inputs], with their adapter if they have one."""
        name = adapter_name(weights)
        if name not in self._factors:
            return weights
        # In float64, the order in which a processor adds is lost in the final rounding.
        down, up = (factor.astype(np.float64) for factor in self._factors[name])
        if weights.shape != (up.shape[1], down.shape[1]):
            return weights
        self.unused.discard(name)
        return (weights + up.T @ down).astype(np.float32)


def _factors(adapters: Tensors) -> dict[str, tuple[Array, Array]]:
    names = {key.partition(".")[0] for key in adapters}
    return {n: (restored(adapters, f"{n}.down"), restored(adapters, f"{n}.up")) for n in names}
