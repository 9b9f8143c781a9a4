"""A sentence under review, and how CoNLL-U records its pins, doubts and status."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, repeat
from operator import attrgetter
from typing import Any, NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.formats.keyed import comment_value, without_comments
from rcnnparse.sentence import Multiword, Sentence, is_spaced

ACCEPTED, EDITED = "accepted", "edited"
# The fields of a word that can be pinned, with their names in MISC's `Pinned`.
PINS = {
    "head": "Head",
    "label": "Label",
    "upos": "UPOS",
    "xpos": "XPOS",
    "lemma": "Lemma",
    "feats": "Feats",
}
ARC = frozenset({"head", "label"})
TAGS = frozenset(PINS) - ARC
NO_HEAD = -1

_CHANCES = {"HeadConfidence": "head_chance", "LabelConfidence": "label_chance"}
_SEARCHED = attrgetter("form", "lemma", "upos", "xpos", "label")


class Word(NamedTuple):
    form: str
    lemma: str = "_"
    upos: str = "_"
    xpos: str = "_"
    feats: str = "_"
    head: int = NO_HEAD
    label: str = "_"
    deps: str = "_"
    misc: str = "_"  # without pins and confidence
    pins: frozenset[str] = frozenset()
    own: frozenset[str] = frozenset()  # the TAGS that are the file's, and not the model's guess
    head_chance: float | None = None
    label_chance: float | None = None  # that head and label are both right

    @property
    def chance(self) -> float | None:
        return self.head_chance if self.label_chance is None else self.label_chance

    def without_arc(self) -> Word:
        return self._replace(head=NO_HEAD, label="_", pins=self.pins - ARC)


@dataclass(frozen=True)
class Annotation:
    """Immutable, so that undo only has to keep the old one. Words count from 1."""

    words: tuple[Word, ...]
    comments: tuple[str, ...] = ()  # without the status
    multiword: tuple[Multiword, ...] = ()
    empty_nodes: tuple[str, ...] = ()  # their rows
    status: str = ""
    examined: bool = False  # whether the model has filled the blanks and found each word's `own`
    fault: str = ""  # why the file's arcs were set aside

    @classmethod
    def of(cls, sentence: Sentence, rows: Iterable[str] = ()) -> Annotation:
        """`rows` are the sentence's lines, from which the enhanced graph is taken."""
        try:
            (heads, labels), fault = sentence.partial(), ""
        except InputError as error:
            heads, labels, fault = {}, {}, str(error)
        table = [cells for row in rows if row[:1].isdigit() and len(cells := row.split("\t")) > 8]
        deps = {cells[0]: cells[8] or "_" for cells in table}
        numbers = range(1, len(sentence) + 1)
        misc, pins, *chances = zip(*map(_marks_in, sentence.misc), strict=True)
        words = map(
            Word,
            sentence.tokens,
            sentence.lemmas,
            [tag or "_" for tag in sentence.upos],
            [tag or "_" for tag in sentence.xpos],
            sentence.feats,
            [heads.get(number, NO_HEAD) for number in numbers],
            [labels.get(number, "_") for number in numbers],
            [deps.get(str(number), "_") for number in numbers] if deps else repeat("_"),
            misc,
            [each if number in heads else each - ARC for number, each in enumerate(pins, 1)],
            repeat(frozenset[str]()),
            *chances,
        )
        status = comment_value(sentence.comments, "review")
        if status not in (ACCEPTED, EDITED):
            status = ""
        return cls(
            tuple(words),
            without_comments(sentence.comments, "review") if status else sentence.comments,
            sentence.multiword,
            tuple("\t".join(cells) for cells in table if "." in cells[0]),
            status,
            fault=fault,
        )

    def __len__(self) -> int:
        return len(self.words)

    def column(self, field: str) -> tuple[Any, ...]:
        index = Word._fields.index(field)
        return tuple([word[index] for word in self.words])

    def with_words(self, changed: Mapping[int, Word]) -> Annotation:
        words = (changed.get(number, word) for number, word in enumerate(self.words, 1))
        return replace(self, words=tuple(words))

    def named(self, number: int) -> str:
        """A word, for a message. The isolates keep right-to-left text from reordering it."""
        return f"“\u2068{self.words[number - 1].form}\u2069” ({number})" if number else "the root"

    def token_over(self, number: int) -> Multiword | None:
        return next((each for each in self.multiword if each.first <= number <= each.last), None)

    @property
    def sent_id(self) -> str:
        return comment_value(self.comments, "sent_id")

    @property
    def text(self) -> str:
        return comment_value(self.comments, "text") or self.spelled()

    def tokens(self) -> list[Multiword]:
        """The text's own units: each multiword token, and each word outside one."""
        tokens = [
            Multiword(n, n, word.form, misc=word.misc) for n, word in enumerate(self.words, 1)
        ]
        for token in reversed(self.multiword):
            tokens[token.first - 1 : token.last] = [token]
        return tokens

    def spelled(self) -> str:
        """The text that the tokens and their SpaceAfter give."""
        return "".join(each.form + " " * is_spaced(each.misc) for each in self.tokens()).rstrip(" ")

    @cached_property
    def is_complete(self) -> bool:
        return all(word.head != NO_HEAD and word.label != "_" for word in self.words)

    @cached_property
    def least_chance(self) -> float | None:
        """Of its most doubtful arc; None until every arc has a confidence."""
        if self.status == ACCEPTED:
            return 1.0
        chances = [word.chance for word in self.words if word.chance is not None]
        return min(chances) if len(chances) == len(self) and self.is_complete else None

    @cached_property
    def searched_text(self) -> str:
        """All that a search can match, so that most sentences are ruled out at a glance."""
        cells = chain.from_iterable(map(_SEARCHED, self.words))
        return "\t".join([self.sent_id, self.text, *cells]).casefold()

    def to_conllu(self) -> str:
        """With its closing blank line. An accepted sentence is in no doubt, so it records none."""
        before: dict[int, list[str]] = {}  # the other rows, by the word that they precede
        for row in self.empty_nodes:
            before.setdefault(int(row.partition(".")[0]) + 1, []).append(row)
        for first, last, form, feats, misc, _ in self.multiword:
            row = f"{first}-{last}\t{form}\t_\t_\t_\t{feats}\t_\t_\t_\t{misc}"
            before.setdefault(first, []).append(row)
        lines = [*self.comments, *[f"# review = {self.status}"] * bool(self.status)]
        for number, word in enumerate(self.words, 1):
            misc = _misc_with_marks(word, doubts=self.status != ACCEPTED)
            lines += [*before.get(number, ()), "\t".join(map(str, (number, *word[:8], misc)))]
        return "\n".join([*lines, *before.get(len(self) + 1, ()), "\n"])


