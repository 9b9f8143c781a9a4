"""Has a teacher parse raw text. The trees are silver data: model-labelled."""

from itertools import chain
from pathlib import Path

from rcnnparse import Parser, write


def label(teacher: str, text: Path, output: Path, device: str, threads: int) -> None:
    parser = Parser.load(teacher, device=device)
    paragraphs = parser.parse_texts(text.read_text("utf-8").split("\n\n"), threads)
    write(chain.from_iterable(paragraphs), output)
