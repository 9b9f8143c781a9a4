"""Trains the linear models: tagger, parser and labeller."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from rcnnparse.decoders.batch import Batch, Column
from rcnnparse.decoders.dp import DpDecoder
from rcnnparse.decoders.labeller import Labeller
from rcnnparse.decoders.linear import ACTION_COUNT, LinearModel
from rcnnparse.decoders.perceptron import ParserTrainer
from rcnnparse.decoders.tagger import Tagger
from rcnnparse.decoders.tagset import Tagset
from rcnnparse.decoders.weights import Weights
from rcnnparse.rerank.arrays import Array
from rcnnparse.training.treebank import Examples

FOLDS = 4
LIST_SIZE = 64  # k, Table 2
LIST_BEAM = 32

TRAINING_BEAM = 8
MARGIN = 80  # for each wrong arc
PARSER_EPOCHS, CLASSIFIER_EPOCHS = 14, 8
# How many weights are kept; each costs two bytes in the model file.
PARSER_WEIGHTS, CLASSIFIER_WEIGHTS = 2_000_000, 500_000
# A word seen n times is hidden with chance RARITY / (RARITY + n), to prepare for unseen ones.
RARITY = 0.5
# The share of sentences that keep their gold tags in an epoch: one model serves both kinds.
GOLD_SHARE = 0.4


def train_tagger(examples: Examples, tagset: Tagset, seed: int) -> Weights:
    weights = Weights(_table_bits(examples, 32, 23), tagset.width)
    tagger = Tagger(weights, tagset)
    for epoch in _epochs(examples, None, CLASSIFIER_EPOCHS, seed, "Tagger"):
        tagger.learn(epoch.batch)
    return weights.averaged(CLASSIFIER_WEIGHTS)


def train_parser(examples: Examples, predicted_tags: Array, seed: int) -> Weights:
    weights = Weights(_table_bits(examples, 64, 24), ACTION_COUNT)
    trainer = ParserTrainer(LinearModel(weights), TRAINING_BEAM, MARGIN)
    for epoch in _epochs(examples, predicted_tags, PARSER_EPOCHS, seed, "Base parser"):
        trainer.learn(epoch.batch, epoch.heads)
    return weights.averaged(PARSER_WEIGHTS)


def train_labeller(examples: Examples, predicted_tags: Array, classes: int, seed: int) -> Weights:
    weights = Weights(_table_bits(examples, 32, 23), classes)
    labeller = Labeller(weights)
    for epoch in _epochs(examples, predicted_tags, CLASSIFIER_EPOCHS, seed, "Labeller"):
        labeller.learn(epoch.batch, epoch.heads, epoch.classes)
    return weights.averaged(CLASSIFIER_WEIGHTS)


def jackknifed_tags(examples: Examples, tagset: Tagset, seed: int) -> Array:
    """Each sentence tagged by a model that has not seen it."""
    tags = []
    for held_out, rest in folds(examples):
        tagger = Tagger(train_tagger(examples.select(rest), tagset, seed), tagset)
        tags.append(tagger.tag(untagged(examples.batch.select(held_out))).tags)
    return np.concatenate(tags)


def held_out_lists(
    examples: Examples, predicted_tags: Array, held_out: Array, rest: Array, seed: int
) -> dict[str, Array]:
    """One fold's k-best lists, from a parser that has not seen it: on its own training data the
    base parser is nearly perfect, and would give the network nothing to learn."""
    rest_tags = predicted_tags[examples.batch.rows_of(rest)]
    model = LinearModel(train_parser(examples.select(rest), rest_tags, seed))
    batch = examples.batch.with_tags(predicted_tags).select(held_out)
    lists = DpDecoder(model, LIST_BEAM).decode(batch, LIST_SIZE)
    return {"heads": lists.heads, "first": lists.first}


def folds(examples: Examples) -> Iterator[tuple[Array, Array]]:
    """Held-out and other sentences. Folds are runs, so that a document mostly stays in one."""
    sentences = np.arange(examples.batch.size)
    for held_out in np.array_split(sentences, min(FOLDS, len(sentences))):
        yield held_out, np.setdiff1d(sentences, held_out) if len(sentences) > 1 else sentences


def untagged(batch: Batch) -> Batch:
    return batch.with_tags(np.zeros_like(batch.tags))


def _table_bits(examples: Examples, slots_per_word: int, most_bits: int) -> int:
    return int(np.clip((examples.batch.word_count * slots_per_word).bit_length(), 16, most_bits))


def _epochs(
    examples: Examples, predicted_tags: Array | None, count: int, seed: int, name: str
) -> Iterator[Examples]:
    rng = np.random.default_rng(seed)
    batch = examples.batch
    hide = _rare_word_hider(batch)
    for _ in tqdm(range(count), desc=name, unit="epoch", leave=False, disable=None):
        noisy = batch.with_words(hide(rng))
        if predicted_tags is not None:
            gold = np.repeat(rng.random(batch.size) < GOLD_SHARE, batch.lengths)
            noisy = noisy.with_tags(np.where(gold[:, None], batch.tags, predicted_tags))
        shuffled = replace(examples, batch=noisy).select(rng.permutation(batch.size))
        # In parts, so that Ctrl-C need not wait for a whole epoch.
        for part in np.array_split(np.arange(batch.size), 1 + batch.size // 2000):
            yield shuffled.select(part)


def _rare_word_hider(batch: Batch) -> Callable[[np.random.Generator], Array]:
    forms = batch.words[:, Column.FORM]
    _, kinds, counts = np.unique(forms, return_inverse=True, return_counts=True)
    chances = RARITY / (RARITY + counts[kinds])

    def hide(rng: np.random.Generator) -> Array:
        words = batch.words.copy()
        hidden = rng.random(len(words)) < chances
        words[hidden, Column.FORM] = rng.integers(1 << 32, size=hidden.sum())
        return words

    return hide
