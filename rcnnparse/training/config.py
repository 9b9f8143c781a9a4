"""The hyperparameters of training. A TOML file or a mapping overrides them, table by table."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from rcnnparse.errors import InputError
from rcnnparse.extras import require
from rcnnparse.rerank.twins import binary, paper
from rcnnparse.rerank.twins.context import Dropout, Sizes
from rcnnparse.training.components import morphology
from rcnnparse.training.components.grammar import TOLERANCE
from rcnnparse.training.components.perceptrons import CLASSIFIER, PARSER, Budget
from rcnnparse.training.tokenizer import learning

Section = TypeVar("Section")
Table = Mapping[str, Any]


@dataclass(frozen=True)
class Run:
    """How the machine is used. A model does not record this."""

    cache: str | None = None  # a folder that keeps every stage by its inputs, for later runs
    workers: int = min(os.cpu_count() or 1, 8)  # processes or threads, for independent work
    threads: int | None = None  # of torch; by default it leaves the workers a core, but to adapt


@dataclass(frozen=True)
class Data:
    """A limit is on one language. Training words count from its first treebank's first tree."""

    network_words: int | None = None
    perceptron_words: int | None = None
    dev_words: int | None = None
    general_words: int = 8000  # that a joint model's general language takes of each other one
    general_dev_words: int = 150
    subtypes: tuple[str, ...] = ()  # such as "acl:relcl": learnt though the first treebank lacks it
    text: tuple[str, ...] = ()  # raw text files, whose words help to mend hyphens at line ends
    slips: float = TOLERANCE  # the share of its cases that may break one of UD's rules
    gold_share: float = 0.25  # beside silver data, gold trees repeat until they fill this much
    gold_repeats: int = 4  # at most


@dataclass(frozen=True)
class NetworkTraining:
    words_to_see: int = 7_200_000  # gives the number of epochs, unless that is given
    fewest_epochs: int = 8
    most_epochs: int = 40
    epoch_words: int | None = None  # drawn anew for each epoch; by default, all
    batch_words: int | None = None  # by default it grows with the data
    size_power: float = 0.6  # a language's share of an epoch goes with this power of its size
    rate: float = 3e-3
    decay: float = 0.05
    rotated: bool = True  # whether dense layers get `RotatedAdamW`'s steps
    beam: int = 6  # the rivals of each gold tree
    tagged_share: float = 0.4  # of sentences show their tags, and so teach nothing about tagging
    # p(h | c) soon knows the training trees by heart. Counting it for less between whole trees
    # leaves the unit something to learn.
    chance_weight: float = 0.2
    # Whole trees cannot fix the level of the unit's scores, and as it drifts, hypotheses with
    # different numbers of arcs stop being comparable. This penalty holds right arcs near 0.
    anchor: float = 0.03
    crossing_weight: float = 3.0  # of a crossing arc in the softmax of true heads; others have 0.5
    recursive: bool = True  # False holds W and U at zero, for the ablation
    word_size: int = paper.WORD_SIZE  # of the paper's and the binary network
    encoder_depth: float = 2 / 3  # the top layers serve the encoder's own task, and not syntax


@dataclass(frozen=True)
class Adapting:
    rank: int = 16
    frozen_share: float = 0.25  # of the layers; a gradient need not travel through the lowest
    rate: float = 7e-4
    network_rate: float = 0.4  # as a share of `network.rate`
    epoch_words: int | None = None
    batch_words: int | None = None  # by default half the network's, to get enough steps


@dataclass(frozen=True)
class Closing:
    """Last epochs of a joint model, which settle each language on its first treebank's conventions.

    The encoder is frozen again, so a word costs an eighth of what it does while adapting.
    """

    epochs: int | None = None
    rate: float = 0.7  # as a share of `network.rate`
    first_share: float = 0.4  # the first treebank repeats until it fills this much of its language
    weight: float = 1.0  # multiplies a language's share of an epoch


@dataclass(frozen=True)
class Rounding:
    """Fewer bits make a file that compresses better, but lose the small steps of fine-tuning."""

    feature_bits: int = 8  # of the embeddings of forms and affixes
    class_bits: int = 8  # of the vectors of features and lemma rules


