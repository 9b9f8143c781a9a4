"""Decides which file the corrections go to, and makes it if need be."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from rcnnparse.errors import InputError
from rcnnparse.formats import Skipped, output_format, read
from rcnnparse.formats.atomic import replace_on_success
from rcnnparse.formats.dialect import CONLLU_COLUMNS, Dialect, sniff
from rcnnparse.formats.keyed import with_comment
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.review.annotation import Annotation
from rcnnparse.review.reparse import Reparser
from rcnnparse.sentence import Sentence
from rcnnparse.streams import batched


def working_file(source: Path, output: Path | None, text: bool, pipeline: Pipeline) -> Path:
    """CoNLL-U is corrected in place, or in a copy. Anything else is parsed into a new file.

    An output that holds the same text already is an earlier review, which goes on.
    """
    if not source.is_file():
        cause = "review needs a regular file" if source.exists() else "no such file"
        raise InputError(f"{source}: {cause}")
    is_conllu = not text and _is_plain_conllu(source)
    if is_conllu and (output is None or _is_same(source, output)):
        return source
    output = output or _beside(source)
    _check_output(source, output, pipeline.name)
    sentences = list(_split(source, pipeline) if text else read(source))
    if not sentences:
        raise InputError(f"{source}: no sentences to review")
    if output.exists() and output.stat().st_size:
        if not _is_plain_conllu(output) or _letters(read(output)) != _letters(sentences):
            raise InputError(
                f"{output} exists, and is not a review of {source}; name another file with -o"
            )
        return output
    with replace_on_success(output) as file:
        file.writelines([source.read_bytes()] if is_conllu else _parsed(sentences, pipeline))
    return output


def _is_same(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and os.path.samefile(first, second)


def _check_output(source: Path, output: Path, model: str) -> None:
    if _is_same(source, output):
        raise InputError(f"{output}: only plain CoNLL-U is corrected in place; give another -o")
    if _is_same(Path(model), output):
        raise InputError(f"{output} is the model; name another file with -o")
    is_special = str(output) == "-" or (output.exists() and not output.is_file())
    if is_special or output.suffix.lower() == ".gz" or output_format(output) != "conllu":
        raise InputError(f"{output}: a review is saved as a plain CoNLL-U file, such as x.conllu")


def _beside(source: Path) -> Path:
    unpacked = source.with_suffix("") if source.suffix.lower() == ".gz" else source
    return unpacked.with_suffix(".reviewed.conllu")


def _is_plain_conllu(path: Path) -> bool:
    """Whether sentences of ours can stand among the file's own."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        dialect, _ = sniff(iter([text]), str(path))
    except (UnicodeDecodeError, InputError):  # `read` will say what is wrong, if anything is
        return False
    return dialect == Dialect("conllu", CONLLU_COLUMNS)


def _split(source: Path, pipeline: Pipeline) -> Iterator[Sentence]:
    for batch in pipeline.tokenizer.read_batches(source):
        for item in batch:
            if isinstance(item, Skipped):
                raise item.error
            yield item


def _letters(sentences: Iterable[Sentence]) -> str:
    """What no correction changes."""
    return "".join("".join(Annotation.of(sentence).spelled().split()) for sentence in sentences)


def _parsed(sentences: list[Sentence], pipeline: Pipeline) -> Iterator[bytes]:
    reparser = Reparser(pipeline)
    shown = tqdm(sentences, "parsing", unit=" sentences", disable=None, leave=False)
    batches = batched(map(Annotation.of, shown), len, pipeline.engine.batch_words)
    for number, each in enumerate(chain.from_iterable(map(reparser.examined, batches)), 1):
        comments = with_comment(each.comments, "sent_id", each.sent_id or str(number))
        yield replace(each, comments=with_comment(comments, "text", each.text)).to_conllu().encode()
