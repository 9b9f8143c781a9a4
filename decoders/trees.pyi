from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from rcnnparse.decoders.batch import Batch

class TreeLists:
    batch: Batch
    heads: NDArray[Any]
    first: NDArray[Any]
    base_scores: NDArray[Any]
    network_scores: NDArray[Any]
    def __init__(
        self,
        batch: Batch,
        heads: NDArray[Any],
        first: NDArray[Any],
        base_scores: NDArray[Any] | None = None,
        network_scores: NDArray[Any] | None = None,
    ) -> None: ...
    @staticmethod
    def single(batch: Batch, heads: NDArray[Any]) -> TreeLists: ...
    @staticmethod
    def stacked(batch: Batch, lists: Sequence[NDArray[Any]]) -> TreeLists: ...
    def __len__(self) -> int: ...
    def of(self, sentence: int) -> NDArray[Any]: ...
    def with_scores(
        self, base_scores: NDArray[Any] | None, network_scores: NDArray[Any] | None
    ) -> TreeLists: ...
    def errors(self, gold: NDArray[Any]) -> NDArray[Any]: ...
    def top(self, scores: NDArray[Any], k: int) -> TreeLists: ...

class TreeCollector: ...
