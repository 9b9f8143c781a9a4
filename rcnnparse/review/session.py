"""One review: makes and saves each change, takes it back, and orders the sentences by doubt."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.review.document import Document, FileChanged, FileGone, Record, Swap
from rcnnparse.review.editing import side_effects
from rcnnparse.review.editing.corrector import Corrector, Edit
from rcnnparse.review.fields import Objection, isolated
from rcnnparse.review.judging.assessment import Assessment
from rcnnparse.sentence import ACCEPTED, Sentence
from rcnnparse.streams import batched

_SAMPLE = 2000  # sentences that show a file's conventions
_MOST_NAMED = 20


class Change(NamedTuple):
    swaps: Sequence[Swap]
    key: int  # the sentence to show
    edit: Edit
    was: side_effects.Was
    notes: Sequence[str]


class Session:
    def __init__(self, path: Path, pipeline: Pipeline) -> None:
        self.revision = 0  # counts the changes, and the tabs that start
        self._pipeline = pipeline
        self._changed_outside = set[bytes]()  # sentences, as another program wrote them
        self._open(Document(path))

    def _open(self, document: Document) -> None:
        self.document, records = document, document.records
        sample = list(map(document.sentence, records[:: 1 + len(records) // _SAMPLE]))
        self.corrector = Corrector(self._pipeline, sample)
        self.unweighed = OrderedDict((record.key, record) for record in records)
        self.undoable, self.redoable = list[Change](), list[Change]()
        # By key. A correction does not change them, or its reviewer would lose the place.
        self._ranks = {record.key: 1 if record.rank is None else record.rank for record in records}
        self._on_top: dict[int, int] = {}
        self._renewable = list[Record]()
        self._copy: Path | None = None
        self.revision += 1

    def find(self, key: int | None, place: int = 1) -> Record:
        """The sentence with that key, or else the one with that number in the file."""
        records = self.document.records
        return self.document.get(key or 0) or records[max(0, min(place, len(records)) - 1)]

    def assessment(self, record: Record) -> Assessment:
        if record.assessment is None:
            [record.assessment] = self.assessed([record])
            record.rank = record.assessment.rank
        return record.assessment

    def assessed(self, records: Sequence[Record]) -> list[Assessment]:
        """It changes nothing, so any thread may call it."""
        return self.corrector.assessor.assessed(list(map(self.document.sentence, records)))

    # Other programs

    def watch(self) -> None:
        """Raises if another program has touched the file, once the work is safe in a copy."""
        try:
            self.document.watch()
        except (FileChanged, FileGone) as error:
            raise type(error)(f"{error}{self._rescue()}") from None

    def reload(self) -> str:
        """Takes the file as another program left it, and says what work is not in it."""
        old, new, kept = self.document, Document(self.document.path), self._rescue()
        survivors = {new.sentence(record) for record in new.records if record.status}
        lost = [each for each in old.records if each.status and old.sentence(each) not in survivors]
        note = f"The file lacks your work on {self._listed(lost)}.{kept}" if lost else ""
        if self._copy and not lost:
            self._copy.unlink()
        self._changed_outside |= {r.data for r in new.records} - {r.data for r in old.records}
        self._open(new)
        return note

    def _rescue(self) -> str:
        if not any(record.status for record in self.document.records):
            return ""
        if not (self._copy and self.document.is_in(self._copy)):
            self._copy = self.document.save_copy()
        return f" The version that you reviewed is kept in {self._copy}."

    # The order of doubt

    def batches(self, records: Iterable[Record]) -> Iterator[list[Record]]:
        words = self._pipeline.engine.batch_words // 3  # small, as an action may wait for one
        return batched(records, lambda record: record.length, words)

    def weighed(self, records: Sequence[Record], assessments: Sequence[Assessment]) -> None:
        for record, assessment in zip(records, assessments, strict=True):
            if self.unweighed.pop(record.key, None):  # unless the file was loaded again meanwhile
                self._ranks[record.key] = record.rank = assessment.rank
                if assessment.renewed and record.data not in self._changed_outside:
                    self._renewable.append(record)

    def keep_on_top(self, record: Record) -> None:
        """What is seen before the order is settled must not sink below the doubts still to come."""
        if record.status != ACCEPTED:
            self._on_top.setdefault(record.key, len(self._on_top))

    def by_doubt(self, keys: Iterable[int]) -> list[int]:
        below = len(self.document.records) + len(self._on_top)
        return sorted(keys, key=lambda key: (self._on_top.get(key, below), self._ranks[key]))

    # Changes

    def renewable(self) -> list[Record]:
        """Another model's untouched sentences, for which this model has other trees."""
        waiting = [] if self.unweighed else self._renewable
        return [record for record in waiting if self.document.get(record.key) is record]

    def apply(self, key: int, edit: Edit) -> Change:
        plan = self._renewal if edit.action == "renew" else self._correction
        change = plan(self.find(key), edit)
        if change.swaps:
            self._save(change.swaps)
            self.undoable.append(change)
            self.redoable.clear()
        return change

    def reverse(self, redo: bool = False) -> Change:
        """Undoes the last change, or redoes the last that was undone."""
        source, target = (self.redoable, self.undoable) if redo else (self.undoable, self.redoable)
        if not source:
            raise InputError(f"There is nothing to {'redo' if redo else 'undo'}.")
        key, swaps = source[-1].key, [Swap(new, old) for old, new in source[-1].swaps]
        before = self.assessment(self.find(key)).sentence
        self._save(swaps)
        after = self.assessment(self.find(key)).sentence
        was = side_effects.between(before, after)
        notes = side_effects.note("Changed", side_effects.listed(was, after))
        target.append(Change(swaps, key, source.pop().edit, was, notes))
        return target[-1]

    def _save(self, swaps: Sequence[Swap]) -> None:
        self.document.replace(swaps)
        self.revision += 1
        for (first, *_), new in swaps:
            for record in new:  # the second half of a split sentence is listed after the first
                self._ranks.setdefault(record.key, self._ranks[first.key])
                if first.key in self._on_top:
                    self._on_top.setdefault(record.key, self._on_top[first.key])

    def _correction(self, record: Record, edit: Edit) -> Change:
        old = [record]
        if edit.action == "join-sentence":
            old += self.document.records[self.document.places[record.key] :][:1]
            if len(old) == 1:
                raise InputError("This is the last sentence.")
        assessments, was, notes = self.corrector.corrected(edit, *map(self.assessment, old))
        if record.status == ACCEPTED and assessments[0].sentence == self.document.sentence(record):
            return Change([], record.key, edit, {}, [])
        new = []
        for part, assessment in enumerate(assessments, 1):
            sentence = self._named(assessment.sentence, record, part, len(assessments))
            new.append(made := self.document.record_of(sentence))
            made.assessment, made.rank = assessment._replace(sentence=sentence), assessment.rank
        new[0].key = record.key
        return Change([Swap(old, new)], record.key, edit, was, notes)

    def _renewal(self, shown: Record, edit: Edit) -> Change:
        records, swaps = self.renewable(), []
        if not edit.insist:
            raise Objection(
                f"This replaces the trees of {self._listed(records)}. They have another model's "
                "confidences, but a correction made in a text editor would not show."
            )
        for batch in self.batches(records):
            for record, assessment in zip(batch, self.assessed(batch), strict=True):
                new = self.document.record_of(self.corrector.renewed(assessment))
                swaps.append(Swap([record], [replace(new, key=record.key)]))
        note = f"Took this model's trees for {self._listed(records)}."
        copy = f"The old trees are kept in {self.document.save_copy()}."
        return Change(swaps, shown.key, edit, {}, [note, copy])

    def _named(self, sentence: Sentence, origin: Record, part: int, parts: int) -> Sentence:
        """With the sent_id and text that a valid file needs."""
        if not sentence.sent_id:
            stem = origin.sent_id or f"s{self.document.places[origin.key]}"
            taken = {record.sent_id for record in self.document.records}
            name = next(name for n in count(part, parts) if (name := f"{stem}-{n}") not in taken)
            comments = sentence.without_comments("sent_id").comments
            at = [*(comment.startswith("# text =") for comment in comments), True].index(True)
            comments = (*comments[:at], f"# sent_id = {name}", *comments[at:])
            sentence = replace(sentence, comments=comments)
        has_text = sentence.comment("text")
        return sentence if has_text else sentence.with_comment("text", sentence.text)

    def _listed(self, records: Sequence[Record]) -> str:
        """Such as "sentences 2 (dogs), 7"."""
        names = ", ".join(
            f"{self.document.places[each.key]}"
            + f" ({isolated(each.sent_id)})" * bool(each.sent_id)
            for each in records[:_MOST_NAMED]
        )
        more = len(records) - _MOST_NAMED
        return f"sentence{'s' * (len(records) > 1)} {names}" + f" and {more:,} more" * (more > 0)
