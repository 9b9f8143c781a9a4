"""Array types, and the eight-bit form in which large matrices are kept."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Tensors = Mapping[str, Array]

SCALES = "_scales"


def quantised(name: str, matrix: Array) -> dict[str, Array]:
    """The matrix as eight-bit rows under `name`, with a scale for each row."""
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12).astype(np.float32) / 127
    return {name: np.rint(matrix / scales[:, None]).astype(np.int8), name + SCALES: scales}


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
