"""What is settled on dev for the steps after the search: lowering and confidence."""

from dataclasses import replace
from itertools import product

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.model import Lowering, Model
from rcnnparse.model.search import Search
from rcnnparse.parsing.finishing.confidence import evidence_for
from rcnnparse.parsing.finishing.finisher import Finisher, chosen
from rcnnparse.parsing.search.encoded import Encoded
from rcnnparse.parsing.search.engine import Engine
from rcnnparse.rerank.mixture import Evidence
from rcnnparse.rerank.networks import ContextNetwork
from rcnnparse.training.data.dev import DevSet
from rcnnparse.training.tuning.trials import SURE

# Each search's candidates for the dev set, with gold tags and with the model's own.
Runs = dict[Search, list[tuple[Encoded, TreeLists]]]
# A model's `lowers_arcs` and `lowering`.
Setting = tuple[bool, Lowering | None]

_COLUMNS = int(Evidence.COLUMNS)
# The softmax of true heads is trained to favour crossing arcs, so it needs wider margins.
_USUAL_LOWERING, _USUAL_FOR_TRUE_HEADS = Lowering(-1.0, 0.0), Lowering(0.0, 1.0)
_LOWERINGS = [Lowering(*pair) for pair in product(range(-3, 2), (-0.5, 0, 0.5, 1, 2, 4))]
_FALSE_CROSSING_COST = 0.3  # as a share of a wrong head
# What the calibrations are before dev has a say: of the head, and of the label given the head.
_USUAL_WEIGHTS = (
    {Evidence.SHARP: 0.1, Evidence.SOFT: 0.1, Evidence.HEAD_ODDS: 0.4, Evidence.MOVE_GAIN: 0.5},
    {Evidence.LABEL_ODDS: 0.6},
)
_ROOT_LABEL_BIAS = 9.0  # a root's label is as good as certain


def calibrate(model: Model, runs: Runs, dev: DevSet, start: Model | None = None) -> Model:
    """The model with its lowering, each search's calibration, and its dev scores.

    The settings of `start`, the model that was fine-tuned, give way only to evidence.
    """
    lowers_arcs, lowering = _best_lowering(model, runs, dev, start)
    model = replace(model, lowers_arcs=lowers_arcs, lowering=lowering, calibration={})
    engine = Engine(model, uses_network=False)
    calibration, dev_scores = {}, {}
    for search, both in runs.items():
        gold, own = (dev.scores(dev.trees(engine, *run, search)) for run in both)
        dev_scores[search.name] = {"gold_tags": gold, "own_tags": own}
        calibration[search.name] = _calibration(engine.finisher, search, both, dev, start)
    return replace(model, calibration=calibration, about={**model.about, "dev_scores": dev_scores})


def _best_lowering(model: Model, runs: Runs, dev: DevSet, start: Model | None) -> Setting:
    """The setting with the most right heads, if its lead over the one expected is not luck.

    A true crossing arc that is found counts twice, and any other arc that is made to cross has a
    cost. No setting may lose more heads than it gains.
    """
    search = next(search for search in runs if search.mode == "rerank")
    finisher = Finisher(replace(model, lowers_arcs=False))
    analyses = [finisher.analysed(chosen((), *run, search)) for run in runs[search]]
    has_beliefs, free = analyses[0].beliefs is not None, np.zeros(len(dev.heads), np.uint8)

    built = np.array([each.lists.heads for each in analyses])
    crosses = np.concatenate([np.not_equal(tree.heads, tree.true_heads) for tree in dev.gold_trees])

    def changes(setting: Setting) -> tuple[Array, Array]:
        """For each word, as a mean over the runs: the heads that it gains, and its merit."""
        lowers_arcs, lowering = setting
        lowered = [
            finisher.lowerer.lower(each.lists, each.classes, free, each.beliefs, lowering)
            for each in analyses
        ]
        heads = np.array(lowered) if lowers_arcs else built
        gained = (heads == dev.heads).mean(axis=0) - (built == dev.heads).mean(axis=0)
        worth = np.where(crosses & (heads == dev.heads), 1, -_FALSE_CROSSING_COST)
        return gained, gained + (worth * (heads != built)).mean(axis=0)

    expected: Setting = (False, None)
    if start is not None:
        expected = start.lowers_arcs, start.lowering
    elif model.inventory.is_lifted.any():
        network = model.network
        has_true_heads = isinstance(network, ContextNetwork) and network.layout.true_heads
        usual = _USUAL_FOR_TRUE_HEADS if has_true_heads else _USUAL_LOWERING
        expected = True, usual if has_beliefs else None
    settings: list[Setting] = [expected, (False, None), (True, None)]
    settings += [(True, lowering) for lowering in _LOWERINGS if has_beliefs]
    found, merits = {}, {}
    for setting in settings:
        found[setting], merits[setting] = changes(setting)
    harmless = [setting for setting in settings if found[setting].sum() >= 0]
    best = max(harmless, key=lambda setting: merits[setting].sum())
    measure = merits if expected in harmless else found
    gains = measure[best] - measure[expected]
    return best if gains.sum() > SURE * np.linalg.norm(gains) else expected


