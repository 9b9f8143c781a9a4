"""What the page is sent, as JSON."""

from __future__ import annotations

from collections.abc import Iterable, Set
from typing import Any

from rcnnparse.formats.svg import DOUBTFUL, draw, is_right_to_left, shown_tags
from rcnnparse.review.annotation import ACCEPTED, ARC, PINS, Annotation
from rcnnparse.review.document import Record
from rcnnparse.review.query import Query
from rcnnparse.review.session import OTHER_TREES, Change, Session, differences
from rcnnparse.sentence import is_spaced

Json = dict[str, Any]

_ROW_LETTERS = 160


def progress(session: Session) -> Json:
    statuses = [record.annotation.status for record in session.document.records]
    return {
        "total": len(statuses),
        "accepted": statuses.count(ACCEPTED),
        "revision": session.revision,
        "canUndo": bool(session.undoable),
        "canRedo": bool(session.redoable),
    }


def ordered_keys(session: Session, query: Query, by_doubt: bool) -> list[int]:
    """By doubt, the sentences not yet weighed follow the others, and the accepted come last."""
    records = [record for record in session.document.records if query.matches(record.annotation)]

    def rank(record: Record) -> tuple[bool, float]:
        chance = record.annotation.least_chance
        return record.annotation.status == ACCEPTED, 1.0 if chance is None else chance

    return [record.key for record in (sorted(records, key=rank) if by_doubt else records)]


def rows(session: Session, keys: Iterable[int]) -> list[Json]:
    places = {record.key: place for place, record in enumerate(session.document.records, 1)}
    return [
        {
            "key": key,
            "place": places[key],
            "text": annotation.text[:_ROW_LETTERS],
            "status": annotation.status,
            "chance": annotation.least_chance,
        }
        for key in keys
        if key in places
        for annotation in [session.document.by_key[key].annotation]
    ]


def sentence(
    session: Session, record: Record, width: int | None, change: Change | None = None
) -> Json:
    """With `change`, what it moved is marked."""
    annotation = record.annotation
    before = change.old[0].annotation if change else annotation
    moved = differences(before, annotation)
    words: list[Json] = [
        {field: getattr(word, field) for field in ("form", *PINS)}
        | {"pins": sorted(word.pins), "chance": chance, "doubtful": chance < DOUBTFUL, "was": {}}
        for word, chance in zip(annotation.words, _chances(annotation), strict=True)
    ]
    for number, field in moved:
        words[number - 1]["was"][field] = getattr(before.words[number - 1], field)
    return {
        "key": record.key,
        "version": record.version,
        "place": session.document.records.index(record) + 1,
        "id": annotation.sent_id,
        "status": annotation.status,
        "fault": annotation.fault,
        "rightToLeft": is_right_to_left(annotation.column("form")),
        "words": words,
        "tokens": [(*token[:3], is_spaced(token.misc)) for token in annotation.tokens()],
        "drawing": _drawing(annotation, width, {n for n, field in moved if field in ARC}),
    }


def changed(session: Session, change: Change, width: int | None) -> Json:
    shown = session.record(change.new[0].key)
    return {
        "sentence": sentence(session, shown, width, change),
        "oldKeys": [record.key for record in change.old],
        "newKeys": [record.key for record in change.new],
        "action": change.edit.action,
        "word": change.edit.word,
        "note": change.note,
        "progress": progress(session),
    }


def foreseen(change: Change, width: int | None) -> Json:
    """The new tree, to be shown while the change is saved."""
    before, after = change.old[0].annotation, change.new[0].annotation
    moved = {number for number, field in differences(before, after) if field in ARC}
    return {"drawing": _drawing(after, width, moved), "heads": after.column("head")}


def other_trees(session: Session, record: Record, width: int | None) -> list[Json]:
    annotation, trees = record.annotation, []
    for other in session.reparser.other_trees(annotation, OTHER_TREES):
        moved = {number for number, field in differences(annotation, other) if field == "head"}
        arcs = [
            {"word": number, "head": word.head, "label": word.label}
            for number, word in enumerate(other.words, 1)
            if number in moved
        ]
        unpinned = {n: other.words[n - 1]._replace(pins=frozenset()) for n in moved}
        trees.append({"arcs": arcs, "drawing": _drawing(other.with_words(unpinned), width, moved)})
    return trees


def _chances(annotation: Annotation) -> list[float]:
    is_sure = annotation.status == ACCEPTED
    return [1.0 if is_sure or word.chance is None else word.chance for word in annotation.words]


def _drawing(annotation: Annotation, width: int | None, marked: Set[int]) -> str:
    column = annotation.column
    return draw(
        column("form"),
        shown_tags(column("upos"), column("xpos")),
        column("head"),
        column("label"),
        marked,
        confidence=_chances(annotation),
        pinned={number for number, word in enumerate(annotation.words, 1) if word.pins & ARC},
        width=width,
    )
