"""What the rungs minimise. Each loss is summed over a batch."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from .batches import BracketBatch
from .network import Network, child_nodes, node_spans, pick
from .search import beam_search

_MARGIN_PER_SPAN = 2.0  # The slides' λ.
_TRAINING_BEAM = 1


def greedy_loss(network: Network, words: Tensor, phrases: Tensor, gold: Tensor) -> Tensor:
    """Logistic loss on every pair of adjacent gold nodes: do the two merge?

    These are all the pairs that greedy search can meet before its first mistake.
    """
    nodes = torch.cat([words, phrases], 1)
    starts, ends = node_spans(gold)
    before, after = network.neighbours(words)
    as_left = (network.left(nodes) + pick(before, starts)).flatten(0, 1)
    as_right = (network.right(nodes) + pick(after, ends)).flatten(0, 1)
    sentence, left, right = (ends[:, :, None] == starts[:, None]).nonzero().unbind(1)
    first_node = sentence * nodes.shape[1]
    pairs = as_left.index_select(0, first_node + left)
    pairs = pairs + as_right.index_select(0, first_node + right)
    right_sibling = torch.full_like(starts, -1).scatter_(1, *child_nodes(gold))
    merges = (right_sibling[sentence, left] == right).float()
    return binary_cross_entropy_with_logits(network.score(pairs.tanh()), merges, reduction="sum")


def margin_loss(network: Network, words: Tensor, phrases: Tensor, gold: Tensor) -> Tensor:
    """The slides' -J: max over y of s(x, y) + Δ(y, gold), less s(x, gold)."""
    count, length, _ = words.shape
    sentences = torch.arange(count)[:, None]
    delta = torch.full((count, length + 1, length + 1), _MARGIN_PER_SPAN)
    delta[sentences, gold[..., 0], gold[..., 2]] = 0
    rival = beam_search(network, words, _TRAINING_BEAM, delta)
    rival_scores = network.score(network.phrases(words, rival))
    rival_scores = rival_scores + delta[sentences, rival[..., 0], rival[..., 2]]
    # The search can miss the gold tree and return a worse one.
    return (rival_scores - network.score(phrases)).sum(1).relu().sum()


def classifier_loss(
    network: Network, words: Tensor, phrases: Tensor, batch: BracketBatch
) -> Tensor:
    tags, categories = network.tag_scores(words), network.categoriser(phrases)
    tag_loss = cross_entropy(tags.flatten(0, 1), batch.tags.flatten(), reduction="sum")
    return tag_loss + cross_entropy(
        categories.flatten(0, 1), batch.categories.flatten(), reduction="sum"
    )
