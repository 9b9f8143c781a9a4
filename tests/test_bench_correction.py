"""The simulated reviewer."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest
from commands import INPUTS
from reviews import pipeline

import rcnnparse
from rcnnparse.review.reparse import Reparser

sys.path.append(str(Path(__file__).parents[1]))  # bench is not installed
from bench import correction


def test_the_simulation_checks_the_least_confident_word_first():
    gold = list(rcnnparse.read(INPUTS / "clean.conllu"))
    reparser = Reparser(pipeline())
    trees = correction.parsed(reparser, gold)
    index, number = next(correction.least_confident(trees))
    assert trees[index].words[number - 1].chance == min(tree.least_chance for tree in trees)

    # With labels that the model lacks, a check mends just its own word.
    gold = [
        replace(each, label_cells=tuple("root" if h == "0" else "other" for h in each.head_cells))
        for each in gold
    ]
    curve = correction.simulate(reparser, trees, gold, correction.left_to_right)
    words = sum(map(len, gold))
    assert len(curve) == 1 + round(words / 10)
    assert curve[1] - curve[0] == pytest.approx(100 / words)
