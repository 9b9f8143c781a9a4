"""Parse one block of text into a sentence."""

import re
from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.blocks import Block, is_oversized
from rcnnparse.formats.reading.dialect import (
    CONLLU_COLUMNS,
    GLOBAL_COLUMNS,
    TOKEN,
    Dialect,
    columns_comment,
    is_header,
    split_word_tag,
)
from rcnnparse.formats.reading.scanning import TidyRows, tidy_rows
from rcnnparse.sentence import EmptyNode, Meta, Multiword, Sentence, excerpt, is_number
from rcnnparse.sentence.columns import changed
from rcnnparse.textfiles import SAFE_LENGTH, check_text

_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE = re.compile(r"([0-9]{1,9})\.[1-9][0-9]*")
# As in raw text, a no-break space parts words. One that groups digits is part of its number.
_PLAIN_TOKEN = re.compile(r"(?:[^ \t\xa0\u2007\u202f]|(?<=\d)[\xa0\u2007\u202f](?=\d{3}(?!\d)))+")
_IDENTITY = re.compile(r"#\s*(sent_id|text)\s*=\s*\S")
_FORM, _LEMMA, _UPOS, _XPOS, _FEATS, _HEAD, _DEPREL, _DEPS, _MISC = range(1, 10)
_FEW_COMMENTS = 100
_BLANK = Sentence.from_words(())


class Raw(NamedTuple):
    """One sentence's text with all that it takes to parse it, in any thread or process."""

    block: Block
    dialect: Dialect
    file: str
    max_words: int
    doc_id: str | None = None  # of the last "# newdoc"
    meta: Meta = ()

    def parse(self) -> Sentence | None:
        """None for comments with no words."""
        if rows := self.tidy_rows():
            return _from_tidy(rows, self)
        check_text(self.block.text, self.file, self.block.line, self.dialect.encoding)
        # `cat` leaves byte order marks inside a file.
        text = self.block.text.removeprefix("\ufeff").removesuffix("\n")
        if self.dialect.is_linear:
            return _parse_line(text, self)
        table, lines = _Table(self), text.split("\n") if text else []
        for number, line in enumerate(lines, self.block.line):
            table.add(line, number)
        if not self.block.last or is_oversized(lines, self.max_words):
            raise table.error(self.block.line, "sentence too large; --max-words raises the limit")
        return table.sentence()

    def tidy_rows(self) -> TidyRows | None:
        """The fast path: whole columns at once. None if anything needs a closer look."""
        block, dialect = self.block, self.dialect
        is_plain = dialect.columns == CONLLU_COLUMNS and dialect.quoting == "none" and block.last
        rows = tidy_rows(block.text) if is_plain and len(block.text) <= SAFE_LENGTH else None
        if rows is None or rows.length > self.max_words or len(rows.comments) > _FEW_COMMENTS:
            return None
        return rows

    def origin(self) -> dict[str, Any]:
        """The fields of its Sentence that say where it comes from."""
        place = {"file": self.file, "line": self.block.line, "one_root": self.dialect.one_root}
        return place | {"doc_id": self.doc_id, "meta": self.meta}


def _from_tidy(rows: TidyRows, raw: Raw) -> Sentence:
    first_row = raw.block.line + len(rows.comments)
    word_lines: Sequence[int] = range(first_row, first_row + rows.length + len(rows.ranges))
    if rows.ranges:
        word_lines = array("q", word_lines)
        for token in rows.ranges:
            del word_lines[token[0] - 1]  # the range's row, which comes before its first word
    deps = rows.column(_DEPS)
    fields = {
        "tokens": rows.column(_FORM),
        "lemmas": rows.column(_LEMMA),
        "upos": rows.column(_UPOS, None),
        "xpos": rows.column(_XPOS, None),
        "feats": rows.column(_FEATS),
        "head_cells": rows.column(_HEAD),
        "label_cells": rows.column(_DEPREL),
        "deps": deps if deps.count("_") < len(deps) else (),
        "misc": rows.column(_MISC),
        "comments": tuple(rows.comments),
        "multiword": tuple([Multiword(*token) for token in rows.ranges]),
        "word_lines": word_lines,
    }
    return changed(_BLANK, fields | raw.origin())


def _parse_line(text: str, raw: Raw) -> Sentence | None:
    is_tagged, place = raw.dialect.format != "tokens", f"{raw.file}:{raw.block.line}"
    if not (tokens := (TOKEN if is_tagged else _PLAIN_TOKEN).findall(text)):
        return None
    if len(tokens) > raw.max_words:
        raise InputError(f"{place}: {_too_many_words(raw.max_words)}")
    if not is_tagged:
        return Sentence.from_words(tokens, **raw.origin())
    pairs = list(map(split_word_tag, tokens))
    if None in pairs:
        raise InputError(f"{place}: the word {excerpt(tokens[pairs.index(None)])} has no /TAG")
    words, tags = zip(*pairs, strict=True)
    return Sentence.from_words(words, xpos=tags, **raw.origin())


