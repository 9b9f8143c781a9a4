"""Trains the linear models: tagger, parser and labeller."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Batch, Column
from rcnnparse.decoders.labeller import Labeller
from rcnnparse.decoders.linear import ACTION_COUNT, LinearModel
from rcnnparse.decoders.perceptron import ParserTrainer
from rcnnparse.decoders.tagger import Tagger
from rcnnparse.decoders.tagset import Tagset
from rcnnparse.decoders.weights import Weights
from rcnnparse.training.data.examples import Examples

FOLDS = 4
TRAINING_BEAM = 8
MARGIN = 80  # for each wrong arc
# A word seen n times is hidden with chance RARITY / (RARITY + n), to prepare for unseen ones.
RARITY = 0.5
# The share of sentences that keep their gold tags in an epoch: one model serves both kinds.
GOLD_SHARE = 0.4
_PART = 2000  # sentences learnt in one call, so that Ctrl-C need not wait for a whole epoch


@dataclass(frozen=True)
class Budget:
    """A perceptron's size and training time follow the data, up to these limits."""

    slots_per_word: int
    most_bits: int
    weights_per_word: float  # that are kept; each costs two bytes in the model file
    most_weights: int
    most_epochs: int
    most_words_seen: int

    def table(self, examples: Examples, classes: int, start: Weights | None) -> Weights:
        if start is None:
            bits = (examples.batch.word_count * self.slots_per_word).bit_length()
            return Weights(int(np.clip(bits, 16, self.most_bits)), classes)
        weights = Weights(start.bits, classes)
        weights.table[: len(start.table)] = start.table
        return weights

    def epochs(self, examples: Examples, start: Weights | None) -> int:
        # Saved weights are scaled up to fill eight bits, so a tree must be seen more often.
        most = self.most_epochs * (1 if start is None else 4 / examples.repeats.max())
        return int(np.clip(round(self.most_words_seen / examples.epoch_words), 1, max(most, 1)))

    def averaged(self, weights: Weights, examples: Examples, start: Weights | None) -> Weights:
        kept = 0 if start is None else int(np.count_nonzero(start.table))
        room = min(self.weights_per_word * examples.batch.word_count, self.most_weights - kept)
        return weights.averaged(kept + max(int(room), 20_000))


PARSER = Budget(64, 23, 10, 800_000, 14, 7_000_000)
CLASSIFIER = Budget(32, 22, 4, 250_000, 8, 4_000_000)


def train_tagger(
    examples: Examples, tagset: Tagset, seed: int, start: Tagger | None, budget: Budget
) -> Weights:
    """`start` is for this tagset already, and its slots hold for the result."""
    old, slots = (start.weights, start.slots) if start else (None, None)
    weights = budget.table(examples, tagset.width, old)
    tagger = Tagger(weights, tagset, slots)
    for part in _parts(examples, None, budget.epochs(examples, old), seed):
        tagger.learn(part.batch)
    return budget.averaged(weights, examples, old)


def train_parser(
    examples: Examples, predicted_tags: Array, seed: int, start: Weights | None, budget: Budget
) -> Weights:
    weights = budget.table(examples, ACTION_COUNT, start)
    trainer = ParserTrainer(LinearModel(weights), TRAINING_BEAM, MARGIN)
    for part in _parts(examples, predicted_tags, budget.epochs(examples, start), seed):
        trainer.learn(part.batch, part.heads)
    return budget.averaged(weights, examples, start)


def train_labeller(
    examples: Examples, predicted_tags: Array, classes: int, seed: int,
    start: Weights | None, budget: Budget,
) -> Weights:  # fmt: skip
    weights = budget.table(examples, classes, start)
    labeller = Labeller(weights)
    unknown = (examples.classes < 0) | examples.vague
    known = ~np.maximum.reduceat(unknown, examples.batch.offsets[:-1])
    if known.any():
        examples = replace(examples, repeats=examples.repeats * known)
        for part in _parts(examples, predicted_tags, budget.epochs(examples, start), seed):
            labeller.learn(part.batch, part.heads, part.classes)
    return budget.averaged(weights, examples, start)


def jackknifed_tags(examples: Examples, tagset: Tagset, seed: int, budget: Budget) -> Array:
    """Each sentence tagged by a model that has not seen it."""
    tags = []
    for held_out, rest in folds(examples):
        tagger = Tagger(train_tagger(examples.only(rest), tagset, seed, None, budget), tagset)
        tags.append(tagger.tag(untagged(examples.batch.select(held_out))).tags)
    return np.concatenate(tags)


def folds(examples: Examples) -> Iterator[tuple[Array, Array]]:
    """Held-out and other sentences. Folds are runs, so that a document mostly stays in one."""
    sentences = np.arange(examples.batch.size)
    for held_out in np.array_split(sentences, min(FOLDS, len(sentences))):
        yield held_out, np.setdiff1d(sentences, held_out) if len(sentences) > 1 else sentences


def untagged(batch: Batch) -> Batch:
    return batch.with_tags(np.zeros_like(batch.tags))


def hiding_chances(batch: Batch) -> Array:
    """For each word: see RARITY."""
    _, kinds, counts = np.unique(batch.words[:, Column.FORM], False, True, True)
    return RARITY / (RARITY + counts[kinds])


def with_noise(examples: Examples, chances: Array, rng: np.random.Generator) -> Batch:
    """Some sentences are recased, and each word's form is hidden with its chance."""
    batch = examples.recased(rng).batch
    words = batch.words.copy()
    hidden = rng.random(len(words)) < chances
    words[hidden, Column.FORM] = rng.integers(1 << 32, size=hidden.sum())
    return batch.with_words(words)


def _parts(
    examples: Examples, predicted_tags: Array | None, epochs: int, seed: int
) -> Iterator[Examples]:
    """All epochs' shuffled sentences with noise, a part at a time."""
    rng = np.random.default_rng(seed)
    chances = hiding_chances(examples.batch)
    for _ in range(epochs):
        order = rng.permutation(examples.epoch_sentences())
        for sentences in np.array_split(order, 1 + len(order) // _PART):
            rows, part = examples.batch.rows_of(sentences), examples.select(sentences)
            batch = with_noise(part, chances[rows], rng)
            if predicted_tags is not None:
                gold = np.repeat(rng.random(batch.size) < GOLD_SHARE, batch.lengths)
                batch = batch.with_tags(np.where(gold[:, None], batch.tags, predicted_tags[rows]))
            yield replace(part, batch=batch)
