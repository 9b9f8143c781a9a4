"""What each network is trained to do, and with which optimiser.

In all of them the compiled unit finds the rival trees, under the weights of the moment, and the
torch twin scores the gold tree and those rivals over their shared DAG.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.decoders.linear import ACTION_COUNT, LinearModel
from rcnnparse.decoders.tagset import Tagset
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.decoders.weights import Weights
from rcnnparse.rerank.dag import Dag
from rcnnparse.rerank.networks import Network
from rcnnparse.rerank.subtrees import bucket_of
from rcnnparse.rerank.twins.base import Twin
from rcnnparse.rerank.twins.context import ContextTwin, Parts
from rcnnparse.training.config import NetworkTraining
from rcnnparse.training.data.examples import Examples
from rcnnparse.training.data.inventories import tag_targets
from rcnnparse.training.data.language import Language
from rcnnparse.training.network.optimiser import HAS_BFLOAT16, RotatedAdamW


class Objective(ABC):
    keeps_best_epoch = False  # or the last, which a falling rate makes the likely best

    def __init__(self, twin: Twin, examples: Examples, settings: NetworkTraining) -> None:
        self.twin, self.examples, self.settings = twin, examples, settings
        # Gives the pretrained vectors, if any, of the words of sentences with these numbers.
        self.vectors: Callable[[Array, np.random.Generator], Array | Tensor | None] = lambda *_: (
            None
        )

    @property
    def batch_words(self) -> int:
        return self.settings.batch_words or 500

    @abstractmethod
    def optimiser(self) -> torch.optim.Optimizer: ...

    @abstractmethod
    def loss(self, sentences: Array, rng: np.random.Generator) -> Tensor: ...

    def order(self, rng: np.random.Generator) -> Array:
        """The sentences, in the order in which one epoch cuts them into batches."""
        sentences, words = self.examples.epoch_sentences(), self.settings.epoch_words
        return drawn(sentences, words / self.examples.epoch_words if words else 1, rng)

    def network_of(self, trained: Network, language: Language) -> Network:
        """The part of the twin's network that serves the language."""
        return trained

    def before_step(self, optimiser: torch.optim.Optimizer, progress: float) -> None:
        """Adjust the rate or the gradients. `progress` runs from 0 to 1 over all of training."""
        return


class MaxMargin(Objective):
    """Section 5 of Zhu et al. (2015), over fixed k-best lists, with the values of Table 2."""

    KAPPA = 2.0
    L2 = 1e-4
    keeps_best_epoch = True

    def __init__(
        self, twin: Twin, examples: Examples, lists: Sequence[Array], settings: NetworkTraining
    ) -> None:
        super().__init__(twin, examples, settings)
        self.lists = lists

    def optimiser(self) -> torch.optim.Optimizer:
        # Eq. 13; the weight decay is the gradient of Eq. 10's L2 term. AdaGrad's first steps are
        # full-sized however small the gradient, which without the epsilons would wipe out the
        # pretrained vectors of rare words.
        words = self.twin.weights["words"]
        groups = [
            {"params": [w for w in self.twin.parameters() if w is not words], "eps": 1e-3},
            {"params": [words], "eps": 0.3},
        ]
        rate = self.settings.rate
        return torch.optim.Adagrad(groups, rate, weight_decay=self.L2, fused=words.is_cpu)

    def loss(self, sentences: Array, rng: np.random.Generator) -> Tensor:
        twin, examples = self.twin, self.examples.select(sentences)
        batch = examples.batch
        rows = twin.encode(batch)
        lists = TreeLists.stacked(batch, [self.lists[sentence] for sentence in sentences])
        scores = twin.live().score(lists, rows.detach().cpu().numpy())
        rivals = lists.top(scores + self.KAPPA * lists.errors(examples.heads), 1)
        pairs, gold_entries = _with_gold(examples, rivals)
        dag = Dag(pairs)
        arc_scores = twin.compose(dag, batch, rows).scores
        twin.track(batch, twin.rows_at(arc_scores, dag.arc_of[gold_entries]))
        gold, rival = twin.tree_scores(dag, arc_scores).view(-1, 2).unbind(1)
        margin = self.KAPPA * twin.put(rivals.errors(examples.heads))  # Eq. 9
        return (rival + margin - gold).relu().mean()  # Eq. 10 and 11


