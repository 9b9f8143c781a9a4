"""A treebank as the running text that it was made from."""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from rcnnparse.sentence import Sentence, is_spaced
from rcnnparse.text.characters import FINAL_MARKS, script_of
from rcnnparse.text.plain import composed
from rcnnparse.text.tokenization.tokens import Tokens

_TEXT = re.compile(r"#\s*text\s*=(.*)", re.DOTALL)
_NEW_PARAGRAPH = re.compile(r"#\s*new(?:par|doc)")
_UNSPACED_SCRIPTS = {"CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"}
_CLINGING = frozenset([*",.;:!?)]”»…", "..."])
_LEANING = frozenset("([“«")
_QUOTES = ("「」", "“”")
_STYLES = [
    {"«": '"', "»": '"', "“": '"', "”": '"', "--": "–", "—": "--", "…": "..."},
    {"«": "“", "»": "”", "--": "—", "...": "…"},
    {"。": "？"},
    {"。": "！"},
]


class Surface(NamedTuple):
    """A token as it is written."""

    form: str
    words: tuple[str, ...]
    spaced: bool  # whether a space follows


@dataclass(frozen=True, slots=True)
class Written:
    """A sentence as it is written."""

    tokens: list[Surface]
    starts_paragraph: bool
    has_text: bool

    @classmethod
    def of(cls, sentence: Sentence) -> Written:
        words = tuple(map(_clean, sentence.tokens))
        tokens = [
            Surface(_clean(token.form), words[token.first - 1 : token.last], is_spaced(token.misc))
            for token in sentence.surface_tokens()
        ]
        tokens = [token for token in tokens if token.form]
        texts = [match[1] for match in map(_TEXT.match, sentence.comments) if match]
        aligned = _aligned(tokens, _clean(texts[-1])) if texts else None
        starts_paragraph = any(map(_NEW_PARAGRAPH.match, sentence.comments))
        return cls(aligned or tokens, starts_paragraph, aligned is not None)

    def with_end(self, spaced: bool) -> Written:
        *tokens, last = self.tokens
        if last.spaced == spaced:
            return self
        return replace(self, tokens=[*tokens, last._replace(spaced=spaced)])

    def translated(self, table: dict[int, int]) -> Written:
        tokens = [token._replace(form=token.form.translate(table)) for token in self.tokens]
        return replace(self, tokens=tokens)

    @property
    def ends_in_mark(self) -> bool:
        """Whether it ends in a final mark, with at most one closing mark after that."""
        last = self.tokens[-1:] if self.tokens[-1].form.isalnum() else self.tokens[-2:]
        return any(token.form[-1] in FINAL_MARKS for token in last)


class Spacing(NamedTuple):
    """How a treebank uses spaces."""

    is_known: bool  # whether it tells how its text was written
    is_unspaced_script: bool
    touching: float  # the share of tokens inside a sentence that no space follows
    touching_ends: float  # and of those that end one
    marked: float  # the share of sentences that end in a final mark

    @classmethod
    def of(cls, sentences: Sequence[Written]) -> Spacing:
        inner = [not token.spaced for sentence in sentences for token in sentence.tokens[:-1]]
        touching = sum(inner) / max(1, len(inner))
        touching_ends = sum(not s.tokens[-1].spaced for s in sentences) / len(sentences)
        letters = Counter("".join(token.form for s in sentences[:500] for token in s.tokens))
        scripts = [(script_of(c), count) for c, count in letters.items() if c.isalpha()]
        unspaced = sum(count for script, count in scripts if script in _UNSPACED_SCRIPTS)
        is_unspaced_script = 2 * unspaced > sum(count for _, count in scripts)
        has_text = 2 * sum(sentence.has_text for sentence in sentences) > len(sentences)
        is_known = touching > 0.2 if is_unspaced_script else has_text or touching > 0.01
        marked = sum(sentence.ends_in_mark for sentence in sentences) / len(sentences)
        return cls(is_known, is_unspaced_script, touching, touching_ends, marked)

    def as_read(self, sentence: Written) -> Written:
        """With a space at its end, unless the treebank has good reason for none."""
        if self.is_unspaced_script:
            is_real = sentence.ends_in_mark or self.touching > 0.98
        else:
            is_real = self.touching_ends < 0.5
        return sentence if is_real else sentence.with_end(spaced=True)

    def varied(self, sentence: Written, generator: random.Random) -> Written:
        """Augmentation: now and then spaced as other text is, where the treebank is unusual."""
        sentence = self.as_read(sentence)
        if self.is_unspaced_script and (sentence.ends_in_mark or self.touching > 0.98):
            return _with_inner_spaces(sentence, generator).with_end(generator.random() < 0.3)
        is_tokenized = all(token.spaced for token in sentence.tokens)
        if is_tokenized and generator.random() < 0.5:
            return _with_close_punctuation(sentence)
        return sentence


