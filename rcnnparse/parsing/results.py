"""Turns the arrays that a search ends with into `Tree`s."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.inventory import Tags
from rcnnparse.model.model import Model
from rcnnparse.model.morphology import Columns
from rcnnparse.parsing.arcs import with_required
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
    model: Model,
    requests: Sequence[Request],
    analysis: Analysis,
    columns: Columns,
    has_network: bool,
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
        lemmas, feats = _morphology(request, columns, slice(word, word + length))
        trees: dict[tuple[int, ...], Tree] = {}
        for _ in range(count):
            end = start + length
            heads, labels = all_heads[start:end], all_labels[start:end]
            sure = chances and chances[start:end]
            if request.arcs:
                heads = with_required(heads, request.arcs)
            if 1 in lifted[start:end]:
                wanted = [inventory.relations[number].head_label for number in classes[start:end]]
                heads = tuple(lower(heads, labels, wanted, request.arcs))
            if request.labels:
                labels = tuple(request.labels.get(i, label) for i, label in enumerate(labels, 1))
            if request.arcs and sure:
                sure = tuple(1.0 if i in request.arcs else p for i, p in enumerate(sure, 1))
            tree = Tree(
                request.tokens,
                upos,
                xpos,
                heads,
                labels,
                *next(scores),
                sure,
                request.source,
                lemmas,
                feats,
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


def _morphology(
    request: Request, columns: Columns, words: slice
) -> tuple[tuple[str, ...] | None, tuple[str, ...] | None]:
    """Lemmas and features. None stands for the source's, where the model predicts none."""
    lemmas, feats = (None if column is None else tuple(column[words]) for column in columns)
    source = request.source
    if source is None or request.retag:
        return lemmas, feats
    # "_" is also what an annotated word with no features has. So a column that has most of the
    # values that we would give it is taken to be complete.
    if feats and 2 * _filled_count(source.feats) > _filled_count(feats):
        feats = None
    return lemmas and _filled(source.lemmas, lemmas), feats and _filled(source.feats, feats)


def _filled_count(cells: tuple[str, ...]) -> int:
    return len(cells) - cells.count("_")


def _filled(cells: tuple[str, ...], predicted: tuple[str, ...]) -> tuple[str, ...]:
    """The input's cells, with predictions for the blank ones."""
    if not _filled_count(cells):
        return predicted
    pairs = zip(cells, predicted, strict=True)
    return tuple(guess if cell == "_" else cell for cell, guess in pairs)
