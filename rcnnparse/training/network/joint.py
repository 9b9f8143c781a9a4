"""Trains the shared network. A word competes only among the classes of its own language."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rcnnparse.arrays import Array
from rcnnparse.rerank.networks import Network
from rcnnparse.rerank.twins.context import ContextTwin, Parts
from rcnnparse.training.components.grammar import has_forbidden_child
from rcnnparse.training.config import NetworkTraining
from rcnnparse.training.data.examples import Examples, joined
from rcnnparse.training.data.language import Language
from rcnnparse.training.network.objectives import ThroughTheBeam, drawn
from rcnnparse.training.network.trunk import Branch, Trunk, TrunkTwin

LANGUAGES_A_BATCH = 10
GENERAL_SHARE = 0.08  # of an epoch
# Past this many classes, a word meets only its batch's own and so many random ones.
MOST_CLASSES = 1200


class AllLanguages(ThroughTheBeam):
    twin: TrunkTwin
    SHOWN_CHANCES = (1.0, 0.0, 0.0)

    def __init__(self, twin: ContextTwin, trunk: Trunk, settings: NetworkTraining) -> None:
        self._trunk, self._branches = trunk, list(trunk.branches.values())
        examples = joined([branch.examples for branch in self._branches])
        super().__init__(twin, examples, trunk.tagset, np.zeros(0), settings)
        sizes = [branch.examples.batch.size for branch in self._branches]
        self._branch_of = np.repeat(np.arange(len(sizes)), sizes)
        self._bias_rows = np.concatenate([branch.bias_rows for branch in self._branches])
        self._weights = np.ones(len(sizes) - 1)  # of the languages but the general one
        self._spans: list[tuple[Branch, slice]] = []  # of the words of the batch in hand

    def network_of(self, trained: Network, language: Language) -> Network:
        return self._trunk.network_of(trained, language)

    def close(self) -> None:
        """From now on, draws the sentences as each language's `config.closing` says."""
        branches = self._trunk.branches
        repeats = np.concatenate([_closing_repeats(*pair) for pair in branches.items()])
        self.examples = replace(self.examples, repeats=repeats)
        self._weights = np.array([language.config.closing.weight for language in branches][:-1])

    def order(self, rng: np.random.Generator) -> Array:
        """Runs of one language's sentences, nearly by length, so that there is little padding."""
        lengths = self.examples.batch.lengths
        runs = [run for sentences in self._drawn(rng) for run in self._runs(sentences, rng)]
        means = np.array([lengths[run].mean() for run in runs]) * rng.uniform(0.9, 1.1, len(runs))
        return np.concatenate([runs[index] for index in np.argsort(means, kind="stable")])

    def loss(self, sentences: Array, rng: np.random.Generator) -> Tensor:
        sentences = np.sort(sentences)
        lengths = self.examples.batch.lengths[sentences]
        numbers, counts = np.unique(self._branch_of[sentences].repeat(lengths), return_counts=True)
        self._spans = [
            (self._branches[number], slice(end - count, end))
            for number, count, end in zip(numbers, counts, np.cumsum(counts), strict=True)
        ]
        self.twin.bias_rows = self.twin.put(self._bias_rows[sentences].repeat(lengths, axis=0))
        return super().loss(sentences, rng)

    def _drawn(self, rng: np.random.Generator) -> Iterator[Array]:
        """Each language's sentences for an epoch. Those of a small one come more often."""
        words = np.bincount(self._branch_of, self.examples.batch.lengths * self.examples.repeats)
        shares = self._weights * words[:-1] ** self.settings.size_power
        shares = np.append((1 - GENERAL_SHARE) * shares / shares.sum(), GENERAL_SHARE)
        sentences, total = self.examples.epoch_sentences(), self.settings.epoch_words
        for number, passes in enumerate(shares * (total or words[:-1].sum()) / words):
            yield drawn(sentences[self._branch_of[sentences] == number], passes, rng)

    def _runs(self, sentences: Array, rng: np.random.Generator) -> list[Array]:
        lengths = self.examples.batch.lengths[sentences]
        order = np.argsort(lengths * rng.uniform(0.9, 1.1, len(lengths)), kind="stable")
        numbers = np.cumsum(lengths[order]) * LANGUAGES_A_BATCH // self.batch_words
        return np.split(sentences[order], np.flatnonzero(np.diff(numbers)) + 1)

    def _split(self, rows: Tensor) -> Iterator[tuple[Branch, slice, Tensor]]:
        pieces = rows.split([span.stop - span.start for _, span in self._spans])
        return ((*each, piece) for each, piece in zip(self._spans, pieces, strict=True))

    def _label_loss(self, scores: Tensor, examples: Examples) -> Tensor:
        losses = [
            self._class_loss(
                own @ self.twin.put(branch.label_matrix), examples.classes[span],
                examples.vague[span], branch.kin,
            )
            for branch, span, own in self._split(scores + self.twin.own_bias("label"))
        ]  # fmt: skip
        return torch.stack(losses).sum()

    def _output_loss(
        self, name: str, parts: Parts, targets: Array, rng: np.random.Generator
    ) -> Tensor:
        total, table = parts[name].new_zeros(()), self.twin.weights[name + "_parts"]
        contests = [
            (own, *_contest(branch.members[name], targets[span], rng))
            for branch, span, own in self._split(parts[name][:-1])
            if name in branch.members
        ]
        if not contests:
            return total
        # One look-up for all, since each has a gradient as large as the table.
        rows = np.concatenate([members for _, members, _ in contests])
        vectors = functional.embedding_bag(self.twin.put(rows), table, mode="sum", padding_idx=0)
        by_language = vectors.split([len(members) for _, members, _ in contests])
        for (own, _, right), classes in zip(contests, by_language, strict=True):
            total = total + self._cross_entropy(own @ classes.T, right)
        return total


def _closing_repeats(language: Language, branch: Branch) -> Array:
    examples, share = branch.examples, language.config.closing.first_share
    repeats, is_first = examples.repeats.copy(), branch.bias_rows[:, 1] == 0
    if language.grammar:  # such trees are slips, or follow an older release of the guidelines
        gold = language.sentences[: len(repeats)]
        is_wrong = has_forbidden_child(gold, language.inventory, language.grammar)
        repeats[: len(gold)] *= ~is_wrong | is_wrong.all()
    words = examples.batch.lengths * repeats
    if share == 1:
        return repeats * is_first
    wanted = share / (1 - share) * words[~is_first].sum() / max(words[is_first].sum(), 1)
    repeats[is_first] *= max(round(wanted), 1)
    return repeats


def _contest(members: Array, targets: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The members of the classes that compete, and the targets as places among those."""
    if len(members) <= MOST_CLASSES:
        return members, targets
    rivals = rng.choice(len(members), MOST_CLASSES, replace=False)
    chosen = np.union1d(targets[targets >= 0], rivals)
    return members[chosen], np.where(targets >= 0, chosen.searchsorted(targets), -1)
