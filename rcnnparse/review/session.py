"""One review: carries out each action of the page, saves it, and can take it back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.formats.keyed import with_comment
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.review import edits, enhanced, segments
from rcnnparse.review.annotation import ACCEPTED, EDITED, PINS, Annotation
from rcnnparse.review.document import Document, Record
from rcnnparse.review.reparse import Reparser
from rcnnparse.review.scheme import Scheme, cell_of
from rcnnparse.streams import batched

OTHER_TREES = 5


class Stale(Exception):
    """The page that asks has not seen the latest change."""


@dataclass(frozen=True)
class Edit:
    """`action` is a field of PINS, or one of those in `Session._carried_out`."""

    action: str
    word: int = 0
    value: str = ""
    reparse: bool = True  # False keeps all that the edit does not rule out
    unpin: bool = False  # overrule the pins that are in the way


class Change(NamedTuple):
    old: Sequence[Record]
    new: Sequence[Record]
    edit: Edit
    note: str = ""


class Session:
    def __init__(self, path: Path, pipeline: Pipeline) -> None:
        self.reparser = Reparser(pipeline)
        self.revision = 0
        self._plan: tuple[object, Change] | None = None
        self._open(path)

    def _open(self, path: Path) -> None:
        self.document = Document(path)
        annotations = (record.annotation for record in self.document.records)
        self.scheme = Scheme(self.reparser.pipeline.model.inventory, annotations)
        self.undoable: list[Change] = []
        self.redoable: list[Change] = []
        self.revision += 1

    def reload(self) -> None:
        """Take the file as another program left it."""
        self._open(self.document.path)

    def record(self, key: int, version: int | None = None) -> Record:
        """A sentence, ready to be shown. If `version` is given, it must still be the latest."""
        record = self.document.by_key.get(key)
        if record is None or version not in (None, record.version):
            raise Stale("This sentence has been changed in another tab.")
        if not record.annotation.examined:
            [record.annotation] = self.reparser.examined([record.annotation])
        return record

    def unweighed(self) -> Iterator[list[Record]]:
        """Batches of the sentences whose doubt is not known yet."""
        waiting = (each for each in self.document.records if each.annotation.least_chance is None)
        words = self.reparser.pipeline.engine.batch_words // 3  # an action may share time with one
        return batched(waiting, lambda record: len(record.annotation), words)

    def apply(self, key: int, version: int, edit: Edit) -> Change:
        change = self._made(self.planned(key, version, edit))
        self.undoable.append(change)
        self.redoable.clear()
        return change

    def planned(self, key: int, version: int, edit: Edit) -> Change:
        """What an edit would change. The last plan is kept, since `apply` tends to follow."""
        asked = self.revision, key, version, edit
        if self._plan is None or self._plan[0] != asked:
            self._plan = asked, self._worked_out(key, version, edit)
        return self._plan[1]

    def _worked_out(self, key: int, version: int, edit: Edit) -> Change:
        old = [self.record(key, version)]
        if edit.action == "join-sentence":
            following = self.document.records[self.document.records.index(old[0]) + 1 :][:1]
            if not following:
                raise InputError("This is the last sentence.")
            old.append(self.record(following[0].key))
        before = [record.annotation for record in old]
        after, note = self._carried_out(edit, *before), ""
        if any(map(enhanced.has_graph, before)):
            if kept := enhanced.followed(before[0], after[0]):
                after = [kept]
            else:
                after = list(map(enhanced.copied_from_tree, after))
                note = "The enhanced graph no longer fitted, and is now a copy of the tree."
        known = self.scheme.known.get(edit.action)
        if known and edit.value not in (*known, "", "_"):
            note = f"The model does not know {edit.value}. It is kept all the same. {note}".strip()

        new = list(map(self.document.record_of, self._named(after, old[0])))
        new[0].key = key
        return Change(old, new, edit, note)

    def undo(self, revision: int) -> Change:
        return self._reverse(revision, self.undoable, self.redoable, "undo")

    def redo(self, revision: int) -> Change:
        return self._reverse(revision, self.redoable, self.undoable, "redo")

    def _reverse(self, revision: int, source: list[Change], to: list[Change], verb: str) -> Change:
        if revision != self.revision:
            raise Stale("The last change was made in another tab.")
        if not source:
            raise InputError(f"There is nothing to {verb}.")
        to.append(self._made(Change(source[-1].new, source[-1].old, source[-1].edit)))
        source.pop()
        return to[-1]

    def _made(self, change: Change) -> Change:
        self.document.replace(change.old, change.new)
        self.revision += 1
        return change

    def _carried_out(self, edit: Edit, old: Annotation, *following: Annotation) -> list[Annotation]:
        number, old = edit.word, replace(old, fault="")
        match edit.action:
            case "accept":
                return [replace(old, status=ACCEPTED)]
            case "reopen":
                return [replace(old, status=EDITED)]
            case "tree":
                others = self.reparser.other_trees(old, OTHER_TREES)
                if not 0 <= (index := _number(edit.value)) < len(others):
                    raise InputError("There is no such tree.")
                return [replace(self.reparser.completed(others[index]), status=EDITED)]
            case "join-sentence":
                drafts = [segments.join_sentences(old, *following)]
            case _ if not 1 <= number <= len(old):
                raise InputError(f"There is no word {number}: the sentence has {len(old)}.")
            case "split-sentence":
                drafts = segments.split_sentence(old, number)
            case "join-word":
                drafts = [segments.join_words(old, number)]
            case "split-word" | "split-token":
                forms = _forms(edit.value, old.words[number - 1].form)
                drafts = [segments.split_word(old, number, forms, edit.action == "split-token")]
            case _:
                return [self._word_changed(edit, old)]
        return [replace(self._parsed(draft, edit, old), status=EDITED) for draft in drafts]

    def _word_changed(self, edit: Edit, old: Annotation) -> Annotation:
        number, field, root_label = edit.word, edit.action, self.scheme.root_label
        if field == "confirm":
            draft = edits.confirmed(old, number)
        elif field == "unpin":
            draft = edits.unpinned(old, number, frozenset([edit.value] if edit.value else PINS))
        elif field == "head":
            draft = edits.with_head(old, number, _number(edit.value), edit.unpin)
        elif field == "label":
            label = self.scheme.checked(field, edit.value)
            draft = edits.with_label(old, number, label, root_label, edit.unpin)
        elif field in PINS:
            draft = edits.with_tag(old, number, field, self.scheme.checked(field, edit.value))
        else:
            raise InputError(f"unknown action {field!r}")

        # These tell the parser nothing new about the tree, so they are no reason to change it.
        if field in ("confirm", "lemma", "feats"):
            edit = replace(edit, reparse=False)
        new = self._parsed(draft, edit, old)
        moved = {other for other, _ in differences(old, new)}
        root = new.column("head").index(0) + 1
        if root in moved and "label" in new.words[root - 1].pins:
            label = new.words[root - 1].label
            if label != root_label:
                raise InputError(
                    f"The parser finds no head for {new.named(root)} as {label}. "
                    "Set that word's head first."
                )
        is_checked = old.status == ACCEPTED and moved <= {number}
        return replace(new, status=ACCEPTED if is_checked else EDITED)

    def _parsed(self, draft: Annotation, edit: Edit, old: Annotation) -> Annotation:
        """Every arc of an accepted sentence has been checked, so none is parsed again."""
        if edit.reparse and old.status != ACCEPTED:
            return self.reparser.reparsed([draft])[0]
        return self.reparser.completed(draft)

    def _named(self, annotations: Sequence[Annotation], origin: Record) -> Iterator[Annotation]:
        """With the sent_id and text that a valid file needs."""
        records = self.document.records
        for part, annotation in enumerate(annotations, 1):
            comments = annotation.comments
            if not annotation.sent_id:
                stem = origin.annotation.sent_id or f"s{records.index(origin) + 1}"
                taken = {record.annotation.sent_id for record in records}
                names = (f"{stem}-{n}" for n in count(part, len(annotations)))
                name = next(name for name in names if name not in taken)
                comments = with_comment(comments, "sent_id", name)
            yield replace(annotation, comments=with_comment(comments, "text", annotation.text))


def differences(old: Annotation, new: Annotation) -> list[tuple[int, str]]:
    """Each word and field that differs. Nothing if the words themselves do."""
    if old.column("form") != new.column("form"):
        return []
    return [
        (number, field)
        for number, (before, after) in enumerate(zip(old.words, new.words, strict=True), 1)
        for field in PINS
        if getattr(before, field) != getattr(after, field)
    ]


def _number(typed: str) -> int:
    try:
        return int(typed)
    except ValueError:
        raise InputError(f"{typed!r} is not a number.") from None


def _forms(typed: str, form: str) -> list[str]:
    """Parted by spaces; or by bars, where the words themselves hold spaces."""
    parts = typed.split("|") if "|" in typed and "|" not in form else typed.split()
    for part in parts:
        cell_of(part)  # a check only: the word's own spelling must stay
    return [" ".join(part.split()) for part in parts if part.strip()]
