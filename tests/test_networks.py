"""The compiled networks against their torch twins, and inside the beam."""

import numpy as np
import pytest
import torch
from enumeration import projective_trees
from numpy.testing import assert_allclose
from random_models import (
    heads_of,
    lists_of,
    random_batch,
    random_linear,
    random_lists,
    random_network,
)

from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.parsing.finishing.labelling import best_classes
from rcnnparse.rerank.context_unit import WINDOW
from rcnnparse.rerank.dag import Dag
from rcnnparse.rerank.labels import LOG_CHANCE
from rcnnparse.rerank.mixture import mixture
from rcnnparse.rerank.networks import NETWORKS
from rcnnparse.rerank.twins import twin_of

LENGTHS = [1, 7, 2, WINDOW + 1, 20, WINDOW + 2, 3, 3 * WINDOW]


@pytest.fixture(params=NETWORKS)
def network(request):
    return random_network(request.param)


def in_beam(network, batch, width, alpha):
    scorer = network.scorer(batch, network.encode(batch))
    return BeamDecoder(random_linear(), width, scorer, alpha).decode(batch, width)


def twin_scores(twin, lists, rows):
    dag = Dag(lists)
    return twin.tree_scores(dag, twin.compose(dag, lists.batch, rows).scores)


@pytest.mark.parametrize("lengths", [LENGTHS, [1], [32], [31, 33]])
@torch.no_grad()
def test_the_unit_agrees_with_its_twin(network, lengths):
    lists = random_lists(random_batch(lengths), 5)
    rows, twin = network.encode(lists.batch), twin_of(network).eval()
    assert_allclose(network.score(lists, rows), twin_scores(twin, lists, twin.put(rows)), atol=1e-4)


@torch.no_grad()
def test_the_whole_network_agrees_with_its_twin(network):
    lists, twin = random_lists(random_batch(LENGTHS), 5), twin_of(network).eval()
    compiled = network.score(lists, network.encode(lists.batch))
    difference = abs(compiled - twin_scores(twin, lists, twin.encode(lists.batch)).numpy())
    if network.kind == "context":  # whose activations have seven bits; the errors add up by word
        assert (difference / np.repeat(LENGTHS, 5)).max() < 0.03
    else:
        assert difference.max() < 1e-4


@pytest.mark.parametrize("vector_width", [0, 11])
@torch.no_grad()
def test_the_quantised_encoder_agrees_with_its_twin(vector_width):
    network, batch = random_network("context", 0, vector_width), random_batch([*LENGTHS, 300, 4])
    if vector_width:
        vectors = np.random.default_rng(0).normal(size=(batch.word_count, vector_width))
        batch = batch.with_vectors(vectors.astype(np.float32))
    errors = np.abs(network.encode(batch) - twin_of(network).eval().encode(batch).numpy())
    assert errors.max() < 0.06 and errors.mean() < 0.006  # Seven bits leave 0.03 and 0.003.


@torch.no_grad()
def test_true_heads_agree_with_the_twins():
    network = random_network("context", true_heads=True)
    lists, twin = random_lists(random_batch(LENGTHS), 3), twin_of(network).eval()
    rows, dag = network.encode(lists.batch), Dag(lists)
    parts, scorer = twin.parts(twin.put(rows)), network.scorer(lists.batch, rows)
    true = {"arc_head": parts["true_head"], "arc_child": parts["true_child"]}
    arcs = dag.head_word, dag.child_word, dag.distance
    expected = twin.log_chances(true, twin.normalisers(lists.batch, true), *arcs)[dag.arc_of]
    assert_allclose(scorer.arc_chances(lists), expected, atol=1e-4)
    assert_allclose(network.label(scorer, lists)[1][:, LOG_CHANCE], expected, atol=1e-4)


@torch.no_grad()
def test_labels_agree_with_the_twins():
    network, lists = random_network("context"), random_lists(random_batch(LENGTHS), 3)
    twin, dag = twin_of(network).eval(), Dag(lists)
    rows = network.encode(lists.batch)
    z = twin.compose(dag, lists.batch, twin.put(rows)).z
    best = 1 + twin.label_scores(dag, dag.arc_of, twin.parts(twin.put(rows)), z)[:, 1:].argmax(1)
    classes = best_classes(network.label(network.scorer(lists.batch, rows), lists)[0], lists.heads)
    assert classes.tolist() == np.where(lists.heads, best, 0).tolist()


def test_a_sentence_gets_the_same_bits_in_any_batch(network):
    lists = random_lists(random_batch([*LENGTHS, 300, 4]), 2)
    together = network.score(lists, network.encode(lists.batch)).reshape(-1, 2)
    for sentence in range(lists.batch.size):
        alone = lists_of(lists.batch.select([sentence]), lists.of(sentence))
        assert (network.score(alone, network.encode(alone.batch)) == together[sentence]).all()