def misc_items(misc: str) -> list[str]:
    return [] if misc == "_" else misc.split("|")


def misc_of(items: Iterable[str]) -> str:
    return "|".join(items) or "_"


@lru_cache(maxsize=1 << 16)
def _marks_in(misc: str) -> tuple[str, frozenset[str], float | None, float | None]:
    """The rest of a MISC cell, its pins, and its two confidences."""
    others, pins = [], frozenset[str]()
    chances: dict[str, float] = {}
    for item in misc_items(misc):
        name, _, value = item.partition("=")
        if name == "Pinned":
            pins = frozenset(field for field, pin in PINS.items() if pin in value.split(","))
        elif name in _CHANCES:
            with suppress(ValueError):
                if 0 <= float(value) <= 1:
                    chances[name] = float(value)
        else:
            others.append(item)
    return misc_of(others), pins, chances.get("HeadConfidence"), chances.get("LabelConfidence")


def _misc_with_marks(word: Word, doubts: bool) -> str:
    items = misc_items(word.misc)
    for name, field in _CHANCES.items():
        if doubts and (chance := getattr(word, field)) is not None:
            items.append(f"{name}={chance:.3f}")
    if word.pins:
        items.append(f"Pinned={','.join(pin for field, pin in PINS.items() if field in word.pins)}")
    return misc_of(items)
