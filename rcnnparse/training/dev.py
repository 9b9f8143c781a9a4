"""The dev set, as the stages that judge and tune a model use it."""

from __future__ import annotations

from typing import Any

import numpy as np

from rcnnparse.decoders.trees import TreeLists
from rcnnparse.evaluation import evaluate
from rcnnparse.model.search import Search
from rcnnparse.parsing.engine import Encoded, Engine
from rcnnparse.parsing.request import Request
from rcnnparse.rerank.arrays import Array
from rcnnparse.sentence import Sentence
from rcnnparse.training.base import untagged
from rcnnparse.training.examples import Examples
from rcnnparse.tree import Tree


class DevSet:
    def __init__(self, sentences: list[Sentence], examples: Examples) -> None:
        self.sentences, self.examples = sentences, examples
        self.heads = np.array([head for s in sentences for head in s.gold()[0]], np.int32)
        blanks = [(None,) * len(sentence) for sentence in sentences]
        self._requests = [
            Request(sentence.tokens, (blank, blank), ([], []))
            for sentence, blank in zip(sentences, blanks, strict=True)
        ]

    def encodings(self, engine: Engine, mode: str) -> list[Encoded]:
        """With gold tags, and with the model's own."""
        batch = self.examples.batch
        return [engine.encode_batch(each, mode) for each in (batch, untagged(batch))]

    def trees(
        self, engine: Engine, encoded: Encoded, lists: TreeLists, search: Search
    ) -> list[Tree]:
        return [trees[0] for trees in engine.finisher.trees(self._requests, encoded, lists, search)]

    def scores(self, trees: list[Tree]) -> dict[str, Any]:
        scores = evaluate(self.sentences, trees).as_dict()
        return {
            name: scores[name] and round(scores[name] or 0, 2)
            for name in ("uas", "las", "upos", "xpos")
        }

    def right(self, trees: list[Tree]) -> Array:
        return np.concatenate([tree.heads for tree in trees]) == self.heads
