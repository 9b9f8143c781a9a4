"""Checks what a caller hands in, and puts it in the one form that the engine takes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.wordlists import Lexicon
from rcnnparse.model.inventory import Inventory, Tags
from rcnnparse.parsing.arcs import checked_arcs, checked_labels
from rcnnparse.sentence import COLUMN_OF, Sentence, excerpt
from rcnnparse.sentence.columns import changed
from rcnnparse.tree import Tree

_LISTS = (list, tuple)


class Request(NamedTuple):
    """One sentence to parse. `tags` holds the UPOS column and then the XPOS one."""

    tokens: tuple[str, ...]
    tags: tuple[Tags, Tags]  # as given, with None for a missing one
    source: Sentence | None = None
    arcs: Mapping[int, int] = {}
    labels: Mapping[int, str] = {}
    retag: bool = False  # whether the source's lemmas and features are predicted anew
    liftable: Mapping[int, float] = {}  # the cost of each required arc that may cross free ones
    checked: tuple[frozenset[str], ...] = ()  # as `source.checked()`, if any of it is to be kept
    # The words whose required arc, or label, gets the model's confidence and not a certain 1.
    doubted_arcs: Set[int] = frozenset()
    doubted_labels: Set[int] = frozenset()

    def doubting(self) -> Request:
        """The request in which only what a person has checked is certain."""
        checked = self.checked or (frozenset(),) * len(self.tokens)
        return self._replace(
            doubted_arcs={word for word in self.arcs if "head" not in checked[word - 1]},
            doubted_labels={word for word in self.labels if "label" not in checked[word - 1]},
        )


class RequestMaker:
    def __init__(
        self, inventory: Inventory, max_words: int, lexicon: Lexicon | None = None
    ) -> None:
        self._lexicon = lexicon
        self._columns = inventory.columns
        self._max_words = max_words
        # Some treebanks give the root's label to other words as well.
        self._below_root = frozenset(inventory.labels[1:]) - {inventory.labels[0]}
        self._only_root = frozenset(inventory.labels[:1]) - frozenset(inventory.labels[1:])

    def from_item(self, item: Any) -> Request:
        """A token list, a `(tokens, tags)` pair or a sentence."""
        is_pair = isinstance(item, _LISTS) and len(item) == 2 and not isinstance(item[0], str)
        if is_pair and not self._is_two_tagged_words(item):
            return self.from_tokens(*item)
        return self.from_tokens(item)

    def _is_two_tagged_words(self, item: Any) -> bool:
        """[("Dogs", "NNS"), ("bark", "VBP")] has the shape of two tokens and their two tags."""
        if not all(isinstance(part, _LISTS) and len(part) == 2 for part in item):
            return False
        if isinstance(item, tuple) and isinstance(item[0], list):
            return False

        def likeness_to_tag(text: Any) -> int:
            if not isinstance(text, str) or not any(text in c.names for c in self._columns):
                return 2 * (text is None)
            return 2 if text.lower() != text.upper() else 1  # "." is a word as well as a tag

        # The two readings differ in which of these is a word and which a tag.
        above, below = likeness_to_tag(item[0][1]), likeness_to_tag(item[1][0])
        return above > below or (not below and isinstance(item, list) and type(item[0]) is tuple)

    def from_tokens(
        self,
        tokens: Any,
        tags: Any = None,
        arcs: Mapping[int, int] | None = None,
        labels: Mapping[int, str] | None = None,
        keep_checked: bool = True,
    ) -> Request:
        """What a person has checked in a sentence is kept, if `keep_checked`."""
        source = tokens if isinstance(tokens, Sentence) else None
        if source is not None and tags is None:
            request = self.from_sentence(source)
        else:
            words = self._checked_tokens(tokens if source is None else source.tokens)
            blank = (None,) * len(words)
            given = blank if tags is None else _checked_tags(tags, len(words))
            request = self._request(words, given, blank, source)
        if source is not None and keep_checked and any(checked := source.checked()):
            request = self._holding(request._replace(checked=checked), source, keep_arcs=False)
        if arcs is None and labels is None:
            return request
        length = len(request.tokens)
        heads = _joined(request.arcs, checked_arcs({} if arcs is None else arcs, length))
        names = _joined(request.labels, checked_labels({} if labels is None else labels, length))
        self._check_root(checked_arcs(heads, length) if request.arcs else heads, names, length)
        return request._replace(arcs=self._with_root(heads, names, length), labels=names)

    def from_sentence(
        self,
        sentence: Sentence,
        retag: bool = False,
        keep_arcs: bool = False,
        keep_checked: bool = False,
    ) -> Request:
        """`retag` ignores the sentence's tags, and `keep_arcs` keeps the heads and labels it has.

        `keep_checked` keeps what a person has pinned or accepted, whatever the other two say.
        """
        checked = sentence.checked() if keep_checked else ()
        checked = checked if any(checked) else ()
        upos, xpos = self._pinned(sentence, checked) if retag else (sentence.upos, sentence.xpos)
        try:
            self._check_length(len(sentence))
            request = self._request(sentence.tokens, upos, xpos, sentence)
        except InputError as error:
            raise InputError(f"{sentence.place}: {error}") from None
        if retag or checked:
            request = request._replace(retag=retag, checked=checked)
        return self._holding(request, sentence, keep_arcs) if keep_arcs or checked else request

    def _pinned(self, sentence: Sentence, checked: Sequence[Set[str]]) -> list[Tags]:
        """The tag columns, blank but for the checked tags that the model knows."""
        if not checked:
            return [(None,) * len(sentence)] * 2
        return [
            tuple(
                tag if name in pins and tag in column.names else None
                for tag, pins in zip(getattr(sentence, name), checked, strict=True)
            )
            for name, column in zip(("upos", "xpos"), self._columns, strict=True)
        ]

    def _holding(self, request: Request, sentence: Sentence, keep_arcs: bool) -> Request:
        """With the sentence's arcs as requirements: all of them, or those that are checked."""
        for pin in () if keep_arcs else ("head", "label"):
            rows = zip(getattr(sentence, COLUMN_OF[pin]), request.checked, strict=True)
            cells = tuple([cell if pin in pins else "_" for cell, pins in rows])
            sentence = changed(sentence, {COLUMN_OF[pin]: cells})
        heads, labels = sentence.partial()
        try:
            heads = self._with_root(heads, labels, len(sentence))
        except InputError as error:
            raise InputError(f"{sentence.place}: {error}") from None
        return request._replace(arcs=heads, labels=labels)

    def from_tree(self, tree: Tree) -> Request:
        tokens = self._checked_tokens(tree.tokens)
        upos, xpos = (_checked_tags(tags, len(tokens)) for tags in (tree.upos, tree.xpos))
        return self._request(tokens, upos, xpos, None)

    def _with_root(
        self, heads: dict[int, int], labels: Mapping[int, str], length: int
    ) -> dict[int, int]:
        """The root's label stands for head 0."""
        roots = {word: 0 for word, label in labels.items() if label in self._only_root}
        if roots.keys() <= heads.keys():
            return heads
        try:
            return checked_arcs(roots | heads, length)
        except InputError as error:
            label = labels[next(iter(roots))]
            raise InputError(f"the label {label!r} stands for head 0, and so {error}") from None

    def _check_root(self, heads: Mapping[int, int], labels: Mapping[int, str], length: int) -> None:
        for word, label in labels.items():
            if word in heads and label in (self._only_root if heads[word] else self._below_root):
                raise InputError(f"word {word} cannot have both head {heads[word]} and {label!r}")
        free = (word for word in range(1, length + 1) if word not in heads)
        has_root = 0 in heads.values() or any(labels.get(w) not in self._below_root for w in free)
        if labels and not has_root:
            raise InputError("the arcs and labels leave no word that can be the root")

    def _request(
        self, tokens: tuple[str, ...], upos: Tags, xpos: Tags, source: Sentence | None
    ) -> Request:
        if any(upos) or any(xpos):
            upos, xpos = self._in_columns(upos, xpos)
        if self._lexicon is not None:
            upos = self._lexicon.tagged(tokens, upos, xpos)
        return Request(tokens, (upos, xpos), source)

    def _in_columns(self, upos: Tags, xpos: Tags) -> tuple[Tags, Tags]:
        """A lone column is whichever kind the model knows more of."""
        first, second = self._columns
        numbers = first.numbers(upos), second.numbers(xpos)
        if numbers[0].count(0) == upos.count(None) and numbers[1].count(0) == xpos.count(None):
            return upos, xpos
        if not (any(upos) and any(xpos)):
            swapped = first.numbers(xpos), second.numbers(upos)
            if sum(map(_known, swapped)) > sum(map(_known, numbers)):
                upos, xpos, numbers = xpos, upos, swapped
        self._check_known((upos, xpos), numbers)
        return upos, xpos

    def _check_known(self, tags: tuple[Tags, Tags], numbers: tuple[list[int], list[int]]) -> None:
        """A stray unknown tag is predicted instead. Mostly unknown ones are another tagset."""
        if not any(column.names[1:] for column in self._columns):
            return
        strange: list[str] = []
        for given, found in zip(tags, numbers, strict=True):
            unknown = [tag for tag, number in zip(given, found, strict=True) if tag and not number]
            if any(found) and _known(found) >= len(unknown):
                return
            strange = max(strange, unknown, key=len)
        if len(strange) > 1:
            shown = ", ".join(map(excerpt, list(dict.fromkeys(strange))[:3]))
            raise InputError(
                f"most of the tags ({shown}) are not the model's; "
                "use --retag, or pass no tags, to have them predicted"
            )

    def _checked_tokens(self, tokens: Any) -> tuple[str, ...]:
        if isinstance(tokens, str):
            raise InputError(
                "tokens must be a list of words, not one string; for raw text use parse_text"
            )
        if isinstance(tokens, Tree):
            raise InputError("tokens must be a list of words, not a Tree; give its `tokens`")
        words = _as_tuple("tokens", tokens)
        self._check_length(len(words))
        if set(map(type, words)) - {str} or "" in words:
            for number, word in enumerate(words, 1):
                if not isinstance(word, str):
                    raise InputError(f"token {number} is {type(word).__name__}, not a string")
                if not word:
                    raise InputError(f"token {number} is empty")
            return tuple(map(str, words))
        return words

    def _check_length(self, length: int) -> None:
        if length > self._max_words:
            raise InputError(
                f"a sentence of {length:,} words is over the limit of {self._max_words:,}; "
                "split it, or raise max_words (--max-words)"
            )


def _joined(checked: Mapping[int, Any], asked: dict[int, Any]) -> dict[int, Any]:
    for word, value in checked.items():
        if asked.setdefault(word, value) != value:
            raise InputError(f"word {word} has {value!r} pinned or accepted, not {asked[word]!r}")
    return asked


def _known(numbers: list[int]) -> int:
    return len(numbers) - numbers.count(0)


def _checked_tags(tags: Any, length: int) -> Tags:
    given = _as_tuple("tags", tags)
    if len(given) != length:
        raise InputError(f"{length} tokens but {len(given)} tags")
    if set(map(type, given)) == {str} and "_" not in given and "" not in given:
        return given
    for number, tag in enumerate(given, 1):
        if tag is not None and not isinstance(tag, str):
            raise InputError(f"tag {number} is {type(tag).__name__}, not a string")
    return tuple(None if tag in (None, "", "_") else str(tag) for tag in given)


def _as_tuple(name: str, values: Any) -> tuple[Any, ...]:
    if not isinstance(values, _LISTS) and (
        isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable)
    ):
        raise InputError(f"{name} must be a list of strings, not {type(values).__name__}")
    return tuple(values)
