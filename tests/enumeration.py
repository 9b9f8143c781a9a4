"""Trees by brute force, from the definitions alone, to hold the decoders against."""

from functools import cache
from itertools import product

import numpy as np


def ancestors(heads, word):
    """The words above `word`, ending with 0 unless there is a cycle."""
    found = []
    while word and len(found) <= len(heads):
        word = heads[word - 1]
        found.append(word)
    return found


def is_tree(heads):
    words = range(1, len(heads) + 1)
    return list(heads).count(0) == 1 and all(ancestors(heads, word)[-1] == 0 for word in words)


def is_projective(heads):
    """Whether each head dominates all the words that its arc passes over."""
    return all(
        head in ancestors(heads, between)
        for word, head in enumerate(heads, 1)
        for between in range(min(word, head) + 1, max(word, head))
    )


@cache
def all_trees(length):
    return [heads for heads in product(range(length + 1), repeat=length) if is_tree(heads)]


@cache
def projective_trees(length):
    return list(_subtrees(1, length + 1, 0))


def _subtrees(start, end, head):
    """The heads of the words from `start` up to `end`, as one subtree under `head`."""
    for top in range(start, end):
        for left, right in product(_forests(start, top, top), _forests(top + 1, end, top)):
            yield (*left, head, *right)


def _forests(start, end, head):
    if start == end:
        yield ()
    for split in range(start + 1, end + 1):
        for first, rest in product(_subtrees(start, split, head), _forests(split, end, head)):
            yield first + rest


def trees_with(arcs, length):
    """The projective trees that have every arc of `{word: head}`."""
    trees = np.array(projective_trees(length))
    kept = (trees[:, [word - 1 for word in arcs]] == list(arcs.values())).all(axis=1)
    return set(map(tuple, trees[kept].tolist()))


def arc_sets(length):
    """Every way to give some of the words a head, possible or not."""
    for heads in product(range(-1, length + 1), repeat=length):
        yield {word: head for word, head in enumerate(heads, 1) if head >= 0}


def random_projective_tree(length, rng):
    heads, spans = [0] * length, [(1, length + 1, 0)]
    while spans:
        start, end, head = spans.pop()
        top = int(rng.integers(start, end))
        heads[top - 1] = head
        for first, last in ((start, top), (top + 1, end)):
            while first < last:
                split = int(rng.integers(first, last)) + 1
                spans.append((first, split, top))
                first = split
    return tuple(heads)
