"""Write trees as CoNLL-U, CoNLL-X or JSON Lines."""

from __future__ import annotations

import gzip
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO, cast

from rcnnparse.errors import InputError
from rcnnparse.formats.atomic import replace_on_success
from rcnnparse.formats.parsed import Parsed
from rcnnparse.formats.reader import Skipped
from rcnnparse.sentence import Sentence, excerpt

OUTPUT_FORMATS = ("conllu", "conllx", "jsonl")

_SUFFIXES = {".conll": "conllx", ".conllx": "conllx", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_CONFIDENCE = "HeadConfidence="
_SCORES = ("score", "base_score", "network_score")
# Version 1 of CoNLL-U had no "=" after sent_id.
_KEY = re.compile(
    r"#\s*(?:(sent_id)(?:\s*=|\s|$)|(text|rank|parallel_id|(?:base_|network_)?score|parse_error)\s*="
    r"|(newdoc|newpar|global)\b)"
)
_UNWRITABLE = re.compile("[\t\n\r\0]")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_LINE_SEPARATOR = re.compile("[\x85\u2028\u2029]")
_NUMBERS = tuple(map(str, range(257)))


def write(
    trees: Iterable[Parsed], path: str | os.PathLike[str], *, format: str | None = None
) -> None:
    """Write trees in UTF-8 to a file, or to standard output for "-".

    `format` is conllu, conllx or jsonl. By default the suffix decides, and ".gz" compresses.
    The file is replaced only if all goes well.
    """
    format = output_format(path, format)
    if not isinstance(trees, Iterable):
        raise InputError("write takes an iterable of trees; put a single tree in a list")
    if path == "-" and not hasattr(sys.stdout, "buffer"):  # as in a notebook
        sys.stdout.writelines(data.decode() for data in _encoded(trees, format))
        return
    with open_output(path) as file:
        for data in _encoded(trees, format):
            file.write(data)


def output_format(path: str | os.PathLike[str], format: str | None = None) -> str:
    """The format asked for, else the one that the suffix implies, else CoNLL-U."""
    if format is None:
        suffix = os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]
        return _SUFFIXES.get(suffix, "conllu")
    if format not in OUTPUT_FORMATS:
        raise InputError(f"unknown output format {format!r}; choose {', '.join(OUTPUT_FORMATS)}")
    return format


