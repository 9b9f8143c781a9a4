"""Trains all of one language's model but the network, and assembles it. Each part is a stage."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from rcnnparse.arrays import Array, grouped, within
from rcnnparse.decoders.choices import Chooser
from rcnnparse.decoders.dp import DpDecoder
from rcnnparse.decoders.labeller import Labeller
from rcnnparse.decoders.linear import ACTION_COUNT, LinearModel
from rcnnparse.decoders.tagger import Tagger
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.decoders.weights import Weights
from rcnnparse.lang.codes import language_code
from rcnnparse.model.model import Model
from rcnnparse.model.sections import dense, sparse
from rcnnparse.morphology.analyser import NO_MORPHOLOGY, Morphology
from rcnnparse.pretrained.vectors import EncoderVectors, StaticVectors
from rcnnparse.rerank.networks import Network
from rcnnparse.sentence import Sentence
from rcnnparse.text.tokenizer import Tokenizer, rule_tokenizer
from rcnnparse.textfiles import read_text
from rcnnparse.training.checkpoints import Checkpoints, Saved, digest
from rcnnparse.training.components import perceptrons
from rcnnparse.training.components.morphology import fit_morphology
from rcnnparse.training.data.language import Language
from rcnnparse.training.data.silver import files_of
from rcnnparse.training.job import Job
from rcnnparse.training.log import timed
from rcnnparse.training.network.resizing import grown_tagger
from rcnnparse.training.tokenizer.learning import FULL, SMALL, train_tokenizer
from rcnnparse.training.tuning.searches import searches_for
from rcnnparse.training.tuning.tuner import base_unit
from rcnnparse.ud.enhanced.markers import learn_markers

# From so many words, a treebank gives a better tokenizer than one that is for any language.
OWN_TOKENIZER_WORDS = 3000
# A network that sees so many times the gold words knows more morphology than their perceptrons.
TRUSTED_SILVER = 6
LIST_SIZE = 64  # k, Table 2
LIST_BEAM = 32


class Perceptrons(NamedTuple):
    tagger: Tagger
    tags: Array  # of the training words, from taggers that have not seen them
    linear: LinearModel
    labeller: Labeller


class Parts:
    def __init__(self, job: Job, language: Language, checkpoints: Checkpoints) -> None:
        self.job, self.language, self.checkpoints = job, language, checkpoints
        self.config, self.start, self.seed = language.config, language.start, job.seed
        self.examples = language.examples.first(self.config.data.perceptron_words)

    def model(self, network: Network, vectors: StaticVectors | EncoderVectors | None) -> Model:
        """Whole, but not yet tuned."""
        language, start, tuning = self.language, self.start, self.config.tuning
        tagger, _, linear, labeller = self.perceptrons
        tokenizer, tokenizer_scores = self.tokenizer()
        markers = learn_markers(language.whole_sentences, start.markers if start else {})
        return Model(
            language.inventory, language.tagset, tagger, linear, labeller, network, vectors,
            searches_for(network.kind, tuning),
            about={**self._about(), "tokenizer": tokenizer_scores},
            language=self._code, tokenizer=tokenizer, morphology=self.morphology(),
            grammar=language.grammar, markers=markers,
            tagger_weight=tuning.blend,
            labeller_weight=start.labeller_weight if start else tuning.blend,
        )  # fmt: skip

    @cached_property
    def perceptrons(self) -> Perceptrons:
        examples, start, config, seed = self.examples, self.start, self.config, self.seed
        tagset, classes = self.language.tagset, len(self.language.inventory.relations)
        old = start and grown_tagger(start.tagger, start.tagset, tagset)

        def weights(
            name: str, classes: int, train: Callable[..., Weights], *inputs: Any
        ) -> Weights:
            budget = getattr(config, name)
            saved = self._stage(name, lambda: ({}, sparse(train(*inputs, budget))), budget)
            return dense(saved[1], classes)

        def predicted_tags() -> Saved:
            if old:
                return {}, {"tags": old.tag(perceptrons.untagged(examples.batch)).tags}
            return {}, {"tags": perceptrons.jackknifed_tags(examples, tagset, seed, config.tagger)}

        table = weights(
            "tagger", tagset.width, perceptrons.train_tagger, examples, tagset, seed, old
        )
        tagger = Tagger(table, tagset, old.slots if old else None)
        tags = self._stage("tags", predicted_tags)[1]["tags"]
        # Unknown tags are filled in, as parsing will have them.
        tagged = examples.with_tags(tagger.tag(examples.batch).tags)
        parser = weights(
            "parser", ACTION_COUNT, perceptrons.train_parser, tagged, tags, seed,
            start and start.linear.weights,
        )  # fmt: skip
        labeller = weights(
            "labeller", classes, perceptrons.train_labeller, tagged, tags, classes, seed,
            start and start.labeller.weights,
        )  # fmt: skip
        unit = start.linear.unit if start else base_unit(parser, self.language.dev_examples)
        return Perceptrons(tagger, tags, LinearModel(parser, unit), Labeller(labeller))

    def kbest_lists(self) -> list[Array]:
        """Each training sentence's, from a parser that has not seen it."""
        examples, budget, tags = self.examples, self.config.parser, self.perceptrons.tags

        def of_fold(held_out: Array, rest: Array) -> Saved:
            linear = self.start and self.start.linear
            linear = linear or LinearModel(
                perceptrons.train_parser(examples.only(rest), tags, self.seed, None, budget)
            )
            batch = examples.batch.with_tags(tags).select(held_out)
            found = DpDecoder(linear, LIST_BEAM).decode(batch, LIST_SIZE)
            return {}, {"heads": found.heads, "first": found.first}

        lists: list[Array] = []
        for fold in perceptrons.folds(examples):
            _, saved = self._stage("lists", partial(of_fold, *fold), budget, *fold)
            trees = TreeLists(examples.batch.select(fold[0]), saved["heads"], saved["first"])
            lists += map(trees.of, range(len(fold[0])))
        return lists

    def morphology(self) -> Morphology:
        """From the gold trees alone, so that the lexicon holds none of a teacher's mistakes."""
        language, start = self.language, self.start
        is_joint, tagger = bool(language.joint_upos), self.perceptrons.tagger
        is_new = bool(start and start.about.get("any_language")) and not language.is_general
        library = self._code if is_joint or is_new else None

        def fit() -> Saved:
            gold = language.gold.with_tags(tagger.tag(language.gold.batch).tags)
            found = fit_morphology(
                language.sentences, gold, language.outputs, language.inventory, language.dictionary,
                start.morphology if start else NO_MORPHOLOGY, self.seed, self.config.morphology,
                library, is_new,
            )  # fmt: skip
            tensors = grouped("tables", found.tensors)
            for name, chooser in found.choosers.items():
                tensors |= grouped(name, sparse(chooser.weights))
            return {"classes": found.classes}, tensors

        if not language.outputs.classes:
            return NO_MORPHOLOGY
        inputs = _cells(language.sentences), language.gold.tensors(), language.dictionary, library
        header, saved = self._stage("morphology", fit, self.config.morphology, *inputs)
        classes, tables = header["classes"], within(saved, "tables")
        seen = 0 if language.replay else language.examples.batch.word_count
        if is_joint or seen > TRUSTED_SILVER * language.gold.batch.word_count:
            tables = {**tables, "trusts_network": np.ones(1, np.int32)}
        choosers = {
            name: Chooser(dense(within(saved, name), len(classes[name]))) for name in classes
        }
        return Morphology(classes, tables, choosers)

    def tokenizer(self) -> tuple[Tokenizer | None, dict[str, float]]:
        """With its dev scores."""
        language, start, data = self.language, self.start, self.config.data
        if start and self._keeps_tokenizer(start):
            return start.tokenizer, start.about.get("tokenizer", {})
        train, *further = ([tree.sentence for tree in each.trees] for each in language.treebanks)
        dev = [tree.sentence for tree in language.dev if tree.is_whole or language.is_general]
        if self._code and rule_tokenizer(language_code(self._code)):  # rules set the conventions
            train, further = language.whole_sentences, []
        if language.is_general:
            train, dev = _plainly_written(train), _plainly_written(dev)
        forms = sorted({e.form.lower() for e in language.dictionary}, key=lambda w: (len(w), w))
        words, budget = [*language.words, *_words_of(data.text), *forms], self.config.tokenizer
        if language.words and budget == SMALL:  # where words must be listed, there is more to learn
            budget = FULL._replace(words=0)

        options = self._code, self.seed, words, budget

        def fit() -> Saved:
            with timed(language.titled("Tokenizer"), sum(map(len, train))):
                found, scores = train_tokenizer(train, dev, *options, further)
            header = {"settings": found and found.settings, "scores": scores}
            return header, found.tensors if found else {}

        key = digest(*map(_cells, (train, dev, *further)), *options)
        header, tensors = self.checkpoints.stage("tokenizer", key, fit)
        return header["settings"] and Tokenizer(header["settings"], tensors), header["scores"]

    @cached_property
    def key(self) -> str:
        """Stands for what all the perceptrons depend on."""
        language, start = self.language, self.language.init and self.language.init.digest
        inputs = self.examples.tensors(), language.tagset.pairs, language.inventory
        return digest(*inputs, astuple(self.config.tagger), start, self.seed)

    def _stage(self, name: str, compute: Callable[[], Saved], *inputs: object) -> Saved:
        def with_time() -> Saved:
            examples = self.language.gold if name == "morphology" else self.examples
            with timed(self.language.titled(name.capitalize()), examples.batch.word_count):
                return compute()

        return self.checkpoints.stage(name, digest(self.key, *inputs), with_time)

    @property
    def _code(self) -> str | None:
        if self.language.is_general:
            return None
        return self.language.code or (self.start.language if self.start else None)

    def _keeps_tokenizer(self, start: Model) -> bool:
        codes = {language_code(each) for each in (self._code, start.language) if each}
        knows_more = self.language.gold.batch.word_count >= OWN_TOKENIZER_WORDS or any(
            sentence.multiword for sentence in self.language.whole_sentences
        )
        is_outgrown = start.about.get("any_language") and knows_more
        return bool(start.tokenizer) and len(codes) < 2 and not is_outgrown

    def _about(self) -> dict[str, Any]:
        job, language, gold = self.job, self.language, self.language.gold.batch
        names = [each.name for each in language.treebanks if language.joint_upos and self._code]
        return {
            "licence": job.licence or (self.start.about.get("licence") if self.start else None),
            "any_language": language.is_general,
            "config": self.config.record(),
            "training": {
                "treebanks": " ".join(names) or None,
                "sentences": gold.size,
                "words": gold.word_count,
                "epochs": job.epoch_count,
                "adapt": job.adapt or None,
                "seed": job.seed,
                "embeddings": job.embeddings and job.embeddings.name,
                "init": language.init and os.path.basename(language.init.name),
                "teacher": ", ".join(os.path.basename(s.name) for s in language.silver) or None,
                "taught_words": language.examples.batch.word_count - gold.word_count or None,
                "dev_digest": language.dev_digest,
            },
        }


def _cells(sentences: Sequence[Sentence]) -> list[object]:
    """What tokenizers and lemmatisers read, to be digested."""
    return [
        (s.tokens, s.upos, s.lemmas, s.feats, s.misc, s.comments, s.multiword) for s in sentences
    ]


def _words_of(paths: Sequence[str]) -> list[str]:
    """Commonest first. A word that is seen once is too often a typo."""
    counts: Counter[str] = Counter()
    for file in (file for path in paths for file in files_of(path, "text")):
        counts.update(re.findall(r"[^\W\d_]+", "".join(read_text(file)).lower()))
    return [word for word, count in counts.most_common() if count > 1]


def _plainly_written(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Those that teach no contraction, and no word with a space, to a language that has none."""
    return [s for s in sentences if not s.multiword and " " not in "".join(s.tokens)]
