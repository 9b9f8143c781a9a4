from typing import Any

from numpy.typing import NDArray

from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.tagset import Tagset
from rcnnparse.decoders.weights import Weights

class Tagger:
    weights: Weights
    slots: NDArray[Any]
    def __init__(
        self, weights: Weights, tagset: Tagset, slots: NDArray[Any] | None = None
    ) -> None: ...
    def tag(self, batch: Batch) -> Batch: ...
    def scores(self, batch: Batch) -> NDArray[Any]: ...
    def learn(self, batch: Batch) -> None: ...
