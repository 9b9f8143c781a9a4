"""For the ablation: a list loss whose target is a teacher's preferences, and not the gold tree."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from torch import Tensor

from rcnnparse.arrays import Array
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.file import load_model
from rcnnparse.parsing.request import Request
from rcnnparse.parsing.search.engine import CPU_BATCH_WORDS, Engine
from rcnnparse.streams import batched
from rcnnparse.training.data.treebank import GoldTree
from rcnnparse.training.network.objectives import ThroughTheBeam

TEMPERATURE = 2.0


@dataclass(frozen=True)
class Teacher:
    name: str
    trees: Sequence[GoldTree] = field(repr=False)

    @cached_property
    def engine(self) -> Engine:
        return Engine(load_model(self.name))

    @cached_property
    def rows(self) -> list[Array]:
        """Its encoder's, for each sentence, and last the root's."""
        found = []
        for part in batched((tree.sentence.tokens for tree in self.trees), len, CPU_BATCH_WORDS):
            bare = [Request(t, ((None,) * len(t),) * 2) for t in part]
            encoded = self.engine.encode(bare, "rerank")
            assert encoded.rows is not None
            *own, root = np.split(encoded.rows, encoded.batch.offsets[1:])
            found += own
        return [*found, root]

    def scores(self, sentences: Array, lists: TreeLists) -> Array:
        rows = np.concatenate([self.rows[number] for number in (*sentences, -1)])
        return self.engine.network.score(lists, rows)


class TowardsPreferences(ThroughTheBeam):
    teacher: Teacher

    def loss(self, sentences: Array, rng: np.random.Generator) -> Tensor:
        self._sentences = sentences
        return super().loss(sentences, rng)

    def _list_loss(self, lists: TreeLists, scores: Tensor, gold_heads: Array) -> Tensor:
        places, margins = self._contest(lists, gold_heads)
        liked = self.teacher.scores(self._sentences, lists)[places] / TEMPERATURE
        wanted = self.twin.put(liked + margins.clip(max=0)).softmax(1)
        table = scores[self.twin.put(places)] + self.twin.put(margins)
        return -(wanted * table.log_softmax(1)).sum()
