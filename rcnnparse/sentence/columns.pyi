from collections.abc import Iterable
from typing import Any, TypeVar

_Record = TypeVar("_Record")

def changed(record: _Record, changes: dict[str, Any]) -> _Record: ...
def joined_rows(
    comments: tuple[str, ...], columns: tuple[tuple[str | None, ...], ...], before: dict[int, str]
) -> str | None: ...
def with_probabilities(
    cells: Iterable[str], key: str, probabilities: Iterable[float | None]
) -> tuple[str, ...]: ...
