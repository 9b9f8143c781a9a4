"""A request as SQL: a join of the table of words with itself.

Tests of values run before it, and reach it as columns of booleans. So the table holds only numbers,
and no name or value that a user wrote is ever part of the SQL.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations, count

import numpy as np

from rcnnparse.matching.batches import ANCHOR_FORM, NO_HEAD, Batch
from rcnnparse.matching.request import Arc, Block, Comparison, Filter, Link, Request, Test

_DOMINANCE = """WITH RECURSIVE dominance(upper, lower) AS (
    SELECT head, row FROM words WHERE {arc}
    UNION SELECT head, lower FROM dominance JOIN words ON row = upper WHERE {arc}
) FROM dominance"""
_LINKS = {
    "delta": "{b}.row {operator} {a}.row + {number}",
    "length": "abs({b}.row - {a}.row) {operator} {number}",
    "dominance": "({a}.row, {b}.row) IN ({dominance})",
    # Exactly one end of the second arc lies inside the first, and they share no end.
    "crossing": "least({a}.head, {b}.head) >= 0 AND "
    "sign({b}.row - {a}.row) * sign({b}.row - {a}.head) "
    "* sign({b}.head - {a}.row) * sign({b}.head - {a}.head) < 0",
}


class Query:
    """`sql` selects, from a table `words`, a row number for each of the pattern's nodes."""

    def __init__(self, request: Request, min_confidence: float | None = None) -> None:
        self._columns: dict[str, Callable[[Batch], np.ndarray]] = {}
        self._numbers = count()
        self.confidences: set[bool] = set()  # which are read: True of labels, False of heads
        pattern = request.pattern
        if not pattern.nodes:  # it matches once in each sentence, as the anchor does
            anchor = Filter("$", [[Test("form", (ANCHOR_FORM,))]])
            pattern = Block("pattern", ["$"], [*pattern.clauses, anchor])
        aliases: dict[str, str] = {}
        self.sql = self._block(pattern, aliases, min_confidence)
        for block in request.filters:
            # A doubtful arc is still reason to leave a match out.
            negation, floor = ("NOT", None) if block.kind == "without" else ("", min_confidence)
            self.sql += f" AND {negation} EXISTS ({self._block(block, dict(aliases), floor)})"

    def table(self, batch: Batch) -> dict[str, np.ndarray]:
        rows = np.arange(len(batch.head), dtype=np.int32)
        table = {"row": rows, "sentence": batch.sentence, "head": batch.head}
        return table | {name: make(batch) for name, make in self._columns.items()}

    def _column(self, make: Callable[[Batch], np.ndarray]) -> str:
        self._columns[name := f"c{next(self._numbers)}"] = make
        return name

    def _block(self, block: Block, aliases: dict[str, str], floor: float | None) -> str:
        """Adds its nodes to `aliases`. `floor` is the least confidence of an arc."""
        aliases.update({node: f"n{next(self._numbers)}" for node in block.nodes})
        first = next(iter(aliases.values()))
        conditions = [self._condition(clause, aliases, first, floor) for clause in block.clauses]
        # Only nodes that no clause joins need to be told that they are in one sentence.
        groups = {node: alias if node in block.nodes else first for node, alias in aliases.items()}
        for clause in block.clauses:
            if isinstance(clause, Arc | Link) and clause[0] and clause[1]:
                ends = groups[clause[0]], groups[clause[1]]
                kept, lost = ends[::-1] if ends[1] == first else ends
                groups = {node: kept if each == lost else each for node, each in groups.items()}
        conditions += [f"{a}.sentence = {first}.sentence" for a in {*groups.values()} - {first}]
        for a, b in combinations([node for node in aliases if not node.endswith("$")], 2):
            conditions += [f"{aliases[a]}.row <> {aliases[b]}.row"] * (b in block.nodes)
        tables = ", ".join(f"words {aliases[node]}" for node in block.nodes) or "(VALUES (1))"
        rows = ", ".join(f"{aliases[node]}.row AS {aliases[node]}" for node in block.nodes) or "1"
        return f"SELECT {rows} FROM {tables} WHERE {' AND '.join(conditions) or 'true'}"

    def _condition(
        self,
        clause: Filter | Arc | Link | Comparison,
        aliases: dict[str, str],
        first: str,
        floor: float | None,
    ) -> str:
        match clause:
            case Filter(node, options):
                alias = aliases[node] if node else first
                return f"{alias}.{self._column(partial(_passing, options))}"
            case Arc(str(head), None, tests):
                return (
                    f"{aliases[head]}.{self._column(partial(_heading, self._arcs(tests, floor)))}"
                )
            case Arc(head, str(dependent), tests):
                alias = aliases[dependent]
                link = f" AND {alias}.head = {aliases[head]}.row" if head else ""
                return f"{alias}.{self._column(self._arcs(tests, floor))}{link}"
            case Link(a, b, kind, operator, number):
                arc = kind == "dominance" and self._column(self._arcs([], floor))
                return f"{{a}}.sentence = {{b}}.sentence AND {_LINKS[kind]}".format(
                    a=aliases[a],
                    b=aliases[b],
                    operator=operator,
                    number=number,
                    dominance=_DOMINANCE.format(arc=arc),
                )
        assert isinstance(clause, Comparison)
        features = [clause.first.feature, clause.second.feature]
        a, b = (
            f"{aliases[key.node]}.{self._column(partial(_numbered, key.feature, features))}"
            for key in (clause.first, clause.second)
        )
        return f"{a} > 0 AND {b} > 0 AND {a} {'=' if clause.equal else '<>'} {b}"

    def _arcs(self, tests: list[Test], floor: float | None) -> Callable[[Batch], np.ndarray]:
        """What finds the words whose incoming arc will do."""
        if floor is not None:
            self.confidences.add(bool(tests))

        def find(batch: Batch) -> np.ndarray:
            found = _passing([tests], batch) & (batch.head != NO_HEAD)
            if floor is not None:
                found &= batch.with_anchors(batch.confidence(bool(tests)) >= floor, False)
            return found

        return find


def _passing(options: list[list[Test]], batch: Batch) -> np.ndarray:
    some = np.zeros(len(batch.head), bool)
    for tests in options:
        passed = [batch.feature(test.feature).array(test.accepts, bool) for test in tests]
        some |= np.all(passed, axis=0)
    return some


def _heading(find: Callable[[Batch], np.ndarray], batch: Batch) -> np.ndarray:
    return np.bincount(batch.head[find(batch)], minlength=len(batch.head)) > 0


def _numbered(feature: str, compared: list[str], batch: Batch) -> np.ndarray:
    """Equal values of the `compared` features get equal numbers, and absence gets 0."""
    values = dict.fromkeys([None, *(v for each in compared for v in batch.feature(each).values)])
    return batch.feature(feature).array(dict(zip(values, count())).__getitem__, int)
