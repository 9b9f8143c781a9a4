"""The result of a parse."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import networkx

    from rcnnparse.sentence import Sentence


class Tree:
    """An immutable dependency tree. As in CoNLL, words count from 1 and 0 is the root.

    A missing lemma, tag or label is "_". Trees are equal when all but their `source` is equal.
    """

    # One tuple behind read-only properties is several times faster to build than a frozen
    # dataclass, and k-best parsing builds many.
    __slots__ = ("_source", "_values")

    def __init__(
        self,
        tokens: tuple[str, ...],
        upos: tuple[str, ...],
        xpos: tuple[str, ...],
        heads: tuple[int, ...],
        labels: tuple[str, ...],
        score: float,
        base_score: float,
        network_score: float | None,
        confidence: tuple[float, ...] | None = None,
        source: Sentence | None = None,
        lemmas: tuple[str, ...] | None = None,
        feats: tuple[str, ...] | None = None,
        label_confidence: tuple[float, ...] | None = None,
    ) -> None:
        """Lemmas or features that are left out are the source's, or else blank."""
        if lemmas is None:
            lemmas = source.lemmas if source else ("_",) * len(tokens)
        if feats is None:
            feats = source.feats if source else ("_",) * len(tokens)
        self._values = (
            tokens,
            upos,
            xpos,
            heads,
            labels,
            score,
            base_score,
            network_score,
            confidence,
            lemmas,
            feats,
            label_confidence,
        )
        self._source = source

    @property
    def tokens(self) -> tuple[str, ...]:
        """The words, unchanged."""
        return self._values[0]

    @property
    def upos(self) -> tuple[str, ...]:
        """Each word's universal tag."""
        return self._values[1]

    @property
    def xpos(self) -> tuple[str, ...]:
        """Each word's treebank-specific tag."""
        return self._values[2]

    @property
    def heads(self) -> tuple[int, ...]:
        """Each word's head."""
        return self._values[3]

    @property
    def labels(self) -> tuple[str, ...]:
        """Each word's relation to its head."""
        return self._values[4]

    @property
    def score(self) -> float:
        """The score that trees are ranked by: the mixture of the next two."""
        return self._values[5]

    @property
    def base_score(self) -> float:
        """The linear parser's score."""
        return self._values[6]

    @property
    def network_score(self) -> float | None:
        """The network's score, or None in base mode."""
        return self._values[7]

    @property
    def confidence(self) -> tuple[float, ...] | None:
        """For each word, the probability that its head is right."""
        return self._values[8]

    @property
    def lemmas(self) -> tuple[str, ...]:
        """Each word's lemma."""
        return self._values[9]

    @property
    def feats(self) -> tuple[str, ...]:
        """Each word's features, as in CoNLL-U: "Number=Sing|Person=3"."""
        return self._values[10]

    @property
    def label_confidence(self) -> tuple[float, ...] | None:
        """For each word, the probability that its head and its label are both right."""
        return self._values[11]

    @property
    def spans(self) -> tuple[tuple[int, int], ...] | None:
        """For raw text, each word's start and end in the string that was parsed."""
        return self._source.spans if self._source else None

    @property
    def source(self) -> Sentence | None:
        """The sentence from `read` that was parsed, if there was one."""
        return self._source

    def __len__(self) -> int:
        return len(self.tokens)

    def __eq__(self, other: object) -> bool:
        return self._values == other._values if isinstance(other, Tree) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._values)

    def __reduce__(self) -> tuple[type[Tree], tuple[object, ...]]:
        return Tree, (*self._values[:9], self._source, *self._values[9:])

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

        from rcnnparse.formats.writer import format_tree

        place = self._source and (self._source.place, self._source.spans)
        digest = blake2s(ascii((self.tokens, self.heads, place)).encode(), digest_size=6)
        return format_tree(self, "conllu", number=digest.hexdigest())

    def to_networkx(self) -> networkx.DiGraph:
        """A graph with an edge from each head to its dependent. Node 0 is the root.

        Nodes have `form`, `lemma`, `upos`, `xpos` and `feats`, and from raw text `span`. Edges have
        `label`, and `confidence` and `label_confidence` if the tree has them.
        """
        import networkx

        graph = networkx.DiGraph()
        graph.add_node(0, form="<root>", lemma="_", upos="_", xpos="_", feats="_")
        of_words = {
            "form": self.tokens,
            "lemma": self.lemmas,
            "upos": self.upos,
            "xpos": self.xpos,
            "feats": self.feats,
            "span": self.spans,
        }
        of_arcs = {
            "label": self.labels,
            "confidence": self.confidence,
            "label_confidence": self.label_confidence,
        }
        graph.add_nodes_from((index + 1, _row(of_words, index)) for index in range(len(self)))
        for index, head in enumerate(self.heads):
            graph.add_edge(head, index + 1, **_row(of_arcs, index))
        return graph

    def to_svg(self) -> str:
        """A self-contained arc diagram."""
        from rcnnparse.formats.svg import draw_tree

        return draw_tree(self)

    def _repr_svg_(self) -> str:
        return self.to_svg()


def _row(columns: Mapping[str, Any], index: int) -> dict[str, Any]:
    return {name: column[index] for name, column in columns.items() if column is not None}
