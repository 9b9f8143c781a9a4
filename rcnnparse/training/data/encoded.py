"""A frozen encoder's vectors of the training words, computed once and kept in eight bits."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain

import numpy as np
from tqdm import tqdm

from rcnnparse.arrays import Array, Tensors
from rcnnparse.pretrained.adapters import adapters_digest
from rcnnparse.pretrained.transformer import TransformerVectors, depth_of
from rcnnparse.pretrained.vectors import EncoderVectors
from rcnnparse.sentence import Sentence
from rcnnparse.streams import batched, map_in_order
from rcnnparse.text.plain import plain_words
from rcnnparse.training.checkpoints import Checkpoints, Saved, digest
from rcnnparse.training.data.language import Language
from rcnnparse.training.job import Job
from rcnnparse.training.log import timed

# Callers may bring tokens with no spacing, so one training sentence in this many shows none.
UNSPACED_EVERY = 3
_PART_WORDS = 5000  # in one checkpoint
_SAMPLED_SENTENCES = 1000  # to which the standardisation is fitted


class Encoder:
    """Gives standardised vectors. A sentence is encoded once, and then known by its words."""

    def __init__(
        self, loaded: TransformerVectors, source: EncoderVectors, job: Job, checkpoints: Checkpoints
    ) -> None:
        self.source, self._loaded, self._checkpoints = source, loaded, checkpoints
        self._workers = 1 if job.device.startswith("cuda") else job.config.run.workers
        adapters = adapters_digest(source.adapters)
        self._key = digest(loaded.digest, adapters, job.device)
        # Each sentence's codes, and each dimension's step and lowest value.
        self._known: dict[tuple[str, ...], tuple[Array, Array, Array]] = {}

    @classmethod
    def open(cls, job: Job, source: object, checkpoints: Checkpoints) -> Encoder:
        """The very encoder of a `source`, or else the lower layers of the one that `job` names."""
        if isinstance(source, EncoderVectors):
            loaded = source.load(job.device)
            return cls(loaded, replace(source, reads_spacing=True), job, checkpoints)
        name = str(job.encoder)
        depth = math.ceil(job.config.network.encoder_depth * depth_of(name))
        loaded = TransformerVectors(name, job.device, depth)

        def standardising(mean: Array, deviation: Array) -> Encoder:
            source = EncoderVectors(
                os.path.abspath(name) if os.path.isdir(name) else name,
                {"mean": mean, "deviation": deviation}, depth, loaded.revision, loaded.digest,
            )  # fmt: skip
            return cls(loaded, source, job, checkpoints)

        sentences = job.languages[-1].sentences
        raw = standardising(np.zeros(1, np.float32), np.ones(1, np.float32))
        sample = raw.vectors(sentences[:: 1 + len(sentences) // _SAMPLED_SENTENCES])
        return standardising(sample.mean(axis=0), sample.std(axis=0) + 1e-3)

    def vectors(self, sentences: Sequence[Sentence]) -> Array:
        self.encode([sentences])
        found = np.empty((sum(map(len, sentences)), self._loaded.width), np.float32)
        for sentence, rows in zip(sentences, _by_sentence(found, sentences), strict=True):
            codes, step, lowest = self._known[sentence.tokens]
            np.add(np.multiply(codes, step, out=rows), lowest, out=rows)
        return found

    def for_training(self, languages: Sequence[Language]) -> Callable[[Array, object], Array]:
        """Encodes the training sentences, and gives the vectors of those with some numbers."""
        groups = [each.network_sentences for each in languages]
        self.encode(groups)
        sentences = list(chain(*groups))
        return lambda numbers, _rng: self.vectors([sentences[number] for number in numbers])

    def key_for(self, languages: Sequence[Language]) -> str:
        texts = (
            [(s.tokens, s.known_spaces()) for s in each.network_sentences] for each in languages
        )
        return digest(self._key, *map(digest, texts))

    def encode(self, groups: Sequence[Sequence[Sentence]]) -> None:
        """No checkpoint spans two groups, so a change to one leaves those of the others valid."""
        parts: list[list[Sentence]] = []
        seen: set[tuple[str, ...]] = set()
        for group in groups:
            unknown = (s for s in group if s.tokens not in self._known)
            new = {s.tokens: s for s in unknown if s.tokens not in seen}
            seen.update(new)
            parts += batched(new.values(), len, _PART_WORDS)
        if not parts:
            return
        coded = map_in_order(self._coded, parts, self._workers)
        with timed("Encoding", sum(map(len, seen))) if len(parts) > 2 else nullcontext():
            shown = tqdm(coded, "Encoding", len(parts), False, disable=None)
            for part, saved in zip(parts, shown, strict=True):
                step = saved["step"] / self.source.tensors["deviation"]
                lowest = self.source.standardised(saved["lowest"])
                for sentence, codes in zip(part, _by_sentence(saved["codes"], part), strict=True):
                    self._known[sentence.tokens] = codes, step, lowest

    def _coded(self, sentences: list[Sentence]) -> Tensors:
        tokens = [plain_words(sentence.tokens) for sentence in sentences]
        spaces = [s.known_spaces() if i % UNSPACED_EVERY else None for i, s in enumerate(sentences)]

        def compute() -> Saved:
            raw = self._loaded(tokens, spaces)
            lowest, step = raw.min(axis=0), np.ptp(raw, axis=0) / 255 + 1e-9
            codes = np.rint((raw - lowest) / step).astype(np.uint8)
            return {}, {"codes": codes, "step": step, "lowest": lowest}

        return self._checkpoints.stage("vectors", digest(self._key, tokens, spaces), compute)[1]


def _by_sentence(rows: Array, sentences: Sequence[Sentence]) -> list[Array]:
    return np.split(rows, np.cumsum([len(each) for each in sentences[:-1]], dtype=int))
