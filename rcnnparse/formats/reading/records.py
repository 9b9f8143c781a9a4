"""Read records of named fields from JSON Lines, CSV or Parquet.

Each reader gives a `Skipped` for a bad record, and None wherever the next read might block.
Only a fault of the whole file raises.
"""

import csv
import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, tee
from typing import Any, NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.extras import require
from rcnnparse.formats.reading.blocks import Block, split_lines
from rcnnparse.limits import MAX_RECORD_CHARS
from rcnnparse.sentence import Skipped
from rcnnparse.textfiles import PARQUET, Progress, check_characters, display_name

TOO_LONG = f"more than {MAX_RECORD_CHARS:,} characters"

_MOST_TITLES = 10
_END = Block(0, "")
_BAD_QUOTE = "not CSV; double a quote within quotes"


class Record(NamedTuple):
    line: int  # in Parquet, the row's number
    text: str  # as in the file
    fields: dict[str, Any]


Records = Iterator[Record | Skipped | None]
# Takes a table's names and their line, and gives the names that are needed, or raises.
Header = Callable[[Sequence[str], int], Sequence[str]]


def find_field(field: str, names: Iterable[str]) -> str | None:
    """The name as the file spells it, in any letter case. An exact match comes first."""
    wanted = field.strip().casefold()
    similar = (name for name in names if name.strip().casefold() == wanted)
    return field if field in names else next(similar, None)


def line_records(chunks: Iterable[str], file: str, encoding: str | None) -> Records:
    """The lines that are not blank, with no fields."""
    for line in split_lines(chunks, MAX_RECORD_CHARS):
        if line is None:
            yield None
            continue
        try:
            if not line.first or len(line.text.removesuffix("\n")) > MAX_RECORD_CHARS:
                raise InputError(f"{file}:{line.line}: a line of {TOO_LONG}")
            check_characters(line.text, file, line.line, encoding)
            if line.text.strip():
                yield Record(line.line, line.text, {})
        except InputError as error:
            yield Skipped(InputError(*error.args), line.text, line.first, line.last)


def json_records(
    chunks: Iterable[str],
    file: str,
    encoding: str | None,
    number: Callable[[str], Any] | None = None,
) -> Records:
    """`number` makes a value of a number's spelling."""
    decode = json.JSONDecoder(parse_float=number, parse_int=number, strict=False).decode
    for record in line_records(chunks, file, encoding):
        if not isinstance(record, Record):
            yield record
            continue
        try:
            fields = decode(record.text.strip("\ufeff\n"))  # `cat` leaves marks inside a file
            cause = "" if isinstance(fields, dict) else "not an object"
        except json.JSONDecodeError as error:
            cause = f"not JSON ({error.msg}: column {error.colno})"
        except (ValueError, RecursionError):
            cause = "JSON with too long a number, or nested too deeply"
        if cause:
            message = f"{file}:{record.line}: {cause}; JSON Lines has one object a line"
            yield Skipped(InputError(message), record.text)
        else:
            yield record._replace(fields=fields)


def is_parquet(path: str | os.PathLike[str]) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(len(PARQUET)) == PARQUET


def parquet_records(
    path: str | os.PathLike[str], header: Header, batch_rows: int, progress: Progress | None = None
) -> Records:
    name, parquet = display_name(path), require("pyarrow.parquet", "parquet", "Parquet")
    source = sys.stdin.fileno() if path == "-" else path
    with parquet_errors(name), open(source, "rb", closefd=path != "-") as file:
        if not file.seekable():
            raise InputError(f"{name}: Parquet cannot be read from a pipe")
        table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names, size = table.schema_arrow.names, os.fstat(file.fileno()).st_size
        needed, blank = list(dict.fromkeys(header(names, 1))), dict.fromkeys(names)
        batches = table.iter_batches(batch_rows, columns=needed)
        parts = (zip(*map(_values, map(batch.column, needed)), strict=True) for batch in batches)
        for number, cells in enumerate(chain.from_iterable(parts), 1):
            if progress:
                progress(size * number // table.metadata.num_rows)
            yield Record(number, "", blank | dict(zip(needed, cells, strict=True)))


@contextmanager
def parquet_errors(name: str) -> Iterator[None]:
    arrow = require("pyarrow", "parquet", "Parquet")
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, OverflowError, KeyError, arrow.ArrowException) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"{name}: cannot read as Parquet: {cause}") from None


def _values(column: Any) -> list[Any]:
    """Nanoseconds come as text, since Python's times cannot hold them."""
    if getattr(column.type, "unit", None) != "ns":
        return column.to_pylist()
    return [time and re.sub(r"\.0{9}", "", time) for time in column.cast("string").to_pylist()]


