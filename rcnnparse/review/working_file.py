"""Decides which file the corrections go to, and makes it if need be."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.dialect import CONLLU_COLUMNS
from rcnnparse.formats.reading.reader import read, unskipped
from rcnnparse.formats.writing.atomic import replace_on_success
from rcnnparse.formats.writing.outputs import output_format
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.review.document import plain_dialect
from rcnnparse.review.judging.assessment import Assessor
from rcnnparse.review.reparser import Reparser
from rcnnparse.sentence import Sentence
from rcnnparse.streams import batched


def working_file(
    source: Path, output: Path | None, text: bool, pipeline: Pipeline, force: bool = False
) -> Path:
    """CoNLL-U is corrected in place, or in a copy. Anything else is parsed into a new file.

    An output that holds the same text already is an earlier review, which goes on. Only
    `force` replaces any other.
    """
    if not source.is_file():
        cause = "review needs a regular file" if source.exists() else "no such file"
        raise InputError(f"{source}: {cause}")
    dialect = None if text else plain_dialect(source)
    # A copy has the further columns of its source, and can be opened by its own name too.
    is_conllu = dialect and (dialect.columns == CONLLU_COLUMNS or source.suffix == ".conllu")
    if is_conllu and (output is None or _is_same(source, output)):
        return source
    output = output or _beside(source)
    _check_output(source, output, pipeline.name)

    def sentences() -> Iterator[Sentence]:
        if not text:
            return read(source)
        return unskipped(chain.from_iterable(pipeline.tokenizer.read_batches(source)))

    if not (letters := _letters(sentences())):
        raise InputError(f"{source}: no sentences to review")
    if output.exists() and output.stat().st_size:
        if plain_dialect(output) and _letters(read(output)) == letters:
            return output
        if not force:
            cause = f"this is not a review of {source}"
            raise InputError(f"{output}: {cause}; name another file with -o, or give --force")
    with replace_on_success(output) as file:
        file.writelines([source.read_bytes()] if is_conllu else _parsed(sentences(), pipeline))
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


def _letters(sentences: Iterable[Sentence]) -> str:
    """What no correction changes."""
    return "".join("".join(sentence.spelled().split()) for sentence in sentences)


def _parsed(sentences: Iterable[Sentence], pipeline: Pipeline) -> Iterator[bytes]:
    assessor = Assessor(Reparser(pipeline))
    shown = tqdm(sentences, "parsing", unit=" sentences", disable=None, leave=False)
    filled = map(assessor.filled, batched(shown, len, pipeline.engine.batch_words))
    for number, (each, _) in enumerate(chain.from_iterable(filled), 1):
        each = each.with_comment("sent_id", each.sent_id or str(number))
        yield each.with_comment("text", each.text).to_conllu().encode()