def test_sharing_subtrees_changes_no_score(network):
    batch, trees = random_batch([6]), projective_trees(6)
    rows = network.encode(batch)
    apart = [network.score(lists_of(batch, [tree]), rows)[0] for tree in trees]
    assert network.score(lists_of(batch, trees), rows).tolist() == apart


def test_the_dag_holds_each_subtree_once_after_its_parts():
    # The trees share the arc 2 -> 1 alone; the first comes twice.
    dag = Dag(lists_of(random_batch([4]), [(2, 0, 4, 2), (2, 0, 2, 3), (2, 0, 4, 2)]))
    assert dag.level_sizes == [3, 2, 2]
    assert dag.arc_of[:4].tolist() == dag.arc_of[8:].tolist()
    assert set(dag.arc_of[:4]) & set(dag.arc_of[4:8]) == {dag.arc_of[0]}
    level_starts = np.repeat([5, 8, 10], dag.level_sizes)
    assert (np.maximum(dag.head, dag.child) < level_starts).all()


def test_gradients(network):
    twin, lists = twin_of(network).double().eval(), random_lists(random_batch([4, 1, 3]), 3)
    dag = Dag(lists)

    def outputs(*_weights):  # gradcheck changes the twin's own weights, in place
        rows = twin.encode(lists.batch)
        scores, z = twin.compose(dag, lists.batch, rows)
        if network.kind == "context":
            return twin.tree_scores(dag, scores), twin.label_scores(
                dag, dag.arc_of, twin.parts(rows), z
            )
        return twin.tree_scores(dag, scores)

    weights = {name: weight for name, weight in twin.weights.items() if name != "typical"}
    torch.manual_seed(0)
    assert torch.autograd.gradcheck(outputs, list(weights.values()), fast_mode=True, rtol=1e-5)
    sum(output.sum() for output in outputs()).backward()
    assert [name for name, weight in weights.items() if not weight.grad.any()] == []


@pytest.mark.parametrize("width", [1, 8, 40])
def test_in_beam_with_alpha_zero_is_the_base_parser(network, width):
    batch = random_batch(LENGTHS)
    mixed = in_beam(network, batch, width, 0)
    base = BeamDecoder(random_linear(), width).decode(batch, width)
    assert mixed.heads.tolist() == base.heads.tolist()
    assert mixed.base_scores.tolist() == base.base_scores.tolist()


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_in_beam_scores_are_the_rerankers(network, alpha):
    found = in_beam(network, random_batch(LENGTHS), 8, alpha)
    reranked = network.score(found, network.encode(found.batch))
    assert found.network_scores.tolist() == reranked.tolist()
    assert found.base_scores.tolist() == random_linear().score_trees(found).tolist()


def test_the_network_takes_part_in_pruning(network):
    batch = random_batch([20] * 10)
    blind, guided = (in_beam(network, batch, 4, alpha) for alpha in (0, 1))
    assert guided.network_scores.mean() > blind.network_scores.mean()


@pytest.mark.parametrize("length", [1, 2, 5, 7])
def test_an_unbounded_in_beam_search_orders_every_tree_by_the_mixture(network, length):
    found = in_beam(network, random_batch([length]), 100_000, 0.7)
    assert sorted(heads_of(found)) == sorted(projective_trees(length))
    assert (np.diff(mixture(found, 0.7)) <= 0).all()


def test_a_tree_thousands_of_words_deep(network):
    length = 3000
    lists = lists_of(random_batch([length]), [range(length), [*range(2, length + 1), 0]])
    rows, twin = network.encode(lists.batch), twin_of(network).eval()
    with torch.no_grad():
        expected = twin_scores(twin, lists, twin.put(rows))
    assert_allclose(network.score(lists, rows), expected, atol=1e-2)


def test_a_scorer_refuses_what_does_not_fit(network):
    batch, other = random_batch([3]), random_batch([9])
    rows = network.encode(batch)
    with pytest.raises(ValueError, match="do not fit the batch"):
        network.scorer(other, rows)
    with pytest.raises(ValueError, match="do not fit the batch"):
        network.scorer(batch, rows[:, :5].copy())
    with pytest.raises(ValueError, match="another batch"):
        network.scorer(batch, rows).score_trees(random_lists(other, 1))
    with pytest.raises(ValueError, match="another batch"):
        BeamDecoder(random_linear(), 2, network.scorer(batch, rows), 0.5).decode(other, 1)
