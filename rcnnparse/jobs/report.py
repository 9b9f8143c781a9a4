"""What a run tells the user on standard error."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, NoReturn, TextIO

import click

from rcnnparse.formats.writing.writer import MARKING_FORMATS
from rcnnparse.jobs.job import Output, ParseJob
from rcnnparse.jobs.notes import FURTHER, MOST_NOTES
from rcnnparse.jobs.sources import Source
from rcnnparse.textfiles import Progress

if TYPE_CHECKING:
    from tqdm import tqdm


class Report:
    """Notes, a progress bar on a terminal, and a summary."""

    def __init__(self, source: str, output: str, job: ParseJob) -> None:
        self.skipped = 0
        self._unit = "document" if job.has_documents else "sentence"
        self._fate = "marked in" if job.output_format in MARKING_FORMATS else "left out of"
        self._lost_graphs = False
        self._subjects: defaultdict[str, set[str]] = defaultdict(set)  # by the kind of note
        self._bar: tqdm[NoReturn] | None = None
        # A bar would get in the way of typed input, and of trees on the screen.
        busy = (source == "-" and _is_terminal(sys.stdin)) or (
            output == "-" and _is_terminal(sys.stdout)
        )
        if _is_terminal(sys.stderr) and not busy:
            from tqdm import tqdm

            self._bar = tqdm(desc="Parsing", unit="B", unit_scale=True, leave=False)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def progress_in(self, sources: Sequence[Source]) -> list[Progress]:
        """For each file, a function that takes the bytes that have been read of it."""
        *starts, total = accumulate((source.size for source in sources), initial=0)

        def progress(start: int, done: int) -> None:
            if self._bar is not None:
                self._bar.total = total or None
                self._bar.update(start + done - self._bar.n)

        return [partial(progress, start) for start in starts]

    def add(self, output: Output) -> None:
        for cause in output.skipped:
            self.note(f"Skipped: {cause}")
        self.skipped += len(output.skipped)
        self._lost_graphs |= output.lost_graphs
        for kind, subject, text in output.notes:
            subjects = self._subjects[kind]
            if subject not in subjects and len(subjects) <= MOST_NOTES:
                subjects.add(subject)
                if len(subjects) <= MOST_NOTES:
                    self.note(f"Note: {text}")

    def summarise(self) -> None:
        """For a run that reached its end: one that fails, or is cut by `head`, says no more."""
        for kind, subjects in self._subjects.items():
            if len(subjects) > MOST_NOTES:
                self.note(f"Note: {FURTHER[kind]}")
        if self._lost_graphs:
            self.note(
                "Note: DEPS and empty nodes belong to the old trees, and are left out; "
                "--enhanced makes new graphs"
            )
        if self.skipped:
            plural = "s" * (self.skipped > 1)
            self.note(f"Skipped {self.skipped:,} bad {self._unit}{plural}, {self._fate} the output")

    def note(self, text: str) -> None:
        if self._bar is None:
            note(text)
        else:
            self._bar.write(text, file=sys.stderr)


def note(text: str) -> None:
    click.echo(text, err=True)


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()
