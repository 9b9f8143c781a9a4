"""Both decoders against the enumeration of all projective trees."""

from math import comb

import numpy as np
import pytest
from enumeration import all_trees, is_projective, is_tree, projective_trees
from random_models import heads_of, lists_of, random_batch, random_linear

from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.decoders.dp import DpDecoder
from rcnnparse.decoders.linear import ACTION_COUNT, LinearModel
from rcnnparse.decoders.perceptron import ParserTrainer
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.decoders.weights import Weights

UNBOUNDED = 100_000
both_decoders = pytest.mark.parametrize("decoder", [BeamDecoder, DpDecoder])


def test_the_enumeration_itself():
    for length in range(1, 6):
        assert sorted(projective_trees(length)) == list(filter(is_projective, all_trees(length)))
    for length in range(1, 8):
        assert len(set(projective_trees(length))) == comb(3 * length - 2, length - 1) // length


@both_decoders
@pytest.mark.parametrize("length", range(1, 8))
def test_an_unbounded_beam_gives_every_tree_in_order_of_true_score(decoder, length):
    trees = projective_trees(length)
    for seed in range(3):
        model, batch = random_linear(seed), random_batch([length], seed)
        true_scores = dict(zip(trees, model.score_trees(lists_of(batch, trees)), strict=True))
        found = decoder(model, UNBOUNDED).decode(batch, UNBOUNDED)
        assert sorted(heads_of(found)) == sorted(trees)
        assert found.base_scores.tolist() == [true_scores[tree] for tree in heads_of(found)]
        assert found.base_scores.tolist() == sorted(true_scores.values(), reverse=True)


@both_decoders
def test_ties_lose_no_tree(decoder):
    found = decoder(LinearModel(Weights(2, ACTION_COUNT)), UNBOUNDED).decode(random_batch([6]), 999)
    assert sorted(heads_of(found)) == sorted(projective_trees(6))


@both_decoders
@pytest.mark.parametrize("width", [1, 2, 8, 32, 33, 100])
def test_a_pruned_search_gives_distinct_trees_with_true_scores(decoder, width):
    model, batch = random_linear(), random_batch([1, 30, 2, 12])
    found = decoder(model, width).decode(batch, 40)
    assert found.base_scores.tolist() == model.score_trees(found).tolist()
    for sentence in range(batch.size):
        trees = heads_of(found, sentence)
        scores = found.base_scores[found.first[sentence] : found.first[sentence + 1]]
        assert len(set(trees)) == len(trees) <= 40
        assert all(map(is_tree, trees))
        assert (np.diff(scores) <= 0).all()


@both_decoders
def test_a_short_list_is_the_start_of_a_long_one(decoder):
    search, batch = decoder(random_linear(), 16), random_batch([20])
    assert heads_of(search.decode(batch, 5)) == heads_of(search.decode(batch, 200))[:5]


@both_decoders
def test_a_sentence_does_not_depend_on_those_before_it(decoder):
    model, batch = random_linear(), random_batch([25, 3, 14, 1, 9])
    together = decoder(model, 8).decode(batch, 30)
    for sentence in range(batch.size):
        alone = decoder(model, 8).decode(batch.select([sentence]), 30)
        assert heads_of(alone) == heads_of(together, sentence)


def test_the_dp_merges_states():
    model, batch = random_linear(), random_batch([7])
    beam, dp = BeamDecoder(model, UNBOUNDED), DpDecoder(model, UNBOUNDED)
    assert len(beam.decode(batch, UNBOUNDED)) == len(dp.decode(batch, UNBOUNDED)) == 3876
    assert dp.state_count < beam.state_count / 10


def test_the_forest_holds_more_trees_than_the_search_had_states():
    dp = DpDecoder(random_linear(), 8)
    assert len(dp.decode(random_batch([40]), 1024)) > dp.state_count


def test_the_perceptron_learns_its_training_trees():
    batch = random_batch([6] * 8)
    gold = np.concatenate(projective_trees(6)[::91], dtype=np.int32)
    weights = Weights(16, ACTION_COUNT)
    trainer = ParserTrainer(LinearModel(weights), 8, 10)
    for _ in range(30):
        trainer.learn(batch, gold)
    found = BeamDecoder(LinearModel(weights.averaged(10_000)), 8).decode(batch, 1)
    assert found.heads.tolist() == gold.tolist()


def test_top_keeps_the_best_of_each_list_and_the_order_of_ties():
    trees = projective_trees(3)
    lists = lists_of(random_batch([3, 1]), trees[:4], [(0,)])
    top = lists.top(np.array([1.0, 5.0, 1.0, 0.0, -9.0]), 3)
    assert heads_of(top) == [trees[1], trees[0], trees[2]]
    assert heads_of(top, 1) == [(0,)]


def test_errors_count_wrong_heads_but_not_free_ones():
    lists = lists_of(random_batch([3]), [(2, 0, 2), (0, 1, 2), (3, 3, 0)])
    assert lists.errors(np.array([2, 0, -1], np.int32)).tolist() == [0, 2, 2]


@pytest.mark.parametrize("heads", [(0, 0, 0, 0), (2, 1, 0, 3), (1, 0, 2, 2), (3, 4, 0, 3)])
def test_only_projective_trees_have_a_score(heads):
    assert not (is_tree(heads) and is_projective(heads))
    with pytest.raises(ValueError, match="not a projective tree"):
        random_linear().score_trees(lists_of(random_batch([4]), [heads]))


def ints(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda b: Batch(b.words, b.tags[:2], b.offsets), "wrong shapes"),
        (lambda b: Batch(b.words, b.tags, ints(0, 4)), "do not cover"),
        (lambda b: Batch(b.words, b.tags, ints(0, 5, 3)), "empty"),
        (lambda b: Batch(b.words, b.tags, b.offsets, ints(0, 4, 1)), "outside"),
        (lambda b: b.with_vectors(np.zeros((2, 4))), "one vector per word"),
        (lambda b: TreeLists.single(b, ints(0, 1)), "cut short"),
        (lambda b: TreeLists.single(b, ints(0, 1, 4)), "outside"),
        (lambda b: TreeLists(b, ints(0, 1, 1), ints(0, 0)), "empty"),
        (lambda b: TreeLists.single(b, ints(0, 1, 1)).top(np.zeros(2), 1), "one score per tree"),
        (lambda b: DpDecoder(random_linear(), 0), "at least one"),
        (lambda b: BeamDecoder(random_linear(), 1).decode(b, 0), "positive"),
        (lambda b: Weights(40, 3), "impossible size"),
        (lambda b: Weights(2, 3).fill(np.uint8([200]), np.int8([1])), "outside its table"),
        (lambda b: LinearModel(Weights(4, 2)), "one weight per action"),
    ],
)
def test_arrays_are_checked_before_compiled_code_reads_them(build, message):
    with pytest.raises(ValueError, match=message):
        build(random_batch([3]))
