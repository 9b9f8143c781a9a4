"""What `Parser` returns, in every mode and with every network."""

from dataclasses import replace

import numpy as np
import pytest
from enumeration import arc_sets, is_tree, projective_trees, trees_with
from tiny_treebank import column, sentences, write

import rcnnparse
from rcnnparse import InputError, Parser
from rcnnparse.model.file import load_model
from rcnnparse.model.search import Search, choose_search

SEARCHES = ["base/beam", "base/dp", "rerank/beam", "rerank/dp", "in-beam/beam"]
WORDS = sentences(1, seed=7)[0]
TOKENS, UPOS, XPOS, HEADS, LABELS = zip(*WORDS, strict=True)
NONSENSE = ["saw", "near", "Żółw", "the", "."]


def load(model, search, **settings):
    # The toy grammar is too easy for tuning to prefer any α.
    mode, decoder = search.split("/")
    return Parser.load(model, mode=mode, decoder=decoder, **{"alpha": 0.6, **settings})


@pytest.fixture(params=SEARCHES)
def search(request):
    return request.param


@pytest.fixture
def parser(any_model, search):
    return load(any_model, search)


@pytest.fixture
def default(tiny_model):
    return Parser.load(tiny_model("context"))


@pytest.mark.parametrize("tags", [None, UPOS, XPOS])
def test_a_sentence_of_the_grammar(parser, tags):
    tree = parser.parse(list(TOKENS), tags)
    assert (tree.tokens, tree.upos, tree.xpos) == (TOKENS, UPOS, XPOS)
    assert (tree.heads, tree.labels) == (HEADS, LABELS)
    assert len(tree.confidence) == len(TOKENS)
    assert all(0.5 < chance <= 1 for chance in tree.confidence)


def test_kbest_is_ordered_by_the_mixture_and_starts_with_the_parse(parser, search):
    trees = parser.kbest(NONSENSE * 2, k=8)
    assert trees[0] == parser.parse(NONSENSE * 2)
    assert len({tree.heads for tree in trees}) == 8
    assert [tree.score for tree in trees] == sorted((tree.score for tree in trees), reverse=True)
    for tree in trees:
        assert is_tree(tree.heads)
        assert [label == "root" for label in tree.labels] == [head == 0 for head in tree.heads]
        if search.startswith("base"):
            assert (tree.score, tree.network_score) == (tree.base_score, None)
        else:
            assert tree.score == pytest.approx(0.6 * tree.network_score + 0.4 * tree.base_score)


def test_kbest_widens_a_narrow_search(any_model, search):
    parser = load(any_model, search, beam=1, k=1)
    before = parser.parse(NONSENSE * 3)
    assert len({tree.heads for tree in parser.kbest(NONSENSE * 3, k=50)}) == 50
    assert parser.parse(NONSENSE * 3) == before


def test_the_dp_widens_only_if_its_forest_is_too_small(tiny_model):
    narrow, wide = (load(tiny_model("paper"), "base/dp", beam=beam) for beam in (16, 100))
    tokens = NONSENSE * 6
    few, many, widened = (
        [tree.heads for tree in parser.kbest(tokens, k=k)]
        for parser, k in ((narrow, 16), (narrow, 100), (wide, 100))
    )
    assert len(many) == 100
    assert many[:16] == few
    assert many != widened


def test_a_short_sentence_gives_all_the_trees_that_it_has(parser):
    trees = parser.kbest(NONSENSE, k=1024)
    assert sorted(tree.heads for tree in trees) == sorted(projective_trees(5))
    assert [tree.heads for tree in parser.kbest(["dog"])] == [(0,)]


def test_in_beam_with_alpha_zero_is_base(any_model):
    mixed, base = (load(any_model, s, alpha=0, beam=4) for s in ("in-beam/beam", "base/beam"))
    lists = [each.kbest(TOKENS * 2, XPOS * 2, k=4) for each in (mixed, base)]
    assert [(t.heads, t.score) for t in lists[0]] == [(t.heads, t.score) for t in lists[1]]


def test_required_arcs_against_enumeration(tiny_model, search):
    parser = load(tiny_model("context"), search, beam=1, k=1)
    for arcs in arc_sets(3):
        if trees := trees_with(arcs, 3):
            assert {tree.heads for tree in parser.kbest(TOKENS[:3], k=7, arcs=arcs)} == trees
            assert parser.parse(TOKENS[:3], arcs=arcs).heads in trees


def test_a_required_arc_is_kept_against_the_model_and_is_certain(parser):
    tree = parser.parse(TOKENS, arcs={1: 0})
    assert (tree.heads[0], tree.labels[0], tree.confidence[0]) == (0, "root", 1)
    assert is_tree(tree.heads)


def test_score_is_on_the_scale_of_kbest(parser):
    for tree in parser.kbest(NONSENSE * 2, k=6):
        own = parser.score(tree.tokens, tree.heads)
        assert (own.heads, own.labels, own.confidence) == (tree.heads, tree.labels, None)
        assert (own.score, own.base_score) == (tree.score, tree.base_score)
        assert own.network_score == tree.network_score


