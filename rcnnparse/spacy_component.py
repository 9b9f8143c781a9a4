"""The spaCy component, `nlp.add_pipe("rcnnparse")`. spaCy imports it by an entry point."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.pipeline.dep_parser import parser_score
from spacy.pipeline.lemmatizer import lemmatizer_score
from spacy.pipeline.morphologizer import morphologizer_score
from spacy.pipeline.tagger import tagger_score
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab

from rcnnparse.errors import InputError
from rcnnparse.limits import MAX_WORDS
from rcnnparse.model.file import BUNDLED, ModelSource, read_model_file
from rcnnparse.model.search import checked_width
from rcnnparse.parser import Parser, pipeline_of
from rcnnparse.parsing.pipeline import Settings
from rcnnparse.spacy_docs import annotate, sentences_of

_SAVED_MODEL = "model.safetensors"
_NOUNS = frozenset({"NOUN", "PROPN", "PRON"})
_BEFORE_NOUN = frozenset({"amod", "compound", "det", "nummod", "nmod:desc", "nmod:poss"})
_REST_OF_NAME = frozenset({"flat", "goeswith"})

Token.set_extension("head_confidence", default=None, force=True)
Token.set_extension("label_confidence", default=None, force=True)


@Language.factory(
    "rcnnparse",
    default_config={
        "model": "en",
        "mode": "rerank",
        "decoder": None,
        "beam": None,
        "k": None,
        "alpha": None,
        "guided": None,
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
        "token.lemma",
        "token.morph",
        "token.is_sent_start",
        "doc.sents",
        "token._.head_confidence",
        "token._.label_confidence",
    ],
    default_score_weights={
        "dep_uas": 0.5,
        "dep_las": 0.5,
        **dict.fromkeys(["tag_acc", "pos_acc", "morph_acc", "lemma_acc", "sents_f"], 0.0),
        **dict.fromkeys(["dep_las_per_type", "morph_per_feat", "sents_p", "sents_r"]),
    },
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
    guided: bool | None,
    device: str,
    max_words: int,
    threads: int,
    retag: bool,
) -> "Component":
    with_ud_chunks(nlp.vocab)
    settings = Settings(
        mode=mode,
        decoder=decoder,
        beam=beam,
        k=k,
        alpha=alpha,
        guided=guided,
        device=device,
        max_words=max_words,
    )
    return Component(name, model, settings, threads, retag)


class Component(Pipe):
    def __init__(
        self,
        name: str,
        model: str,
        settings: Settings,
        threads: int,
        retag: bool,
    ) -> None:
        self.name = name
        self._model, self._settings = model, settings
        self._threads = checked_width("threads", threads)
        self._retag = retag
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

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        """For `nlp.evaluate`: the scores of the spaCy components that this one stands for."""
        examples = list(examples)
        scores: dict[str, Any] = {}
        for scorer in (tagger_score, morphologizer_score, lemmatizer_score, parser_score):
            scores.update(scorer(examples, **options))
        return scores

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
        model = pipeline_of(self.parser).model
        found = [sentences_of(doc, model, self._retag) for doc in docs]
        sentences = (aligned.sentence for of_doc in found for aligned in of_doc)
        # No Doc changes until all are parsed, so that a failed batch can be tried again.
        trees = iter(list(self.parser.parse_many(sentences, self._threads)))
        for doc, of_doc in zip(docs, found, strict=True):
            annotate(doc, [(aligned, next(trees)) for aligned in of_doc], model, self._retag)
            if doc.lang_ == "en":  # it may be older than the component, or another pipeline's
                doc.noun_chunks_iterator = noun_chunks  # type: ignore[attr-defined]


def with_ud_chunks(vocab: Vocab) -> Vocab:
    """The same vocab, whose Docs from now on find their noun chunks in a UD tree.

    A `DocBin` stores trees and not chunks, so read it with such a vocab.
    """
    # spaCy's English rules look for "dobj" and "pobj"; its other languages' know UD.
    if vocab.lang in ("en", "", None):
        vocab.get_noun_chunks = noun_chunks  # type: ignore[assignment]
    return vocab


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
