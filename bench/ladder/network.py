"""The recursive network: p = tanh(W [x-1; c1; c2; x+1] + b) and s = W_score p."""

import torch
from torch import Tensor, nn

from .batches import WIDTH, BracketBatch, Vocabulary

_DROPOUT = 0.1


def pick(table: Tensor, positions: Tensor) -> Tensor:
    """`table[s, positions[s]]` for each sentence s."""
    rows = positions + table.shape[1] * torch.arange(len(table))[:, None]
    return table.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, positions.shape)


def node_spans(merges: Tensor) -> tuple[Tensor, Tensor]:
    """Where each node starts and ends. A tree's nodes are its words, then its merges."""
    words = torch.arange(merges.shape[1] + 1).expand(len(merges), -1)
    return torch.cat([words, merges[..., 0]], 1), torch.cat([words + 1, merges[..., 2]], 1)


def child_nodes(merges: Tensor) -> tuple[Tensor, Tensor]:
    """The left and the right node of each merge."""
    sentences, length = torch.arange(len(merges))[:, None], merges.shape[1] + 1
    node_at = torch.zeros(len(merges), length, length + 1, dtype=torch.long)
    starts, ends = node_spans(merges)
    node_at[sentences, starts, ends] = torch.arange(2 * length - 1)
    start, split, end = merges.unbind(-1)
    return node_at[sentences, start, split], node_at[sentences, split, end]


class Network(nn.Module):
    """W is kept as four blocks, so that a word or phrase is multiplied once for all its uses."""

    def __init__(self, vocabulary: Vocabulary, sees_neighbours: bool) -> None:
        super().__init__()
        self.sees_neighbours = sees_neighbours
        self.embedding = nn.Embedding(len(vocabulary.words) + 1, WIDTH)
        nn.init.normal_(self.embedding.weight, std=0.05)
        self.sentence_edge = nn.Parameter(torch.zeros(WIDTH))
        self.before = nn.Linear(WIDTH, WIDTH, bias=False)
        self.left = nn.Linear(WIDTH, WIDTH)
        self.right = nn.Linear(WIDTH, WIDTH, bias=False)
        self.after = nn.Linear(WIDTH, WIDTH, bias=False)
        self.scorer = nn.Parameter(torch.randn(WIDTH) / WIDTH**0.5)
        self.categoriser = nn.Linear(WIDTH, len(vocabulary.categories) + 1)
        self.tagger = nn.Linear(3 * WIDTH, len(vocabulary.tags) + 1)

    def embed(self, batch: BracketBatch) -> Tensor:
        """A learnt vector plus the fixed pretrained one, which rare words have too."""
        words = self.embedding(batch.words) + batch.pretrained
        return nn.functional.dropout(words, _DROPOUT, self.training)

    def neighbours(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """The terms of x-1 and x+1, to be indexed by a phrase's start and by its end."""
        if not self.sees_neighbours:
            nothing = words.new_zeros(len(words), words.shape[1] + 1, WIDTH)
            return nothing, nothing
        padded = self._padded(words)
        return self.before(padded[:, :-1]), self.after(padded[:, 1:])

    def compose(self, left: Tensor, right: Tensor, context: Tensor) -> Tensor:
        return torch.tanh(self.left(left) + self.right(right) + context)

    def score(self, phrases: Tensor) -> Tensor:
        return phrases @ self.scorer

    def phrases(self, words: Tensor, merges: Tensor) -> Tensor:
        """The vector of each merge in the given trees, computed level by level."""
        count, length, _ = words.shape
        before, after = self.neighbours(words)
        context = pick(before, merges[..., 0]) + pick(after, merges[..., 2])
        left, right = child_nodes(merges)
        nodes = torch.cat([words, torch.zeros_like(context)], 1).flatten(0, 1)
        first_node = (2 * length - 1) * torch.arange(count)[:, None]
        parent = (first_node + length + torch.arange(length - 1)).flatten()
        left, right = (first_node + left).flatten(), (first_node + right).flatten()
        waiting = torch.zeros(len(nodes), dtype=torch.bool).index_fill_(0, parent, True)
        while waiting.any():
            ready = (waiting[parent] & ~waiting[left] & ~waiting[right]).nonzero()[:, 0]
            c1, c2 = nodes.index_select(0, torch.cat([left[ready], right[ready]])).chunk(2)
            level = self.compose(c1, c2, context.flatten(0, 1).index_select(0, ready))
            nodes = nodes.index_copy(0, parent[ready], level)
            waiting[parent[ready]] = False
        return nodes.view(count, -1, WIDTH)[:, length:]

    def tag_scores(self, words: Tensor) -> Tensor:
        padded = self._padded(words)
        return self.tagger(torch.cat([padded[:, :-2], words, padded[:, 2:]], -1))

    def _padded(self, words: Tensor) -> Tensor:
        edge = self.sentence_edge.expand(len(words), 1, -1)
        return torch.cat([edge, words, edge], 1)
