"""What is settled on dev for the steps after the search: lowering and confidence."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.model import Model
from rcnnparse.model.search import Search
from rcnnparse.parsing.engine import Encoded, Engine
from rcnnparse.rerank.arrays import Array
from rcnnparse.rerank.mixture import EVIDENCE
from rcnnparse.training.dev import DevSet

# Each search's candidates for the dev set, with gold tags and with the model's own.
Runs = dict[Search, list[tuple[Encoded, TreeLists]]]


def calibrate(model: Model, runs: Runs, dev: DevSet, start: Model | None = None) -> Model:
    """The model with its lowering, each search's calibration, and its dev scores."""

    def right_heads(engine: Engine) -> int:
        search = next(search for search in runs if search.mode == "rerank")
        return sum(dev.right(dev.trees(engine, *run, search)).sum() for run in runs[search])

    engine = max(
        (Engine(replace(model, lowers_arcs=on), uses_network=False) for on in (True, False)),
        key=right_heads,
    )
    calibration, dev_scores = {}, {}
    for search, (gold_run, own_run) in runs.items():
        gold, own = dev.trees(engine, *gold_run, search), dev.trees(engine, *own_run, search)
        dev_scores[search.name] = {"gold_tags": dev.scores(gold), "own_tags": dev.scores(own)}
        analyses = [engine.finisher.analyse(*run, search) for run in (gold_run, own_run)]
        calibration[search.name] = _logistic_fit(
            np.concatenate([analysis.evidence for analysis in analyses]),
            np.concatenate([analysis.classes for analysis in analyses]),
            np.concatenate([dev.right(gold), dev.right(own)]),
            len(model.inventory.relations),
        )
    about = {**model.about, "dev_scores": dev_scores}
    return replace(engine.model, calibration=calibration, about=about)


def _logistic_fit(evidence: Array, classes: Array, right: Array, class_count: int) -> Array:
    """Newton's method. A class's bias is a shared one plus its own, which a prior holds small."""
    inputs = np.zeros((len(right), EVIDENCE + class_count + 1))
    inputs[:, :EVIDENCE], inputs[:, -1] = evidence, 1
    inputs[np.arange(len(right)), EVIDENCE + classes] = 1
    prior = np.r_[np.ones(EVIDENCE), np.full(class_count, 8.0), 0.1]
    weights = np.zeros(inputs.shape[1])
    for _ in range(12):
        chances = 0.5 + 0.5 * np.tanh(inputs @ weights / 2)
        curvature = (inputs.T * (chances * (1 - chances))) @ inputs + np.diag(prior)
        weights += np.linalg.solve(curvature, inputs.T @ (right - chances) - prior * weights)
    weights[EVIDENCE:-1] += weights[-1]
    return weights[:-1]
