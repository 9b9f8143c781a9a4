"""Sentences as tensors. A batch holds sentences of one length, so nothing is padded."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .brackets import Bracketed

WIDTH = 100
UNKNOWN = 0
_BATCH_WORDS = 512


class BracketBatch(NamedTuple):
    words: Tensor  # (sentences, words)
    pretrained: Tensor  # (sentences, words, WIDTH)
    tags: Tensor  # (sentences, words)
    merges: Tensor  # (sentences, words - 1, 3)
    categories: Tensor  # (sentences, words - 1)


def normalise(token: str) -> str:
    """The slides' "make all numbers 2"."""
    return re.sub(r"\d", "2", token)


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(set(names)), UNKNOWN + 1)}


class Vocabulary:
    """Numbers for the tags, the categories and, as in the slides, words seen more than twice."""

    def __init__(self, train: Sequence[Bracketed], vectors: Mapping[str, np.ndarray]) -> None:
        counts = Counter(normalise(token) for sentence in train for token in sentence.tokens)
        self.words = _numbered(word for word, count in counts.items() if count > 2)
        self.tags = _numbered(tag for sentence in train for tag in sentence.tags)
        self.categories = _numbered(name for sentence in train for name in sentence.categories)
        # Where two words differ only in their digits, the first in the file wins.
        self._vectors = {normalise(word): vectors[word] for word in reversed(list(vectors))}

    def encode(self, sentence: Bracketed) -> BracketBatch:
        """A batch of one."""
        words = [normalise(token) for token in sentence.tokens]
        pretrained = np.zeros((1, len(words), WIDTH), np.float32)
        for position, word in enumerate(words):
            pretrained[0, position] = self._vectors.get(word, self._vectors.get(word.lower(), 0))
        return BracketBatch(
            _look_up(self.words, words),
            torch.from_numpy(pretrained),
            _look_up(self.tags, sentence.tags),
            torch.tensor(sentence.merges, dtype=torch.long).view(1, len(words) - 1, 3),
            _look_up(self.categories, sentence.categories),
        )


def _look_up(numbers: Mapping[str, int], names: Sequence[str]) -> Tensor:
    return torch.tensor([[numbers.get(name, UNKNOWN) for name in names]], dtype=torch.long)


def batched(sentences: Sequence[BracketBatch], rng: random.Random) -> list[BracketBatch]:
    """Batches of one, joined by length into shuffled batches."""
    by_length = defaultdict(list)
    for sentence in rng.sample(sentences, len(sentences)):
        by_length[sentence.words.shape[1]].append(sentence)
    batches = []
    for length, group in by_length.items():
        count = min(len(group), -(-len(group) * length // _BATCH_WORDS))
        for first in range(count):
            batches.append(BracketBatch(*map(torch.cat, zip(*group[first::count], strict=True))))
    rng.shuffle(batches)
    return batches
