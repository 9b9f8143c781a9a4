"""Each shortcut taken for speed gives what the plain way gives."""

import random
import re

import numpy as np
import pytest

from rcnnparse.decoders.batch import Column
from rcnnparse.decoders.wordforms import hash_words
from rcnnparse.parsing.finishing.labelling import best_classes
from rcnnparse.text.tokenization.whole_tokens import PATTERNS, finder

PIECES = [
    *"@#./\\,!?:;=—–-…'’*()DP ☀😀\n", " ", " ", "--", "www.", "http://", "a@b.de", "C:", "v1", "2",
    "1.000", "3,5", "usr", "py", "Lehrer", "innen", "Él",
]  # fmt: skip


@pytest.mark.parametrize("name", PATTERNS)
def test_a_clue_hides_no_whole_token(name):
    rng, pattern, find = random.Random(0), re.compile(PATTERNS[name], re.VERBOSE), finder([name])
    texts = ["".join(rng.choices(PIECES, k=6)) for _ in range(20_000)]
    wanted = [[match.span() for match in pattern.finditer(text)] for text in texts]
    assert any(wanted)
    assert [[match.span() for match in find(text)] for text in texts] == wanted


@pytest.mark.parametrize("word", ["Lehrer*innen", "Lehrer:innen"])
def test_a_clue_hides_no_listed_token(word):
    assert [match[0] for match in finder(["listed"], "de")(f"Alle {word} kommen")] == [word]


@pytest.mark.parametrize("word", ["A", "ZEBRA", "McCoy's", "@[`{Az", "ÉCOLE", "Don’T", "Дом"])
def test_only_the_shape_of_a_word_has_its_case(word):
    written, lowered = hash_words([word, word.lower().replace("’", "'")])
    assert list(np.flatnonzero(written != lowered)) == [Column.SHAPE]


def test_only_a_root_gets_the_roots_class():
    scores = np.array([[9, 1, 2], [0, 5, 1], [0, 5, 1]], np.float32)
    assert best_classes(scores, np.array([2, 0, 2], np.int32)).tolist() == [2, 0, 1]
