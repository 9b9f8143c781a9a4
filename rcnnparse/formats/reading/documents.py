"""Read texts with ids and fields: one a line, or one a record of JSON Lines, CSV or Parquet."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.formats.reading import records
from rcnnparse.formats.reading.records import Record, find_field
from rcnnparse.limits import MAX_RECORD_CHARS
from rcnnparse.sentence import Meta, Skipped, excerpt
from rcnnparse.textfiles import Progress, display_name, read_text

RECORD_FORMATS = ("jsonl", "csv", "parquet")
DOCUMENT_FORMATS = ("lines", *RECORD_FORMATS)

_PARQUET_ROWS = 64  # at a time, since a text may be long
_NUMBERED = "{}: no field 'id', so the documents are numbered; {}; --id-field names one"
_NOT_IN_LINE = re.compile("[\0\t\n\r\ud800-\udfff]")


class Document(NamedTuple):
    text: str
    id: str | None
    number: int  # of its line, or in CSV of its record
    file: str
    line: int
    meta: Meta = ()
    remark: str = ""  # what the user should hear about the file, though it can be read


class _Number(str):
    """As JSON spells it, since the id 1.10 is not 1.1."""


def read_documents(
    path: str,
    format: str,
    text_field: str | None = None,
    id_field: str | None = None,
    meta: Sequence[str] = (),
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Document | Skipped | None]:
    """A file's documents, with None wherever the next read might block.

    A bad record is a `Skipped`; only a fault of the whole file raises.
    """
    file = display_name(path)
    fields = _Fields(file, format, text_field or "text", id_field, meta)
    # A line break within a CSV cell is part of the document, which spans count.
    text = read_text(path, encoding, progress, keep_line_ends=format == "csv")
    found = {
        "lines": records.line_records(text, file, encoding),
        "jsonl": records.json_records(text, file, encoding, _Number),
        "csv": records.csv_records(text, file, encoding, fields.text, fields.in_header),
        "parquet": records.parquet_records(path, fields.in_header, _PARQUET_ROWS, progress),
    }
    count = 0
    for record in found[format]:
        count += record is not None
        if not isinstance(record, Record):
            yield record
        elif format == "lines":
            yield Document(record.text.removesuffix("\n"), None, record.line, file, record.line)
        else:
            yield fields.read(record, count if format == "csv" else record.line)
    if count and fields.unseen:  # in JSON Lines, some records may lack a field
        raise InputError(f"{file}: no record has the field {min(fields.unseen)!r} of --meta")


class _Fields:
    """Finds the chosen fields in a file's records, and says what is wrong with one."""

    def __init__(
        self, file: str, format: str, text: str, id: str | None, meta: Sequence[str]
    ) -> None:
        self.file, self.format = file, format
        self.text, self.id, self.meta, self.unseen = text, id or "id", meta, set(meta)
        self._needs_id = id is not None  # or an earlier record had one

    def in_header(self, names: Sequence[str], line: int) -> list[str]:
        """The chosen names, as a table spells them."""
        chosen = [*self._text_and_id(names, line)]
        chosen += (self._named(field, "--meta", names, line) for field in self.meta)
        return [name for name in chosen if name is not None]

    def read(self, record: Record, number: int) -> Document | Skipped:
        try:
            return self._document(record, number)
        except InputError as error:
            text = record.text or str(record.fields[find_field(self.text, record.fields) or ""])
            return Skipped(InputError(*error.args), text.rstrip("\r\n") + "\n")

    def _document(self, record: Record, number: int) -> Document:
        line, _, fields = record
        text_name, id_name = self._text_and_id(fields, line)
        text = "" if fields[text_name] is None and self.format == "parquet" else fields[text_name]
        if type(text) is not str:
            raise self._error(line, f"{self.text!r} is {_shown(text)}, not a string")
        if len(text) > MAX_RECORD_CHARS:
            raise self._error(line, f"a text of {records.TOO_LONG}")
        self._needs_id = id_name is not None
        id = None if id_name is None else self._id(fields[id_name], line)
        names = {field: name for field in self.meta if (name := find_field(field, fields))}
        self.unseen.difference_update(names)
        meta = [(field, value) for field, name in names.items() if (value := _line(fields[name]))]
        remark = "" if id else _NUMBERED.format(self.file, _listed(fields))
        return Document(text, id, number, self.file, line, tuple(meta), remark)

    def _text_and_id(self, names: Collection[str], line: int) -> tuple[str, str | None]:
        text = self._named(self.text, "--text-field", names, line)
        if self._needs_id:
            return text, self._named(self.id, "--id-field", names, line)
        return text, find_field(self.id, names)

    def _named(self, field: str, option: str, names: Collection[str], line: int) -> str:
        if (name := find_field(field, names)) is None:
            raise self._error(line, f"no field {field!r}; {_listed(names)}; {option} names another")
        return name

    def _id(self, value: object, line: int) -> str:
        if isinstance(value, bool | bytes | list | dict | None):
            raise self._error(line, f"{self.id!r} is {_shown(value)}, not a string or number")
        if not (text := str(value)).strip() or _NOT_IN_LINE.search(text):
            raise self._error(line, f"the id {excerpt(text)} is blank, or is not one line of text")
        return text

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.file}:{line}: {cause}")


def _line(value: object) -> str:
    """A field's value as one line of text, which is empty if the value is missing."""
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and value.is_integer():  # as pandas stores years, if one is missing
        value = int(value)
    is_missing = value is None or value != value  # NaN is how pandas says so
    return "" if is_missing else _NOT_IN_LINE.sub("\ufffd", " ".join(str(value).split()))


def _listed(names: Collection[str]) -> str:
    shown = ", ".join(map(excerpt, list(names)[:30])) + ", ..." * (len(names) > 30)
    return f"the fields are {shown}" if names else "there are no fields"


def _shown(value: object) -> str:
    kinds: dict[type, str] = {list: "a list", dict: "an object", _Number: "a number"}
    return kinds.get(type(value)) or json.dumps(value, default=repr)[:40]
