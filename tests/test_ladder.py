"""The bracket ladder, on invented data."""

import itertools
import random

import numpy as np
import pytest
import torch

from bench.ladder.batches import UNKNOWN, WIDTH, Vocabulary, batched
from bench.ladder.brackets import Bracketed, binarise, bracket_f1, right_branching
from bench.ladder.network import Network
from bench.ladder.rungs import RUNGS, accuracies, parse, short_f1, train
from bench.ladder.search import beam_search, greedy

WORDS = {"DET": ["the", "a"], "NOUN": ["cat", "dog"], "VERB": ["saw", "bit"], "ADV": ["too"]}
PATTERNS = {
    "NOUN": [0],
    "NOUN VERB": [2, 0],
    "DET NOUN VERB": [2, 3, 0],
    "NOUN VERB NOUN ADV": [2, 0, 2, 2],
    "NOUN VERB DET NOUN": [2, 0, 4, 2],
    "DET NOUN VERB DET NOUN ADV": [2, 3, 0, 5, 3, 3],
}
TOY = [
    Bracketed(tokens, pattern.split(), *binarise(heads, pattern.split()))
    for pattern, heads in PATTERNS.items()
    for tokens in itertools.product(*(WORDS[tag] for tag in pattern.split()))
]


def all_trees(start, end):
    if end - start == 1:
        yield []
    for split in range(start + 1, end):
        for left, right in itertools.product(all_trees(start, split), all_trees(split, end)):
            yield [*left, *right, (start, split, end)]


def random_network(count, length):
    torch.manual_seed(length)
    network = Network(Vocabulary(TOY, {}), sees_neighbours=True).requires_grad_(False)
    return network, torch.randn(count, length, WIDTH)


def test_a_head_takes_right_then_left_dependents_nearest_first():
    upos = ["DET", "ADJ", "NOUN", "VERB", "NOUN", "PUNCT"]
    merges, categories = binarise([3, 3, 4, 0, 4, 4], upos)
    assert dict(zip(merges, categories, strict=True)) == {
        (1, 2, 3): "@NOUN",
        (0, 1, 3): "NOUN",
        (3, 4, 5): "@VERB",
        (3, 5, 6): "@VERB",
        (0, 3, 6): "VERB",
    }


def test_a_crossing_arc_is_lifted():
    merges, _ = binarise([2, 0, 2, 1], ["X"] * 4)
    assert merges == [(1, 2, 3), (1, 3, 4), (0, 1, 4)]


def test_f1_pools_sentences_and_skips_words_and_whole_sentences():
    gold = [[(0, 1, 2), (2, 3, 4), (0, 2, 4)], right_branching(2), right_branching(15)]
    found = [right_branching(4), right_branching(2), right_branching(15)]
    assert bracket_f1(gold, found) == pytest.approx(100 * (1 + 13) / (2 + 13))
    assert short_f1(gold, found) == 50


def test_digits_share_a_symbol_and_rare_words_keep_their_pretrained_vector():
    seen = Bracketed(["19", "84", "07", "Emu", "Emu"], ["X"] * 5, right_branching(5), ["X"] * 4)
    vocabulary = Vocabulary([seen], {"emu": np.full(WIDTH, 3.0), "10": np.ones(WIDTH)})
    batch = vocabulary.encode(seen)
    assert list(vocabulary.words) == ["22"]
    assert batch.words.tolist() == [[vocabulary.words["22"]] * 3 + [UNKNOWN] * 2]
    assert batch.pretrained[0, :, 0].tolist() == [1, 1, 1, 3, 3]


@pytest.mark.parametrize("length", [2, 3, 5, 6])
@pytest.mark.parametrize("bonus_scale", [0, 0.3])
def test_a_wide_beam_finds_the_best_of_all_trees(length, bonus_scale):
    network, words = random_network(8, length)
    bonus = bonus_scale * torch.randn(len(words), length + 1, length + 1)
    trees = torch.tensor(list(all_trees(0, length)))
    # No span short of six words has more than 14 trees.
    found = beam_search(network, words, 14, bonus)
    for sentence, spans, merges in zip(words, bonus, found, strict=True):
        scores = network.score(network.phrases(sentence.expand(len(trees), -1, -1), trees))
        best = (scores + spans[trees[..., 0], trees[..., 2]]).sum(1).argmax()
        assert sorted(merges.tolist()) == sorted(trees[best].tolist())


def test_greedy_search_takes_the_best_adjacent_pair_at_each_step():
    network, words = random_network(4, 7)
    found = greedy(network, words).tolist()
    for sentence, before, after, merges in zip(
        words, *network.neighbours(words), found, strict=True
    ):
        phrases = {(word, word + 1): vector for word, vector in enumerate(sentence)}
        for start, split, end in merges:
            pairs = {
                (i, j, k): network.compose(phrases[i, j], phrases[j, k], before[i] + after[k])
                for (i, j), (_, k) in itertools.pairwise(sorted(phrases))
            }
            best = max(pairs, key=lambda pair: network.score(pairs[pair]))
            assert best == (start, split, end)
            del phrases[start, split], phrases[split, end]
            phrases[start, end] = pairs[best]
        assert list(phrases) == [(0, 7)]


@pytest.mark.parametrize("rung", RUNGS, ids=lambda rung: rung.name)
def test_each_rung_learns_a_toy_grammar(rung):
    vocabulary = Vocabulary(TOY, {})
    examples = [vocabulary.encode(sentence) for sentence in TOY]
    network = train(rung, vocabulary, examples[::3] + examples[1::3], epochs=20)
    unseen = batched(examples[2::3], random.Random(0))
    assert bracket_f1(*parse(network, unseen, 2 if rung.max_margin else None)) == 100
    assert (accuracies(network, unseen) == (100, 100)) == rung.classifies
