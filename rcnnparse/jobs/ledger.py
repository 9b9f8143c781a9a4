"""The record, inside an output folder, of how far each file has got.

A file's output grows in the ledger's folder, and takes its real name only when it is whole. Its
record counts only while the input, the model and the options are those that it was made with.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rcnnparse.errors import InputError
from rcnnparse.formats import open_output
from rcnnparse.formats.atomic import replace_on_success
from rcnnparse.formats.locks import lock_or_refuse
from rcnnparse.jobs.job import Output, ParseJob

LEDGER_FOLDER = ".rcnnparse"
CHECKPOINT_BYTES = 1 << 22  # of output: about 70,000 words


class Entry:
    """One input file. `batches` of it are done, and they held `skipped` bad sentences."""

    def __init__(self, source: Path, target: Path, stem: Path, job_digest: str) -> None:
        self.source, self._target = source, target
        self._record, self._part = stem.with_suffix(".json"), stem.with_suffix(".part")
        self._key = f"{job_digest} {_digest(source)}"
        self.size = _size(source)
        self.is_finished = False
        self.batches = self.skipped = self._length = 0
        with suppress(OSError, ValueError, KeyError, TypeError):  # no usable record: start anew
            self._resume()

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
                    self._save(None)
                    saved = self._length

            yield add

    def finish(self, start: bytes, end: bytes) -> None:
        """Give the output its name, with `start` and `end` around it."""
        try:
            self._target.parent.mkdir(parents=True, exist_ok=True)
            with open(self._part, "rb") as part, open_output(self._target) as file:
                file.write(start)
                shutil.copyfileobj(part, file)
                file.write(end)
        except OSError as error:
            in_the_way = isinstance(error, FileExistsError)
            cause = f"{error.filename} is not a folder" if in_the_way else error.strerror
            raise InputError(f"{self._target}: cannot write: {cause}") from None
        self._save(_digest(self._target))
        self._part.unlink()

    def forget(self) -> None:
        self._record.unlink(missing_ok=True)
        self._part.unlink(missing_ok=True)

    def _resume(self) -> None:
        record = json.loads(self._record.read_bytes())
        if record["key"] != self._key:
            return
        if record["output"]:
            if record["output"] == _digest(self._target):
                self.skipped, self.is_finished = record["skipped"], True
        elif _size(self._part) >= record["length"]:
            counts = record["batches"], record["skipped"], record["length"]
            self.batches, self.skipped, self._length = counts

    def _save(self, output_digest: str | None) -> None:
        counts = {"batches": self.batches, "skipped": self.skipped, "length": self._length}
        with replace_on_success(self._record) as file:
            file.write(json.dumps({"key": self._key, "output": output_digest, **counts}).encode())


class Ledger:
    def __init__(self, folder: Path, job: ParseJob) -> None:
        self._folder = folder
        digest = hashlib.sha256(job.model.data or b"")
        options = vars(job) | {"model": None, "batch_words": job.batch_words}
        digest.update(json.dumps(options, sort_keys=True).encode())
        self._job_digest = digest.hexdigest()

    def entry(self, source: Path, name: Path) -> Entry:
        stem = self._folder / LEDGER_FOLDER / hashlib.sha256(bytes(name)).hexdigest()[:32]
        return Entry(source, self._folder / name, stem, self._job_digest)


@contextmanager
def open_ledger(folder: Path, job: ParseJob) -> Iterator[Ledger]:
    """The ledger of an output folder, which is made if need be, for one run at a time."""
    try:
        (folder / LEDGER_FOLDER).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot write: {error.strerror}") from None
    with open(folder / LEDGER_FOLDER / "lock", "ab") as lock:
        lock_or_refuse(lock.fileno(), f"{folder}: another run is writing to this folder")
        yield Ledger(folder, job)


def _digest(path: Path) -> str | None:
    """None for a file that cannot be read, which is left for the reader to report."""
    digest = hashlib.sha256()
    with suppress(OSError), open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
        return digest.hexdigest()
    return None


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0
