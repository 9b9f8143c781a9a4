"""The confidence of arcs that `--keep-arcs` keeps.

The search takes a kept arc as certain. But most were only copied from an earlier parse, and are
as doubtful as they were then.
"""

from __future__ import annotations

import re

from rcnnparse.formats.misc import HEAD_CONFIDENCE, LABEL_CONFIDENCE, item_value
from rcnnparse.tree import Tree

_ACCEPTED = re.compile(r"#\s*review\s*=\s*accepted\s*")


def kept_words(tree: Tree) -> set[int]:
    """The words whose heads came from the input."""
    cells = tree.source.head_cells if tree.source else ()
    return {word for word, cell in enumerate(cells, 1) if cell != "_"}


def with_earlier_confidence(tree: Tree) -> Tree:
    """The tree, in which each kept arc that nobody has checked has the confidence in its MISC."""
    source = tree.source
    if source is None or tree.confidence is None:
        return tree
    is_accepted = any(map(_ACCEPTED.fullmatch, source.comments))
    of_heads, of_labels = list(tree.confidence), list(tree.label_confidence or tree.confidence)
    for word in kept_words(tree):
        index = word - 1
        cell = "_" if is_accepted else source.misc[index]
        pinned = (item_value(cell, "Pinned=") or "").split(",")
        head = of_heads[index] = 1.0 if "Head" in pinned else _earlier(cell, HEAD_CONFIDENCE)
        if source.label_cells[index] == "_":  # chosen just now, as if the head were certain
            of_labels[index] *= head
        else:
            label = 1.0 if "Label" in pinned else _earlier(cell, LABEL_CONFIDENCE)
            of_labels[index] = min(head, label)
    return Tree(
        tree.tokens,
        tree.upos,
        tree.xpos,
        tree.heads,
        tree.labels,
        tree.score,
        tree.base_score,
        tree.network_score,
        tuple(of_heads),
        source,
        tree.lemmas,
        tree.feats,
        tree.label_confidence and tuple(of_labels),
    )


def _earlier(cell: str, key: str) -> float:
    """An arc with no confidence is a person's work, and so certain."""
    try:
        chance = float(item_value(cell, key) or 1)
    except ValueError:
        return 1.0
    return chance if 0 <= chance <= 1 else 1.0
