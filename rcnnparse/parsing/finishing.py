"""The steps after the search: labels, lowering, morphology, validity and confidence."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from math import inf
from typing import NamedTuple

import numpy as np

from rcnnparse.decoders.batch import FREE
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.model import Model
from rcnnparse.model.search import Search
from rcnnparse.parsing.analysis import Analysis, Cells, Words
from rcnnparse.parsing.arcs import with_required
from rcnnparse.parsing.encoded import Encoded
from rcnnparse.parsing.lowering import Lowerer
from rcnnparse.parsing.projective import lift, without_children
from rcnnparse.parsing.request import Request
from rcnnparse.parsing.results import build_trees
from rcnnparse.parsing.universal import relation_of
from rcnnparse.parsing.validity import Mended, Validator
from rcnnparse.rerank.arrays import Array
from rcnnparse.rerank.labels import best_classes
from rcnnparse.rerank.mixture import add_label_evidence, arc_evidence, confidence, mixture
from rcnnparse.tree import Tree

# Lowering by label may turn two trees into one, so a few more than asked for are finished.
_SPARE_TREES = 4
# How many candidates are tried in place of a best tree that no labelling makes valid.
_SUBSTITUTES = 8
# Makes the perceptron's scores roughly log-probabilities.
_LABEL_UNIT = np.float32(1 / 18)


class Completion(NamedTuple):
    words: Words  # of the whole batch
    mended: Mended


class Finisher:
    """Always in compiled code, whichever device the network's encoder is on."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def trees(
        self,
        requests: Sequence[Request],
        encoded: Encoded,
        candidates: TreeLists,
        search: Search,
        count: int = 1,
    ) -> list[list[Tree]]:
        """Each request's best distinct trees, `count` at most."""
        by_label = self.model.lowering is None or search.mode == "base"
        spare = _SPARE_TREES if count > 1 and self.model.lowers_arcs and by_label else 0
        analysis = self.analyse(encoded, candidates, search, count + spare, requests)
        completion = self.complete(requests, encoded, analysis, search)
        chances = self.chances(requests, encoded, candidates, analysis, search)
        lists = self.build(requests, analysis, completion, chances, search)
        if inf in completion.mended.costs.values():
            for sentence, best in enumerate(analysis.lists.first[:-1].tolist()):
                if completion.mended.costs.get(best) == inf:
                    part = _one_sentence(encoded, candidates, sentence)
                    lists[sentence] = self._with_valid_first(
                        lists[sentence], requests[sentence], *part, search
                    )
        return [_distinct(trees)[:count] for trees in lists] if count > 1 else lists

    def heads(self, encoded: Encoded, lists: TreeLists, search: Search) -> TreeLists:
        """The trees with their heads as they would be written, in the same order and number."""
        return (
            self._analysed((), encoded, lists, search).written if self.model.lowers_arcs else lists
        )

    def given_tree(
        self,
        request: Request,
        heads: list[int],
        encoded: Encoded,
        lifted: TreeLists,
        search: Search,
    ) -> Tree:
        """The tree with the caller's heads, from its projective form with its scores."""
        requests = [request._replace(arcs=dict(enumerate(heads, 1)))]
        analysis = self._analysed(requests, encoded, lifted, search)
        completion = self.complete(requests, encoded, analysis, search)
        return self.build(requests, analysis, completion, None, search)[0][0]

    def analyse(
        self,
        encoded: Encoded,
        candidates: TreeLists,
        search: Search,
        count: int = 1,
        requests: Sequence[Request] = (),
    ) -> Analysis:
        """The `count` best candidates, labelled and lowered, with what the requests require."""
        chosen = candidates.top(encoded.ranking(candidates, search.alpha), count)
        return self._analysed(requests, encoded, chosen, search)

    def complete(
        self, requests: Sequence[Request], encoded: Encoded, analysis: Analysis, search: Search
    ) -> Completion:
        """Lemmas and features, and the repairs. These may change the analysis's classes."""
        tokens = list(chain.from_iterable([request.tokens for request in requests]))
        rows = None if self.model.base_tags else encoded.rows
        predicted = self.model.morphology.predict(tokens, encoded.batch, self.model.network, rows)
        cells = Cells(requests, predicted, len(tokens))
        words = Words(encoded.batch.tags, cells.lemmas, cells.feats)
        if self._validator is None:
            return Completion(words, Mended({}, {}))
        return Completion(words, self._validator.mend(requests, encoded, analysis, cells, search))

    def evidence(
        self, encoded: Encoded, candidates: TreeLists, analysis: Analysis, search: Search
    ) -> Array:
        """What a calibration reads, as [entries, Evidence.COLUMNS]."""
        lists, written, classes, label_scores, beliefs = analysis
        scores = encoded.ranking(candidates, search.alpha)
        evidence = arc_evidence(lists, candidates, scores, written.heads, beliefs, encoded.tagged)
        add_label_evidence(evidence, label_scores, classes, self.relation_numbers)
        return evidence

    def chances(
        self,
        requests: Sequence[Request],
        encoded: Encoded,
        candidates: TreeLists,
        analysis: Analysis,
        search: Search,
    ) -> Array | None:
        """That each entry's head is right, and that its label is too, as [2, entries].

        A calibration of heads alone gives only the first row.
        """
        weights = self.model.calibration.get(search.name)
        if weights is None:
            return None
        evidence = self.evidence(encoded, candidates, analysis, search)
        chances = confidence(evidence, analysis.classes, weights)
        # Each row is a chance given the row above, until they are multiplied.
        for request, entries in _constrained(requests, analysis.lists):
            chances[0, [entries.start + word - 1 for word in request.arcs]] = 1
            chances[1:, [entries.start + word - 1 for word in request.labels]] = 1
        chances[1:] *= chances[0]
        return chances

    def build(
        self,
        requests: Sequence[Request],
        analysis: Analysis,
        completion: Completion,
        chances: Array | None,
        search: Search,
    ) -> list[list[Tree]]:
        return build_trees(
            self.model.inventory,
            requests,
            analysis.written,
            analysis.classes,
            mixture(analysis.lists, search.alpha),
            search.mode != "base",
            chances,
            completion.words,
            completion.mended.words,
        )

    @cached_property
    def lowerer(self) -> Lowerer:
        return Lowerer(self.model.inventory.relations, self.model.grammar is not None)

    @cached_property
    def relation_numbers(self) -> Array:
        """For each class, the number of the first that LAS counts as the same relation."""
        relations = list(map(relation_of, self.model.inventory.labels))
        return np.array(list(map(relations.index, relations)), np.int32)

    @cached_property
    def _validator(self) -> Validator | None:
        return Validator(self.model, self.model.grammar) if self.model.grammar else None

    def _analysed(
        self, requests: Sequence[Request], encoded: Encoded, lists: TreeLists, search: Search
    ) -> Analysis:
        scores, beliefs = self._label_scores(encoded, lists, search)
        classes, written = best_classes(scores, lists.heads), lists
        pinned = encoded.batch.required != FREE
        if constrained := _constrained(requests, lists):
            heads = lists.heads.copy()
            for request, entries in constrained:
                heads[entries] = with_required(heads[entries].tolist(), request.arcs)
            for request, start in zip(requests, encoded.batch.offsets.tolist(), strict=False):
                pinned[[start + word - 1 for word in (*request.arcs, *request.labels)]] = True
            written = _with_heads(lists, heads)
            self._take_labels(constrained, heads, classes)
        if self.model.lowers_arcs:
            stays = pinned.view(np.uint8)
            heads = self.lowerer.lower(written, classes, stays, beliefs, self.model.lowering)
            written = _with_heads(lists, heads)
        network, scorer = self.model.network, encoded.scorer
        if self.model.lowering and not self.model.base_labels and scorer is not None:
            # A word that has moved was labelled for another head.
            moved = (written.heads != lists.heads).nonzero()[0]
            if len(moved) and network.relabel(scorer, lists, written, scores):
                classes[moved] = best_classes(scores[moved], written.heads[moved])
                self._take_labels(constrained, written.heads, classes)
        return Analysis(lists, written, classes, scores, beliefs)

    def _take_labels(
        self, constrained: list[tuple[Request, slice]], heads: Array, classes: Array
    ) -> None:
        for request, entries in constrained:
            for word, label in request.labels.items():
                entry = entries.start + word - 1
                if heads[entry]:
                    classes[entry] = self._class_of(label) or classes[entry]

    def _class_of(self, label: str) -> int:
        """The label's class, or that of its relation without the subtype, or else 0."""
        labels = self.model.inventory.labels[1:]
        known = (name for name in (label, relation_of(label)) if name in labels)
        return next((1 + labels.index(name) for name in known), 0)

    def _label_scores(
        self, encoded: Encoded, lists: TreeLists, search: Search
    ) -> tuple[Array, Array | None]:
        scorer, beliefs = encoded.scorer, None
        if scorer is not None and (found := self.model.network.label(scorer, lists)):
            scores, beliefs = found
            if not self.model.base_labels:
                return scores, beliefs
        perceptron = self.model.labeller.scores(lists)
        return np.multiply(perceptron, _LABEL_UNIT, dtype=np.float32), beliefs

    def _with_valid_first(
        self,
        trees: list[Tree],
        request: Request,
        encoded: Encoded,
        candidates: TreeLists,
        search: Search,
    ) -> list[Tree]:
        """One sentence's trees, from the best valid one on, if the first is beyond repair.

        That happens when a word is given as punctuation, and has children. So beside the next
        candidates, the first is tried with those children moved up.
        """
        first = trees[0]
        leaves = {
            word
            for word, tag in enumerate(first.upos, 1)
            if tag == "PUNCT" or first.labels[word - 1] == "punct"
        }
        mended = without_children(first.heads, leaves, request.arcs)
        ranking = encoded.ranking(candidates, search.alpha)
        rivals = np.vstack([candidates.top(ranking, _SUBSTITUTES).of(0), lift(mended)])
        pool = self._scored(encoded, TreeLists.stacked(encoded.batch, [rivals]))
        analysis = self.analyse(encoded, pool, search, len(pool), [request])
        completion = self.complete([request], encoded, analysis, search)
        chances = self.chances([request], encoded, candidates, analysis, search)
        [tried] = self.build([request], analysis, completion, chances, search)
        merits = encoded.ranking(analysis.lists, search.alpha)
        for number, cost in completion.mended.costs.items():
            merits[number] -= cost
        if merits.max() == -inf:
            return trees
        best = tried[merits.argmax()]
        return [best, *(tree for tree in trees[1:] if tree.score <= best.score)]

    def _scored(self, encoded: Encoded, lists: TreeLists) -> TreeLists:
        network = None if encoded.scorer is None else encoded.scorer.score_trees(lists)
        return lists.with_scores(self.model.linear.score_trees(lists), network)


