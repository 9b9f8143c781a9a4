"""Parse a file, a pipe or a folder's files into one output."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from rcnnparse.formats.writing.outputs import framed
from rcnnparse.formats.writing.tables import word_schema
from rcnnparse.jobs.job import BatchParser, FilePart, Runner
from rcnnparse.jobs.overwriting import Overwriting
from rcnnparse.jobs.report import Report
from rcnnparse.jobs.sources import Source


def parse_files(
    sources: Sequence[Source], old: Overwriting, parser: BatchParser, run: Runner, report: Report
) -> None:
    """The first error ends the run, and leaves the old output."""
    job = parser.job

    def parts() -> Iterator[FilePart]:
        for source, progress in zip(sources, report.progress_in(sources), strict=True):
            yield from parser.parts(source, progress)

    with (
        old.writing() as write,
        framed(write, job.output_format, word_schema(job.meta)) as add,
        closing(run(parts())) as outputs,
    ):
        for output in outputs:
            add(output.data)
            report.add(output)
            if output.error:
                raise output.error
    report.summarise()
