from enum import IntEnum
from typing import Any

from numpy.typing import ArrayLike, NDArray

FREE: int

class Column(IntEnum):
    FORM = 0
    SHAPE = 1
    PREFIX1 = 2
    PREFIX2 = 3
    PREFIX3 = 4
    SUFFIX1 = 5
    SUFFIX2 = 6
    SUFFIX3 = 7
    SUFFIX4 = 8
    COLUMNS = 9

class Batch:
    words: NDArray[Any]
    tags: NDArray[Any]
    offsets: NDArray[Any]
    required: NDArray[Any]
    vectors: NDArray[Any] | None
    size: int
    word_count: int
    def __init__(
        self,
        words: NDArray[Any],
        tags: NDArray[Any],
        offsets: NDArray[Any],
        required: NDArray[Any] | None = None,
        vectors: NDArray[Any] | None = None,
    ) -> None: ...
    def check_tags(self, upos_count: int, xpos_count: int) -> None: ...
    @property
    def lengths(self) -> NDArray[Any]: ...
    def with_tags(self, tags: NDArray[Any]) -> Batch: ...
    def with_words(self, words: NDArray[Any]) -> Batch: ...
    def with_vectors(self, vectors: NDArray[Any] | None) -> Batch: ...
    def rows_of(self, sentences: ArrayLike) -> NDArray[Any]: ...
    def select(self, sentences: ArrayLike) -> Batch: ...
