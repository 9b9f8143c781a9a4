"""Array types, and the eight-bit and four-bit forms in which large matrices are kept."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Tensors = Mapping[str, Array]

SCALES = "_scales"


def quantised(name: str, matrix: Array, bits: int = 8) -> dict[str, Array]:
    """The matrix as rows of bytes under `name`, with a scale for each row."""
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12).astype(np.float32) / (2**bits // 2 - 1)
    scales = scales if bits == 8 else _coarse(scales)
    return {name: np.rint(matrix / scales[:, None]).astype(np.int8), name + SCALES: scales}


def quantised_layer(name: str, matrix: Array) -> dict[str, Array]:
    """`quantised` for the encoder's products: coarser, so that x86 can sum in sixteen bits.

    The sizes of each half of a slice, as matrix.h has them, add up to at most 511.
    """
    sizes = np.abs(np.pad(matrix, [(0, 0), (0, -matrix.shape[1] % 64)]))
    halves = sizes.reshape(len(matrix), -1, 16, 2, 2).sum(axis=(2, 4)).max(axis=(1, 2))
    # Rounding 32 numbers adds at most 16 to their sum.
    scales = np.maximum(sizes.max(axis=1) / 127, halves / (511 - 16)).clip(1e-14).astype(np.float32)
    return {name: np.rint(matrix / scales[:, None]).astype(np.int8), name + SCALES: scales}


def packed(matrix: Array) -> tuple[Array, Array]:
    """A matrix of even width with two numbers to a byte, and a scale for each row."""
    scales = _coarse(np.abs(matrix).max(axis=1).astype(np.float32) / 15)
    levels = np.rint((matrix / np.maximum(scales, 1e-12)[:, None] + 15) / 2).astype(np.uint8)
    return levels[:, ::2] | levels[:, 1::2] << 4, scales


def _coarse(scales: Array) -> Array:
    """Rounded up to four significant bits, so that they compress to a third."""
    fractions, exponents = np.frexp(scales)
    return np.ldexp(np.ceil(16 * fractions) / 16, exponents)


def unpacked(nibbles: Array) -> Array:
    """The eight-bit rows that go with `packed`'s scales: odd numbers from -15 to 15."""
    levels = np.stack([nibbles & 15, nibbles >> 4], axis=2).reshape(len(nibbles), -1)
    return 2 * levels.view(np.int8) - np.int8(15)


def restored(tensors: Tensors, name: str) -> Array:
    """A tensor as float32, however it is kept."""
    values = tensors[name].astype(np.float32, copy=False)
    return values * tensors[name + SCALES][:, None] if name + SCALES in tensors else values


def within(tensors: Tensors, group: str) -> dict[str, Array]:
    """The tensors named "group.name", by their short names."""
    prefix = group + "."
    return {name[len(prefix) :]: a for name, a in tensors.items() if name.startswith(prefix)}


def grouped(group: str, tensors: Tensors) -> dict[str, Array]:
    """The reverse of `within`."""
    return {f"{group}.{name}": array for name, array in tensors.items()}
