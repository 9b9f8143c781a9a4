from collections.abc import Callable

from rcnnparse.parsing.checker import ClosedClass
from rcnnparse.parsing.request import Request
from rcnnparse.rerank.arrays import Array

def cell_marks(
    lemmas: list[str], feats: list[str], by_lemma: dict[str, int], of_feats: Callable[[str], int]
) -> Array: ...
def add_freedoms(
    marks: Array,
    faults: Array,
    request: Request,
    lemmas: list[str],
    feats: list[str],
    open_lemmas: Array,
    open_feats: Array,
    auxiliaries: ClosedClass,
    copulas: ClosedClass,
) -> None: ...
