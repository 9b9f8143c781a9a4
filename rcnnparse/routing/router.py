"""A layer above the pipelines, which decides what becomes of text in another language.

With no model named it is marked as foreign. With "auto" it goes to its language's own pipeline. A
named model parses everything, with a warning if it does not fit.
"""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, islice
from threading import Lock
from typing import cast

from rcnnparse.errors import InputError, ModelError
from rcnnparse.formats.reading.wordlists import Lexicon
from rcnnparse.lang.codes import DEFAULT, NAMES, language_code, language_name, variety
from rcnnparse.model.file import ModelSource, load_model
from rcnnparse.model.registry import bundled_place, model_for
from rcnnparse.parsing.batching import Batching
from rcnnparse.parsing.pipeline import Pipeline, Settings
from rcnnparse.parsing.request import Request
from rcnnparse.routing.foreign import (
    foreign_tree,
    stated_language,
    with_language,
    without_placeholders,
)
from rcnnparse.sentence import Sentence
from rcnnparse.sentence.columns import changed
from rcnnparse.streams import batched
from rcnnparse.text.langid.identification import Identifier
from rcnnparse.text.langid.passages import RoutingTokenizer
from rcnnparse.text.tokenizer import Tokenizer
from rcnnparse.tree import Tree

AUTO = "auto"
OPENING_WORDS = 200  # of an input, that show whether a named model fits it
_START_WORDS = 1000  # of an input, that show its main language
_OPTION = "--model {}"

Model = str | os.PathLike[str]


def chosen(model: Model | None, settings: Settings) -> tuple[Model, Settings]:
    """The model to load for the one that a user has asked for, and the settings that go with it."""
    if model is None or model == AUTO:
        return DEFAULT, {**settings, "foreign": "route" if model else "mark"}
    return model, settings


def open_pipeline(
    source: ModelSource, settings: Settings, lexicon: Lexicon | Model | None
) -> Router:
    return Router(Pipeline(source.name, source.load(), settings, lexicon), settings.get("foreign"))


