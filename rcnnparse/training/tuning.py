"""What is settled on the dev set once the weights are fixed. Gold and own tags count alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from rcnnparse.decoders.dp import DpDecoder
from rcnnparse.decoders.linear import LinearModel
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.decoders.weights import Weights
from rcnnparse.model.model import Model
from rcnnparse.model.search import Search
from rcnnparse.parsing.engine import Encoded, Engine
from rcnnparse.rerank.arrays import Array
from rcnnparse.rerank.mixture import mixture
from rcnnparse.training.calibration import calibrate
from rcnnparse.training.dev import DevSet
from rcnnparse.training.examples import Examples

ALPHAS = np.arange(201) / 200  # Section 7.2: steps of 0.005
WIDENING_GAIN = 0.3  # the UAS that is worth about half as much time again
WIDEST_DEFAULT = 64


def base_unit(weights: Weights, dev: Examples) -> float:
    """The factor that makes base scores log-probabilities within a list, as nearly as it can.

    Perceptron scores have no scale of their own. This one is close to the networks'.
    """
    lists = DpDecoder(LinearModel(weights), 16).decode(dev.batch, 16)
    starts, counts = lists.first[:-1], np.diff(lists.first)
    scores = lists.base_scores - np.repeat(lists.base_scores[starts], counts)
    errors = lists.errors(dev.heads)
    best = errors == np.repeat(np.minimum.reduceat(errors, starts), counts)

    def likelihood(unit: float) -> float:
        chances = np.exp(scores * unit) + 1e-9
        share = np.add.reduceat(chances * best, starts) / np.add.reduceat(chances, starts)
        return np.log(share).sum()

    return float(max(np.geomspace(1e-4, 0.1, 61), key=likelihood))


def best_alpha(lists: Sequence[TreeLists], heads: Array) -> float:
    """The α with which re-ranking these lists leaves the fewest wrong heads."""
    wrong = [_wrong_heads(lists, alpha, heads) for alpha in ALPHAS]
    tied = ALPHAS[wrong == np.min(wrong)]
    return float(tied[len(tied) // 2])


def tuned_alpha(
    engine: Engine, encodings: Sequence[Encoded], search: Search, heads: Array
) -> float:
    """The best α for a search. In the beam each α needs its own run, so it is found by halving."""
    if search.mode == "base":
        return 0.0
    if search.mode == "rerank":
        return best_alpha([engine.candidates(each, search) for each in encodings], heads)

    @cache
    def wrong_heads(step: int) -> int:
        trial = replace(search, alpha=ALPHAS[step], k=1)
        return sum(engine.candidates(each, trial).errors(heads).sum() for each in encodings)

    best = min(range(0, 201, 40), key=wrong_heads)
    for stride in (20, 10, 5, 2, 1):
        nearby = (best, max(best - stride, 0), min(best + stride, 200))
        best = min(nearby, key=wrong_heads)
    return float(ALPHAS[best])


def tune(model: Model, dev: DevSet, start: Model | None = None) -> Model:
    """The model with its default width, each α and calibration, lowering, and dev scores."""
    engine = Engine(model, uses_network=False)
    encodings = {mode: dev.encodings(engine, mode) for mode in ("base", "rerank")}
    runs = {}
    for search in model.searches:
        if search is model.searches[0]:
            search = _widened(engine, encodings["rerank"], search, dev.heads)
        both = encodings["base" if search.mode == "base" else "rerank"]
        search = replace(search, alpha=tuned_alpha(engine, both, search, dev.heads))
        runs[search] = [(encoded, engine.candidates(encoded, search)) for encoded in both]
    return calibrate(replace(model, searches=tuple(runs)), runs, dev, start)


def _widened(engine: Engine, encodings: list[Encoded], search: Search, heads: Array) -> Search:
    """The default search, doubled while that pays. Long sentences need wider ones."""

    @cache
    def accuracy(search: Search) -> float:
        lists = [engine.candidates(encoded, search) for encoded in encodings]
        alpha = best_alpha(lists, heads)
        return 100 - 100 * _wrong_heads(lists, alpha, heads) / (len(lists) * len(heads))

    while search.beam < WIDEST_DEFAULT:
        wider = replace(search, beam=2 * search.beam, k=2 * search.k)
        if accuracy(wider) - accuracy(search) < WIDENING_GAIN:
            break
        search = wider
    return search


def _wrong_heads(lists: Sequence[TreeLists], alpha: float, heads: Array) -> int:
    return sum(each.top(mixture(each, alpha), 1).errors(heads).sum() for each in lists)