@contextmanager
def open_output(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary stream: standard output for "-", else a file that is replaced on success."""
    if path == "-":
        if sys.stdout is None:
            raise InputError("<stdout>: cannot write: it is closed")
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replace_on_success(path) as file:
        if os.fspath(path).lower().endswith(".gz"):
            # With no name or time in the header, equal text gives equal bytes.
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield file


def format_tree(
    tree: Parsed,
    format: str,
    *,
    number: int | None,
    rank: int | None = None,
    confidence: bool = False,
) -> str:
    """One tree as text. `number` is the sent_id of a sentence that has none.

    `rank`, from 1, marks one of several trees for a sentence. An empty tree has no CoNLL form.
    """
    source = tree.source or Sentence.from_words(tree.tokens)
    if format == "jsonl":
        return _json_line(_as_object(tree, source, number, rank, confidence))
    if format == "conllx" and (rank is not None or confidence):
        raise InputError("CoNLL-X has no place for ranks or confidence; write conllu or jsonl")
    if not tree.tokens:
        return ""
    if format == "conllx":
        return "\n".join(_word_rows(tree, source, ("_",) * len(tree.tokens), number)) + "\n\n"
    rows = _word_rows(tree, source, _misc(tree, source, confidence), number)
    for first, last, form, feats, misc in reversed(source.multiword):
        rows.insert(first - 1, f"{first}-{last}\t{form}\t_\t_\t_\t{feats}\t_\t_\t_\t{misc}")
    return "\n".join([*_comments(tree, source, number, rank), *rows, "\n"])


def format_skipped(skipped: Skipped, format: str) -> str:
    """A bad sentence, copied through and marked. Bytes that are not text come out as \\xNN."""
    error, text = (
        _NOT_TEXT.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", part)
        for part in (str(skipped.error), skipped.text)
    )
    if format == "jsonl":
        return _json_line({"error": error, "input": text})
    mark = f"# parse_error = {_UNWRITABLE.sub(' ', error)}\n" if skipped.first else ""
    return mark + text + ("\n" if skipped.last else "")


def _encoded(trees: Iterable[Parsed], format: str) -> Iterator[bytes]:
    for number, tree in enumerate(trees, 1):
        if not hasattr(tree, "heads"):
            raise InputError(f"item {number} is a {type(tree).__name__}, not a Tree")
        try:
            yield format_tree(tree, format, number=number).encode()
        except UnicodeEncodeError:
            raise InputError(f"sentence {number} holds a lone surrogate, not text") from None


def _word_rows(
    tree: Parsed, source: Sentence, misc: Sequence[str], number: int | None
) -> list[str]:
    tokens = tree.tokens
    for column in (tokens, tree.upos, tree.xpos):
        _check_cells(column, number)
    length = len(tokens)
    numbers = _NUMBERS if length < len(_NUMBERS) else tuple(map(str, range(length + 1)))
    columns = (
        numbers[1 : length + 1],
        tokens,
        tree.lemmas,
        tree.upos,
        tree.xpos,
        tree.feats,
        [numbers[head] for head in tree.heads],
        tree.labels,
        ("_",) * length,
        misc,
    )
    return list(map("\t".join, zip(*columns, strict=True)))


def _check_cells(cells: Sequence[str], number: int | None) -> None:
    joined = "".join(cells)
    if joined.isprintable() and " " not in joined and all(cells):
        return
    for word, cell in enumerate(cells, 1):
        if not cell.strip(" ") or _UNWRITABLE.search(cell):
            raise InputError(
                f"{f'sentence {number}, ' if number else ''}word {word}: CoNLL cannot hold "
                f"{excerpt(cell)}, which is blank or has a tab, line break or NUL"
            )


def _misc(tree: Parsed, source: Sentence, confidence: bool) -> Sequence[str]:
    """MISC, with this parse's confidence if asked for, and never an earlier one's."""
    cells: Sequence[str] = source.misc
    if _CONFIDENCE in "".join(cells):
        cells = [
            "|".join(item for item in cell.split("|") if not item.startswith(_CONFIDENCE)) or "_"
            for cell in cells
        ]
    if not confidence or tree.confidence is None:
        return cells
    return [
        f"{'' if cell == '_' else cell + '|'}{_CONFIDENCE}{value:.3f}"
        for cell, value in zip(cells, tree.confidence, strict=True)
    ]


def _comments(
    tree: Parsed, source: Sentence, number: int | None, rank: int | None
) -> Sequence[str]:
    """The sentence's comments, with one sent_id and one text, and no scores of an earlier parse."""
    given = "\n" + "\n".join(source.comments)
    is_complete = given.count("\n# sent_id = ") == 1 == given.count("\n# text = ")
    if rank is None and is_complete and "base_score" not in given and "parse_error" not in given:
        return source.comments
    keyed = [(_key(comment), comment) for comment in source.comments]
    last = dict(keyed)
    dropped = {"parse_error"}
    # A corpus may have a "score" of its own; ours comes with a base_score.
    if rank is not None or "base_score" in last:
        dropped.update(_SCORES, ["rank"])
    if rank is not None and rank > 1:
        dropped.update(["newdoc", "newpar", "global", "parallel_id"])

    sent_id = _value(last.get("sent_id", "")) or (number and str(number))
    if sent_id and rank is not None:
        sent_id += f"-r{rank}"
    wanted = {
        "sent_id": f"# sent_id = {sent_id}" if sent_id else "",
        "text": last["text"] if _value(last.get("text", "")) else f"# text = {_text(source)}",
    }
    comments = [
        wanted.pop(key, "") if key in ("sent_id", "text") else comment
        for key, comment in keyed
        if key not in dropped
    ]
    comments += wanted.values()
    if rank is not None:
        comments.append(f"# rank = {rank}")
        scores = ((name, getattr(tree, name)) for name in _SCORES)
        comments += (f"# {name} = {score:.6f}" for name, score in scores if score is not None)
    return list(filter(None, comments))


def _key(comment: str) -> str:
    match = _KEY.match(comment)
    return match[match.lastindex or 0] if match else ""


def _value(comment: str) -> str:
    match = _KEY.match(comment)
    return comment[match.end() :].strip() if match else ""


def _text(source: Sentence) -> str:
    """The sentence as written, as far as its tokens and SpaceAfter tell."""
    surface = list(zip(source.tokens, source.misc, strict=True))
    for token in reversed(source.multiword):
        surface[token.first - 1 : token.last] = [(token.form, token.misc)]
    pieces = [form if "SpaceAfter=No" in misc else form + " " for form, misc in surface]
    return "".join(pieces).strip()


def _as_object(
    tree: Parsed, source: Sentence, number: int | None, rank: int | None, confidence: bool
) -> dict[str, object]:
    given = {_key(comment): _value(comment) for comment in source.comments}
    fields: dict[str, object] = {
        "sent_id": given.get("sent_id") or (number and str(number)),
        "text": given.get("text") or _text(source),
    }
    if rank is not None:
        fields["rank"] = rank
    for name in ("tokens", "upos", "xpos", "heads", "labels", *_SCORES):
        fields[name] = getattr(tree, name)
    if confidence and tree.confidence is not None:
        fields["confidence"] = [round(value, 3) for value in tree.confidence]
    return fields


def _json_line(fields: dict[str, object]) -> str:
    line = json.dumps(fields, ensure_ascii=False)
    if not line.isascii():  # many readers would split a line at these
        line = _LINE_SEPARATOR.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
    return line + "\n"
