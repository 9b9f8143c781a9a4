"""When `parse` may replace a file: if the rule for outputs allows it, or if nothing in it is lost.

Whether anything is lost shows in the output itself, which is compared with the old file as it
grows. The run ends at the first loss, and the old file stays.
"""

import gzip
import os
import re
import sys
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from itertools import chain, repeat
from typing import TextIO

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.dialect import CONLLU_COLUMNS
from rcnnparse.formats.reading.reader import items_in
from rcnnparse.formats.reading.rows import Raw
from rcnnparse.formats.writing.atomic import naming
from rcnnparse.formats.writing.guard import Guard
from rcnnparse.formats.writing.outputs import is_gzipped, open_bytes
from rcnnparse.formats.writing.tables import Write
from rcnnparse.jobs.job import ParseJob
from rcnnparse.sentence import Skipped, excerpt, split_comment
from rcnnparse.textfiles import read_text

_CONLL = ("conllu", "conllx")
_WORKED_OUT_ANEW = re.compile(r"(Head|Label)Confidence=|# arcs = given|# parse_error = ")


class Overwriting:
    """One output file. It is refused at once, unless this run could write all of it again."""

    def __init__(self, job: ParseJob, source: str, target: str, force: bool) -> None:
        if target == "-" and os.path.isfile(source) and is_same_file(sys.stdout, source):
            raise InputError(f"{source}: standard output is the input, which would never end")
        self._job, self.target, self._guard = job, target, Guard(target, "parse", force)
        self._is_input = is_same_file(sys.stdin if source == "-" else source, target)
        # A person's file stays theirs when it is parsed in place: only the same job may redo that.
        self._author = "parse"
        if self._is_input and not self._guard.is_by("parse"):
            self._author = f"parse {vars(job) | {'model': job.model.name}}"
        self._must_compare = not (force or self._guard.is_by(self._author))
        if self._is_input:
            may_lose_nothing = not job.text and job.output_format in _CONLL
        else:  # a file with no stamp, as after an upgrade, may come from the same input
            is_stored = source != "-" and (os.path.isfile(source) or os.path.isdir(source))
            may_lose_nothing = is_stored and self._must_compare and not self._guard.is_known
        if self._must_compare and not may_lose_nothing:
            raise self._guard.refusal()

    @contextmanager
    def writing(self) -> Iterator[Write]:
        """A function that takes the output before any compression, and raises at a loss."""
        format = self._job.output_format
        with naming(self.target), open_bytes(self.target, format, flushes=True) as write:
            with self._comparing(write) if self._must_compare else nullcontext(write) as watched:
                yield watched
            self._guard.check_again()
        if self._is_input or not self._must_compare:
            self._guard.record(self._author)

    @contextmanager
    def _comparing(self, write: Write) -> Iterator[Write]:
        """Nothing is lost if the bytes are the same, or if each sentence is within its new one."""
        is_same, loss = True, None if self._job.output_format in _CONLL else ""

        def compare(data: bytes, is_end: bool = False) -> None:
            nonlocal is_same, loss
            try:
                is_same = is_same and old.read(len(data) + is_end) == data
            except (OSError, EOFError, zlib.error):
                is_same = False
            if loss is None:
                new = [""] if is_end else data.decode().split("\n\n")[:-1]
                losses = map(_loss, new, sentences)
                loss = next((found for found in losses if found is not None), None)
            if not is_same and loss is not None:
                raise self._guard.refusal(loss if self._is_input else "")
            write(data)

        with (
            (gzip.open if is_gzipped(self.target) else open)(self.target, "rb") as old,
            closing(self._old_sentences()) as sentences,
        ):
            yield compare
            compare(b"", is_end=True)

    def _old_sentences(self) -> Generator[Raw | Skipped, None, None]:
        job = self._job
        format, encoding = (job.input_format, job.encoding) if self._is_input else (None, None)
        try:
            text, longest = read_text(self.target, encoding), job.settings["max_words"]
            yield from filter(None, items_in(text, self.target, format, encoding, longest))
        except InputError as error:
            yield Skipped(error, "")


def is_same_file(*files: str | os.PathLike[str] | TextIO) -> bool:
    """Whether two paths or open streams are one file, by any name or link."""
    try:
        places = (each if isinstance(each, str | os.PathLike) else each.fileno() for each in files)
        return os.path.samestat(*map(os.stat, places))
    except (OSError, ValueError, AttributeError):  # missing, closed, or in memory
        return False


def _loss(new: str, old: Raw | Skipped) -> str | None:
    """The first thing in an old sentence that the new text of it lacks."""
    if isinstance(old, Skipped):
        return f"it would be lost, as it cannot be read ({old.error})"
    text, place = old.block.text, f"of the sentence at line {old.block.line} would be lost"
    with suppress(InputError):  # a bad sentence is compared as it is written
        if sentence := old.parse():
            text = sentence.to_conllu()
            rows = map(old.dialect.split, old.block.text.split("\n"))
            tidy_rows = (line.split("\t") for line in text.split("\n"))
            if old.dialect.has_ids and _filled(rows) > _filled(tidy_rows):
                return f"cells {place}, such as semantic roles, which CoNLL-U has no place for"
    kept = set(_contents(new))
    for word, column, value in _contents(text):
        if (word, column, value) not in kept:
            advice = ", which --keep-arcs would keep" * (column in ("HEAD", "DEPREL", "DEPS"))
            return f"the {column} {excerpt(value)} {place}{advice}"
    return None


def _contents(conllu: str) -> Iterator[tuple[str, str, str]]:
    """Each comment, and each item of each cell, with its word's id and its column."""
    names = [name.replace("UPOS", "tag").replace("XPOS", "tag") for name in CONLLU_COLUMNS]
    for line in conllu.split("\n"):
        if not line.startswith("#"):
            cells = line.split("\t")
            for name, cell in zip(chain(names, repeat("further cell")), cells, strict=False):
                items = (item for item in cell.split("|") if item not in ("", "_"))
                yield from ((cells[0], name, i) for i in items if not _WORKED_OUT_ANEW.match(i))
        elif not _WORKED_OUT_ANEW.match(line):
            yield "", "comment", " = ".join(filter(None, split_comment(line)))


def _filled(rows: Iterable[list[str]]) -> int:
    """The number of cells that say something, in the rows that start with an id."""
    return sum(len(row) - row.count("_") - row.count("") for row in rows if row[0][:1].isdigit())
