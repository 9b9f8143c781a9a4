from collections.abc import Callable, Sequence
from enum import IntEnum

from rcnnparse.decoders.choices import Choices
from rcnnparse.rerank.arrays import Array

class Case(IntEnum):
    KEEP = 0
    LOWER = 1
    NAME = 2
    UPPER = 3
    BLANK = 4
    NUMBER = 5

class Rule:
    def __init__(
        self, cut_start: str, add_start: str, cut_end: str, add_end: str, case: int
    ) -> None: ...
    def apply(self, form: str, lowered: str) -> str: ...

class Lemmatiser:
    def __init__(
        self,
        rules: Sequence[tuple[str, str, str, str, int]],
        keys: Array,
        known: Array,
        open_pairs: Array,
    ) -> None: ...
    def lemmatise(
        self, words: list[str], tags: Array, choose: Callable[[Choices, Array], Array]
    ) -> list[str]: ...
    def choices(self, words: list[str], tags: Array, forgotten: Array) -> Choices: ...

def key_of(lowered: str, tag: int) -> int: ...
def composed(words: list[str]) -> list[str]: ...
