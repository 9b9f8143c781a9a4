"""Required arcs against enumeration: which sets are accepted, and what the searches return."""

import numpy as np
import pytest
from enumeration import arc_sets, is_tree, random_projective_tree, trees_with
from random_models import heads_of, random_batch, random_linear, random_network

from rcnnparse import InputError
from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.decoders.dp import DpDecoder
from rcnnparse.parsing.arcs import checked_arcs, checked_tree, relaxed

UNBOUNDED = 100_000
every_search = pytest.mark.parametrize("search", ["beam", "dp", "context", "paper", "binary"])


def decode(search, batch, width, k):
    """A network's name stands for in-beam search with it."""
    if search in ("beam", "dp"):
        decoder = BeamDecoder if search == "beam" else DpDecoder
        return decoder(random_linear(), width).decode(batch, k)
    network = random_network(search)
    scorer = network.scorer(batch, network.encode(batch))
    return BeamDecoder(random_linear(), width, scorer, 0.5).decode(batch, k)


def some_arcs(length, rng):
    """A random share of the arcs of a random tree."""
    share = rng.random()
    heads = random_projective_tree(length, rng)
    return {word: head for word, head in enumerate(heads, 1) if rng.random() < share}


def is_accepted(arcs, length):
    """Whether the transitions are left to enforce all these arcs."""
    try:
        return relaxed(checked_arcs(arcs, length), length) == arcs
    except InputError:
        return False


@pytest.fixture(scope="module")
def cases():
    """Every satisfiable set of up to 5 words and some of 6 and 7, with the trees that have it."""
    rng = np.random.default_rng(0)
    sets = [(arcs, length) for length in range(1, 6) for arcs in arc_sets(length)]
    sets += [(some_arcs(length, rng), length) for length in (6, 7) for _ in range(100)]
    return [(arcs, length, trees) for arcs, length in sets if (trees := trees_with(arcs, length))]


def batch_for(cases):
    return random_batch([length for _, length, _ in cases], arcs=[arcs for arcs, _, _ in cases])


def test_exactly_the_satisfiable_small_sets_are_accepted(cases):
    accepted = [(a, n) for n in range(1, 6) for a in arc_sets(n) if is_accepted(a, n)]
    assert accepted == [(arcs, length) for arcs, length, _ in cases if length < 6]


def test_exactly_the_satisfiable_sets_of_seven_words_are_accepted():
    rng = np.random.default_rng(0)
    for _ in range(1000):
        arcs = some_arcs(7, rng) | {int(rng.integers(1, 8)): int(rng.integers(8))}
        trees = trees_with(arcs, 7)
        assert is_accepted(arcs, 7) == bool(trees), arcs


@every_search
def test_an_unbounded_beam_gives_just_the_trees_with_the_arcs(search, cases):
    found = decode(search, batch_for(cases), UNBOUNDED, UNBOUNDED)
    assert (found.base_scores == random_linear().score_trees(found)).all()
    for sentence, (arcs, _, trees) in enumerate(cases):
        assert sorted(heads_of(found, sentence)) == sorted(trees), arcs


@every_search
def test_no_dead_end_at_beam_one(search, cases):
    found = decode(search, batch_for(cases), 1, 1)
    for sentence, (arcs, _, trees) in enumerate(cases):
        assert heads_of(found, sentence)[0] in trees, arcs


@every_search
@pytest.mark.parametrize("width", [1, 3])
def test_no_dead_end_in_long_sentences(search, width):
    rng = np.random.default_rng(width)
    lengths = rng.integers(8, 60, 200).tolist()
    sets = [some_arcs(length, rng) for length in lengths]
    assert all(map(is_accepted, sets, lengths))
    found = decode(search, random_batch(lengths, arcs=sets), width, 4)
    for sentence, arcs in enumerate(sets):
        for heads in heads_of(found, sentence):
            assert is_tree(heads)
            assert {word: heads[word - 1] for word in arcs} == arcs


@pytest.mark.parametrize("search", ["beam", "dp"])
def test_a_decoder_given_an_impossible_set_makes_no_tree(search):
    for arcs in arc_sets(4):
        if not trees_with(arcs, 4):
            with pytest.raises(ValueError, match=r"no projective tree|list is empty"):
                decode(search, random_batch([4], arcs=[arcs]), 100, 1)


@pytest.mark.parametrize(
    ("arcs", "message"),
    [
        ({1: 2, 2: 3, 3: 1}, r"\{1: 2, 2: 3, 3: 1\} form a cycle"),
        ({2: 2}, r"\{2: 2\} form a cycle"),
        ({1: 0, 4: 0}, r"\{1: 0, 4: 0\} make two roots"),
        ({0: 1}, "0: 1 does not fit a sentence of 4 words"),
        ({1: 5}, "1: 5 does not fit"),
        ({1: -1}, "1: -1 does not fit"),
        ({1: 2.0}, "does not fit"),
        ({"1": 2}, "does not fit"),
        ({1: True}, "does not fit"),
        ([(1, 2)], "must be a dict"),
    ],
)
def test_a_refusal_names_the_arcs(arcs, message):
    with pytest.raises(InputError, match=message):
        checked_arcs(arcs, 4)


def test_a_whole_tree_may_cross_but_must_be_a_tree():
    assert checked_tree(np.array([3, 4, 0, 3]), 4) == [3, 4, 0, 3]
    for arcs in arc_sets(3):
        heads = list(arcs.values())
        if len(heads) == 3 and is_tree(heads):
            assert checked_tree(heads, 3) == heads
        else:
            with pytest.raises(InputError):
                checked_tree(heads, 3)
