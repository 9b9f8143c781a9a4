"""Turns the arrays that a search ends with into `Tree`s."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.inventory import Tags
from rcnnparse.model.model import Model
from rcnnparse.parsing.projective import lower
from rcnnparse.parsing.request import Request
from rcnnparse.rerank.arrays import Array
from rcnnparse.tree import Tree


class Analysis(NamedTuple):
    """Chosen trees. The last three arrays have an entry for each of `lists.heads`."""

    lists: TreeLists
    scores: Array
    classes: Array
    evidence: Array | None
    confidence: Array | None


def build_trees(
    model: Model, requests: Sequence[Request], analysis: Analysis, has_network: bool
) -> list[list[Tree]]:
    """Each request's distinct trees. Whole arrays become tuples once, and are then sliced."""
    lists, inventory = analysis.lists, model.inventory
    predicted = [
        tuple(map(column.names.__getitem__, numbers))
        for column, numbers in zip(inventory.columns, lists.batch.tags.T.tolist(), strict=True)
    ]
    all_heads, classes = tuple(lists.heads.tolist()), analysis.classes.tolist()
    all_labels = tuple(map(inventory.labels.__getitem__, classes))
    chances = None if analysis.confidence is None else tuple(analysis.confidence.tolist())
    network = lists.network_scores.tolist() if has_network else [None] * len(lists)
    scores = zip(analysis.scores.tolist(), lists.base_scores.tolist(), network, strict=True)
    lifted = (inventory.is_lifted[analysis.classes] & model.lowers_arcs).tobytes()

    results, word, start = [], 0, 0
    for request, count in zip(requests, np.diff(lists.first).tolist(), strict=True):
        length = len(request.tokens)
        upos = _merged(request.tags[0], predicted[0][word : word + length])
        xpos = _merged(request.tags[1], predicted[1][word : word + length])
        trees: dict[tuple[int, ...], Tree] = {}
        for _ in range(count):
            end = start + length
            heads, labels = all_heads[start:end], all_labels[start:end]
            sure = chances and chances[start:end]
            if 1 in lifted[start:end]:
                wanted = [inventory.relations[number].head_label for number in classes[start:end]]
                heads = tuple(lower(heads, labels, wanted, request.arcs))
            if request.labels:
                labels = tuple(request.labels.get(i, label) for i, label in enumerate(labels, 1))
            if request.arcs and sure:
                sure = tuple(1.0 if i in request.arcs else p for i, p in enumerate(sure, 1))
            tree = Tree(
                request.tokens, upos, xpos, heads, labels, *next(scores), sure, request.source
            )
            trees.setdefault(heads, tree)
            start = end
        results.append(list(trees.values()))
        word += length
    return results


def _merged(given: Tags, predicted: tuple[str, ...]) -> tuple[str, ...]:
    """The caller's tags are kept as they were spelled, known to the model or not."""
    if given == predicted or not any(given):
        return predicted
    return tuple(tag or guess for tag, guess in zip(given, predicted, strict=True))
