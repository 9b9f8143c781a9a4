"""How well each head suits a word whose label is given: log p(label | h, c), before any search."""

from collections.abc import Mapping, Sequence

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.decoders.labeller import Rehanger
from rcnnparse.decoders.search import BONUS_COLUMNS, REACH
from rcnnparse.model.model import Model
from rcnnparse.parsing.search.constraints import columns
from rcnnparse.parsing.search.encoded import Encoded

PERCEPTRON_UNIT = 1 / 16  # makes the labeller's scores roughly log-probabilities
# Both learnt on right arcs alone, and are too sure of wrong ones. Full weights did worse on dev.
PERCEPTRON_WEIGHT, NETWORK_WEIGHT = 0.4, 0.6
WORST_FIT = -20.0
_DRAFT_BEAM = 4


def label_fits(model: Model, encoded: Encoded, labels: Sequence[Mapping[int, str]]) -> Array:
    """[words, BONUS_COLUMNS]: 0 for the head that suits best, and for a word with no label.

    The perceptron labeller looks at a word's children and siblings, which it takes from a draft
    tree. The context network's classifier has its say too, unless the model has `base_labels`.
    """
    batch, rows = encoded.batch, None if model.base_labels else encoded.rows
    fits = np.zeros((batch.word_count, BONUS_COLUMNS), np.float32)
    if not any(labels):
        return fits
    draft = BeamDecoder(model.linear, _DRAFT_BEAM).decode(batch, 1)
    # Class 0 is the root's. A label's lifted variants count as that label.
    names = np.array(model.inventory.labels[1:])
    for sentence, given in enumerate(labels):
        start, end = batch.offsets[sentence : sentence + 2].tolist()
        rehanger = Rehanger(model.labeller.weights, draft, sentence)
        for word, label in given.items():
            heads = np.r_[
                max(1, word - REACH) : word, word + 1 : min(end - start, word + REACH) + 1
            ]
            if not len(heads):
                continue
            heads, wanted = heads.astype(np.int32), names == label
            scores = rehanger.scores(word, heads)
            fit = PERCEPTRON_WEIGHT * _log_share(scores[:, 1:] * PERCEPTRON_UNIT, wanted)
            if rows is not None:
                bare = model.network.bare_label_scores(rows[start:end], heads, word)
                fit += 0 if bare is None else NETWORK_WEIGHT * _log_share(bare[:, 1:], wanted)
            fit = np.maximum(fit - fit.max(), WORST_FIT)
            row = fits[start + word - 1]
            row[columns(heads, word)], row[-1] = fit, np.median(fit)
    return fits


def _log_share(scores: Array, wanted: Array) -> Array:
    """For each row of scores, the log of the wanted columns' share of its softmax."""
    chances = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=float)
    return np.log(chances[:, wanted].sum(axis=1) / chances.sum(axis=1) + 1e-30)
