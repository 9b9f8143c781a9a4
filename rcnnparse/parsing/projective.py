"""Pseudo-projective encoding (Nivre and Nilsson 2005, the "head" scheme).

The decoders build projective trees only. A crossing arc is lifted for training, and its label
remembers the relation of its true head, so that `lowering` can bring it down again. Heads are as in
CoNLL: `heads[i]` belongs to word `i + 1`, and 0 is the root.
"""

from collections.abc import Container, Sequence


def children_of(heads: Sequence[int]) -> list[list[int]]:
    """The dependents of the root and of each word, from left to right."""
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads, 1):
        children[head].append(word)
    return children


def lift(heads: Sequence[int]) -> list[int]:
    """The tree with each non-projective arc moved up to an ancestor, shortest arc first."""
    lifted = list(heads)
    while crossing := _non_projective(lifted):
        # Lifting one arc never mends another, so a round may take them all. None reaches the root:
        # the root's word dominates everything, and its arcs do not cross.
        for word in sorted(crossing, key=lambda word: abs(lifted[word - 1] - word)):
            lifted[word - 1] = lifted[lifted[word - 1] - 1]
    return lifted


def without_children(
    heads: Sequence[int], leaves: Container[int], pinned: Container[int] = ()
) -> list[int]:
    """The tree with the children of `leaves` moved up, unless they are pinned or would be roots."""
    raised = list(heads)
    for word, head in enumerate(heads, 1):
        while head in leaves and raised[head - 1] and word not in pinned:
            head = raised[word - 1] = raised[head - 1]
    return raised


def _non_projective(heads: Sequence[int]) -> list[int]:
    """The words whose arc passes over a word that its head does not dominate."""
    children = children_of(heads)
    order, stack = [], [0]
    while stack:
        order.append(stack.pop())
        stack.extend(children[order[-1]])
    # In pre-order, a word's descendants are the `size` words from its own rank on.
    rank, size = [0] * len(order), [1] * len(order)
    for position in range(len(order) - 1, 0, -1):
        word = order[position]
        rank[word] = position
        size[heads[word - 1]] += size[word]
    found = []
    for word, head in enumerate(heads, 1):
        between = rank[min(word, head) + 1 : max(word, head)]
        if between and not rank[head] <= min(between) <= max(between) < rank[head] + size[head]:
            found.append(word)
    return found
