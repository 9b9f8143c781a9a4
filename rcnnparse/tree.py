"""The result of a parse."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import partial
from itertools import count
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from rcnnparse.errors import InputError
from rcnnparse.sentence import Sentence
from rcnnparse.sentence.columns import changed
from rcnnparse.sentence.comments import as_written

if TYPE_CHECKING:
    import networkx

    from rcnnparse.words import NounPhrase, Word, Words


@dataclass(frozen=True, slots=True, repr=False)
class Tree:
    """An immutable dependency tree with its scores. Words count from 1, and 0 is the root.

    A missing lemma, tag or label is "_". Trees are equal when their columns and scores are.
    """

    sentence: Sentence = field(compare=False)  # the whole table, of which the tree is a view
    _: KW_ONLY
    score: float = 0.0  # what trees are ranked by: the mixture of the next two
    base_score: float = 0.0
    network_score: float | None = None
    confidence: tuple[float, ...] | None = None  # that each word's head is right
    label_confidence: tuple[float, ...] | None = None  # that its head and label both are
    source: Sentence | None = field(default=None, compare=False)  # as it was before the parse
    markers: Mapping[str, str] = field(default_factory=dict, compare=False)  # the model's, for deps
    language: str | None = field(default=None, compare=False)  # that it was taken to be in

    tokens: tuple[str, ...] = field(init=False)
    lemmas: tuple[str, ...] = field(init=False)
    upos: tuple[str, ...] = field(init=False)
    xpos: tuple[str, ...] = field(init=False)
    feats: tuple[str, ...] = field(init=False)
    heads: tuple[int, ...] = field(init=False)
    labels: tuple[str, ...] = field(init=False)
    _words: Words | None = field(init=False, compare=False)  # made on demand

    def __post_init__(self) -> None:
        sentence = self.sentence
        columns = {
            "tokens": sentence.tokens,
            "lemmas": sentence.lemmas,
            "upos": tuple([tag or "_" for tag in sentence.upos]),
            "xpos": tuple([tag or "_" for tag in sentence.xpos]),
            "feats": sentence.feats,
            "heads": tuple(map(int, sentence.head_cells)),
            "labels": sentence.label_cells,
            "_words": None,
        }
        for name, column in columns.items():
            object.__setattr__(self, name, column)

    @property
    def spans(self) -> tuple[tuple[int, int], ...] | None:
        """For raw text, each word's start and end in the string that was parsed."""
        return self.sentence.spans

    @property
    def text(self) -> str:
        """The sentence as it was written."""
        return self.sentence.written or self.sentence.text

    @property
    def meta(self) -> Mapping[str, str]:
        """The fields of the sentence's document."""
        return MappingProxyType(dict(self.sentence.meta))

    @property
    def words(self) -> tuple[Word, ...]:
        return self._view().all

    @property
    def root(self) -> Word | None:
        """None only for an empty tree."""
        return next(iter(self._view().children[0]), None)

    def noun_phrases(self) -> list[NounPhrase]:
        """The base noun phrases, each with its `text`, `span` and `head`."""
        return self._view().noun_phrases()

    @property
    def deps(self) -> tuple[tuple[tuple[int | str, str], ...], ...]:
        """The enhanced graph: each word's `(head, label)` pairs.

        It is the sentence's own if it has one, where an empty node is text such as "5.1".
        """
        from rcnnparse.ud.enhanced.deps import edges_in
        from rcnnparse.ud.enhanced.rules import enhanced_graph

        if not self.sentence.deps:
            return enhanced_graph(self.sentence, self.markers)
        return tuple(
            tuple((head if "." in head else int(head), label) for head, label in edges_in(cell))
            for cell in self.sentence.deps
        )

    def with_sentence(self, sentence: Sentence) -> Tree:
        """The same tree and scores, on a sentence with other comments or another graph."""
        source = sentence if self.source is self.sentence else self.source
        return changed(self, {"sentence": sentence, "source": source, "_words": None})

    def _view(self) -> Words:
        if (words := self._words) is None:
            from rcnnparse.words import Words

            object.__setattr__(self, "_words", words := Words(self.sentence, self.confidence))
        return words

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    def __reduce__(self) -> tuple[Any, ...]:
        keywords = {each.name: getattr(self, each.name) for each in fields(self) if each.init}
        return partial(Tree, **keywords), ()

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return (
            f"Tree(tokens={self.tokens}, heads={self.heads}, labels={self.labels}, "
            f"score={self.score:.3f})"
        )

    def to_conllu(self) -> str:
        """The tree as a CoNLL-U sentence, with its closing blank line.

        A sentence with no sent_id gets a digest of its tree and place, so results can be joined.
        """
        from hashlib import blake2s

        place = self.source and (self.source.place, self.spans)
        digest = blake2s(ascii((self.tokens, self.heads, place)).encode(), digest_size=6)
        sentence = as_written(self.sentence, digest.hexdigest(), self.source is not self.sentence)
        return sentence.to_conllu() if self.tokens else ""

    def to_networkx(self) -> networkx.DiGraph:
        """A graph with an edge from each head to its dependent. Node 0 is the root.

        Nodes have `form`, `lemma`, `upos`, `xpos` and `feats`, and from raw text `span`. Edges have
        `label`, and `confidence` and `label_confidence` if the tree has them.
        """
        import networkx

        graph = networkx.DiGraph()
        graph.add_node(0, form="<root>", lemma="_", upos="_", xpos="_", feats="_")
        for index, word in enumerate(self):
            tags = {name: getattr(word, name) for name in ("form", "lemma", "upos", "xpos")}
            graph.add_node(word.id, **tags, feats=self.feats[index], **_row(index, span=self.spans))
        chances = {"confidence": self.confidence, "label_confidence": self.label_confidence}
        for index, head in enumerate(self.heads):
            graph.add_edge(head, index + 1, **_row(index, label=self.labels, **chances))
        return graph

    def to_tikz(self) -> str:
        """The tree for LaTeX's tikz-dependency."""
        from rcnnparse.drawing.svg import shown_tags
        from rcnnparse.drawing.tikz import to_tikz

        return to_tikz(self.tokens, shown_tags(self.upos, self.xpos), self.heads, self.labels)

    def to_svg(self) -> str:
        """A self-contained arc diagram, which shows the parser's doubts."""
        from rcnnparse.drawing.svg import draw, shown_tags

        tags, doubt = shown_tags(self.upos, self.xpos), self.label_confidence or self.confidence
        return draw(self.tokens, tags, self.heads, self.labels, confidence=doubt)

    _repr_svg_ = to_svg


def checked_items(items: object, function: str, kinds: Any = Tree) -> Iterator[Any]:
    """Lazily, the trees that a user gave to a function. What is no iterable is refused at once."""
    if isinstance(items, Tree | str | bytes) or not isinstance(items, Iterable):
        advice = "; put a single tree in a list" * isinstance(items, Tree)
        raise InputError(f"{function} takes trees, not a {type(items).__name__}{advice}")

    def checked(item: object, number: int) -> object:
        if not isinstance(item, kinds):
            raise InputError(f"item {number} is a {type(item).__name__}, not a Tree")
        return item

    return map(checked, items, count(1))


def _row(index: int, **columns: Any) -> dict[str, Any]:
    return {name: column[index] for name, column in columns.items() if column is not None}