class ThroughTheBeam(Objective):
    """The context network's: a softmax-margin loss against the trees of its own beam, which
    follow its weaknesses as fixed lists cannot, with heads, labels and per-word outputs."""

    twin: ContextTwin
    MARGIN = 1.0  # per wrong head
    WARM_UP = 0.03
    # A sentence that shows tags has its UPOS, its XPOS or both, with these chances.
    SHOWN_TAGS = np.array([[True, False], [False, True], [True, True]])
    SHOWN_CHANCES = (0.25, 0.15, 0.6)
    STRAY_BLANKS = 0.03
    # p(h | c) learns the true head. The search builds the lifted arc, which must stay possible.
    TRUE_HEAD_SHARE = 0.75
    OUTPUT_WEIGHT = 0.5  # of features and lemmas
    WIDEST_ROTATED = 512  # inputs; the cost of rotating grows with their square

    def __init__(
        self, twin: ContextTwin, examples: Examples, tagset: Tagset, kin: Array,
        settings: NetworkTraining,
    ) -> None:  # fmt: skip
        """`kin` [classes, classes] tells which classes differ in their subtypes alone."""
        super().__init__(twin, examples, settings)
        self.tagset, self.kin = tagset, kin
        self.further_groups: list[dict[str, Any]] = []  # of weights, for the optimiser
        self._no_base = LinearModel(Weights(2, ACTION_COUNT))

    def optimiser(self) -> torch.optim.Optimizer:
        rotated, matrices, biases = [], [], []
        for name, weight in self.twin.weights.items():
            is_layer = name.startswith(("lstm", "vectors", "hidden", "output"))
            if weight.ndim == 1:
                biases.append(weight)
            elif self.settings.rotated and is_layer and weight.shape[1] <= self.WIDEST_ROTATED:
                rotated.append(weight)
            elif weight.requires_grad:
                matrices.append(weight)
        groups: list[dict[str, Any]] = [
            {"params": rotated, "weight_decay": self.settings.decay, "rotated": True},
            {"params": matrices, "weight_decay": self.settings.decay},
            {"params": biases, "weight_decay": 0},
        ]
        return RotatedAdamW(groups + self.further_groups, self.settings.rate)

    def order(self, rng: np.random.Generator) -> Array:
        # Nearly by length, so that the encoder has little padding.
        sentences = super().order(rng)
        lengths = self.examples.batch.lengths[sentences]
        return sentences[np.argsort(lengths * rng.uniform(0.9, 1.1, len(lengths)), kind="stable")]

    def before_step(self, optimiser: torch.optim.Optimizer, progress: float) -> None:
        torch.nn.utils.clip_grad_norm_(self.twin.parameters(), 2.0, foreach=True)
        for group in optimiser.param_groups:
            full_rate = group.get("full_rate", self.settings.rate)
            group["lr"] = full_rate * min(progress / self.WARM_UP + 0.01, 1.01 - progress)

    def loss(self, sentences: Array, rng: np.random.Generator) -> Tensor:
        twin, examples = self.twin, self.examples.select(sentences).recased(rng)
        tags, lengths = examples.batch.tags, examples.batch.lengths
        shown = rng.choice(self.SHOWN_TAGS, len(sentences), p=self.SHOWN_CHANCES)
        shown &= rng.random((len(sentences), 1)) < self.settings.tagged_share
        shown = shown.repeat(lengths, 0) & (rng.random((len(tags), 1)) > self.STRAY_BLANKS)
        batch = examples.batch.with_tags(tags * shown)
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            vectors = self.vectors(sentences, rng)
            rows = twin.encode(
                batch, twin.put(vectors) if isinstance(vectors, np.ndarray) else vectors
            )
        parts = twin.parts(rows)
        total = self._tree_loss(replace(examples, batch=batch), rows, parts)
        hidden_tags = np.where(shown, -1, tag_targets(tags, self.tagset))
        for name, targets in zip(("upos", "xpos"), hidden_tags.T, strict=True):
            total += self._cross_entropy(twin.output_scores(name, parts), targets)
        for name, targets in examples.outputs.items():
            total += self.OUTPUT_WEIGHT * self._output_loss(name, parts, targets, rng)
        return total / self.batch_words

    def _output_loss(
        self, name: str, parts: Parts, targets: Array, rng: np.random.Generator
    ) -> Tensor:
        return self._cross_entropy(self.twin.output_scores(name, parts), targets)

    def _tree_loss(self, examples: Examples, rows: Tensor, parts: Parts) -> Tensor:
        twin, batch = self.twin, examples.batch
        lists, gold_entries = _with_gold(examples, self._rivals(batch, rows))
        dag = Dag(lists)
        gold_arcs = dag.arc_of[gold_entries]
        z, normalisers = twin.unit_outputs(dag, parts), twin.normalisers(batch, parts)
        unit_scores = z @ twin.weights["score"]
        chances = twin.log_chances(parts, normalisers, dag.head_word, dag.child_word, dag.distance)
        arc_scores = unit_scores + self.settings.chance_weight * chances
        gold_chances = twin.rows_at(chances, gold_arcs)
        return (
            self._list_loss(lists, twin.tree_scores(dag, arc_scores), examples.heads)
            - self._head_likelihood(examples, gold_chances, parts, normalisers)
            + self.settings.anchor * twin.rows_at(unit_scores, gold_arcs).square().sum()
            + self._label_loss(twin.label_scores(dag, gold_arcs, parts, z), examples)
        )

    def _rivals(self, batch: Batch, rows: Tensor) -> TreeLists:
        live = self.twin.live()
        # Weighing the unit up ranks trees as weighing p(h | c) down does.
        score = live.tensors["score"] / self.settings.chance_weight
        live.tensors = {**live.tensors, "score": score}
        scorer = live.scorer(batch, rows.detach().cpu().numpy())
        return BeamDecoder(self._no_base, self.settings.beam, scorer, 1).decode(
            batch, self.settings.beam
        )

    def _head_likelihood(
        self, examples: Examples, built: Tensor, parts: Parts, normalisers: Tensor
    ) -> Tensor:
        """`built` is each word's log p(h | c) in the projective tree."""
        twin, batch = self.twin, examples.batch
        crosses = examples.heads != examples.true_heads
        weights = twin.put(crosses.astype(np.float32))
        if not twin.network.layout.true_heads:
            true = self._true_chances(examples, parts, normalisers)
            return built.lerp(true, self.TRUE_HEAD_SHARE * weights).sum()
        parts = {"arc_head": parts["true_head"], "arc_child": parts["true_child"]}
        true = self._true_chances(examples, parts, twin.normalisers(batch, parts))
        return built.sum() + true @ (0.5 + (self.settings.crossing_weight - 0.5) * weights)

    def _true_chances(self, examples: Examples, parts: Parts, normalisers: Tensor) -> Tensor:
        batch, heads = examples.batch, examples.true_heads
        words, starts = np.arange(batch.word_count), np.repeat(batch.offsets[:-1], batch.lengths)
        distances = np.array(list(map(bucket_of, heads.tolist(), (words - starts + 1).tolist())))
        rows = np.where(heads, starts + heads - 1, batch.word_count)
        return self.twin.log_chances(parts, normalisers, rows, words, distances)

    def _list_loss(self, lists: TreeLists, scores: Tensor, gold_heads: Array) -> Tensor:
        places, margins = self._contest(lists, gold_heads)
        table = scores[self.twin.put(places)] + self.twin.put(margins)
        return -table.log_softmax(1)[:, 0].sum()

    def _contest(self, lists: TreeLists, gold_heads: Array) -> tuple[Array, Array]:
        """Each sentence's trees, and their margins, which rule out those that are padding."""
        errors = lists.errors(gold_heads)
        places = lists.first[:-1, None] + np.arange(self.settings.beam + 1)
        inside = places < lists.first[1:, None]
        places = np.where(inside, places, 0)
        # The gold tree is first; where the beam found it too, it must not count twice.
        margins = np.where(inside & (errors[places] > 0), self.MARGIN * errors[places], -1e4)
        margins[:, 0] = 0
        return places, margins

    def _label_loss(self, scores: Tensor, examples: Examples) -> Tensor:
        return self._class_loss(scores, examples.classes, examples.vague, self.kin)

    def _class_loss(self, scores: Tensor, classes: Array, is_vague: Array, kin: Array) -> Tensor:
        loss = self._cross_entropy(scores, np.where(is_vague, -1, classes))
        vague = np.flatnonzero(is_vague & (classes >= 0))
        if not len(vague):
            return loss
        chances = self.twin.rows_at(scores, vague).log_softmax(1)
        others = self.twin.put(~kin[classes[vague]])
        return loss - chances.masked_fill(others, -1e4).logsumexp(1).sum()

    def _cross_entropy(self, scores: Tensor, targets: Array) -> Tensor:
        wanted = self.twin.put(targets).long()
        return functional.cross_entropy(scores, wanted, ignore_index=-1, reduction="sum")


def drawn(sentences: Array, passes: float, rng: np.random.Generator) -> Array:
    """So many passes over the shuffled sentences, of which the last may be a part."""
    return np.resize(rng.permutation(sentences), int(np.ceil(passes * len(sentences))))


def _with_gold(examples: Examples, rivals: TreeLists) -> tuple[TreeLists, Array]:
    """The lists with each gold tree put first, and where the gold heads are in them."""
    batch = examples.batch
    counts = np.diff(rivals.first)
    sizes = counts * batch.lengths
    before = np.repeat(np.cumsum(sizes) - sizes, batch.lengths)
    heads = np.insert(rivals.heads, before, examples.heads)
    first = rivals.first + np.arange(batch.size + 1, dtype=np.int32)
    return TreeLists(batch, heads, first), before + np.arange(batch.word_count)
