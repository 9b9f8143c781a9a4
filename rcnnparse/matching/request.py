"""A request, once it is read: blocks of clauses about named nodes.

An arc is known by its dependent, so a test of its label is a test of that node's "label". A field
of the sentence is a feature of each of its nodes, such as "meta.year".
"""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.sentence import excerpt

FIELD = "meta."
_REGEX_SECONDS = 2


class Test(NamedTuple):
    """That a feature has one of `values`, or any value if there are none."""

    feature: str
    values: tuple[Any, ...] = ()  # strings and compiled regular expressions
    negated: bool = False  # that it has another value; with no `values`, that it is absent

    def accepts(self, value: str | None) -> bool:
        if value is None or not self.values:
            return (value is None) == (self.negated and not self.values)
        return any(_fits(value, each) for each in self.values) != self.negated


class Key(NamedTuple):
    node: str
    feature: str


class Filter(NamedTuple):
    """The node passes all the tests of one of the `options`. For fields, the node is None."""

    node: str | None
    options: list[list[Test]]


class Arc(NamedTuple):
    """One of the ends may be None, for any node."""

    head: str | None
    dependent: str | None
    tests: list[Test]


class Link(NamedTuple):
    """A relation between two nodes, such as ("delta", ">", 0) if the second comes later."""

    first: str
    second: str
    kind: str  # delta, length, dominance, or crossing for the arcs into the nodes
    operator: str = ""
    number: int = 0


class Comparison(NamedTuple):
    first: Key
    second: Key
    equal: bool


@dataclass
class Block:
    kind: str  # pattern, with or without
    nodes: list[str] = field(default_factory=list)  # that it adds to those of the pattern
    clauses: list[Filter | Arc | Link | Comparison] = field(default_factory=list)
    arcs: dict[str, str] = field(default_factory=dict)  # each named arc's dependent


@dataclass
class Request:
    pattern: Block
    filters: list[Block] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)  # of all the blocks
    notes: list[str] = field(default_factory=list)

    def key(self, text: str) -> tuple[int, str]:
        """For "V.lemma" or "e.label", the node's place in the pattern and the feature."""
        name, _, feature = text.partition(".")
        node = self.pattern.arcs.get(name, name) if feature in ("label", "1", "2") else name
        if node not in self.pattern.nodes or not feature:
            raise InputError(
                f"cannot count {excerpt(text)}: a key is a node and a feature, such as V.lemma, "
                f"and the pattern's nodes are {', '.join(self.pattern.nodes) or 'none'}"
            )
        return self.pattern.nodes.index(node), feature


def is_request(text: str) -> bool:
    """Whether text starts as a request does."""
    return bool(re.match(r"\s*(%.*\n\s*)*(pattern|with|without|global)\s*\{", text))


def _fits(value: str, wanted: Any) -> bool:
    if isinstance(wanted, str):
        return value == wanted
    try:
        return bool(wanted.fullmatch(value, timeout=_REGEX_SECONDS))
    except TimeoutError:
        raise InputError(
            f"the regular expression {excerpt(wanted.pattern)} takes too long on {excerpt(value)}"
        ) from None
