"""The spaCy component, `nlp.add_pipe("rcnnparse")`. spaCy imports it by an entry point."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.parts_of_speech import IDS as SPACY_POS
from spacy.pipeline import Pipe, Sentencizer
from spacy.tokens import Doc, Span, Token
from spacy.util import minibatch

from rcnnparse.errors import InputError
from rcnnparse.limits import MAX_WORDS
from rcnnparse.model.file import BUNDLED, ModelSource, read_model_file
from rcnnparse.model.search import checked_width
from rcnnparse.parser import Parser
from rcnnparse.parsing.pipeline import Settings
from rcnnparse.sentence import Sentence
from rcnnparse.tree import Tree

_SAVED_MODEL = "model.safetensors"
_NOUNS = frozenset({"NOUN", "PROPN", "PRON"})
_BEFORE_NOUN = frozenset({"amod", "compound", "det", "nummod", "nmod:desc", "nmod:poss"})
_REST_OF_NAME = frozenset({"flat", "goeswith"})

Token.set_extension("head_confidence", default=None, force=True)


@Language.factory(
    "rcnnparse",
    default_config={
        "model": "en",
        "mode": "rerank",
        "decoder": None,
        "beam": None,
        "k": None,
        "alpha": None,
        "device": "cpu",
        "max_words": MAX_WORDS,
        "threads": 1,
        "retag": False,
    },
    assigns=[
        "token.head",
        "token.dep",
        "token.pos",
        "token.tag",
        "token.is_sent_start",
        "doc.sents",
        "token._.head_confidence",
    ],
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    mode: str,
    decoder: str | None,
    beam: int | None,
    k: int | None,
    alpha: float | None,
    device: str,
    max_words: int,
    threads: int,
    retag: bool,
) -> "Component":
    is_english = nlp.lang == "en"
    if is_english:
        # spaCy's English rules look for "dobj" and "pobj"; its other languages' know UD.
        nlp.vocab.get_noun_chunks = noun_chunks  # type: ignore[assignment]
    settings = Settings(
        mode=mode, decoder=decoder, beam=beam, k=k, alpha=alpha, device=device, max_words=max_words
    )
    return Component(name, model, settings, threads, retag, is_english)


class Component(Pipe):
    def __init__(
        self,
        name: str,
        model: str,
        settings: Settings,
        threads: int,
        retag: bool,
        is_english: bool,
    ) -> None:
        self.name = name
        self._model, self._settings = model, settings
        self._threads = checked_width("threads", threads)
        self._retag, self._is_english = retag, is_english
        # A missing file is no error yet: `spacy.load` goes on to hand over its saved copy.
        if model in BUNDLED or os.path.exists(model):
            self._adopt(*self._source)

    @cached_property
    def parser(self) -> Parser:
        return Parser(self._source, self._settings)

    @cached_property
    def _source(self) -> ModelSource:
        return ModelSource.of(self._model)

    def __call__(self, doc: Doc) -> Doc:
        self._parse([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            try:
                self._parse(docs)
            except InputError:
                # One at a time, so that only the bad Doc reaches the error handler.
                docs = super().pipe(docs)
            yield from docs

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """The model file, or nothing for a bundled model."""
        return self._source[1] or b""

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "Component":
        return self._adopt(self._model, data) if data else self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        if data := self.to_bytes():
            Path(path).mkdir(exist_ok=True)
            Path(path, _SAVED_MODEL).write_bytes(data)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "Component":
        saved = Path(path, _SAVED_MODEL)
        if self._model in BUNDLED or not saved.exists():
            return self
        return self._adopt(*read_model_file(saved))

    def _adopt(self, name: str, data: bytes | None) -> "Component":
        source = ModelSource(name, data)
        self.parser, self._source = Parser(source, self._settings), source
        return self

    def _parse(self, docs: Sequence[Doc]) -> None:
        spans = [_sentence_spans(doc, self._is_english) for doc in docs]
        sentences = (self._sentence(span) for of_doc in spans for span in of_doc)
        # No Doc changes until all are parsed, so that a failed batch can be tried again.
        trees = iter(list(self.parser.parse_many(sentences, self._threads)))
        for doc, of_doc in zip(docs, spans, strict=True):
            rows = [row for span in of_doc for row in _annotation(span, next(trees))]
            if rows:
                columns: Any = np.array(rows, np.uint64)  # spaCy's stubs ask for thinc's type
                doc.from_array(["HEAD", "DEP", "POS", "TAG"], columns)

    def _sentence(self, span: Span) -> Sentence:
        words = [token for token in span if not token.is_space]
        sentence = Sentence.from_words((w.text for w in words), file="<doc>", line=span.start)
        if self._retag:
            return sentence
        upos, xpos = tuple(w.pos_ or None for w in words), tuple(w.tag_ or None for w in words)
        return replace(sentence, upos=upos, xpos=xpos)


def noun_chunks(doc: Doc) -> Iterator[tuple[int, int, int]]:
    """Base noun phrases of an English UD tree: a noun, the modifiers before it, a name's rest."""
    if not doc.has_annotation("DEP"):
        raise InputError("noun chunks need a parsed Doc")
    label = doc.vocab.strings.add("NP")
    chunks, stop = [], len(doc)
    # From the right, so that a noun inside a longer phrase is met after that phrase's head.
    for noun in reversed(list(doc)):
        if noun.pos_ not in _NOUNS or noun.i >= stop or noun.dep_ in _REST_OF_NAME:
            continue
        start = min((c.left_edge.i for c in noun.lefts if _modifies_noun(c)), default=noun.i)
        end = max((c.i for c in noun.rights if c.dep_ in _REST_OF_NAME), default=noun.i) + 1
        chunks.append((start, min(end, stop), label))
        stop = start
    return reversed(chunks)


