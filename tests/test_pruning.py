"""Guided and pruned search: the decoders against enumeration, and the settings that choose them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from enumeration import is_tree, projective_trees
from numpy.testing import assert_allclose
from random_models import (
    heads_of,
    lists_of,
    random_batch,
    random_linear,
    random_lists,
    random_network,
)

from rcnnparse import InputError, Parser
from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.decoders.dp import DpDecoder
from rcnnparse.decoders.search import BONUS_COLUMNS
from rcnnparse.model.search import Search, check_searches, choose_search
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.parsing.search.constraints import columns
from rcnnparse.training.config import Tuning
from rcnnparse.training.tuning.searches import searches_for

CONTEXT_SEARCHES = searches_for("context", Tuning())

MODELS = Path(__file__).parent / "models"
CONTEXT = str(MODELS / "context-2.safetensors")
UNBOUNDED, ALPHA = 100_000, 0.6
SEARCHES = ["base/beam", "base/dp", "guided/beam", "guided/dp", "in-beam/beam"]
TOKENS = ["near", "a", "saw", "dog", "of", "old", "the", "liked", "cats", "."]


def scorer_of(batch):
    network = random_network("context")
    return network.scorer(batch, network.encode(batch))


def decoder_of(name, batch, width, threshold=None):
    mode, decoder = name.split("/")
    scorer = None if mode == "base" else scorer_of(batch)
    settings = (random_linear(), width, scorer, ALPHA, threshold)
    return DpDecoder(*settings) if decoder == "dp" else BeamDecoder(*settings, mode == "in-beam")


def true_scores(name, lists):
    """What the search should order a sentence's trees by."""
    base, scorer, trees = random_linear().score_trees(lists), scorer_of(lists.batch), lists.of(0)
    if name.startswith("base"):
        return base
    if name.startswith("in-beam"):
        return ALPHA * scorer.score_trees(lists) + (1 - ALPHA) * base
    guide = sum(scorer.head_chances(0, word)[heads] for word, heads in enumerate(trees.T, 1))
    return ALPHA * guide + (1 - ALPHA) * base


@pytest.mark.parametrize("name", SEARCHES)
@pytest.mark.parametrize("threshold", [None, 1e4])
@pytest.mark.parametrize("length", [1, 2, 4, 7])
def test_an_unbounded_search_gives_every_tree_in_order(name, threshold, length):
    batch = random_batch([length], length)
    found = decoder_of(name, batch, UNBOUNDED, threshold).decode(batch, UNBOUNDED)
    assert sorted(heads_of(found)) == sorted(projective_trees(length))
    assert found.base_scores.tolist() == random_linear().score_trees(found).tolist()
    assert (np.diff(true_scores(name, found)) < 1e-5).all()


@pytest.mark.parametrize("name", SEARCHES)
def test_bonuses_order_the_trees_and_are_in_no_score(name):
    batch, words = random_batch([5]), np.arange(1, 6)
    bonuses = np.random.default_rng(0).integers(-4, 1, (5, BONUS_COLUMNS)).astype(np.float32)
    found = decoder_of(name, batch, UNBOUNDED).decode(batch, UNBOUNDED, bonuses)
    assert len(found) == len(projective_trees(5))
    assert found.base_scores.tolist() == random_linear().score_trees(found).tolist()
    earned = bonuses[words - 1, columns(found.of(0), words)].sum(axis=1)
    assert (np.diff(true_scores(name, found) + earned) < 1e-5).all()
    with pytest.raises(ValueError, match="one row of bonuses"):
        decoder_of(name, batch, 1).decode(batch, 1, bonuses[:4])


def test_a_guide_costs_the_dp_no_merges():
    batch = random_batch([7])
    plain, guided = (decoder_of(name, batch, UNBOUNDED) for name in ("base/dp", "guided/dp"))
    for decoder in (plain, guided):
        decoder.decode(batch, 1)
    assert guided.state_count == plain.state_count


@pytest.mark.parametrize("name", SEARCHES)
def test_a_threshold_saves_states_and_bounds_the_list(name):
    batch, states = random_batch([30]), []
    for threshold in (0, 2, 100):
        decoder = decoder_of(name, batch, 64, threshold)
        found = decoder.decode(batch, 64)
        scores = true_scores(name, found)
        assert all(map(is_tree, heads_of(found)))
        assert scores.max() - scores.min() <= threshold + 1e-5
        assert found.base_scores.tolist() == random_linear().score_trees(found).tolist()
        states.append(decoder.state_count)
    assert states[0] < 70 < states[1] < states[2]


def test_head_chances_are_kept_for_each_sentence_of_a_batch():
    batch = random_batch([4, 120, 1, 9])
    shared = scorer_of(batch)
    for sentence in (3, 1, 0, 2, 1, 3):
        alone = scorer_of(batch.select([sentence]))
        for word in {1, batch.lengths[sentence]}:
            chances = shared.head_chances(sentence, word)
            assert chances.tolist() == alone.head_chances(0, word).tolist()
    assert_allclose(np.exp(shared.head_chances(3, 5)).sum(), 1, atol=1e-5)


