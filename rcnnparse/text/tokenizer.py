"""What a model offers for raw text, and how its file keeps that."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from rcnnparse.limits import MAX_WORDS
from rcnnparse.rerank.arrays import Tensors
from rcnnparse.sentence import Sentence

if TYPE_CHECKING:
    from rcnnparse.formats.reader import Skipped


class Tokenizer:
    """`settings` go into the model file's header, and `tensors` beside its weights."""

    def __init__(self, settings: Mapping[str, Any], tensors: Tensors) -> None:
        if settings["kind"] != "english-rules":
            raise ValueError(f"unknown kind of tokenizer {settings['kind']!r}")
        self.settings, self.tensors = settings, tensors

    @property
    def description(self) -> str:
        return "English rules"

    def split(
        self, text: str, max_words: int = MAX_WORDS, *, file: str = "<text>", line: int = 1
    ) -> list[Sentence]:
        """The sentences of a string. Messages place its first line at `file` and `line`."""
        # Imported on use, since that compiles the rules' regular expressions.
        from rcnnparse.text.reader import split_text

        return split_text(text, max_words=max_words, file=file, line=line)

    def read_batches(
        self, path: str | os.PathLike[str], **options: Any
    ) -> Iterator[list[Sentence | Skipped]]:
        from rcnnparse.text.reader import read_text_batches

        return read_text_batches(path, **options)


ENGLISH_RULES = Tokenizer({"kind": "english-rules"}, {})