def _calibration(
    finisher: Finisher,
    search: Search,
    runs: list[tuple[Encoded, TreeLists]],
    dev: DevSet,
    start: Model | None,
) -> Array:
    """[2, columns + classes]: for whether a head is right, and then whether its label is too."""
    parts = []
    for encoded, lists in runs:
        draft = finisher.finished(chosen(dev.requests(encoded), encoded, lists, search))
        evidence = evidence_for(finisher.model, draft)
        named = dev.right_labels(finisher.model.inventory.labels, draft.classes)
        parts.append((evidence, draft.classes, draft.heads == dev.heads, named))
    evidence, classes, attached, named = map(np.concatenate, zip(*parts, strict=True))
    means, known = _prior_means(len(finisher.model.inventory.relations), search, start)
    return np.array(
        [
            _logistic_fit(evidence, classes, attached, means[0], known > 0),
            _logistic_fit(
                evidence[attached], classes[attached], named[attached], means[1], known > 1
            ),
        ]
    )


def _prior_means(class_count: int, search: Search, start: Model | None) -> tuple[Array, int]:
    """[2, columns + classes], and how many of the rows come from `start`."""
    means = np.zeros((2, _COLUMNS + class_count))
    for row, weights in zip(means, _USUAL_WEIGHTS, strict=True):
        row[list(weights)] = list(weights.values())
    means[1, _COLUMNS] = _ROOT_LABEL_BIAS
    stored = start.calibration.get(search.name) if start else None
    if start is None or stored is None:
        return means, 0
    for row, old in zip(means, stored, strict=False):
        row[_COLUMNS:] = np.median(old[_COLUMNS:])
        row[: len(old)] = old
    return means, len(stored)


def _logistic_fit(
    evidence: Array, classes: Array, right: Array, mean: Array, trusts_mean: bool
) -> Array:
    """Newton's method, with a normal prior around `mean` [columns + classes].

    A class's bias is a shared one plus its own. The prior on a column's weight goes by the
    column's spread, so that a few hundred words cannot lean hard on any one.
    """
    if not len(right):
        return mean
    count, centre = len(mean) - _COLUMNS, evidence.mean(axis=0, dtype=float)
    inputs = np.c_[np.ones(len(right)), evidence - centre]
    dense, offsets = inputs.shape[1], evidence @ mean[:_COLUMNS] + mean[_COLUMNS:][classes]
    spread = np.maximum(evidence.var(axis=0), 0.1)
    prior = np.r_[0.5, (40 if trusts_mean else 8) * spread, np.full(count, 8.0)]

    def logits(shift: Array) -> Array:
        return offsets + inputs @ shift[:dense] + shift[dense:][classes]

    def loss(shift: Array) -> float:
        surprise = np.logaddexp(0, np.where(right, -1, 1) * logits(shift)).sum()
        return float(surprise + prior @ shift**2 / 2)

    shift = np.zeros(len(prior))
    least = loss(shift)
    for _ in range(25):
        chances = 0.5 + 0.5 * np.tanh(logits(shift) / 2)
        errors, weighted = right - chances, inputs.T * (chances * (1 - chances))
        by_class = np.array([np.bincount(classes, row, count) for row in weighted])
        curvature = np.block([[weighted @ inputs, by_class], [by_class.T, np.diag(by_class[0])]])
        slope = np.r_[errors @ inputs, np.bincount(classes, errors, count)] - prior * shift
        step = np.linalg.solve(curvature + np.diag(prior), slope)
        if step @ slope < 1e-2:
            break
        while (lower := loss(shift + step)) > least:
            step /= 2
        shift, least = shift + step, lower
    weights = shift[1:dense]
    return mean + np.r_[weights, shift[dense:] + shift[0] - centre @ weights]
