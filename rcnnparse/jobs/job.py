"""What one run of `parse` does to its sentences, wherever that happens."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.formats import Raw, Skipped, format_skipped, format_tree, read_batches
from rcnnparse.formats.source import Progress
from rcnnparse.model.file import ModelSource
from rcnnparse.parsing.engine import CPU_BATCH_WORDS, GPU_BATCH_WORDS
from rcnnparse.parsing.pipeline import Pipeline, Settings
from rcnnparse.parsing.request import Request
from rcnnparse.sentence import Sentence
from rcnnparse.tree import Tree

Item = Raw | Sentence | Skipped


class FilePart(NamedTuple):
    """Part of a file. Every file ends with an empty `last` batch, which may hold an error."""

    number: int  # of its first sentence
    items: Sequence[Item]
    last: bool = False
    error: InputError | None = None


class Output(NamedTuple):
    """A batch's result. If there is an error, `data` is what came before it."""

    data: bytes
    skipped: list[str]  # why, for each sentence that was passed over
    had_enhanced: bool
    last: bool
    error: InputError | None


Runner = Callable[[Iterator[FilePart]], Generator[Output, None, None]]


@dataclass(frozen=True, repr=False)
class ParseJob:
    """All that decides the output for an input."""

    model: ModelSource  # with its bytes, even if it is bundled
    settings: Settings
    input_format: str | None
    encoding: str | None
    output_format: str
    text: bool
    retag: bool
    keep_arcs: bool
    nbest: int | None
    confidence: bool
    skip_bad: bool

    @property
    def on_gpu(self) -> bool:
        return self.settings["device"].startswith("cuda")

    @property
    def batch_words(self) -> int:
        words = GPU_BATCH_WORDS if self.on_gpu else CPU_BATCH_WORDS
        return words // (1 + (self.nbest or 0) // 16)  # long lists make large outputs

    def batches(self, path: str, progress: Progress) -> Iterator[FilePart]:
        """A regular file is always cut in the same places, which resuming relies on."""
        options: dict[str, Any] = {
            "encoding": self.encoding,
            "max_words": self.settings["max_words"],
            "words": self.batch_words,
            "progress": progress,
        }
        groups: Iterator[Sequence[Item]]
        if self.text:
            from rcnnparse.text.reader import read_text_batches

            groups = read_text_batches(path, **options)
        else:
            groups = read_batches(path, format=self.input_format, **options)
        number = 1
        try:
            for items in groups:
                yield FilePart(number, items)
                number += sum(map(_ends_sentence, items))
        except InputError as error:
            yield FilePart(number, (), last=True, error=error)
        else:
            yield FilePart(number, (), last=True)


class BatchParser:
    """A job with its model loaded. Threads may share it."""

    def __init__(self, job: ParseJob) -> None:
        self._job = job
        self._pipeline = Pipeline(job.model.name, job.model.load(), job.settings)
        self._requests = self._pipeline.requests
        self.tokenizer = self._pipeline.tokenizer if job.text else None

    def __call__(self, batch: FilePart) -> Output:
        job, error, number = self._job, batch.error, batch.number
        checked: list[tuple[int, Request | Skipped]] = []
        for item in batch.items:
            entry = self._checked(item)
            if isinstance(entry, Skipped) and not job.skip_bad:
                error = entry.error
                break
            if entry is not None:
                checked.append((number, entry))
            number += _ends_sentence(item)
        requests = [entry for _, entry in checked if isinstance(entry, Request)]
        lists = iter(self._pipeline.kbest(requests, job.nbest or 1))
        texts = [
            format_skipped(entry, job.output_format)
            if isinstance(entry, Skipped)
            else self._formatted(next(lists), number)
            for number, entry in checked
        ]
        return Output(
            "".join(texts).encode(),
            [
                str(entry.error)
                for _, entry in checked
                if isinstance(entry, Skipped) and entry.first
            ],
            any(request.source and request.source.has_enhanced for request in requests),
            batch.last,
            error,
        )

    def _checked(self, item: Item) -> Request | Skipped | None:
        if isinstance(item, Skipped):
            return item
        if isinstance(item, Sentence):  # from raw text, so it has no tags or arcs to refuse
            return self._requests.from_sentence(item)
        try:
            if (sentence := item.parse()) is None:
                return None
            return self._requests.from_sentence(sentence, self._job.retag, self._job.keep_arcs)
        except InputError as error:
            return Skipped(InputError(*error.args), item.block.text)  # a copy holds no frames

    def _formatted(self, trees: list[Tree], number: int) -> str:
        job = self._job
        return "".join(
            format_tree(
                tree,
                job.output_format,
                number=number,
                rank=rank if job.nbest else None,
                confidence=job.confidence,
            )
            for rank, tree in enumerate(trees, 1)
        )


def _ends_sentence(item: Item) -> bool:
    return not isinstance(item, Skipped) or item.last