def test_labels_are_the_same_whichever_trees_were_composed_before():
    network, batch = random_network("context"), random_batch([6, 1, 9])
    lists, others = random_lists(batch, 3), random_lists(batch, 2, seed=1)
    wanted = network.label(scorer_of(batch), lists)
    for earlier in (lists, others, lists.top(np.arange(len(lists), dtype=float), 1)):
        scorer = scorer_of(batch)
        scorer.score_trees(earlier)
        BeamDecoder(random_linear(), 4, scorer, ALPHA).decode(batch, 1)
        assert all(map(np.array_equal, network.label(scorer, lists), wanted))


def test_a_required_arc_changes_no_score():
    free, held = random_batch([5]), random_batch([5], arcs=[{2: 5}])
    scores = [scorer_of(b).score_trees(lists_of(b, projective_trees(5))) for b in (free, held)]
    assert scores[0].tolist() == scores[1].tolist()


@pytest.mark.parametrize("search", CONTEXT_SEARCHES, ids=lambda search: search.name)
def test_kbest_gives_the_best_trees_however_hard_the_parse_is_pruned(search):
    pipeline = Pipeline.load(CONTEXT)
    engine, search = pipeline.engine, replace(search, threshold=0.0)
    requests = [pipeline.requests.from_tokens(TOKENS[:length]) for length in (10, 3, 5, 1)]
    lists = engine.parse(requests, search, 12)
    assert [len({tree.heads for tree in trees}) for trees in lists] == [12, 7, 12, 1]
    for request, trees, [parse] in zip(
        requests, lists, engine.parse(requests, search), strict=True
    ):
        scores = [tree.score for tree in trees]
        assert scores == sorted(scores, reverse=True) and scores[0] >= parse.score
        assert scores == [engine.score(request, list(t.heads), search).score for t in trees]
        assert [t.confidence for t in trees if t == parse] in ([], [parse.confidence])
    every = [engine.score(requests[2], list(h), search).score for h in projective_trees(5)]
    assert [tree.score for tree in lists[2][:5]] == sorted(every, reverse=True)[:5]


def test_the_best_five_of_a_real_model_are_nearly_always_those_of_a_wide_search():
    default, wide = Parser.load(), Parser.load(beam=128, k=512)
    text = Path(__file__).parents[1].joinpath("LICENSE").read_text().partition("\n\n")[2]
    sentences = [tree.tokens[:30] for tree in default.parse_text(text)]
    lists = ([[t.heads for t in each.kbest(s, k=5)] for s in sentences] for each in (default, wide))
    same = [ours == theirs for ours, theirs in zip(*lists, strict=True)]
    assert len(same) == 5 and sum(same) >= 4


def test_settings_given_by_hand_turn_pruning_off():
    default = choose_search(CONTEXT_SEARCHES, "rerank")
    assert (default.name, default.threshold) == ("guided/dp", 4)
    for setting in ({"beam": 64}, {"k": 64}, {"alpha": 0.25}):
        chosen = choose_search(CONTEXT_SEARCHES, "rerank", **setting)
        assert chosen == replace(default, threshold=None, **setting)
    pruned = [replace(search, threshold=4.0) for search in CONTEXT_SEARCHES]
    assert choose_search(pruned, "base", alpha=0.3).threshold == 4
    assert choose_search(CONTEXT_SEARCHES, "rerank", "beam").name == "guided/beam"
    assert choose_search(CONTEXT_SEARCHES, "rerank", guided=False).name == "rerank/dp"
    assert len({search.name for search in CONTEXT_SEARCHES}) == len(CONTEXT_SEARCHES)
    assert Search("base", "dp", 16, 64, 0.0).threshold is None


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_an_old_context_model_can_be_guided(device):
    old = MODELS / "context-1.safetensors"
    settings = {"alpha": 0.5, "beam": 1024, "k": 1024}
    guided = Parser.load(old, guided=True, device=device, **settings).parse(TOKENS[:5])
    pure = Parser.load(old, device=device, **settings).parse(TOKENS[:5])
    assert (guided.heads, guided.score) == (pure.heads, pytest.approx(pure.score, abs=1e-3))
    assert all(0 < chance < 1 for chance in guided.confidence)


@pytest.mark.parametrize("network", ["paper", "binary"])
def test_other_networks_cannot_guide(network):
    with pytest.raises(InputError, match="needs the context network"):
        Parser.load(MODELS / f"{network}-2.safetensors", guided=True)


@pytest.mark.parametrize("damage", [{"threshold": -1}, {"threshold": np.nan}, {"guided": "no"}])
def test_a_damaged_search_is_refused(damage):
    with pytest.raises(ValueError, match=r"threshold|switch"):
        check_searches([replace(CONTEXT_SEARCHES[0], **damage), *CONTEXT_SEARCHES[1:]], True)
