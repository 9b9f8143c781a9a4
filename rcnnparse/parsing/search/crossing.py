"""What it costs a required arc to cross the others, judged by the labels of lifted arcs."""

from collections.abc import Sequence

import numpy as np

from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.model import Model
from rcnnparse.parsing.finishing.draft import Draft
from rcnnparse.parsing.finishing.labelling import labelled
from rcnnparse.parsing.pseudo_projective import lift, with_required
from rcnnparse.parsing.request import Request

# Arcs that people have to correct cross more often than the model expects, by this log factor.
_CORRECTION_ODDS = 3.0
_HIGHEST_COST = 20.0


def lifting_costs(
    model: Model, requests: Sequence[Request], free: Draft
) -> dict[int, dict[int, float]]:
    """By request and word, for each required arc that would cross those of the `free` parse.

    The cost is the surprise of a label that marks the arc as lifted, in that parse with the
    required arcs put in. An arc that the free parse has too costs nothing.
    """
    words, trees = {}, []
    for index, (request, start) in enumerate(zip(requests, free.batch.offsets, strict=False)):
        if 0 < len(request.arcs) < len(request.tokens):
            heads = free.heads[start : start + len(request.tokens)].tolist()
            tree = lift(with_required(heads, request.arcs))
            own = {w: heads[w - 1] == h for w, h in request.arcs.items() if tree[w - 1] != h}
            if own:
                words[index] = own
                trees.append(np.array([tree]))
    if not words:
        return {}
    encoded = free.encoded.select(list(words))
    lists = TreeLists.stacked(encoded.batch, trees)
    scores = labelled(model, Draft.of((), encoded, free.search, None, lists)).label_scores
    total = np.logaddexp.reduce
    surprise = total(scores, axis=1) - total(scores[:, model.inventory.is_lifted], axis=1)
    costs = np.clip(surprise - _CORRECTION_ODDS, 0, _HIGHEST_COST).tolist()
    return {
        index: {word: 0.0 if is_free else costs[start + word - 1] for word, is_free in own.items()}
        for (index, own), start in zip(words.items(), encoded.batch.offsets, strict=False)
    }
