from typing import Any

from numpy.typing import NDArray

from rcnnparse.decoders.batch import Batch

class Tagset:
    pairs: NDArray[Any]
    upos_count: int
    xpos_count: int
    width: int
    def __init__(self, pairs: NDArray[Any]) -> None: ...
    def completed(self, batch: Batch, scores: NDArray[Any]) -> Batch: ...
