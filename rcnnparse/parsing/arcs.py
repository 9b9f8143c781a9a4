"""The arcs that a caller requires: checking them, and getting crossing ones into a tree."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral

import numpy as np

from rcnnparse.errors import InputError
from rcnnparse.parsing.projective import lift
from rcnnparse.sentence import find_cycle


def checked_tree(heads: Iterable[int], length: int) -> list[int]:
    """The heads of a whole tree, projective or not."""
    if isinstance(heads, str | Mapping) or not isinstance(heads, Iterable):
        raise InputError(f"heads must be a list of numbers, not {type(heads).__name__}")
    arcs = dict(enumerate(heads, 1))
    if len(arcs) != length:
        raise InputError(f"{length} tokens but {len(arcs)} heads")
    return list(checked_arcs(arcs, length).values())


def checked_arcs(arcs: Mapping[int, int], length: int) -> dict[int, int]:
    """`{word: head}`, if some tree with one root has all these arcs. They may cross."""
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


def checked_labels(labels: Mapping[int, str], length: int) -> dict[int, str]:
    """`{word: label}`. As in a file, "_" is no label."""
    if not isinstance(labels, Mapping):
        raise InputError(f"labels must be a dict of word: label, not {type(labels).__name__}")
    for word, label in labels.items():
        if not _is_within(word, 1, length):
            raise InputError(
                f"the label {word!r}: {label!r} does not fit a sentence of {length} words "
                "(words count from 1)"
            )
        if not isinstance(label, str) or label.split() != [label]:
            raise InputError(f"the label of word {word} must be text with no spaces, not {label!r}")
    return {int(word): str(label) for word, label in labels.items() if label != "_"}


def relaxed(arcs: Mapping[int, int], length: int) -> Mapping[int, int]:
    """What the decoders can be held to, since they build projective trees only.

    A whole tree is lifted. Of part of one, it is not known which of two crossing arcs will be
    lifted, nor how far, so both are left out.
    """
    if not _has_crossing(arcs):
        loose = set()
    elif len(arcs) < length:
        loose = _crossing_words(arcs)
    else:
        return dict(enumerate(lift([arcs[word] for word in range(1, length + 1)]), 1))
    # An arc over its head's own head would cross the arc that reaches that word.
    loose.update(
        word
        for word, head in arcs.items()
        if word < arcs.get(head, head) < head or head < arcs.get(head, head) < word
    )
    return {word: head for word, head in arcs.items() if word not in loose} if loose else arcs


def with_required(heads: Sequence[int], required: Mapping[int, int]) -> tuple[int, ...]:
    """The tree with the required arcs put in. A free word moves only if it must."""
    tree = [0, *heads]
    missing = [word for word, head in required.items() if tree[word] != head]
    for word in sorted(missing, key=required.__getitem__):  # the root's first
        head = required[word]
        if head == 0:
            tree[tree.index(0, 1)] = word
        path = [head]
        while path[-1] not in (0, word):
            path.append(tree[path[-1]])
        if path.pop() == word:
            # The new head hangs below the word, so a word between them takes its place: one that
            # is to move anyway, or else the highest free one. As the arcs have no cycle, one is.
            movable = [other for other in reversed(path) if required.get(other) != tree[other]]
            tree[next(filter(required.__contains__, movable), movable[0])] = tree[word]
        tree[word] = head
    return tuple(tree[1:])


def projective_form(heads: Sequence[int], required: Mapping[int, int]) -> tuple[int, ...]:
    """A projective tree near `heads` that is the lifted form of its own `with_required`.

    Its scores are therefore those of the tree that the caller gets. Each round but the last lifts
    a free word, so they come to an end.
    """
    while (lifted := tuple(lift(with_required(heads, required)))) != tuple(heads):
        heads = lifted
    return lifted


def impossible_heads(word: int, arcs: Mapping[int, int]) -> list[int]:
    """The heads that would make a cycle or a second root."""
    children: dict[int, list[int]] = {}
    for child, head in arcs.items():
        children.setdefault(head, []).append(child)
    below = [word]
    for head in below:
        below += children.get(head, [])
    return [0, *below] if 0 in children else below


def _has_crossing(arcs: Mapping[int, int]) -> bool:
    # Sorted so, each arc must lie within every arc that is still open.
    spans = sorted((word, -head) if word < head else (head, -word) for word, head in arcs.items())
    ends: list[int] = []
    for start, minus_end in spans:
        while ends and ends[-1] <= start:
            ends.pop()
        if ends and ends[-1] < -minus_end:
            return True
        ends.append(-minus_end)
    return False


def _crossing_words(arcs: Mapping[int, int]) -> set[int]:
    """The words whose arc crosses another, but for the root's, which is never lifted."""
    starts, ends = np.sort(list(arcs.items())).T
    return {
        word
        for (word, head), start, end in zip(arcs.items(), starts, ends, strict=True)
        if head
        and (
            ((starts < start) & (start < ends) & (ends < end))
            | ((start < starts) & (starts < end) & (end < ends))
        ).any()
    }


def _is_within(value: object, lowest: int, highest: int) -> bool:
    is_number = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    return is_number and lowest <= value <= highest  # type: ignore[operator]


def _listed(heads: dict[int, int], words: list[int]) -> str:
    shown = ", ".join(f"{word}: {heads[word]}" for word in words[:10])
    return f"{{{shown}{', ...' * (len(words) > 10)}}}"
