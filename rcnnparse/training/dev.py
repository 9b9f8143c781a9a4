"""The dev set, as the stages that judge and tune a model use it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rcnnparse.decoders.trees import TreeLists
from rcnnparse.evaluation import evaluate
from rcnnparse.model.search import Search
from rcnnparse.parsing.engine import Encoded, Engine
from rcnnparse.parsing.request import Request
from rcnnparse.parsing.universal import relation_of
from rcnnparse.rerank.arrays import Array
from rcnnparse.sentence import Sentence
from rcnnparse.training.base import untagged
from rcnnparse.training.examples import Examples
from rcnnparse.tree import Tree


class DevSet:
    def __init__(self, sentences: list[Sentence], examples: Examples) -> None:
        self.sentences, self.examples = sentences, examples
        self.heads = np.array([head for s in sentences for head in s.gold()[0]], np.int32)
        relations = [relation_of(label) for s in sentences for label in s.label_cells]
        self._relations = np.array(relations)
        self._tagged = [Request(s.tokens, (s.upos, s.xpos), ([], [])) for s in sentences]
        self._untagged = [
            request._replace(tags=((None,) * len(request.tokens),) * 2) for request in self._tagged
        ]
        self._lacks = [
            name
            for name in ("lemmas", "feats")
            if all(cell == "_" for sentence in sentences for cell in getattr(sentence, name))
        ]

    def encodings(self, engine: Engine, mode: str) -> list[Encoded]:
        """With gold tags, and with the model's own."""
        batch = self.examples.batch
        return [engine.encode_batch(each, mode) for each in (batch, untagged(batch))]

    def requests(self, encoded: Encoded) -> list[Request]:
        """What a caller would have asked, to get one of the `encodings`."""
        return self._tagged if encoded.tagged.any() else self._untagged

    def trees(
        self, engine: Engine, encoded: Encoded, lists: TreeLists, search: Search
    ) -> list[Tree]:
        found = engine.finisher.trees(self.requests(encoded), encoded, lists, search)
        return [trees[0] for trees in found]

    def scores(self, trees: list[Tree]) -> dict[str, Any]:
        """Percentages, or None for a column that the dev set lacks."""
        scores = evaluate(self.sentences, trees).as_dict() | dict.fromkeys(self._lacks)
        return {
            name: scores[name] and round(scores[name] or 0, 2)
            for name in ("uas", "las", "upos", "xpos", "lemmas", "feats")
        }

    def right_labels(self, labels: Sequence[str], classes: Array) -> Array:
        """Whether each word's class, which `labels` names, is right as LAS counts it."""
        named = np.array(list(map(relation_of, labels)))[classes]
        return (named == self._relations) | (self._relations == "_")
