import re
from collections.abc import Callable, Sequence
from enum import IntEnum

from rcnnparse.arrays import Array, Tensors
from rcnnparse.decoders.choices import Choices
from rcnnparse.morphology.dictionary import Dictionary

ADDRESS: Callable[[str], re.Match[str] | None]
GROUPED: Callable[[str], re.Match[str] | None]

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

class Memory(IntEnum):
    EVERYTHING = 0
    DICTIONARY = 1
    NOTHING = 2

class Forms:
    plain: list[str]
    lowered: list[str]
    def __init__(self, words: Sequence[str]) -> None: ...

class Lemmatiser:
    def __init__(
        self,
        rules: Sequence[tuple[str, str, str, str, int]],
        tensors: Tensors,
        dictionary: Dictionary | None = None,
    ) -> None: ...
    def choices(
        self,
        forms: Forms,
        tags: Array,
        memories: Array | None = None,
        kin: dict[int, tuple[int, ...]] | None = None,
    ) -> tuple[Choices, Array, list[int]]: ...
    def apply(self, forms: Forms, chosen: Array) -> list[str]: ...
    def discourage(
        self,
        sentences: Sequence[Sequence[str]],
        scores: Array,
        fine: Array,
        usual: Array,
        name_tag: int,
        noun_tag: int,
    ) -> None: ...
    def is_lemma(self, lowered: str, tag: int) -> bool: ...
    def right_choices(
        self, forms: Forms, choices: Choices, lemmas: list[str], gold: Array
    ) -> Array: ...

def main_tag(upos: int, xpos: int) -> int: ...
def fine_tag(upos: int, xpos: int) -> int: ...
