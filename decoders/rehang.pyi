from typing import Any

from numpy.typing import NDArray

from rcnnparse.decoders.trees import TreeLists
from rcnnparse.decoders.weights import Weights

def rehung_scores(
    weights: Weights, lists: TreeLists, sentence: int, word: int, heads: NDArray[Any]
) -> NDArray[Any]: ...
