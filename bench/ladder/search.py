"""Greedy and beam search. Both take word vectors and return merges, (sentences, words - 1, 3)."""

import torch
from torch import Tensor

from .batches import WIDTH
from .network import Network, pick


@torch.no_grad()
def greedy(network: Network, words: Tensor) -> Tensor:
    """Merge the best adjacent pair until one phrase is left."""
    count, length, _ = words.shape
    before, after = network.neighbours(words)
    merges = torch.empty(count, length - 1, 3, dtype=torch.long)
    phrases, bounds = words, torch.arange(length + 1).expand(count, -1)
    for step in range(length - 1):
        context = pick(before, bounds[:, :-2]) + pick(after, bounds[:, 2:])
        pairs = network.compose(phrases[:, :-1], phrases[:, 1:], context)
        best = network.score(pairs).argmax(1, keepdim=True)
        merges[:, step] = bounds.gather(1, best + torch.arange(3))
        kept = torch.arange(length - step)
        kept = kept + (kept > best)
        phrases, bounds = pick(phrases, kept[:, :-1]), bounds.gather(1, kept)
        phrases[torch.arange(count)[:, None], best] = pick(pairs, best)
    return merges


@torch.no_grad()
def beam_search(network: Network, words: Tensor, beam: int, bonus: Tensor | None = None) -> Tensor:
    """The tree with the best sum of merge scores, keeping `beam` subtrees for each span.

    A phrase's vector depends on its whole subtree, so no narrow beam is exact.
    `bonus[sentence, start, end]` is added for each span used: the margin's Δ.
    """
    count, length, _ = words.shape
    before, after = network.neighbours(words)
    # Each subtree is filed twice, by [start, size] and by [end, length - size], which makes the
    # left and the right children of all spans of one size plain slices.
    shape = (count, length + 1, length + 1, beam)
    as_left, as_right = words.new_zeros(2, *shape, WIDTH)
    left_total, right_total = words.new_full((2, *shape), -torch.inf)
    choices = torch.zeros(shape, dtype=torch.long)

    def file(size: int, phrases: Tensor, totals: Tensor) -> None:
        spans, kept = totals.shape[1:]
        as_left[:, :spans, size, :kept] = network.left(phrases)
        as_right[:, size:, length - size, :kept] = network.right(phrases)
        left_total[:, :spans, size, :kept] = right_total[:, size:, length - size, :kept] = totals

    file(1, words[:, :, None], words.new_zeros(count, length, 1))
    for size in range(2, length + 1):
        spans = length - size + 1
        context = (before[:, :spans] + after[:, size:])[:, :, None, None, None]
        # Axes: sentence, start, split, left child's rank, right child's rank.
        pairs = as_left[:, :spans, 1:size, :, None] + as_right[:, size:, spans:length, None]
        pairs = pairs.add_(context).tanh_()
        totals = left_total[:, :spans, 1:size, :, None] + right_total[:, size:, spans:length, None]
        totals, best = (totals + network.score(pairs)).flatten(2).topk(beam)
        if bonus is not None:
            totals += bonus.diagonal(size, 1, 2)[..., None]
        choices[:, :spans, size] = best
        phrases = pick(pairs.view(count * spans, -1, WIDTH), best.flatten(0, 1))
        file(size, phrases.view(count, spans, beam, WIDTH), totals)
    trees = [_trace(chart, length, beam) for chart in choices]
    return torch.tensor(trees, dtype=torch.long).view(count, length - 1, 3)


def _trace(choices: Tensor, length: int, beam: int) -> list[tuple[int, int, int]]:
    chart, merges, stack = choices.numpy(), [], [(0, length, 0)]
    while stack:
        start, end, rank = stack.pop()
        if end - start > 1:
            offset, ranks = divmod(int(chart[start, end - start, rank]), beam * beam)
            split = start + 1 + offset
            merges.append((start, split, end))
            stack += [(start, split, ranks // beam), (split, end, ranks % beam)]
    return merges
