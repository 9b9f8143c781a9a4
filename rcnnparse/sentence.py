"""A sentence as it came in: its words, its tags, and what the writer hands back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple
from zlib import crc32

from rcnnparse.errors import InputError


class Multiword(NamedTuple):
    """A surface token, such as "didn't", that covers the words `first` to `last`."""

    first: int
    last: int
    form: str
    feats: str = "_"
    misc: str = "_"


@dataclass(frozen=True, slots=True, repr=False)
class Sentence:
    """Words with optional tags. A format with one tag column puts it in `xpos`.

    The other columns are the file's text, with "_" for an empty cell. Heads and labels stay
    unchecked until `gold` or `partial` is called, because parsing ignores them.
    """

    tokens: tuple[str, ...]
    upos: tuple[str | None, ...]
    xpos: tuple[str | None, ...]
    lemmas: tuple[str, ...]
    feats: tuple[str, ...]
    head_cells: tuple[str, ...]
    label_cells: tuple[str, ...]
    misc: tuple[str, ...]
    comments: tuple[str, ...] = ()
    multiword: tuple[Multiword, ...] = ()
    has_enhanced: bool = False
    file: str = field(default="<text>", compare=False)
    line: int = field(default=1, compare=False)
    word_lines: Sequence[int] = field(default=(), compare=False)
    # For raw text: each word's start and end in it, and the id of its document if it has one.
    spans: tuple[tuple[int, int], ...] | None = field(default=None, compare=False)
    doc_id: str | None = field(default=None, compare=False)
    one_root: bool = field(default=True, compare=False)  # CoNLL-X allows several

    @classmethod
    def from_words(
        cls,
        tokens: Iterable[str],
        *,
        comments: Iterable[str] = (),
        multiword: Iterable[tuple[int, int, str] | Multiword] = (),
        misc: Iterable[str] | None = None,
        file: str = "<text>",
        line: int = 1,
        spans: tuple[tuple[int, int], ...] | None = None,
    ) -> Sentence:
        """An untagged sentence. Comments are whole lines, with their "#"."""
        words = tuple(tokens)
        untagged, blank = (None,) * len(words), ("_",) * len(words)
        return cls(
            words,
            upos=untagged,
            xpos=untagged,
            lemmas=blank,
            feats=blank,
            head_cells=blank,
            label_cells=blank,
            misc=blank if misc is None else tuple(misc),
            comments=tuple(comments),
            multiword=tuple(Multiword(*token) for token in multiword),
            file=file,
            line=line,
            spans=spans,
        )

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return f"<Sentence {' '.join(self.tokens)!r} at {self.place}>"

    @property
    def place(self) -> str:
        """The file and the sentence's first line, as "file:line"."""
        return f"{self.file}:{self.line}"

    def place_of(self, word: int) -> str:
        """The file and line of a word, counting words from 1."""
        return f"{self.file}:{self.word_lines[word - 1]}" if self.word_lines else self.place

    def spaces_after(self) -> list[bool]:
        """Whether a space follows each word. None parts "do" from "n't", but one does "de o"."""
        spaces = list(map(is_spaced, self.misc))
        for first, last, form, _, misc in self.multiword:
            is_cut = "".join(self.tokens[first - 1 : last]) == form
            spaces[first - 1 : last] = [not is_cut] * (last - first) + [is_spaced(misc)]
        return spaces

    def known_spaces(self) -> list[bool] | None:
        """`spaces_after`, or None if nothing shows that the source recorded its spacing."""
        spaces = self.spaces_after()
        has_text = any(comment.startswith("# text") for comment in self.comments)
        return spaces if has_text or not all(spaces) else None

    def gold(self) -> tuple[tuple[int, ...], tuple[str, ...] | None]:
        """The heads and labels of a complete tree. Labels are None if no word has one."""
        if "_" in self.head_cells:
            raise self._error(self.head_cells.index("_") + 1, "HEAD is missing")
        heads = tuple(self._checked_heads(self.one_root).values())
        unlabelled = self.label_cells.count("_")
        if unlabelled == len(self):
            return heads, None
        if unlabelled:
            word = self.label_cells.index("_") + 1
            raise self._error(word, "DEPREL is missing, though other words have one")
        return heads, self.label_cells

    def partial(self) -> tuple[dict[int, int], dict[int, str]]:
        """The heads and the labels that are filled in, by word, counting from 1."""
        labels = {word: label for word, label in enumerate(self.label_cells, 1) if label != "_"}
        return self._checked_heads(one_root=True), labels

    def _checked_heads(self, one_root: bool) -> dict[int, int]:
        heads: dict[int, int] = {}
        length = len(self)
        root = 0
        for word, cell in enumerate(self.head_cells, 1):
            if cell == "_":
                continue
            if not is_number(cell):
                raise self._error(word, f"HEAD {excerpt(cell)} is not a number from 0 to {length}")
            head = heads[word] = int(cell)
            if head > length:
                raise self._error(word, f"HEAD {head} in a sentence of {length} words")
            if head == word:
                raise self._error(word, f"word {word} is its own head")
            if head == 0:
                if root and one_root:
                    raise self._error(word, f"second root: words {root} and {word} have HEAD 0")
                root = word
        if cycle := find_cycle(heads):
            rootless = "no root: " if not root and len(heads) == length else ""
            raise self._error(cycle[0], f"{rootless}words {_listed(cycle)} form a cycle")
        return heads

    def _error(self, word: int, cause: str) -> InputError:
        return InputError(f"{self.place_of(word)}: {cause}")


def _restore(sentence: Sentence, state: list[object]) -> None:
    """Unpickle. A field that is newer than the pickle takes its default."""
    for index, member in enumerate(fields(sentence)):
        value = state[index] if index < len(state) else member.default
        object.__setattr__(sentence, member.name, value)


# Set here, because Python 3.10's `dataclass` would replace a method of this name.
Sentence.__setstate__ = _restore  # type: ignore[attr-defined]


def is_spaced(misc: str) -> bool:
    """Whether a MISC cell lets a space follow its token."""
    return "SpaceAfter=No" not in misc or "SpaceAfter=No" not in misc.split("|")


def digest_of(sentences: Iterable[Sentence]) -> str:
    """Stands for the sentences' words, in whatever order, file or format they come."""
    checks = (crc32(" ".join(s.tokens).encode(errors="replace")) for s in sentences)
    return f"{sum(checks):x}"


def is_number(text: str) -> bool:
    """Whether text is a plain word number. `int` alone also takes "+1", "1_0" and "٣"."""
    return text.isdigit() and text.isascii() and len(text) < 10


def excerpt(text: str) -> str:
    """The user's text, quoted and short enough for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def find_cycle(heads: dict[int, int]) -> list[int]:
    """The words of one cycle, in order, or nothing. Each word is walked through once."""
    reached_from: dict[int, int] = {}
    for start in heads:
        word = start
        while word in heads and word not in reached_from:
            reached_from[word] = start
            word = heads[word]
        if reached_from.get(word) == start:
            cycle = [word]
            while heads[cycle[-1]] != word:
                cycle.append(heads[cycle[-1]])
            return sorted(cycle)
    return []


def _listed(words: list[int]) -> str:
    if len(words) > 8:
        return f"{', '.join(map(str, words[:6]))} and {len(words) - 6} more"
    return f"{', '.join(map(str, words[:-1]))} and {words[-1]}"
