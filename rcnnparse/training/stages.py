"""The stages of training, in order. Each leaves a checkpoint."""

from __future__ import annotations

import hashlib
import os
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from rcnnparse.decoders.batch import Column
from rcnnparse.decoders.labeller import Labeller
from rcnnparse.decoders.linear import ACTION_COUNT, LinearModel
from rcnnparse.decoders.tagger import Tagger
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.decoders.weights import Weights
from rcnnparse.formats.atomic import replace_on_success
from rcnnparse.model.file import model_to_bytes
from rcnnparse.model.model import Model
from rcnnparse.model.search import choose_search
from rcnnparse.model.sections import dense, sparse
from rcnnparse.parsing.engine import Engine
from rcnnparse.pretrained.textfile import read_embeddings, reduce_width
from rcnnparse.pretrained.transformer import TransformerVectors
from rcnnparse.pretrained.vectors import EncoderVectors, StaticVectors
from rcnnparse.rerank.arrays import Array
from rcnnparse.rerank.networks import Network
from rcnnparse.text.tokenizer import ENGLISH_RULES
from rcnnparse.training import base
from rcnnparse.training.checkpoints import Checkpoints
from rcnnparse.training.dev import DevSet
from rcnnparse.training.loop import fit
from rcnnparse.training.recipes import Materials, Recipe
from rcnnparse.training.treebank import Examples, GoldTree, examples_of, inventory_of, tagset_of
from rcnnparse.training.tuning import base_unit, best_alpha, tune

MAX_VECTOR_WIDTH = 128


@dataclass(frozen=True)
class TrainingJob:
    train: list[GoldTree]
    dev: list[GoldTree]
    recipe: Recipe
    embeddings: str | None = None
    encoder: str | None = None
    epochs: int | None = None
    seed: int = 0
    licence: str | None = None


