"""Read saved parses back as trees."""

import json
import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from rcnnparse.errors import InputError
from rcnnparse.formats.reading import records
from rcnnparse.formats.reading.folders import among_others, files_in, name_in
from rcnnparse.formats.reading.reader import items_in, opened, unskipped
from rcnnparse.formats.reading.records import Record, Records
from rcnnparse.formats.reading.rows import Raw
from rcnnparse.formats.writing.tables import COLUMNS, TABLE_FORMATS, unescaped
from rcnnparse.limits import MAX_WORDS
from rcnnparse.sentence import Multiword, Sentence, misc_of, misc_value
from rcnnparse.sentence.comments import SCORES
from rcnnparse.textfiles import display_name
from rcnnparse.tree import Tree

_TREE_FILE = re.compile(r"\.(conll\w*|cupt|jsonl|ndjson|[ct]sv|parquet|pq)(\.gz)?$", re.IGNORECASE)
# A first line that is no comment, and has the names sent_id and label in any order.
_TABLE_HEADER = re.compile(r"\s*(?:sep=.\s+)?(?![#\s])(?=.*\bsent_id\b)(?=.*\blabel\b).*[,;\t]")
_RANGE = re.compile(r"([0-9]{1,18}):([0-9]{1,18})")
_SKIPPED = re.compile(r"^# parse_error = ", re.MULTILINE)
_TEXT_COLUMNS = {name: name for name in ("upos", "xpos", "feats")}  # tables' names, and JSON's
_TEXT_COLUMNS.update(form="tokens", lemma="lemmas", label="labels")
_CHANCES = ("confidence", "label_confidence")


def read_trees(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    max_words: int = MAX_WORDS,
) -> Iterator[Tree]:
    """Lazily read the trees of a treebank or a saved parse, with any confidence, spans and scores.

    It takes what `read` does, our own JSON Lines and tables, or a folder of them. A sentence that
    `--skip-bad` marked is passed over with a warning. Any other that is no tree raises InputError.
    """
    for file, name in tree_files(path, format):
        for item in tree_items(file, name, format, encoding, max_words):
            if (tree := tree_of(item, name)) is not None:
                yield tree


def tree_files(
    path: str | os.PathLike[str], format: str | None = None
) -> Sequence[tuple[str | os.PathLike[str], str | None]]:
    """A lone file, or a folder's with their names in it. With no `format`, suffixes choose them."""
    if path == "-" or not (isinstance(path, str | os.PathLike) and os.path.isdir(path)):
        return [(path, None)]
    files = [file for file in files_in(Path(path)) if format or _TREE_FILE.search(file.name)]
    if not files:
        raise InputError(f"{path}: the folder has no CoNLL, JSON Lines, CSV, TSV or Parquet files")
    return [(file, name_in(Path(path), file)) for file in files]


def tree_items(
    path: str | os.PathLike[str],
    name: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    max_words: int = MAX_WORDS,
) -> Iterator[Raw | Tree]:
    """One file's sentences for `tree_of`. Those of CoNLL are not parsed yet."""
    chunks, file, start = opened(path, encoding, max_words), display_name(path), ""
    header = partial(word_header, file)
    if format == "parquet" or (format is None and records.is_parquet(path)):
        yield from _table_trees(records.parquet_records(path, header, batch_rows=4096), file)
        return
    for chunk in chunks:
        start += chunk
        if chunk.strip():
            break
    text = chain([start], chunks)
    if format == "jsonl" or (format is None and re.match(r'\s*\{\s*"', start)):
        yield from _json_trees(records.json_records(text, file, encoding), file)
    elif format in TABLE_FORMATS or (format is None and _TABLE_HEADER.match(start[:1000])):
        yield from _table_trees(records.csv_records(text, file, encoding, "form", header), file)
    else:
        for raw in unskipped(items_in(text, file, format, encoding, max_words)):
            if "parse_error" in raw.block.text and _SKIPPED.search(raw.block.text):
                _pass_over(file, raw.block.line)
            else:
                yield raw._replace(doc_id=name) if name and not raw.doc_id else raw