def _modifies_noun(token: Token) -> bool:
    return token.dep_ in _BEFORE_NOUN or token.dep_.partition(":")[0] in _BEFORE_NOUN


def _sentence_spans(doc: Doc, is_english: bool) -> list[Span]:
    """Like spaCy's parser, obey `is_sent_start` where it is set, and decide where it is None."""
    marks = [token.is_sent_start for token in doc]
    guesses = _guessed_starts(doc, is_english) if None in marks[1:] else set()
    starts, has_word = [], False
    for token, mark in zip(doc, marks, strict=True):
        if token.i == 0 or mark or (mark is None and has_word and token.idx in guesses):
            starts.append(token.i)
            has_word = False
        has_word |= not token.is_space
    return [doc[start:end] for start, end in zip(starts, [*starts[1:], len(doc)], strict=False)]


def _guessed_starts(doc: Doc, is_english: bool) -> set[int]:
    """The offsets of the characters that start sentences."""
    if not is_english:
        starts, pending = set(), False
        for token, is_start in zip(doc, Sentencizer().predict([doc])[0], strict=True):
            pending |= is_start
            if pending and not token.is_space:  # white space stays with the sentence before
                starts.add(token.idx)
                pending = False
        return starts
    from rcnnparse.text.reader import split_text

    text = doc.text.replace("\0", " ")
    starts, offset = set(), 0
    # The parser has its own limit, which applies once the Doc's own boundaries are added.
    for sentence in split_text(text, max_words=len(text)):
        starts.add(text.index(sentence.tokens[0], offset))
        for word in sentence.tokens:
            offset = text.index(word, offset) + len(word)
    return starts


def _annotation(span: Span, tree: Tree) -> Iterator[tuple[int, int, int, int]]:
    """Each token's HEAD, DEP, POS and TAG, as spaCy numbers them. Sets its confidence too."""
    intern = span.doc.vocab.strings.add
    places = [token.i for token in span if not token.is_space]
    last = places[0] if places else span.start
    word = 0
    for token in span:
        if token.is_space:  # hangs from the word before it, as spaCy's own parser has it
            head, label, upos, xpos = last, "dep", "SPACE", "_SP"
        else:
            head = places[tree.heads[word] - 1] if tree.heads[word] else token.i
            label, upos, xpos = tree.labels[word], tree.upos[word], tree.xpos[word]
            token._.head_confidence = tree.confidence and tree.confidence[word]
            last, word = token.i, word + 1
        label = "ROOT" if head == token.i else "dep" if label == "_" else label
        tag = next((tag for tag in (xpos, upos) if tag != "_"), "")
        # A head is a signed offset, which spaCy takes in an unsigned array.
        yield (head - token.i) % 2**64, intern(label), SPACY_POS.get(upos, 0), intern(tag)
