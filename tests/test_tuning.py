"""Tuning keeps what dev shows to be a real gain, and otherwise falls back on the base parser."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tiny_treebank

from rcnnparse.decoders.linear import ACTION_COUNT, LinearModel
from rcnnparse.decoders.weights import Weights
from rcnnparse.model.file import load_model, model_from_bytes, model_to_bytes
from rcnnparse.model.search import Search
from rcnnparse.morphology.analyser import NO_MORPHOLOGY
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.parsing.search.engine import Engine
from rcnnparse.training.components.morphology_classes import OutputClasses
from rcnnparse.training.components.perceptrons import untagged
from rcnnparse.training.config import Tuning
from rcnnparse.training.data.dev import DevSet
from rcnnparse.training.data.examples import examples_of
from rcnnparse.training.data.treebank import read_gold
from rcnnparse.training.tuning import tuner
from rcnnparse.training.tuning.searches import searches_for
from rcnnparse.training.tuning.trials import Trials, is_real_gain

CONTEXT_SEARCHES = searches_for("context", Tuning())

SENTENCES = 30


@cache
def old_model():
    return load_model(Path(__file__).parent / "models" / "context-2.safetensors")


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    path = tmp_path_factory.mktemp("dev") / "dev.conllu"
    tiny_treebank.write(path, tiny_treebank.sentences(SENTENCES, seed=5))
    trees = read_gold(path, None, None, 100)
    sentences = [tree.sentence for tree in trees]
    outputs = OutputClasses(sentences, NO_MORPHOLOGY)
    return DevSet(trees, examples_of(trees, old_model().inventory, outputs))


def with_bad_network():
    network, rng = old_model().network, np.random.default_rng(0)
    output = rng.integers(-127, 128, network.tensors["output"].shape, np.int8)
    bad = type(network)({**network.tensors, "output": output})
    return replace(old_model(), network=bad, searches=CONTEXT_SEARCHES)


def with_bad_base():
    """Its perceptrons know nothing."""
    model = old_model()
    tagger = Weights(2, model.tagger.weights.classes)
    return replace(
        model,
        linear=LinearModel(Weights(2, ACTION_COUNT)),
        tagger=type(model.tagger)(tagger, model.tagset),
        labeller=type(model.labeller)(Weights(2, model.labeller.weights.classes)),
        searches=CONTEXT_SEARCHES,
    )


def parses(model, dev, mode):
    pipeline = Pipeline("tuned", model_from_bytes("tuned", model_to_bytes(model)), {"mode": mode})
    trees = pipeline.parse_many(list(sentence.tokens)[::-1] for sentence in dev.sentences)
    return [(tree.upos, tree.xpos, tree.heads, tree.labels) for tree in trees]


def test_a_useless_network_leaves_the_base_parser_as_it_is(dev, capsys):
    model = tuner.tune(with_bad_network(), dev)
    notes = capsys.readouterr().err
    assert all(text in notes for text in ("for tags", "for labels", "α is 0 in guided/dp"))
    assert parses(model, dev, "rerank") == parses(model, dev, "base")
    assert parses(model, dev, "in-beam") == parses(model, dev, "base")
    assert set(model.about["dev_scores"]) == {search.name for search in CONTEXT_SEARCHES}


def test_a_network_that_helps_keeps_its_jobs(dev, capsys):
    model = tuner.tune(with_bad_base(), dev)
    default = model.searches[0]
    assert (default.name, model.base_tags, model.base_labels) == ("guided/dp", False, False)
    assert default.alpha > 0
    assert "perceptrons" not in capsys.readouterr().err
    scores = {name: each["own_tags"]["las"] for name, each in model.about["dev_scores"].items()}
    assert scores["guided/dp"] > 90 > scores["base/beam"]


def test_the_tagger_joins_a_network_whose_tags_it_mends(dev):
    network = old_model().network
    output = network.tensors["output"].copy()
    output[network.layout.tags][::2] = 0  # it can no longer tell when to give these tags
    half_blind = type(network)({**network.tensors, "output": output})
    model = replace(old_model(), network=half_blind, searches=CONTEXT_SEARCHES)
    wrong = []
    for weight in (0.0, 0.04):
        engine = Engine(replace(model, tagger_weight=weight))
        tags = engine.encode_batch(untagged(dev.examples.batch), "rerank").batch.tags
        wrong.append(np.count_nonzero(tags != dev.examples.batch.tags))
    assert wrong[1] < wrong[0] / 2
    with mock.patch.object(tuner, "is_real_gain", return_value=True):  # the tagger is perfect here
        assert tuner.tune(model, dev).tagger_weight > 0
    assert tuner.tune(with_bad_base(), dev).tagger_weight == 0


def test_the_settings_of_the_start_stay_without_a_real_gain(dev):
    searches = [replace(s, alpha=0.35 * (s.mode != "base")) for s in old_model().searches]
    start = replace(old_model(), searches=tuple(searches))
    model = tuner.tune(replace(start, searches=CONTEXT_SEARCHES), dev, start)
    assert model.searches == start.searches


def test_the_settings_of_the_start_give_way_to_a_real_gain(dev):
    searches = [replace(s, alpha=1.0 * (s.mode != "base")) for s in old_model().searches]
    start = replace(old_model(), searches=tuple(searches))
    model = tuner.tune(with_bad_network(), dev, start)
    assert model.searches[0].alpha < 0.5 and model.base_tags and model.base_labels


def test_a_gain_is_real_only_if_it_is_spread_over_sentences():
    before = np.full(100, 30)
    assert is_real_gain(before, before - (np.arange(100) < 10))
    assert not is_real_gain(before, before - 30 * (np.arange(100) == 0))
    assert not is_real_gain(before, before - np.resize([3, -3, 1, -1, 1, 0, 0, 0, 0, 0], 100))
    assert not is_real_gain(before - 1, before)
    assert not is_real_gain(before, before)


class Scripted(Trials):
    """A dev set of 10,000 words, on which a search gets `count(search)` sentences' heads wrong."""

    def __init__(self, count, words=10_000):
        self.word_count, self._encodings, self._count = words, [None], count

    def wrong_heads(self, search):
        return (np.arange(1000) < self._count(search)).astype(int)