@dataclass(frozen=True)
class FineTuning:
    rate: float = 0.3  # as a share of `network.rate`
    noise: float = 0.45  # as a share of each dropout rate
    # The weights end this far along the way that training took them, which is better on the old
    # domain and on the new (Wortsman et al. 2022).
    interpolation: float = 0.7
    replay_repeats: int = 32  # in place of `data.gold_repeats`
    replay_held_out: int = 250  # sentences that are not replayed, and show what was forgotten


@dataclass(frozen=True)
class Tuning:
    full: bool = True  # whether each language's dev set settles its searches and who tags
    pooled_languages: int = 0  # whose dev sets together choose each α for all
    # The searches that the context network steers, until then:
    alpha: float = 0.5
    beam: int = 8
    threshold: float = 4.0
    blend: float = 0.0  # the perceptrons' weight beside the network, for tags and labels


@dataclass(frozen=True)
class Config:
    run: Run = field(default_factory=Run)
    data: Data = field(default_factory=Data)
    sizes: Sizes = field(default_factory=Sizes)
    dropout: Dropout = field(default_factory=Dropout)
    network: NetworkTraining = field(default_factory=NetworkTraining)
    adapting: Adapting = field(default_factory=Adapting)
    closing: Closing = field(default_factory=Closing)
    rounding: Rounding = field(default_factory=Rounding)
    fine_tuning: FineTuning = field(default_factory=FineTuning)
    tagger: Budget = CLASSIFIER
    parser: Budget = PARSER
    labeller: Budget = CLASSIFIER
    morphology: Budget = morphology.BUDGET
    tokenizer: learning.Budget = learning.FULL
    tuning: Tuning = field(default_factory=Tuning)
    languages: Table = field(default_factory=dict)  # by code, tables for that language alone
    about: Table = field(default_factory=dict)  # further facts for the model to record

    def for_language(self, code: str | None) -> Config:
        return overridden(self, self.languages.get(code or "", {}), f"languages.{code}.")

    def record(self) -> dict[str, Any]:
        """As a model stores it: without the machine's settings and folders."""
        tables = {name: _values(section) for name, section in vars(self).items() if name != "run"}
        tables["data"]["text"] = list(map(os.path.basename, self.data.text))
        return tables


