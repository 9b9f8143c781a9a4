"""The four rungs, trained and measured alike."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from tqdm import trange

from .batches import UNKNOWN, BracketBatch, Vocabulary, batched
from .brackets import Merge, bracket_f1
from .losses import classifier_loss, greedy_loss, margin_loss
from .network import Network
from .search import beam_search, greedy

SHORT = 15
_LEARNING_RATE = 0.012
_SEED = 0

Trees = list[list[Merge]]


class Rung(NamedTuple):
    name: str
    wsj_f1: float
    sees_neighbours: bool = False
    classifies: bool = False
    max_margin: bool = False


RUNGS = (
    Rung("1. Greedy", 76.55),
    Rung("2. + neighbouring words", 83.36, True),
    Rung("3. + category classifier", 87.05, True, True),
    Rung("4. + max-margin, beam search", 92.06, True, True, True),
)


def train(
    rung: Rung, vocabulary: Vocabulary, sentences: Sequence[BracketBatch], epochs: int
) -> Network:
    """Adam from a fresh start, at a rate that falls linearly to zero."""
    torch.manual_seed(_SEED)
    rng = random.Random(_SEED)
    network = Network(vocabulary, rung.sees_neighbours)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    bracket_loss = margin_loss if rung.max_margin else greedy_loss
    for epoch in trange(epochs, desc=rung.name, disable=None):
        batches = batched(sentences, rng)
        for step, batch in enumerate(batches):
            progress = (epoch + step / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - progress)
            words = network.embed(batch)
            phrases = network.phrases(words, batch.merges)
            loss = bracket_loss(network, words, phrases, batch.merges)
            if rung.classifies:
                loss = loss + classifier_loss(network, words, phrases, batch)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return network.eval()


@torch.no_grad()
def parse(
    network: Network, batches: Sequence[BracketBatch], beam: int | None
) -> tuple[Trees, Trees]:
    """The gold trees and the found ones. Without a beam the search is greedy."""
    gold: Trees = []
    found: Trees = []
    for batch in batches:
        words = network.embed(batch)
        merges = greedy(network, words) if beam is None else beam_search(network, words, beam)
        gold += ([Merge(*merge) for merge in tree] for tree in batch.merges.tolist())
        found += ([Merge(*merge) for merge in tree] for tree in merges.tolist())
    return gold, found


def short_f1(gold: Sequence[Sequence[Merge]], found: Sequence[Sequence[Merge]]) -> float:
    """F1 on the sentences of fewer than `SHORT` words."""
    short = [index for index, merges in enumerate(gold) if len(merges) + 1 < SHORT]
    return bracket_f1([gold[index] for index in short], [found[index] for index in short])


@torch.no_grad()
def accuracies(network: Network, batches: Sequence[BracketBatch]) -> tuple[float, float]:
    """Percent of right tags over all words, and of right categories over all gold brackets."""
    tags, categories = [], []
    for batch in batches:
        words = network.embed(batch)
        tags.append(_hits(network.tag_scores(words), batch.tags))
        phrases = network.phrases(words, batch.merges)
        categories.append(_hits(network.categoriser(phrases), batch.categories))
    return 100 * torch.cat(tags).mean().item(), 100 * torch.cat(categories).mean().item()


def _hits(scores: torch.Tensor, gold: torch.Tensor) -> torch.Tensor:
    return ((scores.argmax(-1) == gold) & (gold != UNKNOWN)).flatten().float()
