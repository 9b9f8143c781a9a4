"""The public face of parsing."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from rcnnparse.arcs import checked_tree
from rcnnparse.engine import Engine
from rcnnparse.errors import InputError
from rcnnparse.limits import MAX_WORDS
from rcnnparse.modelfile import BUNDLED, model_from_bytes, read_model_file
from rcnnparse.request import Request, RequestMaker
from rcnnparse.rerank.arrays import Array
from rcnnparse.search import Search, checked_width, choose_search
from rcnnparse.sentence import Sentence
from rcnnparse.tree import Tree

Tokens = Sequence[str] | Sentence
Tags = Sequence[str | None] | None


class Parser:
    """A model with its search settings; get one from `Parser.load`.

    A parser can be shared between threads and pickled. Words count from 1, and 0 is the root.
    """

    def __init__(self, model: tuple[str, bytes | None], settings: dict[str, Any]) -> None:
        self._recipe = model, settings
        name, data = model
        loaded = model_from_bytes(*read_model_file(name) if data is None else (name, data))
        wishes = (settings[key] for key in ("mode", "decoder", "beam", "k", "alpha"))
        self._search: Search = choose_search(loaded.searches, *wishes)
        self._max_words = checked_width("max_words", settings["max_words"], 1_000_000)
        self._engine = Engine(loaded, settings["device"], self._search.mode != "base")
        self._requests = RequestMaker(loaded.inventory, self._max_words)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] = "en",
        *,
        mode: str = "rerank",
        decoder: str | None = None,
        beam: int | None = None,
        k: int | None = None,
        alpha: float | None = None,
        device: str = "cpu",
        max_words: int = MAX_WORDS,
    ) -> Parser:
        """Load a bundled model ("en", "en-accurate") or a model file.

        `mode` is "base", "rerank" or "in-beam"; `decoder` is "beam" or "dp". `k` candidates are
        re-ranked, by `alpha` times the network's score plus the rest times the base score. None
        takes the setting stored in the model. `device` is "cpu", "cuda", "cuda:N" or "torch-cpu".
        """
        settings = {"mode": mode, "decoder": decoder, "beam": beam, "k": k, "alpha": alpha}
        # A pickle carries a file's bytes, since the file may be gone or elsewhere when it opens.
        source = (str(model), None) if model in BUNDLED else read_model_file(model)
        return cls(source, settings | {"device": device, "max_words": max_words})

    def parse(
        self, tokens: Tokens, tags: Tags = None, *, arcs: Mapping[int, int] | None = None
    ) -> Tree:
        """The best tree. `tags` is the UPOS or the XPOS; `arcs` is `{word: required head}`."""
        return self.kbest(tokens, tags, 1, arcs=arcs)[0]

    def kbest(
        self,
        tokens: Tokens,
        tags: Tags = None,
        k: int = 16,
        *,
        arcs: Mapping[int, int] | None = None,
    ) -> list[Tree]:
        """Up to `k` distinct trees, best first. The search widens if `k` needs it."""
        request = self._requests.from_tokens(tokens, tags, arcs)
        return self._engine.parse([request], self._search, checked_width("k", k))[0]

    def parse_many(
        self, sentences: Iterable[Tokens | tuple[Sequence[str], Tags]], threads: int = 1
    ) -> Iterator[Tree]:
        """Lazily parse token lists, `(tokens, tags)` pairs or sentences from `read`, in order."""
        threads = checked_width("threads", threads)
        if isinstance(sentences, str | bytes) or not isinstance(sentences, Iterable):
            raise InputError(
                f"parse_many takes an iterable of sentences, not {type(sentences).__name__}"
            )
        # With a GPU, one thread decodes while another's batch is on the device.
        threads += self._engine.on_gpu
        batches = self._batches(sentences)
        if threads == 1:
            return (tree for batch in batches for tree in self._best(batch))
        return self._in_threads(batches, threads)

    def parse_text(self, text: str) -> list[Tree]:
        """Split raw English text into sentences and words, and parse them."""
        from rcnnparse.text import split_text

        self._require_english()
        return list(self.parse_many(split_text(text, max_words=self._max_words)))

    def score(self, tokens: Tokens, heads: Sequence[int], tags: Tags = None) -> Tree:
        """The caller's own tree, labelled, with scores on the scale of `kbest`'s.

        A non-projective tree keeps its heads, and gets the scores of its projective form, in which
        each crossing arc is lifted to an ancestor. `confidence` is None.
        """
        request = self._requests.from_tokens(tokens, tags)
        return self._engine.score(request, checked_tree(heads, len(request.tokens)), self._search)

    def embed(self, tree: Tree) -> Array:
        """One row for each word: the network's vector for the phrase that the word heads."""
        if not isinstance(tree, Tree):
            raise InputError(f"embed takes a Tree, not {type(tree).__name__}")
        request = self._requests.from_tree(tree)
        return self._network_engine.phrase_vectors(request, checked_tree(tree.heads, len(tree)))

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in vars(self._search).items())
        return f"Parser({self._recipe[0][0]!r}, {settings})"

    def __reduce__(self) -> tuple[Any, ...]:
        model, settings = self._recipe
        return _unpickled, (model, tuple(settings.items()))

    @cached_property
    def _network_engine(self) -> Engine:
        if self._search.mode != "base":
            return self._engine
        return Engine(self._engine.model, self._recipe[1]["device"])

    def _parts(self, text: bool = False) -> tuple[RequestMaker, Engine, Search]:
        """For code that makes its own batches. `text` says that they come from raw text."""
        if text:
            self._require_english()
        return self._requests, self._engine, self._search

    def _require_english(self) -> None:
        if not self._engine.model.is_english:
            raise InputError(
                f"{self._recipe[0][0]}: this model is not for English, so it needs tokens; "
                "only English text can be split here"
            )

    def _best(self, requests: list[Request]) -> list[Tree]:
        return [trees[0] for trees in self._engine.parse(requests, self._search)]

    def _batches(self, sentences: Iterable[Any]) -> Iterator[list[Request]]:
        batch: list[Request] = []
        words = 0
        try:
            for number, item in enumerate(sentences, 1):
                try:
                    batch.append(self._requests.from_item(item))
                except InputError as error:
                    if isinstance(item, Sentence):  # which has named its file and line
                        raise
                    raise InputError(f"sentence {number}: {error}") from None
                words += len(batch[-1].tokens) + 1
                if words >= self._engine.batch_words:
                    yield batch
                    batch, words = [], 0
        except Exception:
            yield batch  # the trees before an error are not lost
            raise
        yield batch

    def _in_threads(self, batches: Iterator[list[Request]], threads: int) -> Iterator[Tree]:
        from concurrent.futures import Future, ThreadPoolExecutor

        pool = ThreadPoolExecutor(threads)
        pending: deque[Future[list[Tree]]] = deque()
        failure = None
        try:
            while failure is None:
                try:
                    pending.append(pool.submit(self._best, next(batches)))
                except Exception as error:
                    failure = error
                while len(pending) > (0 if failure else 2 * threads):
                    yield from pending.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if not isinstance(failure, StopIteration):
            raise failure


@lru_cache(maxsize=2)
def _unpickled(model: tuple[str, bytes | None], settings: tuple[tuple[str, Any], ...]) -> Parser:
    # A process pool sends the parser with every task; it is built only once.
    return Parser(model, dict(settings))
