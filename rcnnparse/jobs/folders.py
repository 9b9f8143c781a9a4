"""Parse a folder of files into another, going on from where an earlier run stopped."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from rcnnparse.errors import InputError
from rcnnparse.formats import frame, output_format
from rcnnparse.jobs.files import is_same_file, naming
from rcnnparse.jobs.job import BatchParser, FilePart, Output, ParseJob, Runner
from rcnnparse.jobs.ledger import LEDGER_FOLDER, Entry, open_ledger
from rcnnparse.jobs.report import Report


def parse_folder(
    parser: BatchParser, run: Runner, source: str, target: str, report: Report
) -> None:
    """A bad file is reported and left out. The error comes when all others are done."""
    job, start_and_end = parser.job, frame(parser.job.output_format)
    _check_folders(Path(source), Path(target))
    listing = _Listing(Path(source), Path(target), report)
    names = _output_names(listing.files, Path(source), Path(target), job)
    with naming(target), open_ledger(Path(target), job) as ledger:
        entries = [ledger.entry(path, name) for name, path in names.items()]
        report.skipped += sum(entry.skipped for entry in entries)
        waiting = [entry for entry in entries if not entry.is_finished]
        if finished := len(entries) - len(waiting):
            report.note(f"Already finished: {finished:,} of {len(entries):,} files")
        failed: set[Entry] = set()
        with closing(run(_parts(parser, waiting, failed, report))) as outputs:
            for entry in waiting:
                _write(entry, outputs, start_and_end, failed, report)
    report.summarise()
    faults = [f"{len(failed):,} of {len(entries):,} files were not parsed"] if failed else []
    if count := listing.unreadable:
        faults.append(f"{count:,} folder{'s' * (count > 1)} could not be read")
    if faults:
        raise InputError(f"{source}: {', and '.join(faults)}")


def _parts(
    parser: BatchParser, entries: list[Entry], failed: set[Entry], report: Report
) -> Iterator[FilePart]:
    """All files in one stream, so that small ones keep every thread busy too."""
    total, before = sum(entry.size for entry in entries), 0

    def progress(done: int, _size: int | None) -> None:
        report.progress(before + done, total)

    for entry in entries:
        for part in islice(parser.parts(str(entry.source), progress), entry.batches, None):
            if entry in failed:
                yield part._replace(items=(), last=True)
                break
            yield part
        before += entry.size


def _write(
    entry: Entry,
    outputs: Iterator[Output],
    start_and_end: tuple[bytes, bytes],
    failed: set[Entry],
    report: Report,
) -> None:
    """Take one file's outputs from the stream."""

    def fail(error: InputError) -> None:
        failed.add(entry)
        report.note(f"Error: {error}")

    with entry.writing() as add:
        for output in outputs:
            if entry not in failed:
                report.add(output)
                if output.error:
                    fail(output.error)
                else:
                    add(output)
            if output.last:
                break
    if entry not in failed:
        try:
            entry.finish(*start_and_end)
            return
        except InputError as error:
            fail(error)
    entry.forget()


class _Listing:
    """The files at any depth, but for hidden ones. Links are followed, though not in a circle."""

    def __init__(self, source: Path, target: Path, report: Report) -> None:
        self._report = report
        self.unreadable = 0
        try:
            self.files = list(self._files(source, {os.path.realpath(target)}))
        except OSError as error:
            raise InputError(f"{source}: cannot read: {error.strerror}") from None

    def _files(self, folder: Path, excluded: set[str]) -> Iterator[Path]:
        excluded = excluded | {os.path.realpath(folder)}
        for path in sorted(folder.iterdir()):
            if path.name.startswith("."):
                continue
            if not os.path.isdir(path):
                # What cannot be looked at, such as a broken link, is worth an error.
                if os.path.isfile(path) or not os.path.exists(path):
                    yield path
            elif os.path.realpath(path) not in excluded:
                yield from self._subfolder(path, excluded)

    def _subfolder(self, folder: Path, excluded: set[str]) -> Iterator[Path]:
        if os.path.isdir(folder / LEDGER_FOLDER):
            self._report.note(f"Note: {folder} is an earlier run's output, and is passed over")
            return
        try:
            yield from self._files(folder, excluded)
        except OSError as error:
            self.unreadable += 1
            self._report.note(f"Error: {folder}: cannot read: {error.strerror}")


def _check_folders(source: Path, target: Path) -> None:
    if target.exists() and not target.is_dir():
        raise InputError(f"{target}: not a folder, but the input is one")
    if source.resolve() == target.resolve():
        raise InputError(f"{target}: the output folder must differ from the input folder")


def _output_names(files: list[Path], source: Path, target: Path, job: ParseJob) -> dict[Path, Path]:
    """Each input file, under its output's name within `target`."""
    names: dict[Path, Path] = {}
    for path in files:
        name = path.relative_to(source).with_name(_output_name(path.name, job.output_format))
        if names.setdefault(name, path) != path:
            raise InputError(f"{names[name]} and {path} would both be written to {target / name}")
    if not names:
        raise InputError(f"{source}: the folder has no files to parse")
    inputs = set(map(os.path.realpath, names.values()))
    for name in names:
        if os.path.realpath(target / name) in inputs:
            raise InputError(f"{target / name}: the output would overwrite an input file")
        if is_same_file(target / name, job.model.name):
            raise InputError(f"{target / name}: the output would overwrite the model")
    return names


def _output_name(name: str, format: str) -> str:
    """The same name, with the format's suffix added unless it has one."""
    stem, packed = (name[:-3], name[-3:]) if name.lower().endswith(".gz") else (name, "")
    fits = stem.lower().endswith(".conllu") if format == "conllu" else output_format(stem) == format
    return name if fits else f"{stem}.{format}{packed}"