@pytest.mark.parametrize(
    ("errors", "beam"),
    [
        ({16: 500, 32: 460, 64: 420}, 64),
        ({16: 500, 32: 460, 64: 450}, 32),
        ({16: 500, 32: 490, 64: 300}, 16),
        ({16: 500, 32: 540, 64: 580}, 16),
    ],
)
def test_a_search_widens_just_while_it_pays(errors, beam):
    trials = Scripted(lambda search: errors[search.beam])
    widened = tuner._widened(trials, Search("rerank", "dp", 16, 64, 0.5), tuner.WIDENING_GAIN)
    assert (widened.beam, widened.k) == (beam, 4 * beam)


def test_the_threshold_falls_until_the_whole_loss_matters():
    errors = {None: 500, 12: 499, 9: 502, 6: 504, 4: 508, 3: 500}
    search = Search("rerank", "dp", 16, 64, 0.5)
    assert tuner._pruned(Scripted(lambda s: errors[s.threshold]), search).threshold == 6
    assert tuner._pruned(Scripted(lambda s: 0, words=200), search) == search


@pytest.mark.parametrize("low", [0.15, 0.45, 0.85])
def test_alpha_is_found_between_the_points_of_the_grid(low):
    trials = Scripted(lambda search: 100 + 1000 * (search.alpha - low) ** 2)
    alpha = tuner.with_alpha(trials.wrong_heads, CONTEXT_SEARCHES[0]).alpha
    assert alpha == pytest.approx(low, abs=0.011)
