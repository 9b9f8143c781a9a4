"""Checks what a caller hands in, and puts it in the one form that the engine takes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.model.inventory import Inventory, Tags
from rcnnparse.parsing.arcs import checked_arcs, checked_labels
from rcnnparse.sentence import Sentence, excerpt
from rcnnparse.tree import Tree


class Request(NamedTuple):
    """One sentence to parse. `tags` and `numbers` hold the UPOS column and then the XPOS one."""

    tokens: tuple[str, ...]
    tags: tuple[Tags, Tags]  # as given, with None for a missing one
    numbers: tuple[list[int], list[int]]
    source: Sentence | None = None
    arcs: Mapping[int, int] = {}
    labels: Mapping[int, str] = {}
    retag: bool = False  # whether the source's lemmas and features are predicted anew
    liftable: Set[int] = frozenset()  # words whose required arc may cross free ones


class RequestMaker:
    def __init__(self, inventory: Inventory, max_words: int) -> None:
        self._columns = inventory.columns
        self._max_words = max_words
        # Some treebanks give the root's label to other words as well.
        self._below_root = frozenset(inventory.labels[1:]) - {inventory.labels[0]}
        self._only_root = frozenset(inventory.labels[:1]) - frozenset(inventory.labels[1:])

    def from_item(self, item: Any) -> Request:
        """A token list, a `(tokens, tags)` pair or a sentence."""
        is_pair = isinstance(item, tuple | list) and len(item) == 2 and not isinstance(item[0], str)
        if is_pair and not self._is_two_tagged_words(item):
            return self.from_tokens(*item)
        return self.from_tokens(item)

    def _is_two_tagged_words(self, item: Any) -> bool:
        """[("Dogs", "NNS"), ("bark", "VBP")] has the shape of two tokens and their two tags."""
        if not all(isinstance(part, tuple | list) and len(part) == 2 for part in item):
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
    ) -> Request:
        if isinstance(tokens, Sentence) and tags is None:
            request = self.from_sentence(tokens)
        else:
            source = tokens if isinstance(tokens, Sentence) else None
            words = self._checked_tokens(source.tokens if source else tokens)
            blank = (None,) * len(words)
            given = blank if tags is None else _checked_tags(tags, len(words))
            request = self._request(words, given, blank, source)
        if arcs is None and labels is None:
            return request
        length = len(request.tokens)
        heads = checked_arcs({} if arcs is None else arcs, length)
        names = checked_labels({} if labels is None else labels, length)
        self._check_root(heads, names, length)
        return request._replace(arcs=self._with_root(heads, names, length), labels=names)

    def from_sentence(
        self, sentence: Sentence, retag: bool = False, keep_arcs: bool = False
    ) -> Request:
        """`retag` ignores the sentence's tags; `keep_arcs` keeps the heads and labels it has."""
        blank = (None,) * len(sentence)
        upos, xpos = (blank, blank) if retag else (sentence.upos, sentence.xpos)
        heads, labels = sentence.partial() if keep_arcs else ({}, {})
        try:
            self._check_length(len(sentence))
            request = self._request(sentence.tokens, upos, xpos, sentence)
            if retag:
                request = request._replace(retag=True)
            if keep_arcs:
                heads = self._with_root(checked_arcs(heads, len(sentence)), labels, len(sentence))
                return request._replace(arcs=heads, labels=labels)
            return request
        except InputError as error:
            raise InputError(f"{sentence.place}: {error}") from None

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
        if (
            labels
            and 0 not in heads.values()
            and all(labels.get(w) in self._below_root for w in free)
        ):
            raise InputError("the arcs and labels leave no word that can be the root")

    def _request(
        self, tokens: tuple[str, ...], upos: Tags, xpos: Tags, source: Sentence | None
    ) -> Request:
        length = len(tokens)
        first, second = self._columns
        numbers = first.numbers(upos), second.numbers(xpos)
        missing = upos.count(None), xpos.count(None)
        unknown = numbers[0].count(0) - missing[0], numbers[1].count(0) - missing[1]
        if unknown == (0, 0):
            return Request(tokens, (upos, xpos), numbers, source)
        if length in missing:  # a lone column is whichever kind the model knows more of
            swapped = first.numbers(xpos), second.numbers(upos)
            if sum(map(_known, swapped)) > sum(map(_known, numbers)):
                upos, xpos, numbers = xpos, upos, swapped
        self._check_known((upos, xpos), numbers)
        return Request(tokens, (upos, xpos), numbers, source)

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
    if not isinstance(values, list | tuple) and (
        isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable)
    ):
        raise InputError(f"{name} must be a list of strings, not {type(values).__name__}")
    return tuple(values)
