"""One language's data, and the classes and arrays that training derives from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rcnnparse.decoders.tagset import Tagset
from rcnnparse.errors import InputError
from rcnnparse.formats.reading.wordlists import Entry, read_dictionary
from rcnnparse.model.collection import GENERAL
from rcnnparse.model.inventory import Inventory
from rcnnparse.model.model import Model
from rcnnparse.morphology.analyser import NO_MORPHOLOGY
from rcnnparse.sentence import Sentence
from rcnnparse.streams import batched
from rcnnparse.training.components.grammar import learn_grammar
from rcnnparse.training.components.morphology_classes import OutputClasses
from rcnnparse.training.config import Config
from rcnnparse.training.data.examples import Examples, examples_of, joined
from rcnnparse.training.data.inventories import inventory_of, tagset_of
from rcnnparse.training.data.silver import PART_WORDS, SavedModel, Silver, silver_trees
from rcnnparse.training.data.treebank import GoldTree, Treebank
from rcnnparse.ud.grammar import Grammar


@dataclass(frozen=True, eq=False)
class Language:
    code: str | None
    config: Config
    treebanks: list[Treebank]  # as they are annotated
    train: list[GoldTree]  # the same trees, under the conventions of the first treebank
    dev: list[GoldTree]
    dev_digest: str = ""  # one for each dev file, parted by spaces
    init: SavedModel | None = None  # the model that is fine-tuned
    silver: Sequence[Silver] = ()
    dictionary_file: str | None = None
    words: Sequence[str] = ()  # further ones for the tokenizer, the commonest first
    has_encoder: bool = False
    joint_upos: tuple[str, ...] = ()  # the tags of all the languages, if they share a network
    later: Sequence[GoldTree] = ()  # dev trees that are learnt too, once tuning is over

    @property
    def start(self) -> Model | None:
        return self.init and self.init.model

    @property
    def is_general(self) -> bool:
        """Whether it stands for any language that a joint model lacks."""
        return self.code == GENERAL

    def titled(self, text: str) -> str:
        """A line of the log."""
        return f"{self.code}: {text}" if self.joint_upos else text

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [tree.sentence for tree in self.train]

    @cached_property
    def whole_sentences(self) -> list[Sentence]:
        """Those with nothing made unknown, which show what the conventions allow."""
        return [tree.sentence for tree in self.train if tree.is_whole] or self.sentences

    @cached_property
    def inventory(self) -> Inventory:
        own = inventory_of([*self.train, *self.later], self.start.inventory if self.start else None)
        return replace(own, upos=self.joint_upos) if self.joint_upos else own

    @cached_property
    def grammar(self) -> Grammar | None:
        start, slips = self.start.grammar if self.start else None, self.config.data.slips
        grammar = learn_grammar(self.whole_sentences, self.inventory, start, slips)
        # A new language has none of the others' bad habits.
        return replace(grammar, exemptions={}) if grammar and self.is_general else grammar

    @cached_property
    def outputs(self) -> OutputClasses:
        sentences = [tree.sentence for tree in (*self.train, *self.later)]
        return OutputClasses(sentences, self.start.morphology if self.start else NO_MORPHOLOGY)

    @cached_property
    def tagset(self) -> Tagset:
        if self.joint_upos:
            return Tagset(np.array([[tag + 1, 0] for tag in range(len(self.joint_upos))], np.int32))
        trees = [*self.train, *self.later]
        batch = (self.examples_of(trees) if self.later else self.gold).batch
        whole = np.array([tree.is_whole for tree in trees])
        return tagset_of(batch, whole, self.start.tagset if self.start else None)

    @cached_property
    def dictionary(self) -> list[Entry]:
        if not self.dictionary_file:
            return []
        if "lemma" not in self.outputs.classes:
            raise InputError(f"{self.dictionary_file}: a dictionary needs a treebank with lemmas")
        return read_dictionary(self.dictionary_file, self.inventory.upos)

    @cached_property
    def gold(self) -> Examples:
        return self.examples_of(self.train)

    @cached_property
    def dev_examples(self) -> Examples:
        return self.examples_of(self.dev)

    @cached_property
    def examples(self) -> Examples:
        """The gold ones, each as often as it should come in an epoch, and then the silver ones."""
        gold, silver, data = self.gold.favouring_crossings(), self._silver[0], self.config.data
        if not silver:
            return gold
        ratio = sum(part.batch.word_count for part in silver) / gold.batch.word_count
        most = self.config.fine_tuning.replay_repeats if self.replay else data.gold_repeats
        repeats = min(max(round(ratio * data.gold_share / (1 - data.gold_share)), 1), most)
        return joined([replace(gold, repeats=gold.repeats * repeats), *silver])

    @cached_property
    def network_examples(self) -> Examples:
        return self.examples.first(self.config.data.network_words)

    @property
    def network_sentences(self) -> list[Sentence]:
        """For an encoder to read."""
        return (self.sentences + self._silver[1])[: self.network_examples.batch.size]

    @property
    def replay(self) -> Silver | None:
        return next((each for each in self.silver if each.is_replay), None)

    def examples_of(self, trees: list[GoldTree]) -> Examples:
        return examples_of(trees, self.inventory, self.outputs)

    @cached_property
    def _silver(self) -> tuple[list[Examples], list[Sentence]]:
        """Millions of words fit in memory as arrays, so only an encoder has them as sentences."""
        parts, sentences = [], []
        trees = silver_trees(self.silver, (tree.sentence for tree in (*self.train, *self.dev)))
        for part in batched(trees, lambda tree: len(tree.heads), PART_WORDS):
            parts.append(self.examples_of(part))
            sentences += [tree.sentence for tree in part if self.has_encoder]
        return parts, sentences
