"""A model set up to parse: what `Parser`, the command line, spaCy, `compare` and training share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypedDict

from rcnnparse.errors import InputError
from rcnnparse.limits import MAX_WORDS
from rcnnparse.model.file import load_model
from rcnnparse.model.model import Model
from rcnnparse.model.search import checked_width, choose_search
from rcnnparse.parsing.engine import Engine
from rcnnparse.parsing.request import Request, RequestMaker
from rcnnparse.sentence import Sentence
from rcnnparse.streams import batched, map_in_order
from rcnnparse.text.tokenizer import Tokenizer
from rcnnparse.tree import Tree


class Settings(TypedDict, total=False):
    """As for `Parser.load`. A search setting that is absent or None is the model's own."""

    mode: str
    decoder: str | None
    beam: int | None
    k: int | None
    alpha: float | None
    device: str
    max_words: int


class Pipeline:
    """It keeps nothing between calls, so threads may share it. `name` is for messages."""

    def __init__(self, name: str, model: Model, settings: Settings) -> None:
        self.name, self.model = name, model
        self.search = choose_search(
            model.searches,
            settings.get("mode", "rerank"),
            settings.get("decoder"),
            settings.get("beam"),
            settings.get("k"),
            settings.get("alpha"),
        )
        self.max_words = checked_width("max_words", settings.get("max_words", MAX_WORDS), 1_000_000)
        self.device = settings.get("device", "cpu")
        self.engine = Engine(model, self.device, self.search.mode != "base")
        self.requests = RequestMaker(model.inventory, self.max_words)

    @classmethod
    def load(cls, model: str, **settings: Any) -> Pipeline:
        """From a bundled model's name, or a path."""
        return cls(model, load_model(model), Settings(**settings))

    @property
    def tokenizer(self) -> Tokenizer:
        if self.model.tokenizer is None:
            raise InputError(
                f"{self.name}: this model is not for English, so it needs tokens; "
                "only English text can be split here"
            )
        return self.model.tokenizer

    @cached_property
    def network_engine(self) -> Engine:
        """An engine that runs the network, even if the mode does not."""
        return self.engine if self.search.mode != "base" else Engine(self.model, self.device)

    def kbest(self, requests: Sequence[Request], count: int) -> list[list[Tree]]:
        return self.engine.parse(requests, self.search, count)

    def best(self, requests: Sequence[Request]) -> list[Tree]:
        return [trees[0] for trees in self.kbest(requests, 1)]

    def batches(self, requests: Iterable[Request]) -> Iterator[list[Request]]:
        return batched(requests, lambda request: len(request.tokens) + 1, self.engine.batch_words)

    def stream(self, requests: Iterable[Request], threads: int = 1) -> Iterator[Tree]:
        """The best tree for each request, lazily and in order."""
        # With a GPU, one thread decodes while another's batch is on the device.
        threads += self.engine.on_gpu
        batches = self.batches(requests)
        parsed = (
            map(self.best, batches) if threads == 1 else map_in_order(self.best, batches, threads)
        )
        return (tree for trees in parsed for tree in trees)

    def parse_many(self, sentences: Iterable[Any], threads: int = 1) -> Iterator[Tree]:
        """`stream`, for whatever `Parser.parse_many` takes."""
        return self.stream(self._checked(sentences), threads)

    def _checked(self, sentences: Iterable[Any]) -> Iterator[Request]:
        for number, item in enumerate(sentences, 1):
            try:
                yield self.requests.from_item(item)
            except InputError as error:
                if isinstance(item, Sentence):  # which has named its file and line
                    raise
                raise InputError(f"sentence {number}: {error}") from None
