"""How each kind of network starts, learns and searches."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import astuple, dataclass, field, replace

import numpy as np
import torch

from rcnnparse.decoders.batch import Column
from rcnnparse.decoders.tagset import Tagset
from rcnnparse.model.search import Search
from rcnnparse.pretrained.textfile import reduce_width
from rcnnparse.pretrained.vectors import StaticVectors
from rcnnparse.rerank.arrays import Array
from rcnnparse.rerank.networks import feature_keys
from rcnnparse.rerank.twins import binary, paper
from rcnnparse.rerank.twins.context import ContextTwin, Dropout, Sizes, new_context_network
from rcnnparse.training.objectives import BeamTraining, MaxMargin, Objective, ThroughTheBeam
from rcnnparse.training.searches import CONTEXT_SEARCHES, ENCODER_SEARCHES, PAPER_SEARCHES
from rcnnparse.training.treebank import Examples

# Rarer forms and affixes share one embedding, which training thereby learns for unseen ones.
MIN_FORM_COUNT, MIN_AFFIX_COUNT = 2, 5
NOISE_TUNED_ON_WORDS = 205_000
EMBEDDING_SCALE = 0.4  # the root mean square of the paper's and the binary network's word vectors


@dataclass(frozen=True)
class Materials:
    """What a recipe may use. The costly parts are computed only if called for."""

    examples: Examples
    tagset: Tagset
    classes: int
    embeddings: tuple[list[str], Array] | None
    predicted_tags: Array
    lists: Callable[[], list[Array]]
    device: torch.device
    rng: np.random.Generator


@dataclass(frozen=True)
class ContextRecipe:
    sizes: Sizes = field(default_factory=Sizes)
    dropout: Dropout = field(default_factory=Dropout)
    training: BeamTraining = field(default_factory=BeamTraining)
    words_to_see: int = 6_000_000
    recursive: bool = True  # False holds W and U at zero, for the ablation
    searches: tuple[Search, ...] = CONTEXT_SEARCHES

    judged_in = "in-beam"
    takes_vectors = True

    def epochs(self, words: int) -> int:
        return int(np.clip(round(self.words_to_see / words), 8, 60))

    def objective(self, materials: Materials) -> Objective:
        examples = materials.examples
        batch = examples.batch
        least = [
            MIN_FORM_COUNT if c == Column.FORM else MIN_AFFIX_COUNT for c in range(Column.COLUMNS)
        ]
        columns = feature_keys(batch.words).T
        keys = np.unique(np.concatenate(list(map(_frequent, columns, least))))
        width = 0 if batch.vectors is None else batch.vectors.shape[1]
        twin = ContextTwin(
            new_context_network(
                self.sizes, keys, materials.tagset, materials.classes, width, materials.rng
            )
        ).to(materials.device)
        # The more data, the less noise is needed.
        ease = min(1, NOISE_TUNED_ON_WORDS / batch.word_count) ** 0.4
        twin.dropout = Dropout(*(rate * ease for rate in astuple(self.dropout)))
        if not self.recursive:
            for name in ("from_child", "from_head"):
                twin.weights[name].requires_grad_(False).zero_()
        # A small treebank needs smaller batches to get enough steps.
        batch_words = int(np.clip(batch.word_count // 100, 50, 1000))
        return ThroughTheBeam(twin, examples, self.training, batch_words)


# A transformer has seen the context already, so fewer layers and epochs follow it. Beside its
# cost any search is cheap, and the network is good enough to pick from very long lists.
ENCODER_RECIPE = ContextRecipe(
    Sizes(features=64, vectors=384, lstm=256, layers=2, hidden=384, arc=128, unit=64, label=128),
    replace(Dropout(), word=0.4, vector=0.05),
    BeamTraining(rate=2e-3, chance_weight=1, anchor=0.1),
    words_to_see=3_000_000,
    searches=ENCODER_SEARCHES,
)


@dataclass(frozen=True)
class PaperRecipe:
    word_size = paper.WORD_SIZE
    searches = PAPER_SEARCHES
    judged_in = "rerank"
    takes_vectors = False

    def epochs(self, words: int) -> int:
        return 8

    def objective(self, materials: Materials) -> Objective:
        examples = materials.examples.with_tags(materials.predicted_tags)
        # UPOS where there is one: with XPOS, each matrix has too few arcs to learn from.
        column = 0 if materials.tagset.upos_count else 1
        root = (materials.tagset.upos_count, materials.tagset.xpos_count)[column] + 1
        tags = examples.batch.tags[:, column]
        head_rows = np.repeat(examples.batch.offsets[:-1], examples.batch.lengths) + examples.heads
        seen = np.zeros((root + 1, root + 1), bool)
        seen[np.where(examples.heads > 0, tags[head_rows - 1], root), tags] = True
        network = paper.new_paper_network(*self._words(materials), seen, column, materials.rng)
        return MaxMargin(paper.PaperTwin(network).to(materials.device), examples, materials.lists())

    def _words(self, materials: Materials) -> tuple[Array, Array]:
        """The vocabulary, and its embeddings between those of unknown words and of the root."""
        keys = _frequent(materials.examples.batch.words[:, Column.FORM], MIN_FORM_COUNT)
        pretrained = None
        if materials.embeddings:
            words, vectors = materials.embeddings
            pretrained = StaticVectors.of(
                words, EMBEDDING_SCALE * reduce_width(vectors, self.word_size)
            )
            keys = np.union1d(keys, pretrained.keys)
        shape = len(keys) + 2, self.word_size
        table = materials.rng.uniform(-paper.INITIAL_RANGE, paper.INITIAL_RANGE, shape)
        if pretrained:
            table[1:-1] += pretrained.for_keys(keys)
        return keys, table.astype(np.float32)


@dataclass(frozen=True)
class BinaryRecipe(PaperRecipe):
    word_size = binary.WORD_SIZE

    def objective(self, materials: Materials) -> Objective:
        network = binary.new_binary_network(*self._words(materials), materials.rng)
        twin = binary.BinaryTwin(network).to(materials.device)
        return MaxMargin(twin, materials.examples, materials.lists(), rate=0.03)


Recipe = ContextRecipe | PaperRecipe
RECIPES: dict[str, Recipe] = {
    "context": ContextRecipe(),
    "paper": PaperRecipe(),
    "binary": BinaryRecipe(),
}


def _frequent(keys: Array, least: int) -> Array:
    distinct, counts = np.unique(keys, return_counts=True)
    return distinct[counts >= least]
