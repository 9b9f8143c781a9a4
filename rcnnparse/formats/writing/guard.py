"""The rule for outputs: a command replaces only a file that it wrote and nobody has changed since.

A stamp, the digest of a file's path, bytes and author, shows that. It is kept in the user's state
folder and in an extended attribute of the file, which outlasts a container. If neither can be
kept, the file counts as a person's work.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from rcnnparse.errors import InputError
from rcnnparse.formats.writing.atomic import is_replaceable

MOST_STAMPS = 100_000  # about 12 MB; the oldest are dropped

_ATTRIBUTE = "user.rcnnparse.stamp"


@contextmanager
def guarded(path: str | os.PathLike[str] | None, command: str, force: bool) -> Iterator[None]:
    """Around all the work of a command that writes `path`. It refuses on entry."""
    guard = Guard(path or "-", command, force)
    guard.check()
    yield
    guard.record()


class Guard:
    """One output, as it was before the work. `written` is its digest in the caller's own record."""

    def __init__(
        self, path: str | os.PathLike[str], author: str, force: bool, written: str | None = None
    ) -> None:
        self.path, self.author, self._force, self._written = path, author, force, written
        self._is_file = path != "-" and is_replaceable(path)
        real = os.path.realpath(path) if self._is_file else ""
        self._key = hashlib.sha256(os.fsencode(real)).hexdigest()[:32]
        self.digest = self._read()

    @property
    def is_known(self) -> bool:
        """Whether a command has written this path, whatever it holds now."""
        return bool(self._recorded())

    def is_by(self, author: str) -> bool:
        """Whether the file was missing or empty, or just as that author left it."""
        return self.digest in (None, self._written) or self._stamp(author) in self._stamps()

    def check(self) -> None:
        if not (self._force or self.is_by(self.author)):
            raise self.refusal()

    def check_again(self) -> None:
        """Just before the file is replaced, since a run can take days."""
        if self.digest != (found := self._read()):
            self.digest = found
            self.check()

    def refusal(self, cause: str = "") -> InputError:
        cause = cause or f"`{self.author}` has no record of writing it, or it has been edited"
        return InputError(f"{self.path}: {cause}; name another output, or give --force")

    def record(self, author: str | None = None) -> str | None:
        """Stamp the file as it is now, and give its digest."""
        self.digest = self._read()
        if self.digest:
            stamp = self._stamp(author or self.author)
            with suppress(OSError, AttributeError):  # only Linux has the call
                os.setxattr(self.path, _ATTRIBUTE, stamp)
            _query("REPLACE INTO stamps VALUES (?, ?)", self._key, stamp)
            _query(
                "DELETE FROM stamps WHERE rowid <= (SELECT max(rowid) - ? FROM stamps)", MOST_STAMPS
            )
        return self.digest

    def _read(self) -> str | None:
        """The digest: None if there is nothing to lose, and "" for a file that cannot be read."""
        if not (self._is_file and os.path.isfile(self.path) and os.path.getsize(self.path)):
            return None
        return file_digest(self.path) or ""

    def _stamp(self, author: str) -> bytes:
        return hashlib.sha256(f"{self._key} {self.digest} {author}".encode()).digest()

    def _recorded(self) -> list[bytes]:
        return [row[0] for row in _query("SELECT stamp FROM stamps WHERE path = ?", self._key)]

    def _stamps(self) -> list[bytes]:
        stamps = self._recorded()
        with suppress(OSError, AttributeError):
            stamps.append(os.getxattr(self.path, _ATTRIBUTE))
        return stamps


def file_digest(path: str | os.PathLike[str]) -> str | None:
    """None for a file that cannot be read."""
    digest = hashlib.sha256()
    with suppress(OSError), open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
        return digest.hexdigest()
    return None


def _query(statement: str, *values: object) -> list[tuple[bytes]]:
    """No rows if the state folder cannot be used."""
    import sqlite3

    from platformdirs import user_state_path

    with suppress(OSError, RuntimeError, sqlite3.Error):
        path = user_state_path("rcnnparse", appauthor=False, ensure_exists=True) / "outputs.sqlite"
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = OFF")  # a lost stamp only costs a --force
            database.execute("CREATE TABLE IF NOT EXISTS stamps (path PRIMARY KEY, stamp)")
            return database.execute(statement, values).fetchall()
    return []
