"""Pins a choice. What the choice rules out is left blank, for the parser to fill."""

from __future__ import annotations

from rcnnparse.errors import InputError
from rcnnparse.review.annotation import ARC, NO_HEAD, TAGS, Annotation


class PinConflict(InputError):
    """A choice that only earlier pins stand in the way of."""


def with_head(annotation: Annotation, number: int, head: int, unpin: bool = False) -> Annotation:
    """`unpin` lets it overrule earlier pins."""
    if not 0 <= head <= len(annotation):
        raise InputError(f"There is no word {head}: the sentence has {len(annotation)}.")
    if head == number:
        raise InputError(f"{annotation.named(number)} cannot be its own head.")
    words = annotation.words
    word = words[number - 1]
    if word.head != head and ("label" not in word.pins or 0 in (head, word.head)):
        word = word.without_arc()
    changed = {number: word._replace(head=head, pins=word.pins | {"head"})}
    if obstacles := _obstacles(annotation, number, head):
        loose = [other for other in obstacles if "head" not in words[other - 1].pins]
        if not loose and not unpin:
            raise PinConflict(_explained(annotation, number, head, obstacles))
        freed = (loose or obstacles)[-1]
        changed[freed] = words[freed - 1].without_arc()
    return annotation.with_words(changed)


def with_label(
    annotation: Annotation, number: int, label: str, root_label: str, unpin: bool = False
) -> Annotation:
    """The head stays free to follow the label, unless it is pinned too."""
    if label == root_label:
        annotation = with_head(annotation, number, 0, unpin)
    word = annotation.words[number - 1]
    if word.head == 0 and label != root_label:
        name = annotation.named(number)
        if len(annotation) == 1:
            raise InputError(f"{name} is the only word, so its label must be {root_label}.")
        if "head" in word.pins and not unpin:
            raise PinConflict(f"{name} is pinned as the root, whose label must be {root_label}.")
        word = word.without_arc()
    return annotation.with_words({number: word._replace(label=label, pins=word.pins | {"label"})})


def with_tag(annotation: Annotation, number: int, field: str, value: str) -> Annotation:
    """For any of TAGS. A new part of speech outdates the rest of what the file said of the word."""
    word = annotation.words[number - 1]
    if field in ("upos", "xpos") and value != getattr(word, field):
        word = word._replace(own=word.own - TAGS)
    word = word._replace(pins=word.pins | {field}, own=word.own - {field})
    return annotation.with_words({number: word._replace(**{field: value})})  # type: ignore[arg-type]


def confirmed(annotation: Annotation, number: int) -> Annotation:
    word = annotation.words[number - 1]
    return annotation.with_words({number: word._replace(pins=word.pins | ARC)})


def unpinned(annotation: Annotation, number: int, fields: frozenset[str]) -> Annotation:
    word = annotation.words[number - 1]
    if not word.pins & fields:
        raise InputError(f"{annotation.named(number)} has no pin to take out.")
    return annotation.with_words({number: word._replace(pins=word.pins - fields)})


def _obstacles(annotation: Annotation, number: int, head: int) -> list[int]:
    """The words whose arcs cannot all stay: the other root, or the rest of a cycle."""
    heads = annotation.column("head")
    if head == 0:
        return [other for other, each in enumerate(heads, 1) if each == 0 and other != number]
    path = []
    while head not in (0, NO_HEAD, number):
        path.append(head)
        head = heads[head - 1]
    return path if head == number else []


def _explained(annotation: Annotation, number: int, head: int, obstacles: list[int]) -> str:
    named = annotation.named
    if head == 0:
        return f"{named(number)} cannot be the root while {named(obstacles[0])} is pinned as it."
    chain = ", which is pinned to ".join(map(named, [*obstacles[1:], number]))
    return (
        f"{named(number)} cannot depend on {named(head)}: that would make a cycle, "
        f"since {named(head)} is pinned to {chain}."
    )
