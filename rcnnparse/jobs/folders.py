"""Parse a folder of files into another, going on from where an earlier run stopped."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from rcnnparse.errors import InputError
from rcnnparse.formats import output_format
from rcnnparse.jobs.files import naming
from rcnnparse.jobs.job import FilePart, Output, ParseJob, Runner
from rcnnparse.jobs.ledger import Entry, open_ledger
from rcnnparse.jobs.report import Report


def parse_folder(job: ParseJob, run: Runner, source: str, target: str, report: Report) -> None:
    """A bad file is reported and left out. The error comes when all others are done."""
    names = _output_names(Path(source), Path(target), job.output_format)
    with naming(target), open_ledger(Path(target), job) as ledger:
        entries = [ledger.entry(path, name) for name, path in names.items()]
        report.skipped += sum(entry.skipped for entry in entries)
        waiting = [entry for entry in entries if not entry.is_finished]
        if finished := len(entries) - len(waiting):
            report.note(f"Already finished: {finished:,} of {len(entries):,} files")
        failed: set[Entry] = set()
        with closing(run(_batches(job, waiting, failed, report))) as outputs:
            for entry in waiting:
                _write(entry, outputs, failed, report)
    report.summarise()
    if failed:
        raise InputError(f"{source}: {len(failed):,} of {len(entries):,} files were not parsed")


def _batches(
    job: ParseJob, entries: list[Entry], failed: set[Entry], report: Report
) -> Iterator[FilePart]:
    """All files in one stream, so that small ones keep every thread busy too."""
    total, before = sum(entry.size for entry in entries), 0

    def progress(done: int, _size: int | None) -> None:
        report.progress(before + done, total)

    for entry in entries:
        for batch in islice(job.batches(str(entry.source), progress), entry.batches, None):
            if entry in failed:
                yield batch._replace(items=(), last=True)
                break
            yield batch
        before += entry.size


def _write(entry: Entry, outputs: Iterator[Output], failed: set[Entry], report: Report) -> None:
    """Take one file's outputs from the stream."""
    with entry.writing() as add:
        for output in outputs:
            if entry not in failed:
                report.add(output)
                if output.error:
                    failed.add(entry)
                    report.note(f"Error: {output.error}")
                else:
                    add(output)
            if output.last:
                break
    if entry in failed:
        entry.forget()
    else:
        entry.finish()


def _output_names(source: Path, target: Path, format: str) -> dict[Path, Path]:
    """Each input file, under its output's name within `target`."""
    if target.exists() and not target.is_dir():
        raise InputError(f"{target}: not a folder, but the input is one")
    if source.resolve() == target.resolve():
        raise InputError(f"{target}: the output folder must differ from the input folder")
    names: dict[Path, Path] = {}
    for path in _files(source, {os.path.realpath(target)}):
        name = path.relative_to(source).with_name(_output_name(path.name, format))
        if names.setdefault(name, path) != path:
            raise InputError(f"{names[name]} and {path} would both be written to {target / name}")
    if not names:
        raise InputError(f"{source}: the folder has no files to parse")
    inputs = set(map(os.path.realpath, names.values()))
    for name in names:
        if os.path.realpath(target / name) in inputs:
            raise InputError(f"{target / name}: the output would overwrite an input file")
    return names


def _output_name(name: str, format: str) -> str:
    """The same name, with the format's suffix added unless it has one."""
    stem, packed = (name[:-3], name[-3:]) if name.lower().endswith(".gz") else (name, "")
    fits = stem.lower().endswith(".conllu") if format == "conllu" else output_format(stem) == format
    return name if fits else f"{stem}.{format}{packed}"


def _files(folder: Path, excluded: set[str]) -> Iterator[Path]:
    """The files at any depth, but for hidden ones. Links are followed, though not in a circle."""
    excluded = excluded | {os.path.realpath(folder)}
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            if path.is_file() or not path.exists():  # a broken link is worth an error
                yield path
        elif os.path.realpath(path) not in excluded:
            yield from _files(path, excluded)
