"""The figures of `python -m bench`, as plain data."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from rcnnparse import evaluate
from rcnnparse.model.search import Search
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.rerank.arrays import Array
from rcnnparse.sentence import Sentence

from .harness import WARM_UP_SENTENCES, race
from .systems import System

Row = dict[str, Any]

_BINS = 10
_DOUBTED_SHARE = 0.1
ORACLE_K = 64
_DECODERS = (("dp", 16), ("beam", 64))


def score_and_time(systems: Sequence[System], gold: Sequence[Sentence], rounds: int) -> list[Row]:
    for system in systems:
        system.parse(gold[:WARM_UP_SENTENCES])
    timed = race({system: partial(system.parse, gold) for system in systems}, rounds)
    return [_row(system, gold, *timed[system]) for system in systems]


def calibration_error(confidence: Array, right: Array) -> float:
    """The mean gap between confidence and accuracy, over equal-width bins weighted by size."""
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def errors_among_doubted(confidence: Array, right: Array) -> float | None:
    """The percentage of wrong heads that the least confident tenth of the words holds."""
    doubted = np.argsort(confidence, kind="stable")[: round(_DOUBTED_SHARE * len(right))]
    return None if right.all() else float(100 * (~right[doubted]).sum() / (~right).sum())


def compare_decoders(model: str, gold: Sequence[Sentence], rounds: int) -> list[Row]:
    """The base parser's k-best lists with gold tags. Only search and extraction are timed."""
    pipeline = Pipeline.load(model, mode="base")
    engine = pipeline.engine
    encoded = engine.encode(list(map(pipeline.requests.from_sentence, gold)), "base")
    searches = [Search("base", decoder, beam, ORACLE_K, 0.0) for decoder, beam in _DECODERS]
    timed = race({s: partial(engine.candidates, encoded, s) for s in searches}, rounds)
    heads = _gold_heads(gold)
    rows = []
    for search, (seconds, lists) in timed.items():
        errors, firsts = lists.errors(heads), lists.first[:-1]
        rows.append(
            {
                "decoder": search.decoder,
                "beam": search.beam,
                "uas": 100 * (1 - errors[firsts].sum() / len(heads)),
                "oracle_uas": 100 * (1 - np.minimum.reduceat(errors, firsts).sum() / len(heads)),
                "words_per_second": len(heads) / seconds,
            }
        )
    return rows


def _row(system: System, gold: Sequence[Sentence], seconds: float, results: list[Any]) -> Row:
    trees = list(map(system.to_tree, results))
    scores = evaluate(gold, trees)
    predicts = system.tags == "own"
    row = {
        "system": system.name,
        "settings": system.settings,
        "beam": system.beam,
        "tags": system.tags,
        "uas": scores.uas,
        "las": scores.las,
        "upos": scores.upos if predicts and trees[0].upos[0] != "_" else None,
        "xpos": scores.xpos if predicts else None,
        "words_per_second": scores.words / seconds,
        "calibration_error": None,
        "errors_among_doubted": None,
    }
    if trees[0].confidence:
        confidence = np.array([chance for tree in trees for chance in tree.confidence or ()])
        right = np.concatenate([tree.heads for tree in trees]) == _gold_heads(gold)
        row["calibration_error"] = calibration_error(confidence, right)
        row["errors_among_doubted"] = errors_among_doubted(confidence, right)
    return row


def _gold_heads(gold: Sequence[Sentence]) -> Array:
    return np.array([head for sentence in gold for head in sentence.gold()[0]], np.int32)
