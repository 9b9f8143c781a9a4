"""Decide, once and from the first sentence alone, how a file is laid out."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.limits import MAX_LINE_BYTES
from rcnnparse.textfiles import check_text

INPUT_FORMATS = ("conllu", "conllx", "conll2009", "malt", "word-tag", "tokens")
CONLLU_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
GLOBAL_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
TOKEN = re.compile(r"[^ \t]+")  # a no-break space belongs to its word

_SAMPLE = 200  # words that are enough to judge by
_USUAL_NAMES = {"CPOSTAG": "UPOS", "POSTAG": "XPOS", "UPOSTAG": "UPOS", "XPOSTAG": "XPOS"}
_USUAL_NAMES.update(zip(CONLLU_COLUMNS, CONLLU_COLUMNS, strict=True))
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")+"')
_ID = re.compile(r"[0-9]+(?:[-.][0-9]+)?")
_ROW_START = re.compile(r" *\"?(?:1|1-[0-9]+|0\.1|ID)\"?[\t ]")
_DELIMITER_NAMES = {",": "commas", ";": "semicolons", "|": "bars"}


class Dialect(NamedTuple):
    """All that is needed to parse any one sentence of a file."""

    format: str
    columns: tuple[str, ...] = ()
    separator: str = "\t"  # or one or two spaces, which stand for that many or more
    quoting: str = "none"  # a spreadsheet quotes cells "as-needed" or "always"
    encoding: str | None = None  # for messages
    one_root: bool = True  # the formats older than CoNLL-U allow several

    @property
    def has_ids(self) -> bool:
        return self.format.startswith("conll")

    @property
    def is_linear(self) -> bool:
        """Whether each line is a sentence."""
        return not self.columns

    @property
    def further_columns(self) -> list[int]:
        """Where the columns are that CoNLL-U Plus, or a header row, adds to the ten."""
        usual = [self.columns.index(name) for name in CONLLU_COLUMNS if name in self.columns]
        others = [column for column in range(len(self.columns)) if column not in usual]
        return others if self.format == "conllu" else []

    def split(self, line: str) -> list[str]:
        """A row's cells, without spaces or quotes around them."""
        if self.separator != "\t":
            return re.split(self.separator + "+", line.replace("\t", "  ").strip(" "))
        cells = line.split("\t")
        if " " in line:
            cells = [cell.strip(" ") for cell in cells]
        return cells if self.quoting == "none" else [self.unquote(cell) for cell in cells]

    def unquote(self, cell: str) -> str:
        if _QUOTED_CELL.fullmatch(cell):
            inner = cell[1:-1]
            if self.quoting == "always" or any(char in inner for char in '",;'):
                return inner.replace('""', '"')
        return cell

    def is_comment(self, line: str) -> bool:
        return line.lstrip("\ufeff ").startswith("#" if self.quoting == "none" else ("#", '"#'))


def sniff(
    chunks: Iterator[str], file: str, format: str | None = None, encoding: str | None = None
) -> tuple[Dialect, Iterator[str]]:
    """The dialect of a text, and the text again. Reads no further than the first sentence."""
    if format is not None and format not in INPUT_FORMATS:
        raise InputError(f"unknown input format {format!r}; choose {', '.join(INPUT_FORMATS)}")
    seen: list[str] = []

    def lines() -> Iterator[str]:
        size = 0
        for chunk in filter(None, chunks):
            seen.append(chunk)
            yield from chunk.removesuffix("\n").split("\n")
            if (size := size + len(chunk)) > MAX_LINE_BYTES:
                return

    dialect = _detect(lines(), file, format, encoding)
    return dialect._replace(encoding=encoding), chain(seen, chunks)


def columns_comment(further_names: tuple[str, ...]) -> str:
    return f"# global.columns = {' '.join(CONLLU_COLUMNS + further_names)}"


def split_word_tag(token: str) -> tuple[str, str] | None:
    """The word and tag of "3/4/CD", or of "a//", whose tag is a slash."""
    word, _, tag = (token[:-2], "", "/") if token.endswith("//") else token.rpartition("/")
    return (word, tag) if word and tag else None


def is_header(line: str) -> bool:
    """Whether a row names the columns, as a table's first row may."""
    return [name.strip('"').upper() for name in line.split(None, 2)[:2]] == ["ID", "FORM"]


def _detect(lines: Iterator[str], file: str, format: str | None, encoding: str | None) -> Dialect:
    if format in ("word-tag", "tokens"):
        return Dialect(format)
    comments: list[str] = []
    rows: list[str] = []
    padded = is_tagged = False
    first_row = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            padded |= line.startswith("\t")
            if rows:
                break
            continue
        if not rows and format is None and line.startswith("# parse_error = "):
            return Dialect("conllu", CONLLU_COLUMNS)  # our own output, whose bad rows mislead
        if not rows and not comments:
            if "\0" in line:
                check_text(line, file, number, encoding)
            is_tagged = format is None and _is_word_tag(line)
            if is_tagged and not line.startswith("#"):
                return Dialect("word-tag")
        if line.lstrip(" ").startswith(("#", '"#')) and not _is_malt_row(line):
            comments.append(line)
        elif is_tagged and not rows and (_is_word_tag(line) or not _ROW_START.match(line)):
            return Dialect("word-tag")  # so the first line was no comment above a table
        else:
            rows.append(line)
            first_row = first_row or number
            if len(rows) == _SAMPLE:
                break
    if not rows:
        return Dialect("word-tag") if is_tagged else Dialect(format or "conllu", CONLLU_COLUMNS)

    separator = _separator(rows, format)
    if separator is None:
        check_text("\n".join(rows), file, first_row, encoding)
        raise InputError(f"{file}:{first_row}: {_why_not_a_table(rows)}")
    dialect = Dialect("", separator=separator)
    padded |= any(comment.endswith("\t\t") for comment in comments)
    if separator == "\t" and all(row.count('"\t"') >= 2 for row in rows):
        dialect = dialect._replace(quoting="always")
    elif separator == "\t" and (padded or any(comment[0] == '"' for comment in comments)):
        dialect = dialect._replace(quoting="as-needed")

    if format in (None, "conllu", "conllx") and (named := _named_columns(comments, rows, dialect)):
        if "ID" not in named or "FORM" not in named:
            raise InputError(f"{file}:1: global.columns must include ID and FORM")
        return dialect._replace(format="conllu", columns=named)
    table = [dialect.split(row) for row in rows]
    width = Counter(map(_filled_width, table)).most_common(1)[0][0]
    # Most CoNLL-X has ten columns, the last two blank. Only what CoNLL-U added tells them apart.
    shows_conllu = bool(format or comments) or any(set(cells[8:]) - {"_", ""} for cells in table)
    format = format or _table_format(table, width, bool(comments))
    return dialect._replace(
        format=format,
        columns=_columns(format, table, width),
        one_root=format == "conllu" and shows_conllu,
    )