def _constrained(requests: Sequence[Request], lists: TreeLists) -> list[tuple[Request, slice]]:
    """The entries of each tree whose request has arcs or labels."""
    if not any(request.arcs or request.labels for request in requests):
        return []
    found, start = [], 0
    for request, count in zip(requests, np.diff(lists.first).tolist(), strict=True):
        for _ in range(count):
            if request.arcs or request.labels:
                found.append((request, slice(start, start + len(request.tokens))))
            start += len(request.tokens)
    return found


def _with_heads(lists: TreeLists, heads: Array) -> TreeLists:
    return TreeLists(lists.batch, heads, lists.first, lists.base_scores, lists.network_scores)


def _one_sentence(encoded: Encoded, lists: TreeLists, sentence: int) -> tuple[Encoded, TreeLists]:
    part = encoded.select(np.array([sentence]))
    trees = slice(*lists.first[sentence : sentence + 2])
    own = TreeLists.stacked(part.batch, [lists.of(sentence)])
    return part, own.with_scores(lists.base_scores[trees], lists.network_scores[trees])


def _distinct(trees: list[Tree]) -> list[Tree]:
    first_of: dict[tuple[int, ...], Tree] = {}
    for tree in trees:
        first_of.setdefault(tree.heads, tree)
    return list(first_of.values())