def csv_records(
    chunks: Iterable[str], file: str, encoding: str | None, key: str, header: Header
) -> Records:
    """The header is the line that has the name `key`. Chunks must keep their line ends."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))
    lines = split_lines(chunks, MAX_RECORD_CHARS)
    if not (found := _find_header(filter(None, lines), file, encoding, key, header)):
        return
    top, delimiter = found
    is_spaced = top.text.count(delimiter + " ") == top.text.count(delimiter) > 0
    may_quote_nothing = delimiter == "\t" and '"' not in top.text
    dialect = {"delimiter": delimiter, "skipinitialspace": is_spaced}
    if not (names := _csv_row(top, lines, file, dialect)[1]):
        raise InputError(f"{file}:{top.line}: {_BAD_QUOTE}")
    places: dict[str, int] = {}
    for at, name in enumerate(names):
        places.setdefault(name, at)  # of two columns with one name, the first counts
    width = 1 + max(places[name] for name in header(names, top.line))
    while (line := next(lines, _END)) is not _END:
        lines, ahead = tee(lines)
        if line is None:
            yield None
        if line is None or line.text.isspace():
            continue
        if '"' in line.text:
            is_plain = may_quote_nothing and _has_plain_quotes(line.text, len(names), ahead)
        else:
            is_plain = not is_spaced
        del ahead  # which would hold all the record's lines
        if is_plain and len(line.text) <= MAX_RECORD_CHARS:
            text, cells = line.text, line.text.rstrip("\r\n").split(delimiter)
        else:
            text, cells = _csv_row(line, lines, file, dialect)
        try:
            check_characters(text, file, line.line, encoding)
            if not cells:
                raise InputError(f"{file}:{line.line}: {_BAD_QUOTE}")
            if not any(cells):
                continue
            if len(cells) < width or any(cells[len(names) :]):
                raise InputError(
                    f"{file}:{line.line}: {len(cells)} cell{'s' * (len(cells) > 1)}, but the "
                    f"header has {len(names)}; quote a text that has the delimiter or a line break"
                )
            fields = {name: cells[at] for name, at in places.items() if at < len(cells)}
            yield Record(line.line, text, fields)
        except InputError as error:
            yield Skipped(InputError(*error.args), text.rstrip("\r\n") + "\n")


def _csv_row(
    first: Block, rest: Iterator[Block | None], file: str, dialect: dict[str, Any]
) -> tuple[str, list[str]]:
    """A record's text, and its cells unless a quote is out of place. It raises if it has no end."""
    held, place = io.StringIO(), f"{file}:{first.line}"

    def lines() -> Iterator[str]:
        for line in chain([first], filter(None, rest)):
            if held.tell() + len(line.text) > MAX_RECORD_CHARS:
                raise InputError(f"{place}: a record of {TOO_LONG}; is a quote open?")
            held.write(line.text)
            yield line.text
        raise InputError(f"{place}: not CSV; a quote is never closed")

    try:
        cells = next(csv.reader(lines(), strict=True, **dialect))
    except csv.Error:
        cells = []
    return held.getvalue(), cells


def _find_header(
    lines: Iterator[Block], file: str, encoding: str | None, key: str, header: Header
) -> tuple[Block, str] | None:
    """Go past titles to the header, and give it with its delimiter. An empty file has none."""
    delimiters = ",;\t|"
    titles: list[tuple[str, int]] = []
    for line in (line for line in lines if not line.text.isspace()):
        text = line.text[:MAX_RECORD_CHARS]
        check_characters(text, file, line.line, encoding)
        split = {mark: next(csv.reader([text], delimiter=mark)) for mark in delimiters}
        best = max(split, key=lambda mark: (bool(find_field(key, split[mark])), len(split[mark])))
        names = list(filter(None, split[best]))
        if declared := re.fullmatch(r"sep=(.)[\r\n]+", text):
            delimiters = declared[1]
        elif find_field(key, names):
            is_parted = len(split[best]) > 1 or best == delimiters  # as "sep=" has declared
            return line, best if is_parted else "\x1f"  # a lone column's commas are text
        elif len(names) > 1:  # a table's header, or a text in a lone column
            header([*(title for title, _ in titles), *names], line.line)
        elif names:
            titles.append((names[0], line.line))
        if len(titles) > _MOST_TITLES:
            break
    if titles:  # so the first was the header of a lone column
        header([titles[0][0]], titles[0][1])
    return None


def _has_plain_quotes(line: str, width: int, ahead: Iterator[Block | None]) -> bool:
    """Whether a tab-separated record's quotes are just text. Most such files quote nothing."""
    if line.count("\t") < width - 1:
        return False
    try:
        return len(next(csv.reader([line], delimiter="\t", strict=True))) < width
    except csv.Error as error:
        if "end of data" not in str(error):
            return True
    # A quote is open. It is text unless the next line is the rest of its cell.
    soon = islice(filter(None, ahead), _MOST_TITLES)
    following = next((each.text for each in soon if not each.text.isspace()), "")
    return not following or following.count("\t") >= width - 1