def tree_of(item: Raw | Tree, name: str | None = None) -> Tree | None:
    """None for comments with no words. `name` is the file's, in a folder."""
    if isinstance(item, Raw):
        if (sentence := item.parse()) is None:
            return None
        item = _from_conll(sentence)
    sentence = item.sentence
    return item.with_sentence(among_others(sentence, name, sentence.line)) if name else item


def word_header(file: str, names: Sequence[str], line: int = 1) -> Sequence[str]:
    if missing := [column for column in ("id", "form", "head") if column not in names]:
        raise InputError(f"{file}:{line}: not a table of words: no column {missing[0]!r}")
    return names


def _pass_over(file: str, line: int) -> None:
    warnings.warn(f"{file}:{line}: this was skipped when it was parsed", stacklevel=4)


def _from_conll(sentence: Sentence) -> Tree:
    sentence.gold()
    if "TokenRange=" in sentence.misc[0]:
        ranges = [_RANGE.fullmatch(misc_value(cell, "TokenRange") or "") for cell in sentence.misc]
        spans = tuple((int(match[1]), int(match[2])) for match in ranges if match)
        sentence = replace(sentence, spans=spans if len(spans) == len(sentence) else None)
    scores: dict[str, Any] = {}
    for name, chances in zip(_CHANCES, sentence.chances(), strict=True):
        scores[name] = None if None in chances else chances
    if sentence.comment("base_score"):  # a corpus may have a "score" of its own
        try:
            scores |= {name: float(value) for name in SCORES if (value := sentence.comment(name))}
        except ValueError:
            raise InputError(f"{sentence.place}: a score is not a number") from None
    if "Lang=" in sentence.misc[0]:
        languages = {misc_value(cell, "Lang") for cell in sentence.misc}
        scores["language"] = languages.pop() if len(languages) == 1 else None
    return Tree(sentence, source=sentence, **scores)


def _json_trees(objects: Records, file: str) -> Iterator[Tree]:
    for line, _, record in unskipped(objects):
        if "error" in record and "tokens" not in record:
            _pass_over(file, line)
        else:
            with _explained(file, line):
                tree = _from_json(record, file, line)
            yield tree


def _table_trees(rows: Records, file: str) -> Iterator[Tree]:
    starts = 0

    def sentence_number(row: Record) -> int:
        nonlocal starts
        starts += row.fields["id"] in (1, "1")
        return starts

    for _, group in groupby(unskipped(rows), sentence_number):
        words = list(group)
        table = zip(*(word.fields.values() for word in words), strict=True)
        columns: dict[str, Sequence[Any]] = dict(zip(words[0].fields, table, strict=True))
        if any("'" in word.text for word in words):  # never in Parquet, whose records have no text
            columns = {name: list(map(unescaped, cells)) for name, cells in columns.items()}
        yield tree_of_rows(columns, file, words[0].line)


def tree_of_rows(columns: Mapping[str, Sequence[Any]], file: str, line: int) -> Tree:
    """The tree of one sentence's rows in our table."""

    def numbers(name: str) -> list[float]:
        """None at all if one is missing. A spreadsheet may have saved a decimal comma."""
        cells = columns.get(name, ())
        is_whole = None not in cells and "" not in cells
        return [float(c.replace(",", ".")) if type(c) is str else c for c in cells if is_whole]

    first = {name: str(cells[0]) for name, cells in columns.items() if cells[0] not in (None, "")}
    record: dict[str, Any] = {name: first.get(name) for name in ("doc_id", "sent_id", "language")}
    record["meta"] = {
        unescaped(name).removeprefix("meta::"): value
        for name, value in first.items()
        if name and name not in COLUMNS
    }
    for name in _TEXT_COLUMNS.keys() & columns:
        record[_TEXT_COLUMNS[name]] = ["_" if c in (None, "") else str(c) for c in columns[name]]
    with _explained(file, line):
        if numbers("id") != list(range(1, len(columns["id"]) + 1)):
            raise ValueError("the ids of its words do not count from 1; were rows sorted or cut?")
        tokens = list(_tokens_in(record["tokens"], columns.get("token") or record["tokens"]))
        record["multiword"] = [token for token in tokens if token[0] < token[1]]
        record["heads"] = list(map(int, numbers("head")))
        record["confidence"] = numbers("confidence") or None
        if spans := list(map(list, zip(numbers("start"), numbers("end"), strict=True))):
            record["spans"], ends = spans, [0, *(end for _, end in spans)]
            spaced = (" " * (spans[a - 1][0] > ends[a - 1]) + form for a, _, form in tokens)
            record["text"] = "".join(spaced).strip()
        return _from_json(record, file, line)


