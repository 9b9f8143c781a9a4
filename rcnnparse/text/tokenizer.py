"""What a model offers for raw text, and how its file keeps that."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from types import ModuleType
from typing import Any, cast

from rcnnparse.arrays import Tensors, within
from rcnnparse.lang.codes import language_code, language_name
from rcnnparse.lang.loader import folder, lists, module
from rcnnparse.limits import MAX_WORDS
from rcnnparse.sentence import Sentence, Skipped
from rcnnparse.text.cleanup.hyphenation import Hyphenation
from rcnnparse.text.cleanup.layout import Cues
from rcnnparse.text.cleanup.rewriting import Rewritten
from rcnnparse.text.tokenization import sentence_ends
from rcnnparse.text.tokenization.classifier import Classifier
from rcnnparse.text.tokenization.tokens import Tokens, reads_as_written
from rcnnparse.text.tokenization.trained import Step, TrainedCore
from rcnnparse.text.tokenization.user_words import UserWords


class Tokenizer:
    """`settings` go into the model file's header, and `tensors` beside its weights.

    Weights are read at once, so that damage shows. Rules wait for their first use.
    """

    def __init__(
        self, settings: Mapping[str, Any], tensors: Tensors, user_forms: Iterable[str] = ()
    ) -> None:
        self.settings, self.tensors, self._user_forms = settings, tensors, frozenset(user_forms)
        kind = settings["kind"]
        if kind != "trained" and (kind != "rules" or not _has_rules(settings["language"])):
            raise ValueError(f"unknown kind of tokenizer {kind!r}")
        self._language = settings["language"]
        self._trained = TrainedCore(settings, tensors) if kind == "trained" else None
        has_model = self._trained or "threshold" in settings
        self._ends = [_sentence_model(settings, tensors)] if has_model else []
        backs = settings["multiwords"]["backs"] if settings.get("multiwords") else ()
        clitics = [back[1:] for back in backs if back[0] == "-"]
        self._hyphenation = Hyphenation(Hyphenation.keys_in(tensors), self._language, clitics)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, (self.settings, self.tensors, self._user_forms)

    def with_words(self, forms: Iterable[str]) -> Tokenizer:
        """One that keeps each form as one token, and ends no sentence at its full stop."""
        return Tokenizer(self.settings, self.tensors, forms)

    @property
    def description(self) -> str:
        if self._trained:
            return "trained on the treebank"
        ends = ", with trained sentence ends" if self._ends else ""
        return f"{language_name(self._language)} rules{ends}"

    def split(
        self, text: str, max_words: int = MAX_WORDS, *, file: str = "<text>", line: int = 1
    ) -> list[Sentence]:
        """The sentences of a string. Messages place its first line at `file` and `line`."""
        return list(self.split_lazily(text, max_words, file, line))

    def split_lazily(self, text: str, max_words: int, file: str, line: int) -> Iterator[Sentence]:
        import rcnnparse.text.reader as reader  # takes 10 ms, which given tokens should not cost

        return reader.split_string(self.for_input(), self.cues, text, max_words, file, line)

    def read_batches(
        self, path: str | os.PathLike[str], **options: Any
    ) -> Iterator[list[Sentence | Skipped]]:
        """Like `formats.read_batches`. Any bad sentence is a `Skipped`."""
        import rcnnparse.text.reader as reader

        return reader.read_batches(self.for_input(), self.cues, path, **options)

    def for_input(self) -> Callable[[str], Tokens]:
        """What tokenizes the runs of one input. It may remember those that have come before."""
        return self.tokenize

    def tokenize(self, written: str) -> Tokens:
        """The tokens of a run as its reader sees it, with their words and sentence ends."""
        seen = None if reads_as_written(written) else Rewritten(written, self._hyphenation)
        tokens = self.core.judged(seen.text if seen else written)
        for step in self._steps:
            step(tokens)
        if seen and seen.text is not written:
            tokens.move_to(written, seen.starts, seen.ends, seen.entities)
            tokens.add_emphasis(seen.emphasis)
        return tokens

    @cached_property
    def core(self) -> TrainedCore | ModuleType:
        """Classifiers, or the language's rules. Its `judged` gives tokens, each with a verdict on
        whether a sentence ends there. Its `last_steps` follow once those ends are decided."""
        return self._trained or cast(ModuleType, module(self._language, "tokenizer"))

    @cached_property
    def cues(self) -> Cues:
        """Those of the core, of the language's lists and of the user's words."""
        own: Mapping[str, Any] = self.settings if self._trained else lists(self._language, "cues")
        listed = lists(self._language, "tokenizer")
        titles = self._user_words.abbreviations.union(map(str.lower, listed["titles"]))
        return Cues(
            titles.union(own["abbreviations"], map(str.lower, listed["abbreviations"])),
            titles.union(own["titles"]),
            frozenset([*own["starters"], *listed["starters"]]),
            frozenset([*own["dangling"], *listed["dangling"]]),
            own.get("is_punctuated", True),
        )

    @cached_property
    def _user_words(self) -> UserWords:
        return UserWords(self._user_forms)

    @cached_property
    def _steps(self) -> list[Step]:
        steps = self._ends + self.core.last_steps(self.cues)
        return [*steps, self._user_words.keep_whole] if self._user_forms else steps


def _sentence_model(settings: Mapping[str, Any], tensors: Tensors) -> Step:
    """What decides the sentence ends that the verdicts leave in doubt."""
    thresholds = settings["threshold"], settings.get("caution", 0)
    if not all(isinstance(value, int) and abs(value) < 1 << 20 for value in thresholds):
        raise ValueError("the tokenizer's threshold is out of range")
    return partial(sentence_ends.decide, Classifier(within(tensors, "ends")), *thresholds)


def _has_rules(language: str | None) -> bool:
    return (folder(language) / "tokenizer.py").exists()


@cache
def rule_tokenizer(language: str | None) -> Tokenizer | None:
    """The tokenizer that needs no training, if the language has one."""
    settings = {"kind": "rules", "language": language_code(language or "")}
    return Tokenizer(settings, {}) if _has_rules(language) else None
