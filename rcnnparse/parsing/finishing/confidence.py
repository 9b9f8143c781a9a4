"""The stage that gives the chance that each head, and each label, is right."""

from collections.abc import Sequence

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.model import Model
from rcnnparse.parsing.finishing.draft import Draft
from rcnnparse.parsing.finishing.labelling import class_of
from rcnnparse.parsing.request import Request
from rcnnparse.rerank.context_unit import ContextScorer
from rcnnparse.rerank.mixture import Evidence, add_label_evidence, arc_evidence, confidence

# A head that nothing speaks for gets this share of the doubt in the model's own head.
_LEAST_SHARE = 1e-9


def evidence_for(model: Model, draft: Draft) -> Array:
    """What a calibration reads, as [entries, Evidence.COLUMNS]."""
    encoded, candidates = draft.encoded, draft.candidates
    assert candidates is not None
    scores = encoded.ranking(candidates, draft.search.alpha)
    found = arc_evidence(
        draft.lists, candidates, scores, draft.heads, draft.beliefs, encoded.tagged
    )
    add_label_evidence(found, draft.label_scores, draft.classes, model.inventory.relation_numbers)
    return found


def weighed(model: Model, draft: Draft) -> Draft:
    """Requires `candidates`, `heads`, `classes`, `label_scores` and `beliefs`. Provides `chances`,
    unless the trees are the caller's or the model is not calibrated yet."""
    weights = model.calibration.get(draft.search.name)
    if weights is None or draft.candidates is None:
        return draft
    evidence = evidence_for(model, draft)
    # Each row is a chance given the row above, until they are multiplied.
    chances, kept = confidence(evidence, draft.classes, weights), draft.encoded.kept_chances
    for request, start in draft.constrained():
        for row, required in enumerate((request.arcs, request.labels)[: len(chances)]):
            entries = np.fromiter(required, int) + (start - 1)
            own = 1.0 if kept is None else kept[draft.words[entries], row]
            unsettled = evidence[entries, Evidence.LABEL_CHANCE]
            chances[row, entries] = np.where(np.isnan(own), unsettled, own)
    chances[1:] *= chances[0]
    return draft._replace(chances=chances)


def kept_chances(model: Model, requests: Sequence[Request], free: Draft) -> Array | None:
    """[words, 2]: the chance of each required head, and of each required label given its head.

    `free` is the parse with nothing required. A doubted arc that it has gets its chance there, and
    any other has its own support, up to what that chance leaves. What is not doubted is certain.
    NaN stands for a label that only the tree with the required arcs can judge.
    """
    if free.chances is None:
        return None
    chances, heads = np.ones((len(free.heads), 2)), free.heads.copy()
    relations = model.inventory.relation_numbers.tolist()
    own_relations, arcs = model.inventory.relation_numbers[free.classes].tolist(), []
    for request, start in zip(requests, free.batch.offsets.tolist(), strict=False):
        for word in request.doubted_arcs:
            heads[start + word - 1] = request.arcs[word]
            arcs.append(start + word - 1)
        for word in request.doubted_labels:
            at, head = start + word - 1, request.arcs.get(word)
            number = class_of(model, request.labels[word])
            if head == free.heads[at] and (head == 0 or relations[number] == own_relations[at]):
                chances[at, 1] = free.chances[-1, at] / free.chances[0, at]
            elif head != 0:
                chances[at, 1] = np.nan if number else 0
    own = free.chances[0]
    other = np.clip(_support(free, heads), _LEAST_SHARE * (1 - own), 1 - own)
    chances[arcs, 0] = np.where(heads == free.heads, own, other)[arcs]
    return chances


def _support(free: Draft, heads: Array) -> Array:
    """Each arc's share of the candidates, averaged with its p(h | c) where there is one."""
    encoded, candidates = free.encoded, free.candidates
    assert candidates is not None
    lists = TreeLists.single(encoded.batch, heads)
    scores = np.split(encoded.ranking(candidates, free.search.alpha), candidates.first[1:-1])
    weights = (np.exp(each - each.max()) for each in scores)
    shares = np.concatenate(
        [w @ (candidates.of(s) == lists.of(s)) / w.sum() for s, w in enumerate(weights)]
    )
    if isinstance(encoded.scorer, ContextScorer):
        return (shares + np.exp(encoded.scorer.arc_chances(lists))) / 2
    return shares
