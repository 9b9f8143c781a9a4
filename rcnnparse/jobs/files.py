"""Parse one file or pipe."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager

from rcnnparse.formats import open_output
from rcnnparse.jobs.job import BatchParser, Runner
from rcnnparse.jobs.report import Report


def parse_file(parser: BatchParser, run: Runner, source: str, target: str, report: Report) -> None:
    parts = parser.parts(source, report.progress)
    with (
        naming(target),
        open_output(target, parser.job.output_format, flushes=True) as add,
        closing(run(parts)) as outputs,
    ):
        for output in outputs:
            add(output.data)
            report.add(output)
            if output.error:
                raise output.error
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
