from typing import Any

from numpy.typing import NDArray

from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.decoders.weights import Weights

class Labeller:
    weights: Weights
    def __init__(self, weights: Weights) -> None: ...
    def scores(self, lists: TreeLists) -> NDArray[Any]: ...
    def learn(self, batch: Batch, heads: NDArray[Any], labels: NDArray[Any]) -> None: ...
