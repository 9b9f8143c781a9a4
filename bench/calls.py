"""The speed of the other ways in: raw text, one sentence a call, and file to file."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rcnnparse import Parser, Tree, read

from .harness import WARM_UP_SENTENCES, Row, cpu_race, parse_file
from .systems import SPACY_BATCH

TEXT_PEER = "en_core_web_sm"
_MODES = ("rerank", "in-beam")


def from_raw_text(model: str, texts: Sequence[str], peer: str | None, rounds: int) -> list[Row]:
    """Paragraphs in, sentences out. `peer` is spaCy's pipeline, by name or folder."""
    systems: dict[str, Callable[[Sequence[str]], list[Any]]] = {
        mode: partial(_parse_texts, Parser.load(model, mode=mode)) for mode in _MODES
    }
    if peer:
        import spacy

        nlp = spacy.load(peer, exclude=["ner"])
        systems[TEXT_PEER] = lambda texts: list(nlp.pipe(texts, batch_size=SPACY_BATCH))
    for parse in systems.values():
        parse(texts[:WARM_UP_SENTENCES])
    timed = cpu_race({name: partial(parse, texts) for name, parse in systems.items()}, rounds)
    # One count for all, so that splitting more finely does not look faster.
    words = sum(map(len, timed[_MODES[0]].result))
    return [{"system": name, "words_per_second": words / t.seconds} for name, t in timed.items()]


def ways_of_calling(model: str, blocks: Sequence[str], rounds: int) -> list[Row]:
    """Microseconds a word for these CoNLL-U sentences, with own tags."""
    with tempfile.TemporaryDirectory() as folder:
        whole, first, output = (Path(folder, f"{name}.conllu") for name in ("all", "one", "out"))
        whole.write_text("".join(blocks), encoding="utf-8")
        first.write_text(blocks[0], encoding="utf-8")
        sentences = [sentence.tokens for sentence in read(whole)]
        words, rows = sum(map(len, sentences)), []
        for mode in _MODES:
            parser = Parser.load(model, mode=mode)
            parser.parse(sentences[0])
            options = "--model", model, "--mode", mode, "--retag"
            runs: dict[str, Callable[[], Any]] = {
                "parse_many": partial(_parse_many, parser, sentences),
                "one_a_call": partial(_parse_each, parser, sentences),
                "loading": partial(parse_file, first, output, *options),
                "file_to_file": partial(parse_file, whole, output, *options),
            }
            seconds = {way: timed.seconds for way, timed in cpu_race(runs, rounds).items()}
            seconds["file_to_file"] -= seconds.pop("loading")
            rows.append({"system": mode, **{way: 1e6 * s / words for way, s in seconds.items()}})
    return rows


def _parse_texts(parser: Parser, texts: Sequence[str]) -> list[Tree]:
    return [tree for trees in parser.parse_texts(texts) for tree in trees]


def _parse_many(parser: Parser, sentences: Sequence[Sequence[str]]) -> list[Tree]:
    return list(parser.parse_many(sentences))


def _parse_each(parser: Parser, sentences: Sequence[Sequence[str]]) -> list[Tree]:
    return [parser.parse(tokens) for tokens in sentences]
