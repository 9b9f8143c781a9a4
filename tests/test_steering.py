"""Crossing arcs and labels as constraints, against enumeration."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import tiny_treebank
from enumeration import (
    all_trees,
    arc_sets,
    is_projective,
    is_tree,
    projective_trees,
    random_projective_tree,
    trees_with,
)
from invented_ud import random_model
from random_models import lists_of, random_batch

from rcnnparse import InputError, Parser
from rcnnparse.decoders.labeller import Rehanger
from rcnnparse.parsing.arcs import checked_arcs, relaxed
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.parsing.pseudo_projective import lift, projective_form, with_required
from rcnnparse.parsing.search.constraints import Steering
from rcnnparse.training.config import Tuning
from rcnnparse.training.tuning.searches import searches_for

CONTEXT_SEARCHES = searches_for("context", Tuning())

MODELS = Path(__file__).parent / "models"
TOKENS = ["the", "dog", "saw", "cats", "near", "a", "park", "."]
TELESCOPE = ["She", "saw", "the", "man", "with", "a", "telescope"]
every_search = pytest.mark.parametrize("search", CONTEXT_SEARCHES, ids=lambda search: search.name)


@cache
def pipeline(network="context"):
    return Pipeline.load(str(MODELS / f"{network}-2.safetensors"))


def request(length, arcs=None, labels=None):
    return pipeline().requests.from_tokens((TOKENS * 20)[:length], None, arcs, labels)


def has(heads, arcs):
    return all(heads[word - 1] == head for word, head in arcs.items())


@cache
def forests(length):
    def is_accepted(arcs):
        try:
            return checked_arcs(arcs, length) == arcs
        except InputError:
            return False

    return list(filter(is_accepted, arc_sets(length)))


@cache
def crossing_forests(length):
    return [arcs for arcs in forests(length) if not trees_with(arcs, length)]


def random_forest(length, rng):
    order, share = (rng.permutation(length) + 1).tolist(), rng.random()
    arcs = {word: order[rng.integers(i)] if i else 0 for i, word in enumerate(order)}
    return {word: head for word, head in arcs.items() if rng.random() < share}


def test_exactly_the_arcs_of_some_tree_are_accepted():
    possible = [a for a in arc_sets(4) if any(has(heads, a) for heads in all_trees(4))]
    assert forests(4) == possible


def test_a_relaxation_is_always_projective():
    for arcs in forests(5):
        assert trees_with(dict(relaxed(arcs, 5)), 5), arcs


def test_a_relaxation_leaves_out_just_the_arcs_that_cross_or_span_their_heads_head():
    for arcs in (each for each in forests(5) if len(each) < 5):
        spans = {word: sorted((word, head)) for word, head in arcs.items()}
        kept = {
            word: arcs[word]
            for word, (a, b) in spans.items()
            if not arcs[word]
            or not (
                a < arcs.get(arcs[word], a) < b
                or any(a < c < b < d or c < a < d < b for c, d in spans.values())
            )
        }
        assert relaxed(arcs, 5) == kept, arcs


def test_a_rehung_word_is_scored_as_in_the_tree_that_it_would_make():
    labeller, batch, rng = random_model().labeller, random_batch([9]), np.random.default_rng(0)
    tree = list(random_projective_tree(9, rng))
    rehanger = Rehanger(labeller.weights, lists_of(batch, [tree]), 0)
    for word in range(1, 10):
        heads = [head for head in range(1, 10) if head != word]
        trees = [[*tree[: word - 1], head, *tree[word:]] for head in heads]
        wanted = labeller.scores(lists_of(batch, trees))[word - 1 :: 9]
        assert rehanger.scores(word, np.int32(heads)).tolist() == wanted.tolist()


def test_required_arcs_go_into_any_tree_and_free_words_move_only_if_they_must():
    for arcs in forests(4):
        for heads in all_trees(4):
            result = with_required(heads, arcs)
            assert is_tree(result) and has(result, arcs), (heads, arcs)
            plain = tuple(arcs.get(word, head) for word, head in enumerate(heads, 1))
            assert result == plain or not is_tree(plain), (heads, arcs)


def test_a_projective_form_has_the_scores_of_the_tree_that_it_stands_for():
    for arcs in crossing_forests(4):
        for heads in projective_trees(4):
            form = projective_form(heads, arcs)
            assert is_projective(form) and tuple(lift(with_required(form, arcs))) == form


@every_search
def test_any_forest_comes_back_at_beam_one(search):
    rng = np.random.default_rng(0)
    requests = [request(4, arcs) for arcs in crossing_forests(4)]
    requests += [request(n, random_forest(n, rng)) for n in [*rng.integers(5, 25, 12), 110]]
    lists = pipeline().engine.parse(requests, replace(search, beam=1, k=1), 2)
    for each, trees in zip(requests, lists, strict=True):
        assert len({tree.heads for tree in trees}) == len(trees) > 0
        assert all(is_tree(tree.heads) and has(tree.heads, each.arcs) for tree in trees)


@pytest.mark.parametrize("search", CONTEXT_SEARCHES[::2], ids=lambda search: search.name)
def test_crossing_arcs_give_the_enumerated_trees_in_order_of_true_score(search):
    """These are the trees in which only arcs that were left out of the relaxation are lifted."""
    engine, free = pipeline().engine, request(5)
    score = cache(lambda heads: engine.score(free, list(heads), search).score)
    for arcs in crossing_forests(5)[::250]:
        found = engine.parse([request(5, arcs)], search, 200)[0]
        loose = arcs.keys() - relaxed(arcs, 5).keys() if len(arcs) < 5 else arcs.keys()
        wanted = {
            heads
            for heads in all_trees(5)
            if has(heads, arcs)
            and all(w in loose or head == heads[w - 1] for w, head in enumerate(lift(heads), 1))
        }
        assert wanted and wanted <= {tree.heads for tree in found}, arcs
        scores = [tree.score for tree in found]
        assert scores == [score(tree.heads) for tree in found] == sorted(scores, reverse=True)


@pytest.mark.parametrize(
    "settings", [{}, {"guided": False}, {"mode": "in-beam"}, {"mode": "base", "beam": 1}]
)
def test_a_label_chooses_the_attachment(settings):
    parser = Parser.load("en", **settings)
    for label, head in (("nmod", 4), ("obl", 2)):
        tree = parser.parse(TELESCOPE, labels={7: label})
        assert (tree.heads[6], tree.labels[6]) == (head, label)
        assert tree.score == parser.score(TELESCOPE, tree.heads).score


@pytest.mark.parametrize("network", ["context", "paper", "binary"])
@pytest.mark.parametrize("mode", ["base", "rerank", "in-beam"])
def test_only_the_root_has_the_root_label(network, mode):
    parser = Parser.load(MODELS / f"{network}-2.safetensors", mode=mode)
    assert parser.parse(TOKENS).heads[2] == 0
    assert all(tree.heads[0] == 0 for tree in parser.kbest(TOKENS, k=5, labels={1: "root"}))
    trees = parser.kbest(TOKENS[:4], k=30, labels={3: "obj"})
    assert {tree.heads for tree in trees} == {heads for heads in projective_trees(4) if heads[2]}
    assert {tree.labels[2] for tree in trees} == {"obj"}


@every_search
def test_the_one_word_that_may_be_the_root_is_it_even_under_a_required_arc(search):
    ((tree,),) = pipeline().engine.parse([request(4, {1: 3}, {3: "obj", 4: "obj"})], search)
    assert is_tree(tree.heads) and tree.heads[:2] == (3, 0)


def test_requiring_a_crossing_arc_of_the_parse_leaves_the_parse_as_it_is(tmp_path):
    trained = tiny_treebank.train(
        tmp_path,
        *(tiny_treebank.sentences(n, n, True) for n in (60, 10)),
        network="paper",
        epochs=1,
    )
    parser = Parser.load(trained, mode="base")
    tokens = ["the", "dog", "saw", "a", "cat", "of", "the", "girl", "."]
    heads = parser.parse(tokens).heads
    assert heads[7] == 2 and not is_projective(heads)
    assert parser.parse(tokens, arcs={8: 2}).heads == heads


def test_an_unknown_label_is_kept_and_steers_nothing():
    plain, labelled = pipeline().best([request(8), request(8, None, {4: "mine"})])
    assert (labelled.heads, labelled.score, labelled.labels[3]) == (
        plain.heads,
        plain.score,
        "mine",
    )


def test_a_steered_sentence_leaves_the_others_of_its_batch_alone(monkeypatch):
    requests = [request(8), request(6, {1: 3, 2: 4}), request(0), request(7, None, {4: "nmod"})]
    alone = [pipeline().best([each])[0] for each in requests]
    assert pipeline().best(requests) == alone
    monkeypatch.delattr(Steering, "of")
    assert pipeline().best([request(8), request(8, {4: 3}, {4: "obj"})])[0] == alone[0]


@pytest.mark.parametrize(
    ("arcs", "labels", "message"),
    [
        (None, {0: "obj"}, "0: 'obj' does not fit a sentence of 3 words"),
        (None, {4: "obj"}, "does not fit"),
        (None, {True: "obj"}, "does not fit"),
        (None, {1: None}, "label of word 1 must be text"),
        (None, {1: "a\tb"}, "no spaces"),
        (None, {1: ""}, "must be text"),
        (None, ["obj"], "must be a dict"),
        (None, {1: "root", 3: "root"}, "two roots"),
        ({1: 0}, {3: "root"}, "two roots"),
        ({1: 2}, {1: "root"}, "word 1 cannot have both head 2 and 'root'"),
        ({1: 0}, {1: "obj"}, "cannot have both head 0"),
        ({1: 2}, {2: "obj", 3: "det"}, "no word that can be the root"),
    ],
)
def test_impossible_labels_are_refused(arcs, labels, message):
    with pytest.raises(InputError, match=message):
        request(3, arcs, labels)


@pytest.mark.parametrize("network", ["context", "paper"])
@pytest.mark.parametrize("search", CONTEXT_SEARCHES[2::3], ids=lambda search: search.name)
def test_head_chances_favour_the_parse_and_rule_out_only_the_impossible(network, search):
    engine = pipeline(network).engine
    chances = engine.head_chances(request(8, {4: 8, 7: 4, 6: 7, 3: 0}), 4, search)
    assert (chances.argmax(), chances.sum()) == (3, pytest.approx(1))
    assert np.flatnonzero(chances == 0).tolist() == [0, 4, 6, 7]
