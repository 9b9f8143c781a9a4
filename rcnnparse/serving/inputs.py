"""A request's data as sentences."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import groupby

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.reader import items_in, sentences_of
from rcnnparse.lang.codes import DEFAULT
from rcnnparse.routing.router import Router
from rcnnparse.sentence import Multiword, Sentence, misc_items, misc_of
from rcnnparse.sentence.columns import changed
from rcnnparse.serving.query import Choice
from rcnnparse.text.spacing import line_ends, with_lf
from rcnnparse.text.tokenizer import Tokenizer, rule_tokenizer
from rcnnparse.textfiles import check_characters

_NAME = "data"  # in messages, as a file's name would stand
_LINE = re.compile(r"\S[^\r\n]*\s*")  # with the blank lines after it


def sentences_in(data: str, format: Choice, router: Router) -> Iterator[Sentence]:
    if format.name.endswith("tokenizer"):
        tokenizer = router.tokenizer if format.name == "tokenizer" else rule_tokenizer(DEFAULT)
        assert tokenizer
        return _tokenized(data, format.options, tokenizer, router.max_words)
    data = with_lf(data).removesuffix("\n") + "\n"
    check_characters(data, _NAME, 1, None)
    if format.name == "conllu":
        return _of_conllu(data, router.max_words)
    return _listed(data, format.name == "horizontal", router.max_words)


def _of_conllu(data: str, max_words: int) -> Iterator[Sentence]:
    try:
        yield from sentences_of(items_in(iter([data]), _NAME, "conllu", None, max_words))
    except InputError as error:
        hint = "" if "\t" in data else "; for raw text, add the parameter 'tokenizer'"
        raise InputError(f"{error}{hint}") from None


def _listed(data: str, is_horizontal: bool, max_words: int) -> Iterator[Sentence]:
    """A sentence a line, in which a no-break space is a space within a word; or a word a line."""
    lines = enumerate(data.split("\n"), 1)
    for is_filled, group in groupby(lines, lambda line: bool(line[1].strip())):
        rows = list(group) if is_filled else []
        if is_horizontal:
            found = [(number, row.replace("\t", " ").split(" ")) for number, row in rows]
        else:
            found = [(rows[0][0], [row.partition("\t")[0] for _, row in rows])] if rows else []
        for number, cells in found:
            words = [word for cell in cells if (word := cell.replace("\xa0", " ").strip())]
            if len(words) > max_words:
                raise InputError(f"{_NAME}:{number}: a sentence of over {max_words:,} words")
            if words:
                yield Sentence.from_words(words, file=_NAME, line=number)


def _tokenized(
    text: str, options: Set[str], tokenizer: Tokenizer, max_words: int
) -> Iterator[Sentence]:
    sentences = (
        _of_lines(text, tokenizer, max_words)
        if "presegmented" in options
        else tokenizer.split_lazily(text, max_words, _NAME, 1)
    )

    def misc_for(token: Multiword, spans: Sequence[tuple[int, int]]) -> str:
        start, end = spans[token.first - 1][0], spans[token.last - 1][1]
        items = misc_items(token.misc)
        if end == len(text):  # as UDPipe does, and `parse` does not
            items = ["SpaceAfter=No", *items]
        if "normalized_spaces" in options:
            items = [item for item in items if not item.startswith(("Spaces", "CodePoints"))]
        return misc_of([*items, f"TokenRange={start}:{end}"] if "ranges" in options else items)

    for number, sentence in enumerate(sentences, 1):
        spans = sentence.spans or ()
        if number == 1:
            sentence = changed(sentence, {"comments": ("# newdoc", *sentence.comments)})
        if options or spans[-1][1] == len(text):
            # UDPipe marks the tokens of the text, and not the words within one.
            misc, multiword = list(sentence.misc), []
            for token in sentence.surface_tokens():
                if token.first == token.last:
                    misc[token.first - 1] = misc_for(token, spans)
                else:
                    multiword.append(token._replace(misc=misc_for(token, spans)))
            sentence = changed(sentence, {"misc": tuple(misc), "multiword": tuple(multiword)})
        yield sentence


def _of_lines(text: str, tokenizer: Tokenizer, max_words: int) -> Iterator[Sentence]:
    """Each line is one sentence, whatever ends the tokenizer finds in it."""
    number, starts_paragraph = 1, True
    for line in _LINE.finditer(text):
        words: list[str] = []
        misc: list[str] = []
        spans: list[tuple[int, int]] = []
        multiword: list[Multiword] = []
        for part in tokenizer.split(line[0], max_words, file=_NAME, line=number):
            multiword += (
                token._replace(first=token.first + len(words), last=token.last + len(words))
                for token in part.multiword
            )
            words += part.tokens
            misc += part.misc
            spans += ((line.start() + start, line.start() + end) for start, end in part.spans or ())
        if words:
            yield Sentence.from_words(
                words, misc=misc, multiword=multiword, spans=tuple(spans), file=_NAME, line=number,
                comments=["# newpar"] * starts_paragraph,
            )  # fmt: skip
        number, starts_paragraph = number + line_ends(line[0]), line_ends(line[0]) > 1
