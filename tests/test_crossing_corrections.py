"""A required arc crosses the others where that is likelier than moving them out of its way."""

import pytest

from rcnnparse import Parser
from rcnnparse.model.search import MODES

HEARING = ["A", "hearing", "is", "scheduled", "on", "the", "issue", "today", "."]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("text", "word", "head"),
    [
        ("A hearing is scheduled on the issue today .", 7, 2),
        ("A report was published yesterday about the floods .", 8, 2),
        ("I met a woman last week who speaks Basque .", 8, 4),
    ],
)
def test_an_extraposed_phrase_moves_alone(mode, text, word, head):
    if mode == "base" and "last week" in text:
        pytest.xfail("the perceptron alone prefers to move the date under the noun")
    parser = Parser.load(mode=mode)
    expected = list(parser.parse(text.split()).heads)
    expected[word - 1] = head
    assert list(parser.parse(text.split(), arcs={word: head}).heads) == expected


def test_every_tree_of_a_list_has_the_arc():
    parser = Parser.load()
    trees = parser.kbest(HEARING, k=5, arcs={7: 2})
    assert len(trees) == 5 and {tree.heads[6] for tree in trees} == {2}
    assert trees[0].heads == parser.parse(HEARING, arcs={7: 2}).heads


def test_words_in_the_way_move_when_nothing_speaks_for_crossing():
    words = ["She", "saw", "the", "old", "man", "near", "the", "big", "house"]
    heads = Parser.load().parse(words, arcs={3: 4, 4: 2}).heads
    spans = [sorted(arc) for arc in enumerate(heads, 1)]
    assert not any(a < c < b < d for a, b in spans for c, d in spans)
