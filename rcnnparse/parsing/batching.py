"""Parses streams of sentences and texts in batches, in order, on any number of threads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from rcnnparse.errors import InputError
from rcnnparse.parsing.request import Request, RequestMaker
from rcnnparse.parsing.search.engine import Engine
from rcnnparse.sentence import Sentence
from rcnnparse.streams import batched, map_in_order
from rcnnparse.text.tokenizer import Tokenizer
from rcnnparse.tree import Tree

Task = TypeVar("Task")
Result = TypeVar("Result")

_CHARACTERS_A_WORD = 5
_MISSING = ("nan", "<NA>", "NaT")  # how numpy and pandas print a missing value


class Batching(ABC):
    """For whatever can parse one batch: a model's pipeline, or a router above several."""

    engine: Engine
    requests: RequestMaker
    max_words: int

    @property
    @abstractmethod
    def tokenizer(self) -> Tokenizer: ...

    @abstractmethod
    def kbest(self, requests: Sequence[Request], count: int) -> list[list[Tree]]: ...

    def best(self, requests: Sequence[Request]) -> list[Tree]:
        return [trees[0] for trees in self.kbest(requests, 1)]

    def batches(self, requests: Iterable[Request]) -> Iterator[list[Request]]:
        return batched(requests, lambda request: len(request.tokens) + 1, self.engine.batch_words)

    def parse_gathered(self, requests: Iterable[Request], count: int = 1) -> Iterator[list[Tree]]:
        """`kbest` for requests that were gathered as about one batch. A long document is cut."""
        for batch in batched(requests, lambda each: len(each.tokens), 4 * self.engine.batch_words):
            yield from self.kbest(batch, count)

    def parse_many(self, sentences: Iterable[Any], threads: int = 1) -> Iterator[Tree]:
        """The best tree for whatever `Parser.parse_many` takes, lazily and in order."""
        parsed = self._map(self.best, self.batches(self._checked(sentences)), threads)
        return (tree for trees in parsed for tree in trees)

    def split(self, text: str, name: str | None = None) -> list[Sentence]:
        """A text's sentences. An error calls one of several texts by its `name`."""
        if name is None:
            return self.tokenizer.split(text, self.max_words)
        try:
            return self.tokenizer.split(text, self.max_words, file=name)
        except InputError as error:
            raise InputError(str(error).replace(f"{name}:", f"{name}, line ", 1)) from None

    def parse_texts(self, texts: Iterable[str | None], threads: int = 1) -> Iterator[list[Tree]]:
        """Each text's trees, lazily and in order. The threads split the texts too."""
        batches = batched(
            _numbered_texts(texts), lambda item: text_words(item[1]), self.engine.batch_words
        )
        for lists, error in self._map(self._parse_texts, batches, threads):
            yield from lists
            if error:
                raise error

    def _parse_texts(
        self, texts: Sequence[tuple[int, str]]
    ) -> tuple[list[list[Tree]], InputError | None]:
        """The trees of the texts before any bad one, and its error."""
        documents, error = [], None
        try:
            for number, text in texts:
                documents.append(self.split(text, f"text {number}"))
        except InputError as caught:
            error = caught
        requests = (self.requests.from_sentence(s) for sentences in documents for s in sentences)
        trees = (trees[0] for trees in self.parse_gathered(requests))
        return [list(islice(trees, len(sentences))) for sentences in documents], error

    def _map(
        self, function: Callable[[Task], Result], tasks: Iterable[Task], threads: int
    ) -> Iterator[Result]:
        if threads == 1 and not self.engine.on_gpu:
            return map(function, tasks)
        return self.on_threads(function, tasks, threads)

    def on_threads(
        self,
        function: Callable[[Task], Result],
        tasks: Iterable[Task],
        threads: int,
        may_stall: bool = False,
    ) -> Generator[Result, None, None]:
        """As `map_in_order`. With a GPU, one more thread decodes while a batch is on the device."""
        return map_in_order(function, tasks, threads + self.engine.on_gpu, may_stall)

    def _checked(self, sentences: Iterable[Any]) -> Iterator[Request]:
        for number, item in enumerate(sentences, 1):
            try:
                yield self.requests.from_item(item)
            except InputError as error:
                if isinstance(item, Sentence):  # which has named its file and line
                    raise
                raise InputError(f"sentence {number}: {error}") from None


def text_words(text: str) -> int:
    """A guess, by which to batch texts that are not split yet."""
    return 1 + len(text) // _CHARACTERS_A_WORD


def _numbered_texts(texts: Iterable[Any]) -> Iterator[tuple[int, str]]:
    for number, text in enumerate(texts, 1):
        if isinstance(text, str):
            yield number, text
        elif text is None or str(text) in _MISSING:
            yield number, ""
        else:
            raise InputError(f"text {number} is {type(text).__name__}, not a string")
