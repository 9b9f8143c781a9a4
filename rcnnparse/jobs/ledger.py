"""The record, inside an output folder, of how far each file has got.

A file's output grows in the ledger's folder, and takes its real name only when it is whole. Its
record counts only while the input, the model and the options are those that it was made with. The
digest of the last output outlasts that, and tells whether anybody has edited it.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from rcnnparse.errors import InputError
from rcnnparse.formats.writing.atomic import replace_on_success
from rcnnparse.formats.writing.guard import Guard, file_digest
from rcnnparse.formats.writing.outputs import open_output
from rcnnparse.jobs.job import BatchParser, Output, ParseJob
from rcnnparse.jobs.sources import Source

LEDGER_FOLDER = ".rcnnparse"
CHECKPOINT_BYTES = 1 << 22  # of output: about 70,000 words


class Entry:
    """One input file. `batches` of it are done, and they held `skipped` bad sentences."""

    def __init__(
        self, source: Source, folder: Path, name: Path, job_digest: str, force: bool
    ) -> None:
        self.source, self.target = source, folder / name
        stem = folder / LEDGER_FOLDER / hashlib.sha256(bytes(name)).hexdigest()[:32]
        self._record, self._part = stem.with_suffix(".json"), stem.with_suffix(".part")
        self._key = f"{job_digest} {file_digest(source.path)}"
        self.is_finished = self.has_failed = False
        self._written: str | None = None  # the digest of the last output
        self.batches = self.skipped = self._length = 0
        with suppress(OSError, ValueError, KeyError, TypeError):  # no usable record: start anew
            self._resume()
        self.guard = Guard(self.target, "parse", force, self._written)
        self.is_edited = self.is_finished and self.guard.digest != self._written
        if self.is_edited and (force or self.guard.is_by("parse")):  # as when it is missing
            self.is_edited = False
            self.forget()

    @contextmanager
    def writing(self) -> Iterator[Callable[[Output], None]]:
        """A function that takes the next batch's output."""
        if not self.batches:
            self.forget()
        with open(self._part, "ab") as part:
            part.truncate(self._length)
            saved = self._length

            def add(output: Output) -> None:
                nonlocal saved
                self._length += part.write(output.data)
                self.batches += 1
                self.skipped += len(output.skipped)
                if self._length - saved >= CHECKPOINT_BYTES:
                    part.flush()
                    os.fsync(part.fileno())
                    self._save()
                    saved = self._length

            yield add

    def finish(self, job: ParseJob) -> None:
        """Give the output its name."""
        self.guard.check_again()
        try:
            self.target.parent.mkdir(parents=True, exist_ok=True)
            output = open_output(self.target, job.output_format, job.meta)
            with open(self._part, "rb") as part, output as add:
                while lines := part.readlines(1 << 20):
                    add(b"".join(lines))
        except OSError as error:
            in_the_way = isinstance(error, FileExistsError)
            cause = f"{error.filename} is not a folder" if in_the_way else error.strerror
            raise InputError(f"{self.target}: cannot write: {cause}") from None
        self._written, self.is_finished = self.guard.record(), True
        self._save()
        self._part.unlink()

    def forget(self) -> None:
        """Drop the progress, and remember only the last output."""
        self.batches = self.skipped = self._length = 0
        self.is_finished = False
        if self._record.exists():
            self._save()
        self._part.unlink(missing_ok=True)

    def set_aside(self) -> Path | None:
        """Move an earlier run's output to where it cannot pass for this one's, and say where."""
        if self._written is None or file_digest(self.target) != self._written:
            return None
        place = self._part.with_name(f"{self._part.stem[:8]}-{self.target.name[-200:]}")
        return Path(shutil.move(self.target, place))

    def _resume(self) -> None:
        record = json.loads(self._record.read_bytes())
        self._written = record.get("written") or record["output"]
        if record["key"] != self._key:
            return
        if record["output"]:
            self.skipped, self.is_finished = record["skipped"], True
        elif self._part.stat().st_size >= record["length"]:
            counts = record["batches"], record["skipped"], record["length"]
            self.batches, self.skipped, self._length = counts

    def _save(self) -> None:
        digests = {"output": self._written if self.is_finished else None, "written": self._written}
        counts = {"batches": self.batches, "skipped": self.skipped, "length": self._length}
        with replace_on_success(self._record) as file:
            file.write(json.dumps({"key": self._key, **digests, **counts}).encode())


@contextmanager
def open_ledger(
    folder: Path, outputs: Mapping[Path, Source], parser: BatchParser, force: bool
) -> Iterator[list[Entry]]:
    """An entry for each output's name. The folder is made if need be, for one run at a time."""
    from rcnnparse.formats.writing.locks import locked  # slow to import

    try:
        (folder / LEDGER_FOLDER).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot write: {error.strerror}") from None
    job, lexicon = parser.job, parser.pipeline.lexicon
    options = vars(job) | {"model": None, "lexicon": lexicon and lexicon.entries}
    options["batch_words"] = parser.batch_words
    digest = hashlib.sha256(job.model.data or b"")
    digest.update(json.dumps(options, sort_keys=True).encode())
    refusal = f"{folder}: another run is writing to this folder"
    with locked(folder / LEDGER_FOLDER / "lock", refusal):
        key = digest.hexdigest()
        yield [Entry(source, folder, name, key, force) for name, source in outputs.items()]
