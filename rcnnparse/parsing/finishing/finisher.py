"""From a search's candidates to `Tree`s, by a list of stages that each fill some columns."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from math import inf

import numpy as np

from rcnnparse.decoders.trees import TreeLists
from rcnnparse.lang.codes import language_code
from rcnnparse.model.model import Model
from rcnnparse.model.search import Search
from rcnnparse.parsing.finishing.confidence import weighed
from rcnnparse.parsing.finishing.draft import Draft
from rcnnparse.parsing.finishing.inflection import inflected
from rcnnparse.parsing.finishing.labelling import labelled, lowered
from rcnnparse.parsing.finishing.lowering import Lowerer
from rcnnparse.parsing.finishing.results import build_trees
from rcnnparse.parsing.finishing.validity import repaired
from rcnnparse.parsing.pseudo_projective import lift, without_children
from rcnnparse.parsing.request import Request
from rcnnparse.parsing.search.encoded import Encoded
from rcnnparse.rerank.mixture import mixture
from rcnnparse.tree import Tree
from rcnnparse.ud.enhanced.markers import markers_for
from rcnnparse.ud.rules import Rules

# Lowering by label, or beside a required crossing arc, may turn two trees into one. So a few more
# than asked for are finished.
_SPARE_TREES = 4
# How many candidates are tried in place of a best tree that no labelling makes valid.
# A long sentence gets fewer, since its next candidates mostly differ elsewhere.
_SUBSTITUTES, _SUBSTITUTE_WORDS = 8, 800


class Finisher:
    """Always in compiled code, whichever device the network's encoder is on."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.lowerer = Lowerer(model.inventory.relations, model.grammar is not None)
        self._language = model.language and language_code(model.language)
        self._markers = markers_for(model.language, model.markers)
        inventory, grammar = model.inventory, model.grammar
        rules = Rules(inventory.labels, inventory.upos, grammar) if grammar else None
        self.stages: dict[str, Callable[[Draft], Draft]] = {
            "Labels": partial(labelled, model),
            "Crossing arcs": partial(lowered, model, self.lowerer),
            "Lemmas and features": partial(inflected, model),
            "Validity": partial(repaired, model, rules),
            "Confidence": partial(weighed, model),
        }

    def trees(
        self,
        requests: Sequence[Request],
        encoded: Encoded,
        candidates: TreeLists,
        search: Search,
        count: int = 1,
    ) -> list[list[Tree]]:
        """Each request's best distinct trees, `count` at most."""
        may_merge = self.model.lowering is None or search.mode == "base" or encoded.steering
        spare = _SPARE_TREES if count > 1 and self.model.lowers_arcs and may_merge else 0
        draft = self.finished(chosen(requests, encoded, candidates, search, count + spare))
        lists = self.build(draft)
        if draft.costs is not None:
            for sentence in np.isinf(draft.costs[draft.lists.first[:-1]]).nonzero()[0].tolist():
                part = _one_sentence(encoded, candidates, sentence)
                lists[sentence] = self._with_valid_first(
                    lists[sentence], requests[sentence], *part, search
                )
        return [distinct(trees)[:count] for trees in lists] if count > 1 else lists

    def analysed(self, draft: Draft) -> Draft:
        """With its heads and labels alone, before any repair."""
        return lowered(self.model, self.lowerer, labelled(self.model, draft))

    def finished(self, draft: Draft) -> Draft:
        for stage in self.stages.values():
            draft = stage(draft)
        return draft

    def build(self, draft: Draft) -> list[list[Tree]]:
        """Each sentence's trees."""
        scores = mixture(draft.lists, draft.search.alpha)
        trees = build_trees(self.model.inventory, self._markers, self._language, draft, scores)
        return [trees[start:end] for start, end in pairwise(draft.lists.first.tolist())]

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
        best = candidates.top(encoded.ranking(candidates, search.alpha), _SUBSTITUTES).of(0)
        rivals = best[1 : 1 + _SUBSTITUTE_WORDS // len(mended)].tolist()
        rivals += [lift(mended)] if tuple(mended) != first.heads else []
        if not rivals:
            return trees
        pool = encoded.scored(TreeLists.stacked(encoded.batch, [np.array(rivals)]))
        draft = self.finished(Draft.of([request], encoded, search, candidates, pool))
        merits = encoded.ranking(pool, search.alpha) - (0 if draft.costs is None else draft.costs)
        if merits.max() == -inf:
            return trees
        valid = self.build(draft)[0][merits.argmax()]
        return [valid, *(tree for tree in trees[1:] if tree.score <= valid.score)]


def chosen(
    requests: Sequence[Request],
    encoded: Encoded,
    candidates: TreeLists,
    search: Search,
    count: int = 1,
) -> Draft:
    """Each sentence's `count` best candidates, before any stage."""
    lists = candidates.top(encoded.ranking(candidates, search.alpha), count)
    return Draft.of(requests, encoded, search, candidates, lists)


def distinct(trees: list[Tree]) -> list[Tree]:
    """The first of the trees that have the same heads."""
    first_of: dict[tuple[int, ...], Tree] = {}
    for tree in trees:
        first_of.setdefault(tree.heads, tree)
    return list(first_of.values())


def _one_sentence(encoded: Encoded, lists: TreeLists, sentence: int) -> tuple[Encoded, TreeLists]:
    part = encoded.select([sentence])
    trees = slice(*lists.first[sentence : sentence + 2])
    own = TreeLists.stacked(part.batch, [lists.of(sentence)])
    return part, own.with_scores(lists.base_scores[trees], lists.network_scores[trees])
