"""Runs searches on the dev set, and tells a real gain from noise."""

from dataclasses import replace

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.model import Model
from rcnnparse.model.search import Search
from rcnnparse.parsing.finishing.finisher import Finisher, chosen
from rcnnparse.parsing.search.encoded import Encoded
from rcnnparse.parsing.search.engine import Engine
from rcnnparse.rerank.mixture import mixture
from rcnnparse.training.data.dev import DevSet

# In standard errors. A setting that was picked from many needs more than one of just two.
SURE, LIKELY = 2.0, 1.28
# A sentence's two parses say much the same. So from this size on, every other sentence is tried
# with gold tags and the rest with the model's own, in half the time.
_WORDS_TO_ALTERNATE = 10_000


def is_real_gain(before: Array, after: Array, level: float = SURE) -> bool:
    """A paired test on each sentence's errors, since those of one sentence come together."""
    gains = (before - after).astype(float)
    return bool(gains.sum() > level * np.sqrt(np.square(gains).sum()))


def per_sentence(batch: Batch, wrong: Array) -> Array:
    return np.add.reduceat(wrong.astype(int), batch.offsets[:-1])


class Trials:
    """Errors are counted for each sentence, with gold tags and with the model's own together."""

    def __init__(self, engine: Engine, dev: DevSet, mode: str) -> None:
        self._engine, self._gold = engine, dev.examples
        self._both = self._encodings = dev.encodings(engine, mode)
        batch = self._gold.batch
        self.word_count = batch.word_count
        if self.word_count >= _WORDS_TO_ALTERNATE:
            given = np.repeat(np.arange(batch.size) % 2 == 0, batch.lengths)
            tags = batch.tags * given[:, None]
            self._encodings = [engine.encode_batch(batch.with_tags(tags), mode)]
        self._lists: dict[Search, list[TreeLists]] = {}
        # A lifted arc's class has the same label as the plain one. The last is for unknown classes.
        _, labels = np.unique(engine.model.inventory.labels, return_inverse=True)
        self._labels = np.append(labels, -1)

    def runs(self, search: Search) -> list[tuple[Encoded, TreeLists]]:
        """The candidates for the whole dev set with gold tags, and with the model's own."""
        if self._encodings is self._both:
            return self._tried(search)
        return [(each, self._engine.candidates(each, search)) for each in self._both]

    def wrong_heads(self, search: Search) -> Array:
        wrong = [trees.errors(self._gold.heads) for _, trees in self._best(search)]
        return np.sum(wrong, axis=0)

    def wrong_arcs(self, search: Search) -> Array:
        """Words with the wrong head or the wrong label."""
        return self._wrong_arcs(self._engine.model, self._best(search), search)

    def wrong_labels(self, model: Model) -> Array:
        """On the gold trees, of a model that differs from the engine's only in how it labels."""
        gold = [(each, TreeLists.single(each.batch, self._gold.heads)) for each in self._encodings]
        return self._wrong_arcs(model, gold, model.searches[0])

    def uas_gain(self, before: Search, after: Search) -> float:
        fewer = self.wrong_heads(before).sum() - self.wrong_heads(after).sum()
        return 100 * fewer / (self.word_count * len(self._encodings))

    def _tried(self, search: Search) -> list[tuple[Encoded, TreeLists]]:
        # Pure re-ranking has the same lists at any α.
        key = replace(search, alpha=0) if search.mode == "rerank" and not search.guided else search
        if key not in self._lists:
            self._lists[key] = [self._engine.candidates(each, search) for each in self._encodings]
        return list(zip(self._encodings, self._lists[key], strict=True))

    def _best(self, search: Search) -> list[tuple[Encoded, TreeLists]]:
        runs = self._tried(search)
        return [(each, lists.top(mixture(lists, search.alpha), 1)) for each, lists in runs]

    def _wrong_arcs(
        self, model: Model, runs: list[tuple[Encoded, TreeLists]], search: Search
    ) -> Array:
        wrong, finisher = [], Finisher(model)
        for encoded, trees in runs:
            classes = finisher.analysed(chosen((), encoded, trees, search)).classes
            wrong_label = self._labels[classes] != self._labels[self._gold.classes]
            wrong.append(per_sentence(trees.batch, wrong_label | (trees.heads != self._gold.heads)))
        return np.sum(wrong, axis=0)
