"""Lemma rules, the choices that tags leave a word, and the classifiers that pick among them."""

import random
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
import torch
from random_models import TAGSET, WORDS, random_batch

from rcnnparse.decoders.choices import Choices, Chooser
from rcnnparse.decoders.weights import Weights
from rcnnparse.decoders.wordforms import hash_words
from rcnnparse.model.inventory import batch_of
from rcnnparse.model.lemmas import Rule
from rcnnparse.model.morphology import Morphology, main_tags
from rcnnparse.rerank.networks import feature_keys
from rcnnparse.rerank.twins import context, twin_of
from rcnnparse.sentence import Sentence
from rcnnparse.training.lemma_rules import best_rules, rules_for
from rcnnparse.training.morphology import OutputClasses
from rcnnparse.training.optimiser import RotatedAdamW

NOUN, VERB, NAME = 1, 2, 3
ENTRIES = [
    ("dogs", "dog", NOUN, "Number=Plur"),
    ("cities", "city", NOUN, "Number=Plur"),
    ("saw", "saw", NOUN, "Number=Sing"),
    ("saw", "see", VERB, "Tense=Past"),
    ("is", "be", VERB, "Tense=Pres"),
    ("isn't", "be", VERB, "Polarity=Neg|Tense=Pres"),
    ("cafés", "café", NOUN, "Number=Plur"),
    ("Paris", "Paris", NAME, "_"),
]


@pytest.fixture(scope="module")
def morphology():
    forms, lemmas, tags, feats = zip(*ENTRIES, strict=True)
    sentence = replace(Sentence.from_words(forms), lemmas=lemmas, feats=feats)
    outputs = OutputClasses([sentence])
    tables = outputs.tables([sentence], batch_of([forms], tags, [1, 1, 2, 3, 4, 4, 1, 5]))
    return Morphology(outputs.classes, tables, {})


def possible_lemmas(morphology, word, tag):
    tags, found = main_tags(batch_of([[word]], [tag], [0])), set()
    for rule in morphology.lemmatiser.choices([word], tags, np.zeros(1, bool)).classes:
        found.update(morphology.lemmatiser.lemmatise([word], tags, lambda *_, r=rule: r[None]))
    return found


def test_any_pair_has_a_rule_that_gives_its_lemma():
    rng = random.Random(0)
    for _ in range(2000):
        form, lemma = ("".join(rng.choices("abABİßς학+_1", k=rng.randint(1, 6))) for _ in range(2))
        assert {Rule(*rule).apply(form, form.lower()) for rule in rules_for(form, lemma)} == {lemma}


def test_words_that_inflect_alike_share_a_rule():
    for pairs in (
        [("gemacht", "machen"), ("Gesagt", "sagen"), ("gegeigt", "geigen")],
        [("학교에서", "학교+에서"), ("집에서", "집+에서")],
        [("BUSH", "Bush"), ("bush", "Bush"), ("McCoy", "McCoy")],
    ):
        assert len(set(best_rules(pairs).values())) == 1, pairs


@pytest.mark.parametrize(
    ("word", "tag", "lemmas"),
    [
        ("saw", VERB, {"see"}),
        ("SAW", NOUN, {"saw"}),
        ("isn’t", VERB, {"be"}),
        (unicodedata.normalize("NFD", "Cafés"), NOUN, {"café"}),
        ("ponies", NOUN, {"ponies", "ponie", "pony"}),
        ("s", NOUN, {"s"}),  # a rule must leave a stem
        ("This", VERB, {"This"}),  # "is" is "be", but that is no ending
        ("McCoy", NAME, {"McCoy"}),
        ("LYON", NAME, {"Lyon"}),
        ("Dogs", 9, {"Dogs"}),
    ],
)
def test_known_forms_keep_their_lemmas_and_others_take_rules_that_fit(
    morphology, word, tag, lemmas
):
    assert possible_lemmas(morphology, word, tag) == lemmas


def test_a_rule_that_makes_a_known_lemma_is_preferred():
    forms, lemmas = ["pies", "cities", "pony", "tie"], ["pie", "city", "pony", "tie"]
    sentence = replace(Sentence.from_words(forms), lemmas=tuple(lemmas))
    outputs = OutputClasses([sentence])
    tables = outputs.tables([sentence], batch_of([forms], [NOUN] * 4, [0] * 4))
    untrained = {"lemma": Chooser(Weights(8, len(outputs.classes["lemma"])))}
    words = ["ponies", "ties"]
    batch = batch_of([words], [NOUN] * 2, [0] * 2)
    found = Morphology(outputs.classes, tables, untrained).predict(words, batch, None, None)
    assert found.lemmas == ["pony", "tie"]


@pytest.mark.parametrize(
    ("tags", "cells"),
    [
        ((NOUN, 1), {"Number=Plur"}),
        ((NOUN, 4), {"Number=Plur", "Number=Sing"}),
        ((NOUN, 99), {"Number=Plur", "Number=Sing"}),
        ((VERB, 4), {"Tense=Pres", "Polarity=Neg|Tense=Pres"}),
        ((99, 1), {"_"}),
    ],
)
def test_features_are_those_seen_with_the_tags(morphology, tags, cells):
    choices = morphology.feats_choices(batch_of([["x"]], [tags[0]], [tags[1]]))
    assert {morphology.classes["feats"][number] for number in choices.classes} == cells


def test_compiled_scores_of_the_choices_are_the_twins():
    rng = np.random.default_rng(0)
    members = {name: rng.integers(0, 9, (20, 3)).astype(np.int32) for name in ("feats", "lemma")}
    sizes = context.Sizes(features=8, lstm=8, hidden=8, arc=16, unit=16, label=16, output=32)
    keys = np.unique(feature_keys(hash_words(WORDS)))
    network = twin_of(context.new_context_network(sizes, keys, TAGSET, 3, 0, rng, members)).export()
    batch, twin = random_batch([9, 30]), twin_of(network).eval()
    lists = [rng.choice(20, rng.integers(2, 8), replace=False) for _ in range(batch.word_count)]
    starts = np.cumsum([0, *map(len, lists)], dtype=np.int32)
    choices = Choices(starts, np.concatenate(lists, dtype=np.int32), 20)
    rows = rng.normal(size=(batch.word_count + 1, network.layout.width)).astype(np.float32)
    for name in members:
        scores = twin.output_scores(name, twin.parts(twin.put(rows))).detach().numpy()
        wanted = np.concatenate([row[some] for row, some in zip(scores, lists, strict=True)])
        assert network.choice_scores(name, rows, choices) == pytest.approx(wanted, abs=1e-5)


def test_rotated_steps_fit_correlated_inputs_much_sooner():
    torch.manual_seed(0)
    inputs = (
        torch.randn(200, 12) * torch.logspace(0, -1.5, 12) @ torch.linalg.qr(torch.randn(12, 12)).Q
    )
    targets = inputs @ torch.randn(12, 4)

    def final_loss(rotated):
        weight = torch.zeros(4, 12, requires_grad=True)
        optimiser = RotatedAdamW(
            [{"params": [weight], "weight_decay": 0, "rotated": rotated}], 0.05
        )
        for _ in range(100):
            optimiser.zero_grad()
            loss = (inputs @ weight.T - targets).square().mean()
            loss.backward()
            optimiser.step()
        return loss.item()

    assert final_loss(True) < final_loss(False) / 5