def _tokens_in(forms: Sequence[str], written: Sequence[Any]) -> Iterator[tuple[int, int, str]]:
    """Each token's first word, last word and text. A repeated token repeats its first word."""
    start = 0
    while start < len(forms):
        token, end = written[start], start + 1
        while token != forms[start] and end < len(forms) and written[end] == token:
            if end > start + 1 and forms[end] == forms[start]:
                break
            end += 1
        yield start + 1, end, str(token) if end > start + 1 else forms[start]
        start = end


@contextmanager
def _explained(file: str, line: int) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{file}:{line}: not a tree as `parse` writes them: {cause}") from None


def _from_json(record: dict[str, Any], file: str, line: int) -> Tree:
    length = len(record["tokens"])

    def column(name: str, *kinds: type) -> tuple[Any, ...] | None:
        cells = record.get(name)
        is_right = isinstance(cells, list) and len(cells) == length
        if cells is not None and not (is_right and all(type(cell) in kinds for cell in cells)):
            raise ValueError(f"{name!r} is not a list of {length} of {kinds[0].__name__}")
        return None if cells is None else tuple(cells)

    texts: dict[str, Any] = {name: column(name, str) for name in _TEXT_COLUMNS.values()}
    sent_id, doc_id, text = (record.get(name) for name in ("sent_id", "doc_id", "text"))
    ranked = f"{sent_id}-r{record['rank']}" if sent_id and "rank" in record else sent_id
    comments = {key: value for key, value in (("sent_id", ranked), ("text", text)) if value}
    spans, graph = column("spans", list), column("deps", list) or ()
    if any(type(head) is not int for edges in graph for head, _ in edges):
        graph = ()  # JSON Lines has no empty nodes, so a graph that needs them is made anew
    meta = dict(record.get("meta", ()))
    sentence = Sentence.from_words(
        **texts,
        heads=column("heads", int) or record["heads"],
        comments=[f"# {key} = {' '.join(str(x).splitlines())}" for key, x in comments.items()],
        multiword=_multiword(record.get("multiword", ()), length),
        deps=tuple(misc_of(f"{head}:{label}" for head, label in edges) for edges in graph),
        spans=spans and tuple((int(start), int(end)) for start, end in spans),
        doc_id=None if doc_id is None else str(doc_id),
        meta=tuple((str(name), " ".join(str(value).split())) for name, value in meta.items()),
        file=file,
        line=line,
    )
    sentence.gold()
    scores: dict[str, Any] = {name: column(name, float, int) for name in _CHANCES}
    sentence = _spaced_as(sentence, str(text or "")).with_chances(*scores.values())
    scores |= {name: float(record[name]) for name in SCORES if record.get(name) is not None}
    language = str(record["language"]) if record.get("language") else None
    return Tree(sentence, source=sentence, language=language, **scores)


def _multiword(tokens: Sequence[Any], length: int) -> list[Multiword]:
    found: list[Multiword] = []
    for first, last, form in tokens:
        if not (found[-1].last if found else 0) < int(first) <= int(last) <= length:
            raise ValueError(f"the multiword token {json.dumps([first, last])} does not fit")
        found.append(Multiword(int(first), int(last), str(form)))
    return found


def _spaced_as(sentence: Sentence, text: str) -> Sentence:
    """With SpaceAfter=No wherever the text shows it, as far as the tokens spell the text."""
    misc, multiword, end = list(sentence.misc), [], 0
    for token in sentence.surface_tokens():
        start = text.find(token.form, end, end + len(token.form) + 8)
        end = len(text) if start < 0 else start + len(token.form)
        cell = "SpaceAfter=No" if text[end : end + 1].strip() else "_"
        if token.first < token.last:
            multiword.append(token._replace(misc=cell))
        else:
            misc[token.first - 1] = cell
    return replace(sentence, misc=tuple(misc), multiword=tuple(multiword))