_SMALL_CLASSIFIER = vars(Budget(16, 19, 2, 30_000, 8, 500_000))
_EIGHT_EPOCHS = {"fewest_epochs": 8, "most_epochs": 8}
# How the defaults change with the kind of run, before the user's config applies.
PRESETS: dict[str, Table] = {
    "context": {},
    "paper": {"network": {"rate": 0.1, **_EIGHT_EPOCHS}, "fine_tuning": {"rate": 0.09}},
    "binary": {
        "network": {"rate": 0.03, "word_size": binary.WORD_SIZE, **_EIGHT_EPOCHS},
        "fine_tuning": {"rate": 0.09},
    },
    "encoder": {  # which has seen the context already, so fewer epochs follow it
        "sizes": {
            "vectors": 384, "lstm": 256, "hidden": 384, "arc": 128, "label": 128,
            "true_heads": True,
        },
        "dropout": {"word": 0.4, "vector": 0.05},
        "network": {"rate": 2e-3, "chance_weight": 1, "anchor": 0.1, "words_to_see": 2_000_000},
        "tuning": {"beam": 32, "threshold": 8.0},  # beside a transformer, any search is cheap
    },
    "joint": {  # the network decides nearly everything, so each language's own parts are small
        # UD's treebanks mean to keep its rules, and a model would spread their slips.
        "data": {"dev_words": 5000, "slips": 0.1},
        "network": {"words_to_see": 8_000_000, "fewest_epochs": 3, "tagged_share": 0.2},
        "tagger": _SMALL_CLASSIFIER,
        "parser": vars(Budget(48, 21, 10, 140_000, 10, 1_000_000)),
        "labeller": _SMALL_CLASSIFIER,
        "morphology": vars(Budget(16, 18, 1, 25_000, 8, 4_000_000)),
        "tokenizer": learning.SMALL._asdict(),
        "tuning": {"full": False, "pooled_languages": 13, "blend": 0.013},
        "languages": {"multi": {"data": {"perceptron_words": 50_000}}},
    },
    "fine-tuning": {
        "network": {
            "words_to_see": 300_000, "fewest_epochs": 3, "most_epochs": 20, "rotated": False,
        },
    },
    # A model for any language has nothing of this one to forget.
    "new language": {"fine_tuning": {"noise": 1, "interpolation": 1}},
}  # fmt: skip
# Any other number must be above 0.
_MAY_BE_ZERO = {
    "decay", "anchor", "size_power", "frozen_share", "slips", "pooled_languages", "alpha", "blend",
    "noise", "replay_held_out", "words", *vars(Dropout()),
}  # fmt: skip
_BELOW_ONE = {"frozen_share", "gold_share", *vars(Dropout())}
_UP_TO_ONE = {
    "slips", "alpha", "blend", "noise", "interpolation", "encoder_depth", "first_share",
    "tagged_share",
}  # fmt: skip
_VECTORISED, _LANES = {"arc", "unit"}, 16
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def load_config(source: str | os.PathLike[str] | Table | None, *presets: str) -> Config:
    """The defaults, as the named presets and then the file or mapping change them."""
    config = Config()
    for name in presets:
        config = overridden(config, PRESETS[name])
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "config"
    try:
        if isinstance(source, str | os.PathLike):
            toml = require("tomlkit", "torch", "A config file")
            source = toml.parse(Path(source).read_text("utf-8-sig")).unwrap()
        config = overridden(config, {} if source is None else source)
        for code in config.languages:
            config.for_language(code)
    except (OSError, ValueError, InputError) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', error)}") from error
    return config


def overridden(section: Section, changes: Table, place: str = "") -> Section:
    if not isinstance(changes, Mapping):
        raise InputError(f"{place.rstrip('.') or 'it'} must be a table, not {changes!r}")
    values = _values(section)
    if isinstance(section, Mapping):
        return values | changes  # type: ignore[return-value,operator]
    kinds = get_type_hints(type(section))
    for key, value in changes.items():
        if key not in values:
            raise InputError(f"unknown key {place}{key}; choose {', '.join(values)}")
        if is_dataclass(old := values[key]) or isinstance(old, Mapping) or hasattr(old, "_fields"):
            values[key] = overridden(old, value, f"{place}{key}.")
        else:
            values[key] = _checked(place, key, value, kinds[key])
    return type(section)(**values)


def _values(section: Any) -> dict[str, Any]:
    if hasattr(section, "_asdict"):
        return section._asdict()
    return dict(vars(section) if is_dataclass(section) else section)


def _checked(place: str, key: str, value: Any, hint: Any) -> Any:
    kind, *others = get_args(hint) or [hint]
    if get_origin(hint) is tuple:
        if not isinstance(value, list | tuple):
            raise InputError(f"{place}{key} must be a list, not {value!r}")
        return tuple(_checked(place, key, each, kind) for each in value)
    if value is None and others:
        return None
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if type(value) is not kind and (kind, type(value)) != (float, int):
        raise InputError(f"{place}{key} must be {_KINDS[kind]}, not {value!r}")
    if kind in (int, float):
        is_share = kind is float and key in _BELOW_ONE | _UP_TO_ONE
        too_high = is_share and (value > 1 or (value == 1 and key in _BELOW_ONE))
        may_be_zero = key in _MAY_BE_ZERO and place != "sizes."
        odd_bits = place.endswith("rounding.") and not 2 <= value <= 8
        if too_high or odd_bits or not (value > 0 or (value == 0 and may_be_zero)):
            raise InputError(f"{place}{key} is out of range: {value!r}")
    if place.endswith("sizes.") and key in _VECTORISED and value % _LANES:
        raise InputError(f"{place}{key} must be a multiple of {_LANES}, not {value}")
    return kind(value)
