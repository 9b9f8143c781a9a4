"""A trained model in memory. It never changes, so threads may share it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rcnnparse.arrays import Array
from rcnnparse.decoders.labeller import Labeller
from rcnnparse.decoders.linear import LinearModel
from rcnnparse.decoders.tagger import Tagger
from rcnnparse.decoders.tagset import Tagset
from rcnnparse.model.inventory import Inventory
from rcnnparse.model.search import Search
from rcnnparse.morphology.analyser import NO_MORPHOLOGY, Morphology
from rcnnparse.pretrained.vectors import EncoderVectors, StaticVectors
from rcnnparse.rerank.networks import Network
from rcnnparse.text.tokenizer import Tokenizer
from rcnnparse.ud.grammar import Grammar

FORMAT_VERSION = 4


class Lowering(NamedTuple):
    """By how much log p(h | c) must rise for a word to leave its head for a crossing arc."""

    lifted: float  # if the word's label says that its arc was lifted
    plain: float


@dataclass(frozen=True, eq=False)
class Model:
    inventory: Inventory
    tagset: Tagset
    tagger: Tagger
    linear: LinearModel
    labeller: Labeller
    network: Network
    vectors: StaticVectors | EncoderVectors | None
    searches: tuple[Search, ...]  # a mode's default comes before its others
    lowers_arcs: bool = False  # whether lifted arcs are lowered again, so that arcs may cross
    calibration: Mapping[str, Array] = field(default_factory=dict)  # by the search's name
    about: Mapping[str, Any] = field(default_factory=dict)  # language, licence, dev scores, ...
    language: str | None = None
    tokenizer: Tokenizer | None = None  # None if the model needs its words split for it
    morphology: Morphology = NO_MORPHOLOGY
    grammar: Grammar | None = None  # None if the trees are held to no rules
    lowering: Lowering | None = None  # None if arcs are lowered by their labels alone
    markers: Mapping[str, str] = field(default_factory=dict)  # for the labels of enhanced graphs
    plain_marks: bool = True  # whether it knows each kind of dash and quote in just one form
    # Whether the perceptrons tag, or label, in every mode, as the network did no better on dev.
    base_tags: bool = False  # lemmas and features go with the tags
    base_labels: bool = False
    tagger_weight: float = 0.0  # of the perceptron's scores, added to the network's for tags
    labeller_weight: float = 0.0  # and for labels
    format_version: int = FORMAT_VERSION  # of the file that it came from
