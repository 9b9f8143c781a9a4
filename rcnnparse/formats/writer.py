"""Write trees as CoNLL-U, CoNLL-X, JSON Lines or HTML."""

from __future__ import annotations

import gzip
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any, BinaryIO, cast

from rcnnparse.errors import InputError
from rcnnparse.formats.atomic import replace_on_success
from rcnnparse.formats.comments import comments_for
from rcnnparse.formats.reader import Skipped
from rcnnparse.sentence import GIVEN_ARCS, Sentence
from rcnnparse.sentence.columns import changed

if TYPE_CHECKING:
    from rcnnparse.tree import Tree

OUTPUT_FORMATS = ("conllu", "conllx", "jsonl", "html")

_SUFFIXES = {
    ".conll": "conllx",
    ".conllx": "conllx",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".html": "html",
    ".htm": "html",
}
_NOT_IN_CONLLX = dict.fromkeys(("comments", "multiword", "deps", "empty_nodes", "further"), ())
_UNWRITABLE = re.compile("[\t\n\r\0]")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_LINE_SEPARATOR = re.compile("[\x85\u2028\u2029]")
_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False)


def write(
    trees: Iterable[Tree], path: str | os.PathLike[str] | IO[Any], *, format: str | None = None
) -> None:
    """Write trees in UTF-8 to a file, to standard output for "-", or to an open stream.

    `format` is conllu, conllx, jsonl or html. By default the suffix decides, and ".gz" compresses.
    A file is replaced only if all goes well.
    """
    if hasattr(trees, "heads"):
        raise InputError("write takes an iterable of trees; put a single tree in a list")
    if isinstance(trees, str | bytes | os.PathLike) or not isinstance(trees, Iterable):
        raise InputError(f"write takes an iterable of trees first, not {type(trees).__name__}")
    if not isinstance(path, str | os.PathLike):
        _write_to_stream(trees, path, format)
    elif path == "-" and sys.stdout and not hasattr(sys.stdout, "buffer"):  # as in a notebook
        _write_to_stream(trees, sys.stdout, format)
    else:
        pieces = _encoded(trees, output_format(path, format))
        with open_output(path) as file:
            for data in pieces:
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


def frame(format: str) -> tuple[bytes, bytes]:
    """What a file holds before its first tree and after its last."""
    if format != "html":
        return b"", b""
    from rcnnparse.formats.html import page_end, page_start

    return page_start().encode(), page_end().encode()


def format_tree(
    tree: Tree,
    format: str,
    *,
    number: int | str | None,
    rank: int | None = None,
    confidence: bool = False,
    offsets: bool = False,
    given_arcs: bool = False,
) -> str:
    """One tree as text. `number` is the sent_id of a sentence that has none.

    `rank`, from 1, marks one of several trees for a sentence. `given_arcs` says that the
    `confidence` is of arcs that the model did not choose. An empty tree has no CoNLL form.
    """
    if format == "html":
        from rcnnparse.formats.html import tree_html

        return tree_html(tree, number=number, rank=rank)
    if format == "jsonl":
        return _json_line(_as_object(tree, number, rank, confidence))
    if format == "conllx" and (rank is not None or confidence):
        raise InputError("CoNLL-X has no place for ranks or confidence; write conllu or jsonl")
    if not tree.tokens:
        return ""
    sentence = tree.sentence
    if format == "conllx":
        sentence = changed(sentence, _NOT_IN_CONLLX | {"misc": ("_",) * len(tree)})
    else:
        comments = comments_for(tree, number, rank)
        if given_arcs != (GIVEN_ARCS in comments):
            others = tuple(comment for comment in comments if comment != GIVEN_ARCS)
            comments = others + (GIVEN_ARCS,) * given_arcs
        if comments is not sentence.comments:
            sentence = changed(sentence, {"comments": comments})
        if offsets and sentence.spans is not None:
            sentence = _with_offsets(sentence, sentence.spans)
        chances = (tree.confidence, tree.label_confidence) if confidence else (None, None)
        sentence = sentence.with_chances(*chances)
    try:
        return sentence.to_conllu()
    except InputError as error:
        place = f"sentence {number}, " if isinstance(number, int) else ""
        raise InputError(f"{place}{error}") from None