def retyped(sentence: Written, generator: random.Random) -> Written:
    """Augmentation: now and then with other marks than the treebank's, or with no space after."""
    if generator.random() < 0.4:
        style = generator.choice(_STYLES)
        tokens = [
            token._replace(form=style[token.form], words=(style[token.form],))
            if token.form in style
            else token
            for token in sentence.tokens
        ]
        sentence = replace(sentence, tokens=tokens)
    *tokens, last = sentence.tokens
    if last.form == "." and generator.random() < 0.04:
        mark = generator.choice("!?")
        sentence = replace(sentence, tokens=[*tokens, Surface(mark, (mark,), last.spaced)])
    if last.form == "。" and generator.random() < 0.05:
        opening, closing = (Surface(mark, (mark,), False) for mark in generator.choice(_QUOTES))
        return replace(sentence, tokens=[opening, *sentence.with_end(False).tokens, closing])
    if last.form in (".", "!", "?") and generator.random() < 0.08:
        return sentence.with_end(spaced=False)
    return sentence


def passage_of(sentences: Sequence[Written]) -> Tokens:
    """Some sentences as one text, with its true tokens, words and sentence ends."""
    pieces, spans, multiwords, ends, at = [], [], {}, set(), 0
    for sentence in sentences:
        for form, words, spaced in sentence.tokens:
            spans.append((at, at + len(form)))
            if len(words) > 1:
                multiwords[at] = words
            pieces.append(form + " " if spaced else form)
            at += len(form) + spaced
        ends.add(spans[-1][1])
    passage = Tokens.of("".join(pieces).rstrip(), spans)
    passage.words.update(multiwords)
    passage.mark_ends(ends)
    return passage


def passages(
    sentences: Sequence[Written], longest: int | None = None, as_marked: bool = False
) -> Iterator[Tokens]:
    """Running text, in parts of at most so many sentences.

    Some treebanks start a paragraph at every sentence, and so never show an end inside one. So
    unless paragraphs are wanted `as_marked`, only a sentence with no final mark ends one.
    """
    first = 0
    for index, last in enumerate(sentences, 1):
        if (
            index == len(sentences)
            or index - first == longest
            or (sentences[index].starts_paragraph and (as_marked or not last.ends_in_mark))
        ):
            yield passage_of(sentences[first:index])
            first = index


def _clean(text: str) -> str:
    if text.isascii() and " " not in text and text.isprintable():
        return text
    return " ".join(composed(text).split())


def _aligned(tokens: list[Surface], text: str) -> list[Surface] | None:
    """The tokens with the spaces of the text, or None if they do not spell it."""
    aligned, at = [], 0
    for token in tokens:
        if not text.startswith(token.form, at):
            return None
        at += len(token.form)
        spaced = token.spaced if at == len(text) else text[at] == " "
        aligned.append(token if spaced == token.spaced else token._replace(spaced=spaced))
        at += spaced
    return aligned if at >= len(text) else None


def _with_inner_spaces(sentence: Written, generator: random.Random) -> Written:
    """Writers of Chinese and Japanese often set off digits and Latin letters, and at times more."""
    sets_off, share = generator.random() < 0.4, 0.1 * (generator.random() < 0.2)
    tokens = [
        token._replace(spaced=True)
        if (sets_off and token.form.isascii() != after.form.isascii()) or generator.random() < share
        else token
        for token, after in pairwise(sentence.tokens)
    ]
    return replace(sentence, tokens=[*tokens, sentence.tokens[-1]])


def _with_close_punctuation(sentence: Written) -> Written:
    tokens, in_quote = list(sentence.tokens), False
    for index, token in enumerate(tokens):
        is_quote = token.form == '"'
        if index and (token.form in _CLINGING or (is_quote and in_quote)):
            tokens[index - 1] = tokens[index - 1]._replace(spaced=False)
        elif index + 1 < len(tokens) and (token.form in _LEANING or is_quote):
            tokens[index] = token._replace(spaced=False)
        in_quote ^= is_quote
    return replace(sentence, tokens=tokens)
