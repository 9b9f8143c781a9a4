"""Parse a folder of files into another, going on from where an earlier run stopped."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.folders import files_in, name_in
from rcnnparse.formats.writing.atomic import naming
from rcnnparse.formats.writing.outputs import suffix_format
from rcnnparse.jobs.job import BatchParser, FilePart, Output, ParseJob, Runner
from rcnnparse.jobs.ledger import LEDGER_FOLDER, Entry, open_ledger
from rcnnparse.jobs.overwriting import is_same_file
from rcnnparse.jobs.report import Report, note
from rcnnparse.jobs.sources import Source


def sources_in(folder: Path, target: Path, unreadable: list[InputError] | None) -> list[Source]:
    """The folder's files, but for the output of this run and the folders of earlier ones."""
    if is_same_file(folder, target):
        raise InputError(f"{target}: the output folder must differ from the input folder")

    def is_output(path: Path) -> bool:
        if is_same_file(path, target):
            return True
        if is_earlier := os.path.isdir(path / LEDGER_FOLDER):
            note(f"Note: {path} is an earlier run's output, and is passed over")
        return is_earlier

    files = list(files_in(folder, is_output, unreadable))
    for error in unreadable or ():
        note(f"Error: {error}")
    if not files:
        raise InputError(f"{folder}: the folder has no files to parse")
    return [Source(str(file), name_in(folder, file)) for file in files]


def parse_folder(
    folder: Path,
    sources: Sequence[Source],
    unreadable: int,
    target: Path,
    force: bool,
    parser: BatchParser,
    run: Runner,
    report: Report,
) -> None:
    """A bad file is reported and left out. The error comes when all others are done."""
    outputs = _output_names(sources, folder, target, parser.job)
    with naming(target), open_ledger(target, outputs, parser, force) as entries:
        for entry in entries:
            if entry.is_edited:
                report.note(f"Note: {entry.target} has been edited, and is kept")
        report.skipped += sum(entry.skipped for entry in entries)
        if finished := sum(entry.is_finished for entry in entries):
            report.note(f"Already finished: {finished:,} of {len(entries):,} files")
        waiting = []
        for entry in entries:
            if not entry.is_finished:
                with _failing_alone(entry, report):
                    entry.guard.check()
                    waiting.append(entry)
        with closing(run(_parts(parser, waiting, report))) as results:
            for entry in waiting:
                # What this raises has ended the stream, so it must end the run too.
                error = _write(entry, results, report)
                with _failing_alone(entry, report):
                    _finish(entry, error, parser.job)
                if entry.has_failed:
                    entry.forget()
    report.summarise()
    failed = sum(entry.has_failed for entry in entries)
    faults = [f"{failed:,} of {len(entries):,} files were not parsed"] if failed else []
    if unreadable:
        faults.append(f"{unreadable:,} folder{'s' * (unreadable > 1)} could not be read")
    if faults:
        raise InputError(f"{folder}: {', and '.join(faults)}")


@contextmanager
def _failing_alone(entry: Entry, report: Report) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        entry.has_failed = True
        report.note(f"Error: {error}")


def _parts(parser: BatchParser, entries: list[Entry], report: Report) -> Iterator[FilePart]:
    """All files in one stream, so that small ones keep every thread busy too."""
    progresses = report.progress_in([entry.source for entry in entries])
    for entry, progress in zip(entries, progresses, strict=True):
        for part in islice(parser.parts(entry.source, progress), entry.batches, None):
            if entry.has_failed:
                yield part._replace(items=(), last=True)
                break
            yield part


def _write(entry: Entry, outputs: Iterator[Output], report: Report) -> InputError | None:
    """Take one file's outputs from the stream, all of them even if one has an error."""
    error = None
    with entry.writing() as add:
        for output in outputs:
            if error is None:
                report.add(output)
                if error := output.error:
                    entry.has_failed = True
                else:
                    add(output)
            if output.last:
                break
    return error


def _finish(entry: Entry, error: InputError | None, job: ParseJob) -> None:
    if error and (place := entry.set_aside()):
        raise InputError(f"{error}; its old output is moved to {place}")
    if error:
        raise InputError(f"{error}; {entry.target} is older") if entry.target.is_file() else error
    entry.finish(job)


def _output_names(
    sources: Sequence[Source], folder: Path, target: Path, job: ParseJob
) -> dict[Path, Source]:
    """Each input file, under its output's name within `target`."""
    if target.exists() and not target.is_dir():
        raise InputError(f"{target}: not a folder, but the input is one")
    names: dict[Path, Source] = {}
    inputs = {os.path.realpath(source.path) for source in sources}
    for source in sources:
        path = Path(source.path).relative_to(folder)
        name = path.with_name(_output_name(path.name, job.output_format))
        if (other := names.setdefault(name, source)) != source:
            raise InputError(
                f"{other.path} and {source.path} would both be written to {target / name}"
            )
        if os.path.realpath(target / name) in inputs:
            raise InputError(f"{target / name}: the output would overwrite an input file")
        if is_same_file(target / name, job.model.name):
            raise InputError(f"{target / name}: the output would overwrite the model")
    return names


def _output_name(name: str, format: str) -> str:
    """The same name, with the format's suffix added unless it has one."""
    stem, gz = (name[:-3], name[-3:]) if name.lower().endswith(".gz") else (name, "")
    gz = "" if format == "parquet" else gz
    return f"{stem}{gz}" if suffix_format(stem) == format else f"{stem}.{format}{gz}"
