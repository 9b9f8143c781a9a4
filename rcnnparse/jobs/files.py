"""Parse one file or pipe."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager

from rcnnparse.formats import open_output
from rcnnparse.jobs.job import ParseJob, Runner
from rcnnparse.jobs.report import Report


def parse_file(job: ParseJob, run: Runner, source: str, target: str, report: Report) -> None:
    batches = job.batches(source, report.progress)
    with naming(target), open_output(target) as file, closing(run(batches)) as outputs:
        for output in outputs:
            file.write(output.data)
            # A flush leaves a mark in gzip data, which would then depend on a pipe's timing.
            if not target.lower().endswith(".gz"):
                file.flush()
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
