from collections.abc import Iterable, Sequence
from typing import Any, final

@final
class TidyRows:
    @property
    def comments(self) -> list[str]: ...
    @property
    def ranges(self) -> list[tuple[int, int, str, str, str]]: ...
    @property
    def length(self) -> int: ...
    def column(self, column: int, blank: str | None = "_") -> tuple[Any, ...]: ...
    def is_filled(self, column: int) -> bool: ...

def tidy_blocks(text: str, start: int) -> tuple[list[tuple[str, int]], int]: ...
def tidy_rows(text: str) -> TidyRows | None: ...
def joined_rows(
    tokens: Sequence[str],
    lemmas: Sequence[str],
    upos: Sequence[str],
    xpos: Sequence[str],
    feats: Sequence[str],
    heads: Sequence[int],
    labels: Sequence[str],
    misc: Sequence[str],
    multiword: Sequence[tuple[int, int, str, str, str]],
) -> str | None: ...
def with_probabilities(
    cells: Iterable[str], key: str, probabilities: Iterable[float]
) -> list[str]: ...
