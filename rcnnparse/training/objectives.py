"""What each network is trained to do, and with which optimiser.

In all of them the compiled unit finds the rival trees, under the weights of the moment, and the
torch twin scores the gold tree and those rivals over their shared DAG.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.decoders.linear import ACTION_COUNT, LinearModel
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.decoders.weights import Weights
from rcnnparse.rerank.arrays import Array
from rcnnparse.rerank.dag import Dag
from rcnnparse.rerank.twins.base import Twin
from rcnnparse.rerank.twins.context import ContextTwin
from rcnnparse.training.treebank import Examples


class Objective(ABC):
    twin: Twin
    examples: Examples
    batch_words: int

    @abstractmethod
    def optimiser(self) -> torch.optim.Optimizer: ...

    @abstractmethod
    def loss(self, sentences: Array, rng: np.random.Generator) -> Tensor: ...

    def order(self, rng: np.random.Generator) -> Array:
        """The sentences, in the order in which one epoch cuts them into batches."""
        return rng.permutation(self.examples.batch.size)

    def before_step(self, optimiser: torch.optim.Optimizer, progress: float) -> None:
        """Adjust the rate or the gradients. `progress` runs from 0 to 1 over all of training."""
        return


class MaxMargin(Objective):
    """Section 5 of Zhu et al. (2015), over fixed k-best lists, with the values of Table 2."""

    KAPPA = 2.0
    L2 = 1e-4
    batch_words = 500

    def __init__(
        self, twin: Twin, examples: Examples, lists: Sequence[Array], rate: float = 0.1
    ) -> None:
        self.twin, self.examples, self.lists, self.rate = twin, examples, lists, rate

    def optimiser(self) -> torch.optim.Optimizer:
        # Eq. 13; the weight decay is the gradient of Eq. 10's L2 term. AdaGrad's first steps are
        # full-sized however small the gradient, which without the epsilons would wipe out the
        # pretrained vectors of rare words.
        words = self.twin.weights["words"]
        groups = [
            {"params": [w for w in self.twin.parameters() if w is not words], "eps": 1e-3},
            {"params": [words], "eps": 0.3},
        ]
        return torch.optim.Adagrad(groups, self.rate, weight_decay=self.L2, fused=words.is_cpu)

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


@dataclass(frozen=True)
class BeamTraining:
    rate: float = 3e-3
    decay: float = 0.05
    # p(h | c) soon knows the training trees by heart. Counting it for less between whole trees
    # leaves the unit something to learn.
    chance_weight: float = 0.2
    # Whole trees cannot fix the level of the unit's scores, and as it drifts, hypotheses with
    # different numbers of arcs stop being comparable. This penalty holds right arcs near 0.
    anchor: float = 0.03


class ThroughTheBeam(Objective):
    """The context network's: a softmax-margin loss against the trees of its own beam, which
    follow its weaknesses as fixed lists cannot, with head, label and tag classification."""

    twin: ContextTwin
    BEAM = 12
    MARGIN = 1.0  # per wrong head
    WARM_UP = 0.03
    # The chances that a sentence shows no tags, UPOS alone, XPOS alone, or both.
    TAG_CHANCES = (0.55, 0.1, 0.08, 0.27)

    def __init__(
        self, twin: ContextTwin, examples: Examples, settings: BeamTraining, batch_words: int
    ) -> None:
        self.twin, self.examples = twin, examples
        self.settings, self.batch_words = settings, batch_words
        self._no_base = LinearModel(Weights(2, ACTION_COUNT))
        # Emulated bfloat16 is slower than float32. Torch has no public test in all its versions.
        self._bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()

    def optimiser(self) -> torch.optim.Optimizer:
        weights = [weight for weight in self.twin.parameters() if weight.requires_grad]
        groups = [
            {"params": [w for w in weights if w.ndim > 1], "weight_decay": self.settings.decay},
            {"params": [w for w in weights if w.ndim == 1], "weight_decay": 0},
        ]
        return torch.optim.AdamW(groups, self.settings.rate, betas=(0.9, 0.98), fused=True)

    def order(self, rng: np.random.Generator) -> Array:
        # Nearly by length, so that the encoder has little padding.
        lengths = self.examples.batch.lengths
        return np.argsort(lengths * rng.uniform(0.9, 1.1, len(lengths)), kind="stable")

    def before_step(self, optimiser: torch.optim.Optimizer, progress: float) -> None:
        torch.nn.utils.clip_grad_norm_(self.twin.parameters(), 2.0, foreach=True)
        for group in optimiser.param_groups:
            group["lr"] = self.settings.rate * min(progress / self.WARM_UP + 0.01, 1.01 - progress)

    def loss(self, sentences: Array, rng: np.random.Generator) -> Tensor:
        twin, examples = self.twin, self.examples.select(sentences)
        tags = examples.batch.tags
        kinds = rng.choice(4, len(sentences), p=self.TAG_CHANCES).repeat(examples.batch.lengths)
        shown = (kinds[:, None] & [1, 2] > 0) & (rng.random((len(tags), 1)) > 0.03)
        examples = examples.with_tags(tags * shown)
        batch = examples.batch
        with torch.autocast("cpu", torch.bfloat16, enabled=self._bfloat16):
            rows = twin.encode(batch)
        live = twin.live()
        # Weighing the unit up ranks trees as weighing p(h | c) down does.
        live.tensors = {
            **live.tensors,
            "score": live.tensors["score"] / self.settings.chance_weight,
        }
        scorer = live.scorer(batch, rows.detach().cpu().numpy())
        rivals = BeamDecoder(self._no_base, self.BEAM, scorer, 1).decode(batch, self.BEAM)
        lists, gold_entries = _with_gold(examples, rivals)
        dag = Dag(lists)
        gold_arcs = dag.arc_of[gold_entries]
        arc_scores, z = twin.compose(dag, batch, rows)
        unit_scores = z @ twin.weights["score"]
        log_chances = arc_scores - unit_scores
        arc_scores = unit_scores + self.settings.chance_weight * log_chances
        label_scores = twin.label_scores(dag, gold_arcs, twin.parts(rows), z)
        total = (
            self._list_loss(lists, twin.tree_scores(dag, arc_scores), examples.heads)
            - twin.rows_at(log_chances, gold_arcs).sum()
            + self.settings.anchor * twin.rows_at(unit_scores, gold_arcs).square().sum()
            + self._cross_entropy(label_scores, examples.classes)
            + self._tag_loss(rows, np.where(shown | (tags == 0), -1, tags))
        )
        return total / self.batch_words

    def _list_loss(self, lists: TreeLists, scores: Tensor, gold_heads: Array) -> Tensor:
        errors = lists.errors(gold_heads)
        places = lists.first[:-1, None] + np.arange(self.BEAM + 1)
        inside = places < lists.first[1:, None]
        places = np.where(inside, places, 0)
        # The gold tree is first; where the beam found it too, it must not count twice.
        margins = np.where(inside & (errors[places] > 0), self.MARGIN * errors[places], -1e4)
        margins[:, 0] = 0
        table = scores[self.twin.put(places)] + self.twin.put(margins)
        return -table.log_softmax(1)[:, 0].sum()

    def _tag_loss(self, rows: Tensor, tags: Array) -> Tensor:
        network = self.twin.network
        scores = rows[:-1, network.layout.tags].tensor_split([network.upos_count + 1], dim=1)
        return self._cross_entropy(scores[0], tags[:, 0]) + self._cross_entropy(
            scores[1], tags[:, 1]
        )

    def _cross_entropy(self, scores: Tensor, targets: Array) -> Tensor:
        wanted = self.twin.put(targets).long()
        return functional.cross_entropy(scores, wanted, ignore_index=-1, reduction="sum")


def _with_gold(examples: Examples, rivals: TreeLists) -> tuple[TreeLists, Array]:
    """The lists with each gold tree put first, and where the gold heads are in them."""
    batch = examples.batch
    counts = np.diff(rivals.first)
    sizes = counts * batch.lengths
    before = np.repeat(np.cumsum(sizes) - sizes, batch.lengths)
    heads = np.insert(rivals.heads, before, examples.heads)
    first = rivals.first + np.arange(batch.size + 1, dtype=np.int32)
    return TreeLists(batch, heads, first), before + np.arange(batch.word_count)
