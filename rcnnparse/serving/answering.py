"""Runs the stages that a query asks for, and writes the result."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from rcnnparse.formats.writing.writer import format_tree
from rcnnparse.routing.router import Router
from rcnnparse.sentence import Sentence, is_spaced, misc_value
from rcnnparse.sentence.columns import changed
from rcnnparse.serving.inputs import sentences_in
from rcnnparse.serving.query import Choice, Query
from rcnnparse.streams import batched
from rcnnparse.tree import Tree
from rcnnparse.ud.enhanced.rules import enhanced_cells

_TAGGED = ("lemmas", "upos", "xpos", "feats")
_ESCAPE = re.compile(r"\\([strnp\\])")
_ESCAPED = dict(zip("strnp\\", " \t\r\n|\\", strict=True))


def result_in_parts(query: Query, router: Router) -> Iterator[str]:
    """A part for each batch of sentences, between which other work can be done."""
    sentences = enumerate(sentences_in(query.data, query.input, router), 1)
    words = router.engine.batch_words // (query.nbest or 1)
    for batch in batched(sentences, lambda item: len(item[1]), words):
        if query.output.name in ("horizontal", "vertical", "plaintext"):  # which show no analysis
            yield "".join(_as_text(batch, query.output))
        elif query.tags or query.parses:
            yield "".join(_analysed(batch, query, router))
        else:
            yield "".join(_as_conllu(sentence, number) for number, sentence in batch)


def _analysed(batch: list[tuple[int, Sentence]], query: Query, router: Router) -> Iterator[str]:
    is_annotated = query.input.name == "conllu"
    retag, make = query.tags and is_annotated, router.requests.from_sentence
    requests = [make(sentence, retag, keep_checked=is_annotated) for _, sentence in batch]
    lists = router.kbest(requests, query.nbest or 1)
    _warn_once(router.warning([trees[0] for trees in lists]))
    for (number, _), trees in zip(batch, lists, strict=True):
        for rank, tree in enumerate(trees, 1):
            yield _formatted(tree, query, number, rank if query.nbest else None)


@cache
def _warn_once(warning: str | None) -> None:
    if warning:
        print(f"Warning: {warning}", file=sys.stderr)


def _formatted(tree: Tree, query: Query, number: int, rank: int | None) -> str:
    """The model tags and parses in one step, so a stage that was not asked for is taken back."""
    source = tree.source
    assert source
    if not query.parses:
        return _as_conllu(_with_tags_of(tree.sentence, source), number)
    if (query.enhances or source.deps) and not tree.sentence.deps:
        graph = {"deps": enhanced_cells(tree.sentence, tree.markers), "empty_nodes": ()}
        tree = tree.with_sentence(changed(tree.sentence, graph))
    if not query.tags:
        tree = replace(tree, sentence=_with_tags_of(source, tree.sentence))
    format = "jsonl" if query.is_json else "conllu"
    return format_tree(tree, format, number=number, rank=rank, confidence=query.is_json)


def _with_tags_of(tagged: Sentence, sentence: Sentence) -> Sentence:
    return changed(sentence, {name: getattr(tagged, name) for name in _TAGGED})


def _as_conllu(sentence: Sentence, number: int) -> str:
    if not sentence.sent_id:
        sentence = sentence.with_comment("sent_id", str(number))
    return sentence.with_comment("text", sentence.text).to_conllu()


def _as_text(batch: list[tuple[int, Sentence]], format: Choice) -> Iterator[str]:
    for number, sentence in batch:
        is_new = any(line.startswith(("# newpar", "# newdoc")) for line in sentence.comments)
        if number > 1 and is_new and "paragraphs" in format.options:
            yield "\n"
        if format.name == "horizontal":
            yield " ".join(word.replace(" ", "\xa0") for word in sentence.tokens) + "\n"
        elif format.name == "vertical":
            yield "\n".join(sentence.tokens) + "\n\n"
        elif "normalized_spaces" in format.options:
            yield sentence.spelled() + "\n"
        else:
            for token in sentence.surface_tokens():
                yield _recorded(token.misc, "Before") or ""
                yield _recorded(token.misc, "InToken") or token.form
                yield _recorded(token.misc, "After") or " " * is_spaced(token.misc)


def _recorded(misc: str, where: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED[match[1]], misc_value(misc, f"Spaces{where}") or "")
