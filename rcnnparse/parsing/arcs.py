"""Checks the arcs that a caller requires, and the trees that a caller brings."""

from collections.abc import Iterable, Mapping
from numbers import Integral

from rcnnparse.errors import InputError
from rcnnparse.sentence import find_cycle


def checked_arcs(arcs: Mapping[int, int], length: int) -> dict[int, int]:
    """`{word: head}`, if some projective tree with one root has all these arcs."""
    heads = _checked_forest(arcs, length)
    # Sorted so, each arc must lie within every arc that is still open.
    spans = sorted((min(word, head), -max(word, head), word) for word, head in heads.items())
    enclosing: list[tuple[int, int]] = []
    for start, minus_end, word in spans:
        while enclosing and enclosing[-1][0] <= start:
            enclosing.pop()
        if enclosing and enclosing[-1][0] < -minus_end:
            raise _not_projective(heads, enclosing[-1][1], word, "cross")
        enclosing.append((-minus_end, word))
    for word, head in heads.items():
        if head in heads and min(word, head) < heads[head] < max(word, head):
            raise _not_projective(heads, word, head, "would cross the arc that reaches them")
    return heads


def checked_tree(heads: Iterable[int], length: int) -> list[int]:
    """The heads of a whole tree, projective or not."""
    if isinstance(heads, str | Mapping) or not isinstance(heads, Iterable):
        raise InputError(f"heads must be a list of numbers, not {type(heads).__name__}")
    arcs = dict(enumerate(heads, 1))
    if len(arcs) != length:
        raise InputError(f"{length} tokens but {len(arcs)} heads")
    return list(_checked_forest(arcs, length).values())


def _checked_forest(arcs: Mapping[int, int], length: int) -> dict[int, int]:
    if not isinstance(arcs, Mapping):
        raise InputError(f"arcs must be a dict of word: head, not {type(arcs).__name__}")
    for word, head in arcs.items():
        if not (_is_within(word, 1, length) and _is_within(head, 0, length)):
            raise InputError(
                f"the arc {word!r}: {head!r} does not fit a sentence of {length} words "
                "(words count from 1, and 0 is the root)"
            )
    heads = {int(word): int(head) for word, head in arcs.items()}
    roots = [word for word, head in heads.items() if head == 0]
    if len(roots) > 1:
        raise InputError(f"the arcs {_listed(heads, roots[:2])} make two roots")
    if cycle := find_cycle(heads):
        raise InputError(f"the arcs {_listed(heads, cycle)} form a cycle")
    return heads


def _is_within(value: object, lowest: int, highest: int) -> bool:
    is_number = isinstance(value, Integral) and not isinstance(value, bool)
    return is_number and lowest <= value <= highest  # type: ignore[operator]


def _not_projective(heads: dict[int, int], word: int, other: int, problem: str) -> InputError:
    return InputError(
        f"the arcs {_listed(heads, [word, other])} {problem}, "
        "and the decoders build only projective trees"
    )


def _listed(heads: dict[int, int], words: list[int]) -> str:
    shown = ", ".join(f"{word}: {heads[word]}" for word in words[:10])
    return f"{{{shown}{', ...' * (len(words) > 10)}}}"
