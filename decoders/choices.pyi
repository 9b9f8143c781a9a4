from typing import Any

from numpy.typing import NDArray

from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.weights import Weights

class Choices:
    starts: NDArray[Any]
    classes: NDArray[Any]
    word_count: int
    class_count: int
    def __init__(self, starts: NDArray[Any], classes: NDArray[Any], class_count: int) -> None: ...
    def select(self, words: NDArray[Any]) -> Choices: ...

class Chooser:
    weights: Weights
    def __init__(self, weights: Weights) -> None: ...
    def choose(
        self, batch: Batch, choices: Choices, priors: NDArray[Any] | None = None
    ) -> NDArray[Any]: ...
    def learn(self, batch: Batch, choices: Choices, gold: NDArray[Any]) -> None: ...