def test_a_non_projective_tree_keeps_its_heads_and_scores_as_lifted(parser):
    crossing, lifted = (parser.score(TOKENS[:4], heads) for heads in ([2, 0, 2, 1], [2, 0, 2, 2]))
    assert crossing.heads == (2, 0, 2, 1)
    assert (crossing.score, crossing.labels[:3]) == (lifted.score, lifted.labels[:3])


def test_embed_gives_each_word_its_phrase(any_model):
    parser = Parser.load(any_model)
    tokens, tags = ["the", "dog", "saw", "a", "cat"], ["DT", "NN", "VBD", "DT", "NN"]
    first, second = (parser.score(tokens, h, tags) for h in ([2, 3, 0, 5, 3], [2, 3, 0, 3, 3]))
    vectors = parser.embed(first)
    assert (vectors.ndim, len(vectors), vectors.dtype) == (2, 5, np.float32)
    unchanged = (vectors == parser.embed(second)).all(axis=1)
    assert unchanged.tolist() == [True, True, False, True, False]
    assert (Parser.load(any_model, mode="base").embed(first) == vectors).all()
    assert parser.embed(parser.score(tokens, [2, 0, 2, 1, 2])).shape == vectors.shape
    assert parser.embed(parser.parse([])).shape == (0, vectors.shape[1])


def test_no_tokens_give_an_empty_tree(parser):
    empty = parser.parse([])
    assert (empty.tokens, empty.heads, empty.labels, empty.score) == ((), (), (), 0)
    assert parser.kbest([], []) == [empty] == [parser.score([], [])]
    assert list(parser.parse_many([[], TOKENS, ([], [])])) == [empty, parser.parse(TOKENS), empty]
    assert list(parser.parse_many([])) == []


def test_a_sentence_at_the_limit_and_trees_as_deep(tiny_model, search):
    parser, length = load(tiny_model("context"), search, beam=2, k=4), 5000
    tokens = (TOKENS * length)[:length]
    assert parser.parse(tokens).heads.count(0) == 1
    for heads in (tuple(range(length)), (*range(2, length + 1), 0)):
        arcs = dict(enumerate(heads[2:-2], 3))
        trees = parser.kbest(tokens, k=2, arcs=arcs)
        assert [tree.heads[2:-2] for tree in trees] == [heads[2:-2]] * 2
        assert parser.score(tokens, trees[1].heads).score == trees[1].score
        assert len(parser.embed(trees[0])) == length


def test_any_string_is_a_word(default):
    tokens = ["\0", "\ud800", "a b", "İß", "👩‍👩‍👧", "_", "x" * 100_000, np.str_("dog")]
    tree = default.parse(tokens)
    assert tree.tokens == tuple(tokens)
    assert is_tree(tree.heads)


def test_given_tags_are_kept_and_the_rest_predicted(default):
    tree = default.parse(["the", "dog", "saw", "a", "cat"], ["det", None, "NOUN", "_", "ODD"])
    assert tree.upos == ("det", "NOUN", "NOUN", "DET", "ODD")
    assert tree.xpos[2] in ("NN", "NNS")


def test_parse_many_takes_lists_pairs_and_sentences(default, tmp_path):
    (sentence,) = rcnnparse.read(write(tmp_path / "one.conllu", [WORDS]))
    trees = list(default.parse_many([list(TOKENS), (TOKENS, UPOS), sentence, ["a", "dog"]]))
    assert [tree.tokens for tree in trees] == [TOKENS] * 3 + [("a", "dog")]
    assert trees[1] == default.parse(TOKENS, UPOS)
    assert trees[2].source is sentence


