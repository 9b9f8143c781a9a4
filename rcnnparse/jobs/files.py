"""Parse one file or pipe."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from rcnnparse.formats import frame, open_output
from rcnnparse.jobs.job import BatchParser, Runner
from rcnnparse.jobs.report import Report


def parse_file(parser: BatchParser, run: Runner, source: str, target: str, report: Report) -> None:
    parts = parser.parts(source, report.progress)
    start, end = frame(parser.job.output_format)
    with naming(target), open_output(target) as file, closing(run(parts)) as outputs:
        file.write(start)
        for output in outputs:
            file.write(output.data)
            # A flush leaves a mark in gzip data, which would then depend on a pipe's timing.
            if not target.lower().endswith(".gz"):
                file.flush()
            report.add(output)
            if output.error:
                raise output.error
        file.write(end)
    report.summarise()


@contextmanager
def naming(target: str) -> Iterator[None]:
    """Put the output's name on a failed write, which comes with none."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = "<stdout>" if target == "-" else target
        raise


def is_same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    """By any name or link."""
    try:
        return os.path.samefile(one, other)
    except (OSError, ValueError):
        return False
