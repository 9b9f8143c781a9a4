"""One tree as text, in each output format."""

import json
import re
from collections.abc import Sequence

from rcnnparse.errors import InputError
from rcnnparse.formats.writing.html import skipped_html, tree_html
from rcnnparse.formats.writing.tables import TABLE_FORMATS, format_rows, word_rows, word_schema
from rcnnparse.sentence import GIVEN_ARCS, Sentence, Skipped
from rcnnparse.sentence.columns import changed
from rcnnparse.sentence.comments import SCORES, as_written
from rcnnparse.tree import Tree

MARKING_FORMATS = ("conllu", "conllx", "jsonl", "html")  # which can hold a bad sentence

_NOT_IN_CONLLX = dict.fromkeys(("comments", "multiword", "deps", "empty_nodes", "further"), ())
_UNWRITABLE = re.compile("[\t\n\r\0]")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_LINE_SEPARATOR = re.compile("[\x85\u2028\u2029]")
_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False)
_JSON_COLUMNS = ("tokens", "lemmas", "upos", "xpos", "feats", "heads", "labels")
_NULLABLE = ("sent_id", "network_score")  # any other key is left out if it has no value


def format_tree(
    tree: Tree,
    format: str,
    *,
    number: int | str | None,
    rank: int | None = None,
    confidence: bool = False,
    offsets: bool = False,
    given_arcs: bool = False,
    fields: tuple[str, ...] = (),
) -> str:
    """One tree as text. `number` is the sent_id of a sentence that has none.

    `rank`, from 1, marks one of several trees for a sentence. `given_arcs` says that the
    `confidence` is of arcs that the model did not choose. A table has a column for each of the
    document's `fields`. An empty tree has no CoNLL form.
    """
    if format == "html":
        return tree_html(tree, number=number, rank=rank)
    if format == "jsonl":
        return _json_line(_as_object(tree, number, rank))
    if format == "conllx" and (rank is not None or confidence):
        raise InputError("CoNLL-X has no place for ranks or confidence; write conllu or jsonl")
    if not tree.tokens:
        return ""
    if format in TABLE_FORMATS:
        sent_id = f"{tree.sentence.sent_id or number}{f'-r{rank}' if rank else ''}"
        return format_rows(word_rows(tree, sent_id), word_schema(fields), format)
    if format == "tikz":
        return tree.to_tikz() + "\n"
    sentence = tree.sentence
    if format == "conllx":
        sentence = changed(sentence, _NOT_IN_CONLLX | {"misc": ("_",) * len(tree)})
    else:
        scores = {name: getattr(tree, name) for name in SCORES} if rank else None
        sentence = as_written(sentence, number, tree.source is not sentence, rank, scores)
        if given_arcs and GIVEN_ARCS not in sentence.comments:
            sentence = changed(sentence, {"comments": (*sentence.comments, GIVEN_ARCS)})
        if offsets and sentence.spans is not None:
            sentence = _with_offsets(sentence, sentence.spans)
        if confidence and tree.confidence:
            sentence = sentence.with_chances(tree.confidence, tree.label_confidence)
    try:
        return sentence.to_conllu()
    except InputError as error:
        place = f"sentence {number}, " if isinstance(number, int) else ""
        raise InputError(f"{place}{error}") from None


def format_skipped(skipped: Skipped, format: str) -> str:
    """A bad sentence, copied through and marked. Bytes that are not text come out as \\xNN."""
    if format not in MARKING_FORMATS:
        return ""
    error, text = (
        _NOT_TEXT.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", part)
        for part in (str(skipped.error), skipped.text)
    )
    if format == "html":
        return skipped_html(error if skipped.first else "", text)
    if format == "jsonl":
        named = {} if skipped.doc_id is None else {"doc_id": skipped.doc_id}
        return _json_line({"error": error, "input": text, **named})
    mark = f"# parse_error = {_UNWRITABLE.sub(' ', error)}\n" if skipped.first else ""
    return mark + text + ("\n" if skipped.last else "")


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


def _as_object(tree: Tree, number: int | str | None, rank: int | None) -> dict[str, object]:
    source = tree.sentence
    fields: dict[str, object] = {
        "sent_id": source.sent_id or (str(number) if number else None),
        "doc_id": source.doc_id,
        "meta": dict(source.meta) or None,
        "text": source.text,
        "language": tree.language or None,
        "rank": rank,
        **{name: getattr(tree, name) for name in (*_JSON_COLUMNS, *SCORES)},
        "multiword": [token[:3] for token in source.multiword] or None,
        "deps": tree.deps if source.deps else None,
        "spans": source.spans,
    }
    for name in ("confidence", "label_confidence"):
        fields[name] = (chances := getattr(tree, name)) and [round(each, 3) for each in chances]
    return {name: value for name, value in fields.items() if value is not None or name in _NULLABLE}


def _json_line(fields: dict[str, object]) -> str:
    line = _JSON.encode(fields)
    if not line.isascii():  # many readers would split a line at these
        line = _LINE_SEPARATOR.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
    return line + "\n"