class Stages:
    def __init__(self, job: TrainingJob, folder: Path, resume: bool, device: torch.device) -> None:
        self.job, self.device = job, device
        self.inventory = inventory_of(job.train)
        self.train = examples_of(job.train, self.inventory)
        self.dev = examples_of(job.dev, self.inventory)
        self.tagset = tagset_of(self.train.batch)
        self.epochs = job.epochs or job.recipe.epochs(self.train.batch.word_count)
        self.embeddings = read_embeddings(job.embeddings) if job.embeddings else None
        self.encoder = TransformerVectors(job.encoder, str(device)) if job.encoder else None
        self.checkpoints = Checkpoints(folder, self._fingerprint(), resume)

    def save(self, output: str | os.PathLike[str]) -> dict[str, Any]:
        """Run every stage and write the model. Returns its dev scores."""
        model = self.run()
        with replace_on_success(output) as file:
            file.write(model_to_bytes(model))
        self.checkpoints.remove()
        return model.about["dev_scores"]

    def run(self) -> Model:
        job, train, tagset, seed = self.job, self.train, self.tagset, self.job.seed
        classes = len(self.inventory.relations)
        _note(f"Training on {train.batch.size:,} sentences, {train.batch.word_count:,} words")
        tagger = self._weights(
            "tagger", tagset.width, lambda: base.train_tagger(train, tagset, seed)
        )
        tags = self.checkpoints.stage(
            "tags", lambda: {"tags": base.jackknifed_tags(train, tagset, seed)}
        )["tags"]
        parser = self._weights("parser", ACTION_COUNT, lambda: base.train_parser(train, tags, seed))
        labeller = self._weights(
            "labeller", classes, lambda: base.train_labeller(train, tags, classes, seed)
        )
        vectors, train_vectors, dev_vectors = self._vectors()
        dev = DevSet([gold.sentence for gold in job.dev], self.dev.with_vectors(dev_vectors))
        objective = job.recipe.objective(
            Materials(
                train.with_vectors(train_vectors), tagset, classes, self.embeddings, tags,
                partial(self._lists, tags), self.device, np.random.default_rng(seed),
            )
        )  # fmt: skip
        model = Model(
            self.inventory, tagset, Tagger(tagger, tagset),
            LinearModel(parser, base_unit(parser, self.dev)), Labeller(labeller),
            objective.twin.network, vectors, job.recipe.searches, about=self._about(),
            language=self._about()["language"],
            tokenizer=ENGLISH_RULES if _is_english(job.train) else None,
        )  # fmt: skip
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            judge = partial(self._judge, model, dev)
            network = fit(objective, self.epochs, seed, judge, self.checkpoints)
        model = tune(replace(model, network=network), dev)
        for name, scores in model.about["dev_scores"].items():
            _note(f"{name}: {_shown(scores['gold_tags'], scores['own_tags'])}")
        return model

    def _weights(self, name: str, classes: int, train: Callable[[], Weights]) -> Weights:
        return dense(self.checkpoints.stage(name, lambda: sparse(train())), classes)

    def _lists(self, tags: Array) -> list[Array]:
        lists = []
        for fold, (held_out, rest) in enumerate(base.folds(self.train)):
            compute = partial(base.held_out_lists, self.train, tags, held_out, rest, self.job.seed)
            saved = self.checkpoints.stage(f"lists{fold}", compute)
            trees = TreeLists(self.train.batch.select(held_out), saved["heads"], saved["first"])
            lists += [trees.of(sentence) for sentence in range(len(held_out))]
        return lists

    def _vectors(self) -> tuple[StaticVectors | EncoderVectors | None, Array | None, Array | None]:
        """The source of pretrained vectors, and those of the training and the dev words."""
        if self.encoder:
            train, dev = (
                self.encoder.cached([g.sentence.tokens for g in part], self.checkpoints.folder)
                for part in (self.job.train, self.job.dev)
            )
            sample = train[:: 1 + len(train) // 20_000].astype(np.float32)
            name = self.encoder.name
            source = EncoderVectors(
                os.path.abspath(name) if os.path.isdir(name) else name,
                {"mean": sample.mean(axis=0), "deviation": sample.std(axis=0) + 1e-3},
            )
            halves = np.empty(train.shape, np.float16)
            for start in range(0, len(train), 10_000):
                halves[start : start + 10_000] = source.standardised(train[start : start + 10_000])
            return source, halves, source.standardised(dev)
        if self.embeddings and self.job.recipe.takes_vectors:
            words, values = self.embeddings
            width = min(values.shape[1], MAX_VECTOR_WIDTH)
            table = StaticVectors.of(words, reduce_width(values, width))
            forms = (part.batch.words[:, Column.FORM] for part in (self.train, self.dev))
            return table, table.for_keys(next(forms)), table.for_keys(next(forms))
        return None, None, None

    def _judge(self, model: Model, dev: DevSet, network: Network, epoch: int) -> float:
        """Dev UAS, with gold and with own tags together."""
        engine = Engine(replace(model, network=network), uses_network=False)
        search = choose_search(model.searches, self.job.recipe.judged_in)
        encodings = dev.encodings(engine, search.mode)
        lists = [engine.candidates(encoded, search) for encoded in encodings]
        if search.mode == "rerank":
            search = replace(search, alpha=best_alpha(lists, dev.heads))
        gold, own = (
            dev.scores(dev.trees(engine, *run, search))
            for run in zip(encodings, lists, strict=True)
        )
        _note(f"Epoch {epoch}/{self.epochs}: {_shown(gold, own)}")
        return gold["uas"] + own["uas"]

    def _about(self) -> dict[str, Any]:
        job = self.job
        return {
            "language": "en" if _is_english(job.train) else None,
            "licence": job.licence,
            "training": {
                "sentences": self.train.batch.size,
                "words": self.train.batch.word_count,
                "epochs": self.epochs,
                "seed": job.seed,
                "embeddings": job.embeddings and os.path.basename(job.embeddings),
            },
        }

    def _fingerprint(self) -> str:
        job = self.job
        digest = hashlib.sha256(
            repr((job.recipe, job.encoder, self.epochs, job.seed, self.inventory)).encode()
        )
        for part in (self.train, self.dev):
            for array in _arrays_of(part):
                digest.update(array.tobytes())
        if self.embeddings:
            digest.update(self.embeddings[1].tobytes())
        return digest.hexdigest()


def _arrays_of(examples: Examples) -> tuple[Array, ...]:
    batch = examples.batch
    return batch.words, batch.tags, batch.offsets, examples.heads, examples.classes


def _is_english(treebank: list[GoldTree]) -> bool:
    """Whether the English tokenizer suits the treebank. No other language leans on these words."""
    counts = Counter(token.lower() for gold in treebank for token in gold.sentence.tokens)
    return counts["the"] + counts["and"] > 0.02 * counts.total()


def _shown(gold: dict[str, Any], own: dict[str, Any]) -> str:
    def pair(scores: dict[str, Any]) -> str:
        return f"UAS {scores['uas']:.2f}" + (f" LAS {scores['las']:.2f}" if scores["las"] else "")

    return f"dev {pair(gold)} with gold tags; {pair(own)} with own tags"


def _note(text: str) -> None:
    tqdm.write(text, file=sys.stderr)
