"""The compiled networks. Each is an encoder, which gives every word a row of numbers, and a unit,
which scores subtrees from those rows. All their sizes follow from their tensors' shapes."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar, cast

import numpy as np

from rcnnparse.arrays import SCALES, Array, Tensors, restored
from rcnnparse.decoders.batch import Batch, Column
from rcnnparse.decoders.choices import Choices
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.rerank.binary_unit import BinaryScorer, BinaryUnit
from rcnnparse.rerank.context_unit import ContextScorer, ContextUnit
from rcnnparse.rerank.encoder import Dense, Encoder
from rcnnparse.rerank.kernels import require_shape
from rcnnparse.rerank.labels import LabelClassifier
from rcnnparse.rerank.layout import RowLayout
from rcnnparse.rerank.outputs import score_choices
from rcnnparse.rerank.paper_unit import PaperScorer, PaperUnit
from rcnnparse.rerank.sharing import shared_layer
from rcnnparse.rerank.subtrees import NetworkScorer, bucket_of
from rcnnparse.rerank.vocabulary import Vocabulary

_COLUMN_KEYS = np.arange(Column.COLUMNS, dtype=np.uint32) * np.uint32(0x9E3779B1)


class Network(ABC):
    kind: ClassVar[str]
    can_guide: ClassVar[bool] = False  # whether it has a p(h | c) for the decoders to add

    def __init__(self, tensors: Tensors) -> None:
        self.tensors = tensors

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.tensors["keys"])

    @abstractmethod
    def encode(self, batch: Batch) -> Array:
        """One row for each word, and a last one for the root."""

    @abstractmethod
    def scorer(self, batch: Batch, rows: Array) -> NetworkScorer:
        """A workspace for one thread and one batch."""

    def score(self, lists: TreeLists, rows: Array) -> Array:
        return self.scorer(lists.batch, rows).score_trees(lists)

    def tag_scores(self, rows: Array) -> Array | None:
        """Each word's scores for a `Tagset`, if this network tags."""
        return None

    def label(self, scorer: NetworkScorer, lists: TreeLists) -> tuple[Array, Array] | None:
        """Each arc's label scores, and the beliefs about its head, if this network labels."""
        return None

    def relabel(
        self, scorer: NetworkScorer, lists: TreeLists, moved: TreeLists, scores: Array
    ) -> None:
        """Scores anew the labels of the words that have other heads in `moved`, if it can."""
        return

    def bare_label_scores(self, rows: Array, heads: Array, word: int) -> Array | None:
        """[heads, classes] before any search, from one sentence's rows, if this network labels."""
        return None

    def choice_scores(self, output: str, rows: Array, choices: Choices) -> Array | None:
        """A score for each of the words' choices, if this network has the output of that name."""
        return None


class WordNetwork(Network):
    """A network that sees each word as its embedding alone. The table's last row is the root."""

    @cached_property
    def table(self) -> Array:
        table = restored(self.tensors, "words")
        return require_shape("the embeddings", table, len(self.tensors["keys"]) + 2, table.shape[1])

    def embedding_rows(self, batch: Batch) -> Array:
        root = len(self.tensors["keys"]) + 1
        return np.append(self.vocabulary.rows(batch.words[:, Column.FORM]), np.int32(root))

    def encode(self, batch: Batch) -> Array:
        return self.table[self.embedding_rows(batch)]


class PaperNetwork(WordNetwork):
    kind = "paper"

    @cached_property
    def unit(self) -> PaperUnit:
        return PaperUnit(self.tensors)

    def tags(self, batch: Batch) -> Array:
        """The tags that choose matrices, the root's last."""
        root = len(self.tensors["pairs"]) - 1
        return np.append(batch.tags[:, self.tensors["tag_column"][0]], np.int32(root))

    def scorer(self, batch: Batch, rows: Array) -> NetworkScorer:
        return PaperScorer(self.unit, batch, rows, self.tags(batch))


class BinaryNetwork(WordNetwork):
    kind = "binary"

    @cached_property
    def unit(self) -> BinaryUnit:
        return BinaryUnit(self.tensors)

    def scorer(self, batch: Batch, rows: Array) -> NetworkScorer:
        return BinaryScorer(self.unit, batch, rows)


def feature_keys(words: Array) -> Array:
    """The words' hashes, made distinct by column: "a" as a suffix is not "a" as a word."""
    return words + _COLUMN_KEYS


