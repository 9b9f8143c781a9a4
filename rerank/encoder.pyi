from collections.abc import Sequence

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Batch

LEAK: float

class Dense:
    inputs: int
    outputs: int
    def __init__(self, weights: Array, scales: Array) -> None: ...
    def with_bias(self, bias: Array) -> Dense: ...
    @property
    def has_short_sums(self) -> bool: ...
    def repeat_product(self, rows: int, repeats: int) -> None: ...

class Lstm:
    def __init__(self, input: Dense, recurrent: Dense) -> None: ...

class Encoder:
    def __init__(
        self,
        table: Array,
        table_scales: Array,
        vectors: Dense | None,
        lstms: Sequence[tuple[Dense, Dense]],
        hidden: Dense,
        output: Dense,
    ) -> None: ...
    def encode(self, batch: Batch, embedding_rows: Array) -> Array: ...
