"""Our parser and the peers behind one interface: tokens in Python in, their own objects out."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rcnnparse import InputError, Tree
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.sentence import Sentence

UDPIPE, SPACY = "UDPipe 1", "spaCy"
PURE = "rerank, pure"  # where the default is guided
PEER_FILES = {UDPIPE: "udpipe-en_ewt.udpipe", SPACY: "spacy-en_ewt"}
SPACY_BATCH = 256

_BLIS_PRODUCT = "import blis.py, numpy; one = numpy.ones((2, 2), 'f'); blis.py.gemm(one, one)"


@dataclass(frozen=True, eq=False)
class System:
    """Only `parse` is timed. `to_tree` turns one of its results into a `Tree`, for scoring."""

    name: str
    tags: str  # "gold" or "own"
    parse: Callable[[Sequence[Sentence]], list[Any]]
    to_tree: Callable[[Any], Tree] = lambda tree: tree
    settings: str = ""
    beam: int | None = None


def ours(name: str, parser: Pipeline, tags: str) -> System:
    def parse(sentences: Sequence[Sentence]) -> list[Tree]:
        items = sentences if tags == "gold" else [sentence.tokens for sentence in sentences]
        return list(parser.parse_many(items))

    search = parser.search
    settings = f"{'DP' if search.decoder == 'dp' else 'beam'} {search.beam}"
    if search.mode == "rerank":
        settings += f", {search.k}-best{', guided' if search.guided else ''}"
    if search.threshold is not None:
        settings += f", threshold {search.threshold:g}"
    return System(name, tags, parse, settings=settings, beam=search.beam)


def peer_path(data_folder: Path, peer: str) -> Path:
    path = data_folder.resolve() / "peers" / PEER_FILES[peer]
    if not path.exists():
        raise InputError(
            f"{path}: not found; make it with python -m bench.train_peers {data_folder}"
        )
    return path


def udpipe_sentence(sentence: Sentence) -> Any:
    """The words with their gold tags."""
    from ufal import udpipe

    result = udpipe.Sentence()
    for form, upos, xpos in zip(sentence.tokens, sentence.upos, sentence.xpos, strict=True):
        word = result.addWord(form)
        word.upostag, word.xpostag = upos or "", xpos or ""
    return result


def udpipe_system(path: Path) -> System:
    from ufal import udpipe

    model = udpipe.Model.load(str(path))
    if model is None:
        raise InputError(f"{path}: not a UDPipe model")

    def parse(sentences: Sequence[Sentence]) -> list[Any]:
        results = list(map(udpipe_sentence, sentences))
        for result in results:
            model.parse(result, udpipe.Model.DEFAULT)
        return results

    def to_tree(result: Any) -> Tree:
        words = list(result.words)[1:]
        return _tree([(w.form, w.upostag, w.xpostag, w.head, w.deprel) for w in words])

    return System(UDPIPE, "gold", parse, to_tree)


def spacy_system(path: Path) -> System:
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.load(path)

    def parse(sentences: Sequence[Sentence]) -> list[Doc]:
        docs = (
            Doc(nlp.vocab, list(s.tokens), sent_starts=[i == 0 for i in range(len(s))])
            for s in sentences
        )
        return list(nlp.pipe(docs, batch_size=SPACY_BATCH))

    def to_tree(doc: Doc) -> Tree:
        arcs = ((0, "root") if t.head.i == t.i else (t.head.i + 1, t.dep_) for t in doc)
        return _tree([(t.text, "_", t.tag_, *arc) for t, arc in zip(doc, arcs, strict=True)])

    return System(SPACY, "own", parse, to_tree)


def blis_kernel() -> str:
    """spaCy's products are far slower on a processor that BLIS does not know: "generic"."""
    log = subprocess.run(
        [sys.executable, "-c", _BLIS_PRODUCT],
        env=os.environ | {"BLIS_ARCH_DEBUG": "1"},
        capture_output=True,
        text=True,
    ).stderr
    found = re.search(r"selecting sub-configuration '(\w+)'", log)
    return found[1] if found else "unknown"


def _tree(words: list[tuple[str, str, str, int, str]]) -> Tree:
    tokens, upos, xpos, heads, labels = zip(*words, strict=True)
    return Tree(Sentence.from_words(tokens, upos=upos, xpos=xpos, heads=heads, labels=labels))