def _is_word_tag(line: str) -> bool:
    pairs = [split_word_tag(token[0]) for token in islice(TOKEN.finditer(line), _SAMPLE)]
    tags = [pair[1] for pair in pairs if pair]
    if line.startswith("#"):  # "#jam/NNP" is a word, and "#/usr/bin" a comment
        return len(tags) == len(pairs) and (len(tags) > 1 or not tags[0].islower())
    return len(tags) == len(pairs) if "\t" in line else 2 * len(tags) > len(pairs)


def _is_malt_row(line: str) -> bool:
    """Tells "#<TAB>NN<TAB>3" from a comment."""
    line = line.rstrip(" \t")
    return "\t" in line and " " not in line


def _separator(rows: list[str], format: str | None) -> str | None:
    """What parts the columns, or None if this is not a table."""
    tabbed = [row.strip(" \t").split("\t") for row in rows if "\t" in row.strip(" \t")]
    if tabbed and 2 * len(tabbed) >= len(rows):
        is_prose = all(len(cells) < 5 and " " in cells[1].strip(" ") for cells in tabbed)
        return None if is_prose and format is None else "\t"
    cells = TOKEN.findall(rows[-1])
    if format == "malt" or (len(cells) >= 6 and _ID.fullmatch(cells[0]) and "_" in cells):
        # Where two spaces part all columns, a word may hold a single one.
        widths = {len(Dialect("", separator="  ").split(row)) for row in rows}
        return "  " if widths == {min(len(TOKEN.findall(row)) for row in rows)} else " "
    return "\t" if format else None


def _why_not_a_table(rows: list[str]) -> str:
    if rows[0].startswith('{"'):
        return "JSON, not CoNLL, Malt-TAB or word/TAG; to parse its texts, give --text --from jsonl"
    for delimiter, name in _DELIMITER_NAMES.items():
        if all(delimiter in row for row in rows) and rows[0].count(delimiter) > rows[0].count(" "):
            return (
                f"{name} in place of tabs; save the file tab-separated, "
                "or to parse a column of texts give --text --from csv"
            )
    return (
        "untagged text, not CoNLL, Malt-TAB or word/TAG; give --from tokens if each line is a "
        "sentence with spaces between its tokens, or --text if it is raw and the model can split "
        "it (a title above CoNLL rows must start with #)"
    )


def _named_columns(comments: list[str], rows: list[str], dialect: Dialect) -> tuple[str, ...]:
    """The columns that a CoNLL-U Plus comment or a header row declares."""
    if comments and (match := GLOBAL_COLUMNS.match(comments[0].strip('"\t'))):
        names = match[1].split()
    elif is_header(rows[0]):
        names = ["_".join(name.split()) for name in dialect.split(rows[0]) if name]
    else:
        return ()
    return tuple(_USUAL_NAMES.get(name.upper(), name) for name in names)


def _filled_width(cells: list[str]) -> int:
    return max((column for column, cell in enumerate(cells, 1) if cell), default=0)


def _table_format(table: list[list[str]], width: int, has_comments: bool) -> str:
    counts_up = all(cells[0] == str(word) for word, cells in enumerate(table, 1))
    if width <= 4 and not (counts_up and (has_comments or len(table) > 1)):
        return "malt"
    # CoNLL-2009 has FEAT where the others have HEAD.
    if width >= 12 and not any(cells[6].isdigit() for cells in table if len(cells) > 6):
        return "conll2009"
    # CoNLL-X has a bare number, PHEAD, where CoNLL-U has DEPS.
    if width in (6, 8) or any(cells[8].isdigit() for cells in table if len(cells) > 8):
        return "conllx"
    return "conllu"


def _columns(format: str, table: list[list[str]], width: int) -> tuple[str, ...]:
    if format == "malt":
        return ("FORM", "XPOS", "HEAD", "DEPREL")[: max(width, 2)]
    if format == "conll2009":
        words = ("ID", "FORM", "LEMMA", "PLEMMA", "XPOS", "PXPOS", "FEATS", "PFEATS")
        return (*words, "HEAD", "PHEAD", "DEPREL", "PDEPREL")
    if format == "conllu":
        return CONLLU_COLUMNS
    is_cut = width in (6, 8) and len(table[0]) < 10
    return (*CONLLU_COLUMNS[:8], "PHEAD", "PDEPREL")[: width if is_cut else 10]