class Router(Batching):
    """`foreign` is "mark", "route", or None for a named model. Threads may share a router."""

    def __init__(self, home: Pipeline, foreign: str | None) -> None:
        self.home, self._foreign, self.is_named = home, foreign, not foreign
        self.name, self.model, self.lexicon = home.name, home.model, home.lexicon
        self.engine, self.requests, self.max_words = home.engine, home.requests, home.max_words
        self._language = language_code(home.model.language or "")
        self._others: dict[str, Pipeline] = {}
        self._failures: dict[str, str] = {}  # by model file, so that one that fails is tried once
        self._loading = Lock()

    @classmethod
    def load(cls, model: Model | None) -> Router:
        name, settings = chosen(model, {})
        return open_pipeline(ModelSource.of(name), settings, None)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        if not self._foreign:
            return self.home.tokenizer
        return RoutingTokenizer(self.home.tokenizer, self._identifier, self._tokenizer_of)

    def split(self, text: str, name: str | None = None) -> list[Sentence]:
        """Each sentence gets its language here, so that other texts in its batch cannot sway it."""
        sentences = super().split(text, name)
        given = [sentence.language for sentence in sentences]
        if not self._foreign or all(given):
            return sentences
        found = self._identifier.languages([" ".join(s.tokens) for s in sentences], given)
        pairs = zip(sentences, found, strict=True)
        return [s if s.language else changed(s, {"language": code}) for s, code in pairs]

    def kbest(self, requests: Sequence[Request], count: int) -> list[list[Tree]]:
        requests = list(map(self._cleared, requests))
        if not self._foreign:
            return self.home.kbest(requests, count)
        groups = defaultdict(list)
        for index, code in enumerate(self._languages(requests)):
            groups[code, self._pipeline_of(code, requests[index].tokens)].append(index)
        results: dict[int, list[Tree]] = {}
        for (code, pipeline), indices in groups.items():
            found = self._kbest_in(code, pipeline, [requests[i] for i in indices], count)
            results.update(zip(indices, found, strict=True))
        return [results[index] for index in range(len(requests))]

    def serving(self, request: Request, language: str | None = None) -> Pipeline:
        """The pipeline whose model takes the request."""
        if self._foreign != "route":
            return self.home
        language = language or self._languages([request])[0]
        return self._pipeline_of(language, request.tokens) or self.home

    def languages_of(self, sentences: Sequence[Sentence]) -> list[str]:
        return self._identifier.languages([" ".join(sentence.tokens) for sentence in sentences])

    def main_language(self, sentences: Sequence[Sentence]) -> str:
        """The language of most words at the start of an input."""
        start = next(batched(sentences, len, _START_WORDS), [])
        sizes: Counter[str] = Counter()
        for sentence, code in zip(start, self.languages_of(start), strict=True):
            sizes[code] += len(sentence)
        if 2 * sizes.pop(self._language, 0) >= sum(map(len, start)):
            return self._language
        return max(sizes, key=sizes.__getitem__)

    def refusal(self, sentences: Sequence[Sentence]) -> InputError | None:
        """For a command with no model named, whose input starts mostly in another language."""
        if self._foreign != "mark" or (code := self.main_language(sentences)) == self._language:
            return None
        home = language_name(self._language)
        return InputError(
            f"{sentences[0].file}: this is not {home} but {code!r}; "
            f"give --model {model_for(code)}, or --model {AUTO} for a mix of languages, "
            f"or --model {self._language} to parse it as {home}"
        )

    def warning(
        self, trees: Sequence[Tree], opening: Sequence[Tree] | None = None, naming: str = _OPTION
    ) -> str | None:
        """A warning if some trees are in a language that no model here serves.

        A named model is judged by the input's `opening` instead, by default these trees. `naming`
        formats a model's name as the user would give it.
        """
        if not self._foreign:
            return self.misfit(trees if opening is None else opening, naming)
        for tree in trees:
            if (code := tree.language) and not self._pipeline_of(code, tree.tokens):
                cause = self._failures.get(bundled_place(model_for(code))[0]) or (
                    f"{naming.format(model_for(code))} parses it, "
                    f"and {naming.format(AUTO)} any mix of languages"
                )
                return (
                    f"text that is not {language_name(self._language)} is marked as foreign "
                    f"({code}), and not parsed; {cause}"
                )
        return None

    def misfit(self, sentences: Iterable[Sentence | Tree], naming: str = _OPTION) -> str | None:
        """A warning, if an input plainly starts in another language than the model's."""
        if self._language not in NAMES or self.model.tokenizer is None:
            return None
        text = " ".join(islice(chain.from_iterable(s.tokens for s in sentences), OPENING_WORDS))
        if not (code := self._identifier.misfit(text)):
            return None
        return (
            f"the model is for {language_name(self._language)}, but the text seems to be in "
            f"{language_name(code)}; {naming.format(model_for(code))} parses that"
        )

    @cached_property
    def _identifier(self) -> Identifier:
        tensors = self.home.tokenizer.tensors
        return Identifier(self._language, tensors, guessing=self._foreign == "route")

    def _cleared(self, request: Request) -> Request:
        """Without an earlier foreign analysis. Of required arcs, only its placeholders go."""
        if not (source := request.source) or not (sentence := without_placeholders(source)):
            return request
        fresh = self.requests.from_sentence(sentence, request.retag)
        if sentence.head_cells != source.head_cells and request.arcs == source.partial()[0]:
            return fresh
        return request._replace(source=sentence, tags=fresh.tags)

    def _languages(self, requests: Sequence[Request]) -> list[str]:
        sources = (request.source for request in requests)
        given = [(s.language or stated_language(s)) if s else None for s in sources]
        if all(given):
            return cast(list[str], given)
        return self._identifier.languages([" ".join(r.tokens) for r in requests], given)

    def _kbest_in(
        self, language: str, pipeline: Pipeline | None, requests: list[Request], count: int
    ) -> list[list[Tree]]:
        if pipeline is None:
            return [[foreign_tree(each, language, self.home.search.mode)] for each in requests]
        found = pipeline.kbest(requests, count)
        if self._foreign == "mark":
            return found
        return [[_labelled(tree, language) for tree in trees] for trees in found]

    def _pipeline_of(self, language: str, words: Iterable[str] = ()) -> Pipeline | None:
        """None if the language is to be marked as foreign."""
        if language == self._language:
            return self.home
        if self._foreign != "route":
            return None
        name = model_for(variety(language, "".join(words)))
        file, _ = bundled_place(name)
        with self._loading:
            if name not in self._others and file not in self._failures:
                try:
                    pipeline = Pipeline(name, load_model(name), self.home.settings, self.lexicon)
                    pipeline.warm_up()
                    self._others[name] = pipeline
                except (InputError, ModelError) as error:  # it lacks its encoder, or an extra
                    self._failures[file] = str(error)
            return self._others.get(name)

    def _tokenizer_of(self, language: str, text: str) -> Tokenizer | None:
        pipeline = self._pipeline_of(language, text)
        return pipeline.tokenizer if pipeline else None


def _labelled(tree: Tree, language: str) -> Tree:
    return changed(tree, {"language": language, "sentence": with_language(tree.sentence, language)})