class ContextNetwork(Network):
    """The embedding table has a row for each key after row 0, then for each UPOS and XPOS.

    The per-word outputs are the two tags, with a score for each class in the row, and those with
    a tensor `NAME_members`. They have a vector in the row, and so has each class: the sum of its
    members' rows of `NAME_parts`. Classes with a feature in common thus learn from each other.
    """

    kind = "context"
    can_guide = True

    def __init__(self, tensors: Tensors) -> None:
        super().__init__(tensors)
        arc, label, self.upos_count, xpos_count, true_heads = tensors["sizes"].tolist()
        self.factored = sorted(
            n.removesuffix("_members") for n in tensors if n.endswith("_members")
        )
        outputs = {"upos": self.upos_count + 1, "xpos": xpos_count + 1}
        outputs |= {name: tensors[name + "_parts"].shape[1] for name in self.factored}
        self.layout = RowLayout(arc, len(tensors["score"]), label, outputs, bool(true_heads))
        require_shape("the root's row", tensors["root"], self.layout.width)
        self.lstm_count = sum(name.endswith("_recurrent") for name in tensors)

    @cached_property
    def encoder(self) -> Encoder:
        tensors = self.tensors

        def dense(name: str) -> Dense:
            return shared_layer(tensors[name], tensors[name + SCALES], tensors.get(name + "_bias"))

        lstms = [(dense(f"lstm{i}"), dense(f"lstm{i}_recurrent")) for i in range(self.lstm_count)]
        vectors = dense("vectors") if "vectors" in tensors else None
        table = tensors["features"], tensors["features" + SCALES]
        return Encoder(*table, vectors, lstms, dense("hidden"), dense("output"))

    @cached_property
    def unit(self) -> ContextUnit:
        return ContextUnit(self.layout, self.tensors)

    @cached_property
    def labeller(self) -> LabelClassifier:
        return LabelClassifier(self.layout, self.tensors)

    @cached_property
    def class_vectors(self) -> dict[str, Array]:
        return {
            name: restored(self.tensors, name + "_parts")[self.tensors[name + "_members"]].sum(1)
            for name in self.factored
        }

    @cached_property
    def _tag_rows(self) -> Array:
        """Where the UPOS and the XPOS start in the embedding table."""
        first = len(self.tensors["keys"]) + 1
        return np.array([first, first + self.upos_count + 1], np.int32)

    def embedding_rows(self, batch: Batch) -> Array:
        features = self.vocabulary.rows(feature_keys(batch.words))
        return np.concatenate([features, batch.tags + self._tag_rows], axis=1)

    def encode(self, batch: Batch) -> Array:
        rows = self.encoder.encode(batch, self.embedding_rows(batch))
        rows[-1] = self.tensors["root"]
        return rows

    def scorer(self, batch: Batch, rows: Array) -> ContextScorer:
        return ContextScorer(self.unit, batch, rows)

    def tag_scores(self, rows: Array) -> Array:
        return rows[:-1, self.layout.tags]

    def label(self, scorer: NetworkScorer, lists: TreeLists) -> tuple[Array, Array]:
        return self.labeller.label(cast(ContextScorer, scorer), lists)

    def relabel(
        self, scorer: NetworkScorer, lists: TreeLists, moved: TreeLists, scores: Array
    ) -> None:
        self.labeller.relabel(cast(ContextScorer, scorer), lists, moved, scores)

    def bare_label_scores(self, rows: Array, heads: Array, word: int) -> Array:
        by_distance, weights, bias = self._bare_classifier
        above, own, at = rows[heads - 1], rows[word - 1], self.layout
        distance = by_distance[[bucket_of(head, word) for head in heads.tolist()]]
        z = np.tanh(above[:, at["unit_head"]] + own[at["unit_child"]] + distance)
        hidden = np.maximum(above[:, at["label_head"]] + own[at["label_child"]], 0)
        return np.hstack([hidden, z]) @ weights + bias

    @cached_property
    def _bare_classifier(self) -> tuple[Array, Array, Array]:
        names = ("from_child", "from_head", "distance", "label_weights", "label_bias")
        from_child, from_head, distance, weights, bias = (restored(self.tensors, n) for n in names)
        # The phrase vector of a word with no children is all -1.
        return distance - (from_child + from_head).sum(axis=0), weights, bias

    def choice_scores(self, output: str, rows: Array, choices: Choices) -> Array | None:
        if output not in self.factored:
            return None
        return score_choices(rows, self.layout[output].start, self.class_vectors[output], choices)


NETWORKS: dict[str, type[Network]] = {
    network.kind: network for network in (ContextNetwork, PaperNetwork, BinaryNetwork)
}