def test_the_inputs_heads_are_never_read(default, tmp_path):
    wrong = [word._replace(head=1, label="x") for word in WORDS]
    (sentence,) = rcnnparse.read(write(tmp_path / "wrong.conllu", [wrong]))
    assert default.parse(sentence).heads == column(WORDS, "head")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.parse("the dog"), "not one string"),
        (lambda p: p.parse(b"dog"), "not bytes"),
        (lambda p: p.parse(None), "not NoneType"),
        (lambda p: p.parse({"a", "dog"}), "not set"),
        (lambda p: p.parse(["a", 3]), "token 2 is int"),
        (lambda p: p.parse([["a", "dog"]]), "token 1 is list"),
        (lambda p: p.parse(["a", ""]), "token 2 is empty"),
        (lambda p: p.parse(["a"] * 5001), "over the limit of 5,000"),
        (lambda p: p.parse(["a", "dog"], ["DET"]), "2 tokens but 1 tags"),
        (lambda p: p.parse(["a", "dog"], "DT"), "tags must be a list"),
        (lambda p: p.parse(["a", "dog"], ["DET", 1]), "tag 2 is int"),
        (lambda p: p.parse(["a", "dog"], ["ART", "SUBST"]), "--retag"),
        (lambda p: p.parse(["a", "dog"], arcs={3: 1}), "does not fit"),
        (lambda p: p.parse([], arcs={1: 0}), "does not fit"),
        (lambda p: p.kbest(["a"], k=0), "k must be a whole number from 1 to 1,024"),
        (lambda p: p.kbest(["a"], k=1025), "k must be"),
        (lambda p: p.kbest(["a"], k=2.0), "k must be"),
        (lambda p: p.score(["a", "dog"], [0]), "2 tokens but 1 heads"),
        (lambda p: p.score(["a", "dog"], [2, 1]), "cycle"),
        (lambda p: p.score(["a", "dog"], [0, 0]), "two roots"),
        (lambda p: p.score(["a", "dog"], "20"), "heads must be a list"),
        (lambda p: p.embed(["a", "dog"]), "takes a Tree"),
        (lambda p: p.parse_many("a dog"), "iterable of sentences"),
        (lambda p: p.parse_many([], threads=0), "threads must be"),
        (lambda p: list(p.parse_many(["a", "dog"])), "sentence 1: .*not one string"),
    ],
)
def test_bad_arguments(default, call, message):
    with pytest.raises(InputError, match=message):
        call(default)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mode": "best"}, "unknown mode"),
        ({"decoder": "cky"}, "unknown decoder"),
        ({"mode": "in-beam", "decoder": "dp"}, "makes them unequal"),
        ({"beam": 0}, "beam must be"),
        ({"beam": 1025}, "beam must be"),
        ({"k": True}, "k must be"),
        ({"alpha": 1.5}, "alpha must be"),
        ({"alpha": float("nan")}, "alpha must be"),
        ({"alpha": "0.5"}, "alpha must be"),
        ({"max_words": 0}, "max_words must be"),
        ({"device": "gpu"}, "unknown device"),
        ({"device": "cuda:99"}, "is not there"),
    ],
)
def test_bad_settings(tiny_model, settings, message):
    with pytest.raises(InputError, match=message):
        Parser.load(tiny_model("paper"), **settings)


def test_settings_that_are_not_given_are_the_models(tiny_model):
    tuned = load_model(tiny_model("paper")).searches
    assert choose_search(tuned, "rerank") == next(s for s in tuned if s.mode == "rerank")
    beam, dp = Search("rerank", "beam", 8, 8, 0.3), Search("rerank", "dp", 8, 32, 0.4)
    assert choose_search([beam, dp], "rerank", "dp", beam=2) == replace(dp, beam=2)
    assert choose_search([dp], "rerank", k=99, alpha=1) == replace(dp, k=99, alpha=1)
    # A plain beam has only as many trees as states, so each of the two follows the other.
    assert choose_search([beam], "rerank", beam=20) == replace(beam, beam=20, k=20)
    assert choose_search([beam], "rerank", k=20) == replace(beam, beam=20, k=20)
    assert choose_search([beam], "rerank", k=2) == replace(beam, k=2)


@pytest.mark.parametrize(
    "tagged",
    [
        [("dogs", "NNS"), ("saw", "VBD")],
        [["dogs", "NNS"], ["saw", "VBD"]],
        (("dogs", "NOUN"), ("saw", "VERB")),
        [("saw", "VBD"), (".", ".")],
        [("dogs", "plural"), ("saw", "VBD")],
        [("dogs", "NNS"), ("saw", "VBD"), (".", ".")],
    ],
    ids=str,
)
def test_tagged_words_are_not_taken_for_tokens_and_tags(default, tagged):
    with pytest.raises(InputError, match=r"sentence 1: token 1 is (tuple|list), not a string"):
        list(default.parse_many([tagged]))


def test_two_tokens_and_two_tags_may_come_in_any_sequences(default):
    for tokens, tags in [(("dogs", "saw"), ("NNS", "VBD")), (("saw", "."), ("VBD", "."))]:
        items = [(tokens, tags), [tokens, tags], [list(tokens), list(tags)], (tokens, (None, None))]
        assert [tree.tokens for tree in default.parse_many(items)] == [tokens] * 4


def test_guided_reaches_the_search(tiny_model):
    for guided in (True, False):
        assert f"guided={guided})" in repr(Parser.load(tiny_model("context"), guided=guided))
    with pytest.raises(InputError, match="needs the context network"):
        Parser.load(tiny_model("paper"), guided=True)


def test_a_required_label_moves_its_word():
    parser, tokens = Parser.load(), ["She", "saw", "the", "man", "with", "a", "telescope"]
    for label, head in (("nmod", 4), ("obl", 2)):
        assert parser.parse(tokens, labels={7: label}).heads[6] == head
        assert {tree.labels[6] for tree in parser.kbest(tokens, k=3, labels={7: label})} == {label}
    with pytest.warns(UserWarning, match="word 1: the model has no label 'nsbuj'"):
        assert parser.parse(tokens, labels={1: "nsbuj"}).labels[0] == "nsbuj"
