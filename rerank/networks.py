"""The compiled networks. Each is an encoder, which gives every word a row of numbers, and a unit,
which scores subtrees from those rows. All their sizes follow from their tensors' shapes."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from rcnnparse.decoders.batch import Batch, Column
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.rerank.arrays import SCALES, Array, Tensors, restored
from rcnnparse.rerank.binary_unit import BinaryScorer, BinaryUnit
from rcnnparse.rerank.context_unit import ContextScorer, ContextUnit
from rcnnparse.rerank.encoder import Dense, Encoder
from rcnnparse.rerank.kernels import require_shape
from rcnnparse.rerank.paper_unit import PaperScorer, PaperUnit
from rcnnparse.rerank.subtrees import NetworkScorer
from rcnnparse.rerank.vocabulary import Vocabulary


class Network(ABC):
    kind: ClassVar[str]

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

    def label(self, lists: TreeLists, rows: Array) -> tuple[Array, Array] | None:
        """Each arc's class, and the beliefs that its confidence uses, if this network labels."""
        return None


class WordNetwork(Network):
    """A network that sees each word as its embedding alone. The table's last row is the root."""

    @cached_property
    def table(self) -> Array:
        table = restored(self.tensors, "words")
        return require_shape("the embeddings", table, len(self.tensors["keys"]) + 2, table.shape[1])

    def embedding_rows(self, batch: Batch) -> Array:
        root = len(self.tensors["keys"]) + 1
        return np.append(self.vocabulary.rows(batch.words[:, Column.FORM]), root)

    def encode(self, batch: Batch) -> Array:
        return self.table[self.embedding_rows(batch)]


class PaperNetwork(WordNetwork):
    kind = "paper"

    @cached_property
    def unit(self) -> PaperUnit:
        floats = ("composition", "score", "distance", "typical")
        return PaperUnit(self.tensors["pairs"], *(restored(self.tensors, name) for name in floats))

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
        floats = ("composition", "bias", "score", "typical")
        return BinaryUnit(*(restored(self.tensors, name) for name in floats))

    def scorer(self, batch: Batch, rows: Array) -> NetworkScorer:
        return BinaryScorer(self.unit, batch, rows)


def feature_keys(words: Array) -> Array:
    """The words' hashes, made distinct by column: "a" as a suffix is not "a" as a word."""
    return words + np.arange(Column.COLUMNS, dtype=np.uint32) * np.uint32(0x9E3779B1)


class ContextNetwork(Network):
    """The embedding table has a row for each key after row 0, then for each UPOS and XPOS."""

    kind = "context"

    def __init__(self, tensors: Tensors) -> None:
        super().__init__(tensors)
        self.arc_width, self.label_width, self.upos_count = tensors["sizes"].tolist()
        self.tag_start = 2 * (self.arc_width + len(tensors["score"]) + self.label_width)
        self.lstm_count = sum(name.endswith("_recurrent") for name in tensors)

    @cached_property
    def encoder(self) -> Encoder:
        tensors = self.tensors

        def dense(name: str) -> Dense:
            return Dense(tensors[name], tensors[name + SCALES], tensors.get(name + "_bias"))

        lstms = [(dense(f"lstm{i}"), dense(f"lstm{i}_recurrent")) for i in range(self.lstm_count)]
        vectors = dense("vectors") if "vectors" in tensors else None
        table = tensors["features"], tensors["features" + SCALES]
        return Encoder(*table, vectors, lstms, dense("hidden"), dense("output"))

    @cached_property
    def unit(self) -> ContextUnit:
        floats = ["from_child", "from_head", "distance", "score", "distance_bias"]
        arrays = (restored(self.tensors, name) for name in [*floats, "label_weights", "label_bias"])
        return ContextUnit(self.arc_width, self.label_width, *arrays)

    def embedding_rows(self, batch: Batch) -> Array:
        first_tag = len(self.tensors["keys"]) + 1
        starts = np.array([first_tag, first_tag + self.upos_count + 1], np.int32)
        features = self.vocabulary.rows(feature_keys(batch.words))
        return np.concatenate([features, batch.tags + starts], axis=1)

    def encode(self, batch: Batch) -> Array:
        root = self.tensors["root"]
        rows = np.empty((batch.word_count + 1, len(root)), np.float32)
        self.encoder.encode(batch, self.embedding_rows(batch), rows)
        rows[-1] = root
        return rows

    def scorer(self, batch: Batch, rows: Array) -> ContextScorer:
        return ContextScorer(self.unit, batch, rows)

    def tag_scores(self, rows: Array) -> Array:
        return rows[:-1, self.tag_start :]

    def label(self, lists: TreeLists, rows: Array) -> tuple[Array, Array]:
        return self.scorer(lists.batch, rows).label(lists)


NETWORKS: dict[str, type[Network]] = {
    network.kind: network for network in (ContextNetwork, PaperNetwork, BinaryNetwork)
}
