"""The stages that give the chosen trees their labels, and their crossing arcs."""

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import FREE
from rcnnparse.model.model import Model
from rcnnparse.parsing.finishing.draft import Draft
from rcnnparse.parsing.finishing.lowering import Lowerer
from rcnnparse.parsing.pseudo_projective import with_required
from rcnnparse.ud.guidelines import relation_of

# Makes the perceptron's scores roughly log-probabilities.
_LABEL_UNIT = np.float32(1 / 18)


def labelled(model: Model, draft: Draft) -> Draft:
    """Requires only what `Draft.of` sets. Provides `classes`, `label_scores` and `beliefs`, and
    puts the caller's own arcs into `heads`."""
    lists, scorer = draft.lists, draft.encoded.scorer
    scores, beliefs = (scorer and model.network.label(scorer, lists)) or (None, None)
    if scores is None or model.base_labels:
        scores = np.multiply(model.labeller.scores(lists), _LABEL_UNIT, dtype=np.float32)
    elif weight := model.labeller_weight:
        scores += np.multiply(model.labeller.scores(lists), weight, dtype=np.float32)
    classes, heads = best_classes(scores, lists.heads), lists.heads
    if constrained := list(draft.constrained()):
        heads = heads.copy()
        for request, start in constrained:
            tree = heads[start : start + len(request.tokens)]
            tree[:] = with_required(tree.tolist(), request.arcs)
        _take_labels(model, draft, heads, classes)
    return draft._replace(heads=heads, classes=classes, label_scores=scores, beliefs=beliefs)


def lowered(model: Model, lowerer: Lowerer, draft: Draft) -> Draft:
    """Requires `classes`, `label_scores` and `beliefs`. Provides `heads` in which free words' arcs
    may cross, with new `classes` and `label_scores` for the words that have moved."""
    lists, scorer = draft.lists, draft.encoded.scorer
    if model.lowers_arcs:
        pinned = draft.encoded.batch.required != FREE
        for request, start in draft.constrained():
            pinned[[draft.words[start] + w - 1 for w in (*request.arcs, *request.labels)]] = True
        stays = pinned.view(np.uint8)
        heads = lowerer.lower(draft.written(), draft.classes, stays, draft.beliefs, model.lowering)
        draft = draft._replace(heads=heads)
    if not model.lowering or model.base_labels or scorer is None:
        return draft
    # A word that has moved was labelled for another head.
    moved = (draft.heads != lists.heads).nonzero()[0]
    if not len(moved):
        return draft
    scores, classes = draft.label_scores.copy(), draft.classes.copy()
    model.network.relabel(scorer, lists, draft.written(), scores)
    classes[moved] = best_classes(scores[moved], draft.heads[moved])
    _take_labels(model, draft, draft.heads, classes)
    return draft._replace(classes=classes, label_scores=scores)


def best_classes(scores: Array, heads: Array) -> Array:
    """The class for each row of scores. A root has class 0, and no other word has."""
    best = scores.argmax(axis=1).astype(np.int32)  # without its first column, it would be copied
    if scores.shape[1] > 1 and len(wrong := np.flatnonzero((best == 0) & (heads > 0))):
        best[wrong] = scores[wrong, 1:].argmax(axis=1) + 1
    return best * (heads > 0)


def class_of(model: Model, label: str) -> int:
    """The label's class below the root, or that of its relation without the subtype, or else 0."""
    classes = model.inventory.classes
    return classes.get(label) or classes.get(relation_of(label), 0)


def _take_labels(model: Model, draft: Draft, heads: Array, classes: Array) -> None:
    for request, start in draft.constrained():
        for word, label in request.labels.items():
            if heads[start + word - 1] and (number := class_of(model, label)):
                classes[start + word - 1] = number
