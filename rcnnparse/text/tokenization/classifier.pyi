from collections.abc import Sequence
from typing import final

from numpy.random import Generator

from rcnnparse.arrays import Array, Tensors

@final
class Table:
    def __init__(self, keys: Array | Sequence[int], values: Array | Sequence[int]) -> None: ...

class Evidence:
    def arrays(self) -> tuple[Array, Array, Array]: ...

class Classifier:
    def __init__(self, tensors: Tensors) -> None: ...
    @property
    def counts(self) -> Table: ...

class Examples:
    def __len__(self) -> int: ...
    def fit(self, bits: int, generator: Generator) -> Array: ...
