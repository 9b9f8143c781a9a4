"""Accuracy, calibration and speed from tokens, as plain data."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from rcnnparse import Tree, evaluate
from rcnnparse.arrays import Array
from rcnnparse.comparison.calibration import reliability
from rcnnparse.model.search import Search
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.sentence import Sentence

from .harness import WARM_UP_SENTENCES, Row, cpu_race
from .systems import System

WORD_COLUMNS = ("upos", "xpos", "lemmas", "feats")
ORACLE_K = 64
_DECODERS = (("dp", 16), ("beam", 64))


def score_and_time(systems: Sequence[System], gold: Sequence[Sentence], rounds: int) -> list[Row]:
    for system in systems:
        system.parse(gold[:WARM_UP_SENTENCES])
    timed = cpu_race({system: partial(system.parse, gold) for system in systems}, rounds)
    return [_row(system, gold, *timed[system]) for system in systems]


def compare_decoders(model: str, gold: Sequence[Sentence], rounds: int) -> list[Row]:
    """The base parser's k-best lists with gold tags. Only search and extraction are timed."""
    pipeline = Pipeline.load(model, mode="base")
    engine = pipeline.engine
    encoded = engine.encode(list(map(pipeline.requests.from_sentence, gold)), "base")
    searches = [Search("base", decoder, beam, ORACLE_K, 0.0) for decoder, beam in _DECODERS]
    timed = cpu_race({s: partial(engine.candidates, encoded, s) for s in searches}, rounds)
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


def calibration(gold: Sequence[Sentence], trees: Sequence[Tree]) -> Row:
    """For each kind of confidence that the trees have, how well it foretells what is right."""
    right_heads = np.concatenate([tree.heads for tree in trees]) == _gold_heads(gold)
    # Subtypes count here, unlike in LAS: they are part of the label that the user is given.
    labels = np.concatenate([tree.labels for tree in trees])
    right_labels = labels == np.concatenate([sentence.label_cells for sentence in gold])
    return {
        name: reliability(np.concatenate([getattr(tree, name) for tree in trees]), right)
        for name, right in (
            ("confidence", right_heads),
            ("label_confidence", right_heads & right_labels),
        )
        if getattr(trees[0], name)
    }


def _row(system: System, gold: Sequence[Sentence], seconds: float, results: list[Any]) -> Row:
    trees = list(map(system.to_tree, results))
    scores = evaluate(gold, trees)

    def predicts(column: str) -> bool:
        cells = (cell for tree in trees for cell in getattr(tree, column))
        return system.tags == "own" and any(cell != "_" for cell in cells)

    return {
        "system": system.name,
        "settings": system.settings,
        "beam": system.beam,
        "tags": system.tags,
        "uas": scores.uas,
        "las": scores.las,
        **{name: getattr(scores, name) if predicts(name) else None for name in WORD_COLUMNS},
        "words_per_second": scores.words / seconds,
        "calibration": calibration(gold, trees),
    }


def _gold_heads(gold: Sequence[Sentence]) -> Array:
    return np.array([head for sentence in gold for head in sentence.gold()[0]], np.int32)
