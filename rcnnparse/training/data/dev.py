"""The dev set, as the stages that judge and tune a model use it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.evaluation import evaluate
from rcnnparse.model.search import Search
from rcnnparse.parsing.request import Request
from rcnnparse.parsing.search.engine import Encoded, Engine
from rcnnparse.training.components.perceptrons import untagged
from rcnnparse.training.data.examples import Examples
from rcnnparse.training.data.treebank import GoldTree
from rcnnparse.tree import Tree
from rcnnparse.ud.guidelines import relation_of


class DevSet:
    def __init__(self, trees: list[GoldTree], examples: Examples) -> None:
        self.sentences = sentences = [tree.sentence for tree in trees]
        self.gold_trees, self.examples = trees, examples
        self.heads = np.array([head for s in sentences for head in s.gold()[0]], np.int32)
        relations = [relation_of(label) for s in sentences for label in s.label_cells]
        self._relations = np.array(relations)
        self._tagged = [Request(s.tokens, (s.upos, s.xpos)) for s in sentences]
        self._untagged = [
            request._replace(tags=((None,) * len(request.tokens),) * 2) for request in self._tagged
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
        return dev_scores(self.gold_trees, trees)

    def right_labels(self, labels: Sequence[str], classes: Array) -> Array:
        """Whether each word's class, which `labels` names, is right as LAS counts it."""
        named = np.array(list(map(relation_of, labels)))[classes]
        return (named == self._relations) | (self._relations == "_")


def dev_scores(gold: Sequence[GoldTree], trees: Sequence[Tree]) -> dict[str, Any]:
    """Percentages, or None for a column that dev lacks. Only arcs count in a partly known tree."""
    scores = evaluate([each.sentence for each in gold], trees).as_dict()
    whole = [each.sentence for each in gold if each.is_whole]
    if len(whole) < len(gold):
        found = [tree for tree, each in zip(trees, gold, strict=True) if each.is_whole]
        scores = evaluate(whole, found).as_dict() | {name: scores[name] for name in ("uas", "las")}
    for name in ("lemmas", "feats"):
        if all(cell == "_" for sentence in whole for cell in getattr(sentence, name)):
            scores[name] = None
    return {
        name: scores[name] and round(scores[name] or 0, 2)
        for name in ("uas", "las", "upos", "xpos", "lemmas", "feats")
    }


def wrong_arcs(gold: GoldTree, tree: Tree) -> int:
    """The words with a wrong head, or with a wrong relation where the right one is known."""
    return sum(
        head != true_head or relation_of(relation.label) not in ("_", relation_of(label))
        for head, label, true_head, relation in zip(
            tree.heads, tree.labels, gold.true_heads, gold.relations, strict=True
        )
    )