class _Table:
    """Collects a sentence row by row, in any dialect, and says what is wrong with a row."""

    def __init__(self, raw: Raw) -> None:
        self.raw = raw
        self.dialect = dialect = raw.dialect
        self.has_ids, self.width = dialect.has_ids, len(dialect.columns)
        self.form = dialect.columns.index("FORM")
        self.id = dialect.columns.index("ID") if self.has_ids else 0
        self.further = dialect.further_columns
        self.further_names = tuple(dialect.columns[column] for column in self.further)
        self.comments: list[str] = []
        self.words: list[list[str]] = []
        self.word_lines: list[int] = []
        self.multiword: list[Multiword] = []
        self.range_line = 0
        self.empty_nodes: list[EmptyNode] = []

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.raw.file}:{line}: {cause}")

    def add(self, line: str, number: int) -> None:
        if self.has_ids and not line[:1].isdigit():
            if not line:
                return
            if self.dialect.is_comment(line):
                self._add_comment(line, number)
                return
            if not self.words and is_header(line):
                self._declare_columns()
                return
        cells = self.dialect.split(line)
        if len(cells) != self.width or not all(cells):
            cells = self._fit(cells, number)
        if self.has_ids and cells[self.id] != str(len(self.words) + 1):
            self._add_non_word(cells, number)
            return
        if not self.has_ids and " " in cells[1]:
            raise self.error(number, f"the tag {excerpt(cells[1])} holds a space")
        if len(self.words) == self.raw.max_words:
            raise self.error(self.word_lines[0], _too_many_words(self.raw.max_words))
        self.words.append(cells)
        self.word_lines.append(number)

    def sentence(self) -> Sentence | None:
        length, line = len(self.words), self.raw.block.line
        if self.multiword and (token := self.multiword[-1]).last > length:
            raise self.error(
                self.range_line,
                f"range {token.first}-{token.last} covers words that do not exist; "
                f"the sentence ends at word {length}",
            )
        if not length:
            if self.empty_nodes or any(map(_IDENTITY.match, self.comments)):
                raise self.error(line, "a sentence with no words; is the file cut short?")
            return None
        table = list(zip(*self.words, strict=True))
        columns = {name: table[self.dialect.columns.index(name)] for name in self.dialect.columns}
        blank = ("_",) * length
        if self.dialect.format == "conll2009":  # test files have only the predicted columns
            for name in ("LEMMA", "XPOS", "FEATS"):
                if columns[name] == blank:
                    columns[name] = columns["P" + name]
        return Sentence.from_words(
            columns["FORM"],
            lemmas=columns.get("LEMMA"),
            upos=columns.get("UPOS"),
            xpos=columns.get("XPOS"),
            feats=columns.get("FEATS"),
            head_cells=columns.get("HEAD"),
            label_cells=columns.get("DEPREL"),
            deps=() if columns.get("DEPS", blank) == blank else columns["DEPS"],
            misc=columns.get("MISC"),
            further_names=self.further_names,
            further=tuple(table[column] for column in self.further),
            comments=self.comments,
            multiword=self.multiword,
            empty_nodes=tuple(self.empty_nodes),
            word_lines=array("q", self.word_lines),
            **self.raw.origin(),
        )

    def _add_comment(self, line: str, number: int) -> None:
        if self.words or self.multiword:
            raise self.error(number, "comment inside a sentence; is a blank line missing?")
        comment = line.lstrip("\ufeff ").rstrip(" \t")
        if comment[0] == '"':
            comment = comment[1:].removesuffix('"').replace('""', '"')
        if self.dialect.columns == CONLLU_COLUMNS or not GLOBAL_COLUMNS.match(comment):
            self.comments.append(comment)
        else:
            self._declare_columns()

    def _declare_columns(self) -> None:
        """They are written in the usual order, whatever the input's was."""
        if self.further_names and not any(map(GLOBAL_COLUMNS.match, self.comments)):
            self.comments.insert(0, columns_comment(self.further_names))

    def _fit(self, cells: list[str], number: int) -> list[str]:
        """Drop padding and fill empty cells, or say why the row does not fit."""
        open_ended = self.dialect.format == "conll2009"
        while len(cells) > self.width and (open_ended or not cells[-1]):
            cells.pop()
        if len(cells) != self.width:
            found = "1 column" if len(cells) == 1 else f"{len(cells)} columns"
            cause = f"{found}, expected {'at least ' if open_ended else ''}{self.width}"
            if len(cells) + sum(cell.count(" ") for cell in cells) == self.width:
                cause += "; is there a space in place of a tab?"
            raise self.error(number, cause)
        if not cells[self.form]:
            raise self.error(number, "empty FORM")
        return [cell or "_" for cell in cells]

    def _add_non_word(self, cells: list[str], number: int) -> None:
        """A range or an empty node. Any other ID that is not the next word's is an error."""
        cell, expected = cells[self.id], len(self.words) + 1
        row = dict(zip(self.dialect.columns, cells, strict=True))
        further = tuple(cells[column] for column in self.further)
        if match := _RANGE.fullmatch(cell):
            first, last = int(match[1]), int(match[2])
            if first != expected or last < first:
                raise self.error(number, f"range {cell}, expected one from word {expected} on")
            if self.multiword and first <= self.multiword[-1].last:
                raise self.error(number, f"range {cell} overlaps the range before it")
            form, feats, misc = (row.get(name, "_") for name in ("FORM", "FEATS", "MISC"))
            self.multiword.append(Multiword(first, last, form, feats, misc, further))
            self.range_line = number
        elif match := _EMPTY_NODE.fullmatch(cell):
            if int(match[1]) != expected - 1:
                raise self.error(number, f"empty node {excerpt(cell)} after word {expected - 1}")
            named = {name: row.get(name.upper(), "_") for name in EmptyNode._fields[:-1]}
            self.empty_nodes.append(EmptyNode(**named, further=further))
        elif not is_number(cell):
            raise self.error(number, f"ID {excerpt(cell)} is not a number or range")
        elif cell == "1":
            raise self.error(number, f"ID 1, expected {expected}; is a blank line missing?")
        elif expected == 1 and int(cell) > 1:
            raise self.error(number, f"sentence starts at ID {cell}; is there a stray blank line?")
        else:
            raise self.error(number, f"ID {cell}, expected {expected}")


def _too_many_words(max_words: int) -> str:
    return f"sentence of more than {max_words} words; --max-words raises the limit"