def format_skipped(skipped: Skipped, format: str) -> str:
    """A bad sentence, copied through and marked. Bytes that are not text come out as \\xNN."""
    error, text = (
        _NOT_TEXT.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", part)
        for part in (str(skipped.error), skipped.text)
    )
    if format == "html":
        from rcnnparse.formats.html import skipped_html

        return skipped_html(error if skipped.first else "", text)
    if format == "jsonl":
        named = {} if skipped.doc_id is None else {"doc_id": skipped.doc_id}
        return _json_line({"error": error, "input": text, **named})
    mark = f"# parse_error = {_UNWRITABLE.sub(' ', error)}\n" if skipped.first else ""
    return mark + text + ("\n" if skipped.last else "")


def _write_to_stream(trees: Iterable[Tree], stream: Any, format: str | None) -> None:
    if not hasattr(stream, "write"):
        raise InputError(f"expected a path or an open file to write, not {type(stream).__name__}")
    name = getattr(stream, "name", None)
    name = name if isinstance(name, str) else "<stream>"
    is_binary = isinstance(stream, io.RawIOBase | io.BufferedIOBase) or (
        "b" in str(getattr(stream, "mode", "")) and not hasattr(stream, "encoding")
    )
    for data in _encoded(trees, output_format(name, format)):
        try:
            stream.write(data if is_binary else data.decode())
        except ValueError as error:  # closed, read-only, or in too narrow an encoding
            raise InputError(f"{name}: cannot write: {error}") from None


def _encoded(trees: Iterable[Tree], format: str) -> Iterator[bytes]:
    start, end = frame(format)
    yield start
    for number, tree in enumerate(trees, 1):
        if not hasattr(tree, "heads"):
            raise InputError(f"item {number} is a {type(tree).__name__}, not a Tree")
        try:
            yield format_tree(tree, format, number=number).encode()
        except UnicodeEncodeError:
            raise InputError(f"sentence {number} holds a lone surrogate, not text") from None
    yield end


def _with_offsets(sentence: Sentence, spans: Sequence[tuple[int, int]]) -> Sentence:
    """With the place in the raw text of each word and each multiword token."""
    tokens = []
    for token in sentence.multiword:
        starts, ends = zip(*spans[token.first - 1 : token.last], strict=True)
        tokens.append(token._replace(misc=_with_range(token.misc, (min(starts), max(ends)))))
    misc = tuple(map(_with_range, sentence.misc, spans))
    return changed(sentence, {"misc": misc, "multiword": tuple(tokens)})


def _with_range(cell: str, span: tuple[int, int]) -> str:
    return f"{'' if cell == '_' else cell + '|'}TokenRange={span[0]}:{span[1]}"


def _as_object(
    tree: Tree, number: int | str | None, rank: int | None, confidence: bool
) -> dict[str, object]:
    source = tree.sentence
    fields: dict[str, object] = {"sent_id": source.sent_id or (str(number) if number else None)}
    if source.doc_id is not None:
        fields["doc_id"] = source.doc_id
    fields["text"] = source.text
    if rank is not None:
        fields["rank"] = rank
    fields.update(
        tokens=tree.tokens,
        lemmas=tree.lemmas,
        upos=tree.upos,
        xpos=tree.xpos,
        feats=tree.feats,
        heads=tree.heads,
        labels=tree.labels,
        score=tree.score,
        base_score=tree.base_score,
        network_score=tree.network_score,
    )
    if source.spans is not None:
        fields["spans"] = source.spans
    for name in ("confidence", "label_confidence") if confidence else ():
        if (chances := getattr(tree, name)) is not None:
            fields[name] = [round(chance, 3) for chance in chances]
    return fields


def _json_line(fields: dict[str, object]) -> str:
    line = _JSON.encode(fields)
    if not line.isascii():  # many readers would split a line at these
        line = _LINE_SEPARATOR.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
    return line + "\n"
