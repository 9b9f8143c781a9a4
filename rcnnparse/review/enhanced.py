"""Keeps a sentence's enhanced graph (DEPS) in step with its corrected tree.

It cannot simply be blanked: a valid file has such a graph in every sentence or in none.
"""

from __future__ import annotations

import re
from dataclasses import replace

from rcnnparse.review.annotation import Annotation, Word

_EDGE = re.compile(r"(?:^|\|)([0-9]+(?:\.[0-9]+)?):([^|]+)")


def has_graph(annotation: Annotation) -> bool:
    return any(word.deps != "_" for word in annotation.words)


def followed(before: Annotation, after: Annotation) -> Annotation | None:
    """`after`, with each changed arc changed in the graph too. None if that cannot be done."""
    if before.column("form") != after.column("form"):
        return None
    words = tuple(map(_followed, before.words, after.words))
    after = replace(after, words=words)
    return after if _is_connected(after) else None


def copied_from_tree(annotation: Annotation) -> Annotation:
    words = tuple(word._replace(deps=f"{word.head}:{word.label}") for word in annotation.words)
    return replace(annotation, words=words, empty_nodes=())


def _followed(old: Word, new: Word) -> Word:
    if (old.head, old.label) == (new.head, new.label):
        return new
    replaced = str(old.head), str(new.head)
    edges = [edge for edge in _EDGE.findall(old.deps) if edge[0] not in replaced]
    edges.append((str(new.head), new.label))
    edges.sort(key=lambda edge: [*map(int, edge[0].split("."))])
    return new._replace(deps="|".join(map(":".join, edges)))


def _is_connected(annotation: Annotation) -> bool:
    cells = {str(number): word.deps for number, word in enumerate(annotation.words, 1)}
    cells.update((row[0], row[8]) for row in (row.split("\t") for row in annotation.empty_nodes))
    children: dict[str, list[str]] = {}
    for node, deps in cells.items():
        for head, _ in _EDGE.findall(deps):
            children.setdefault(head, []).append(node)
    reached, waiting = set(), ["0"]
    while waiting:
        reached.add(node := waiting.pop())
        waiting += children.pop(node, ())
    return reached >= set(cells)
