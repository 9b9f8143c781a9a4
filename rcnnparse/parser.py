"""The public face of parsing."""

from __future__ import annotations

import os
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from rcnnparse.arrays import Array
from rcnnparse.errors import InputError
from rcnnparse.formats.reading.wordlists import Lexicon
from rcnnparse.limits import MAX_WORDS
from rcnnparse.model.file import ModelSource
from rcnnparse.model.search import checked_width
from rcnnparse.parsing.arcs import checked_tree
from rcnnparse.parsing.pipeline import Pipeline, Settings
from rcnnparse.parsing.request import Request
from rcnnparse.routing.router import OPENING_WORDS, chosen, open_pipeline
from rcnnparse.sentence import Sentence, excerpt
from rcnnparse.tree import Tree

Tokens = Sequence[str] | Sentence
Tags = Sequence[str | None] | None

_SHOWN = ("mode", "decoder", "beam", "k", "alpha", "guided")


class Parser:
    """A model with its search settings; get one from `Parser.load`.

    A parser can be shared between threads and pickled for another process of the same
    release. Words count from 1, and 0 is the root.
    """

    def __init__(
        self,
        model: ModelSource,
        settings: Settings,
        lexicon: Lexicon | str | os.PathLike[str] | None = None,
    ) -> None:
        self._source, self._settings = model, settings
        self._router = open_pipeline(model, settings, lexicon)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        mode: str = "rerank",
        decoder: str | None = None,
        beam: int | None = None,
        k: int | None = None,
        alpha: float | None = None,
        guided: bool | None = None,
        device: str = "cpu",
        max_words: int = MAX_WORDS,
        lexicon: str | os.PathLike[str] | None = None,
    ) -> Parser:
        """Load a bundled model, such as "en" or "en-accurate", or a model file.

        With none, English is parsed, and a passage that is plainly in another language is marked
        as foreign. "auto" sends each passage to the model of its language.

        `mode` is "base", "rerank" or "in-beam"; `decoder` is "beam" or "dp". `k` candidates are
        re-ranked, by `alpha` times the network's score plus the rest times the base score. In
        "rerank", a `guided` decoder also sees the encoder's p(h | c). None takes the setting
        stored in the model. `device` is "cpu", "cuda", "cuda:N" or "torch-cpu". `lexicon` is a
        file of your own words: lines of a form, and optionally its lemma and UPOS, parted by tabs.
        """
        settings = Settings(
            mode=mode, decoder=decoder, beam=beam, k=k, alpha=alpha, guided=guided, device=device,
            max_words=max_words,
        )  # fmt: skip
        model, settings = chosen(model, settings)
        return cls(ModelSource.of(model), settings, lexicon)

    def parse(
        self,
        tokens: Tokens,
        tags: Tags = None,
        *,
        arcs: Mapping[int, int] | None = None,
        labels: Mapping[int, str] | None = None,
    ) -> Tree:
        """The best tree. `tags` is the UPOS or the XPOS.

        `arcs` is `{word: required head}`, and `labels` is `{word: required relation}`.
        """
        return self._kbest(self._router.requests.from_tokens(tokens, tags, arcs, labels), 1)[0]

    def kbest(
        self,
        tokens: Tokens,
        tags: Tags = None,
        k: int = 16,
        *,
        arcs: Mapping[int, int] | None = None,
        labels: Mapping[int, str] | None = None,
    ) -> list[Tree]:
        """Up to `k` distinct trees, best first. The search widens if `k` needs it."""
        k = checked_width("k", k)
        return self._kbest(self._router.requests.from_tokens(tokens, tags, arcs, labels), k)

    def parse_many(
        self, sentences: Iterable[Tokens | tuple[Sequence[str], Tags]], threads: int = 1
    ) -> Iterator[Tree]:
        """Lazily parse token lists, `(tokens, tags)` pairs or sentences from `read`, in order."""
        threads = checked_width("threads", threads)
        if isinstance(sentences, str | bytes | Tree) or not isinstance(sentences, Iterable):
            raise InputError(
                f"parse_many takes an iterable of sentences, not {type(sentences).__name__}"
            )
        warn = self._warner()
        return (warn([tree])[0] for tree in self._router.parse_many(sentences, threads))

    def parse_text(self, text: str) -> list[Tree]:
        """Split raw text into sentences and words, and parse them."""
        return self._warner()(list(self._router.parse_many(self._router.split(text))))

    def parse_texts(self, texts: Iterable[str | None], threads: int = 1) -> Iterator[list[Tree]]:
        """Lazily give what `parse_text` gives for each text, in order, batching across texts.

        A missing value, such as None or a data frame's NaN, gives no trees.
        """
        threads = checked_width("threads", threads)
        if isinstance(texts, str):
            raise InputError("parse_texts takes an iterable of texts; for one, use parse_text")
        if isinstance(texts, bytes | Mapping) or not isinstance(texts, Iterable):
            raise InputError(f"parse_texts takes an iterable of texts, not {type(texts).__name__}")
        if getattr(texts, "ndim", 1) > 1:  # a data frame would yield its columns' names
            raise InputError('parse_texts takes one column, such as frame["text"], not a table')
        _ = self._router.tokenizer  # a model that has none is refused at the call
        warn = self._warner()
        return (warn(trees) for trees in self._router.parse_texts(texts, threads))

    def score(self, tokens: Tokens, heads: Sequence[int], tags: Tags = None) -> Tree:
        """The caller's own tree, labelled, with scores on the scale of `kbest`'s.

        A non-projective tree keeps its heads, and gets the scores of its projective form, in which
        each crossing arc is lifted to an ancestor. `confidence` is None.
        """
        request = self._router.requests.from_tokens(tokens, tags, keep_checked=False)
        checked = checked_tree(heads, len(request.tokens))
        pipeline = self._router.serving(request)
        return pipeline.engine.score(request, checked, pipeline.search)

    def embed(self, tree: Tree) -> Array:
        """One row for each word: the network's vector for the phrase that the word heads."""
        if not isinstance(tree, Tree):
            raise InputError(f"embed takes a Tree, not {type(tree).__name__}")
        request = self._router.requests.from_tree(tree)
        heads = checked_tree(tree.heads, len(tree))
        pipeline = self._router.serving(request, tree.language)
        return pipeline.network_engine.phrase_vectors(request, heads)

    def _kbest(self, request: Request, k: int) -> list[Tree]:
        for word, label in request.labels.items():
            if label not in self._router.model.inventory.labels:
                text = f"word {word}: the model has no label {excerpt(label)}; it is kept"
                warnings.warn(text, stacklevel=3)
        trees = self._router.kbest([request], k)[0]
        self._warner(stacklevel=4)(trees[:1])
        return trees

    def _warner(self, stacklevel: int = 3) -> Callable[[list[Tree]], list[Tree]]:
        """Passes one call's trees on, with at most one warning about their language."""
        opening: list[Tree] = []
        is_watching, router = True, self._router

        def warn(trees: list[Tree]) -> list[Tree]:
            nonlocal is_watching
            if is_watching:
                if router.is_named:  # and so judged by the opening alone
                    opening.extend(trees)
                    is_watching = sum(map(len, opening)) < OPENING_WORDS
                if text := router.warning(trees, opening, "Parser.load({!r})"):
                    is_watching = False
                    warnings.warn(text, stacklevel=stacklevel)
            return trees

        return warn

    def __repr__(self) -> str:
        search = self._router.home.search
        settings = ", ".join(f"{name}={getattr(search, name)!r}" for name in _SHOWN)
        return f"Parser({self._source.name!r}, {settings})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._source, pickle.dumps((self._settings, self._router.lexicon)))


def pipeline_of(parser: Parser) -> Pipeline:
    """For this package's own use, where a parser is kept because it can be pickled."""
    return parser._router.home


@lru_cache(maxsize=2)
def _unpickled(model: ModelSource, options: bytes) -> Parser:
    # A process pool sends the parser with every task; it is built only once. The options are
    # bytes so that they can be its key.
    return Parser(model, *pickle.loads(options))
