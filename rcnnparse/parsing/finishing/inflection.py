"""The stage that gives lemmas and features. What the input has is kept."""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.model.model import Model
from rcnnparse.morphology.analyser import Columns
from rcnnparse.morphology.simplemma_lookup import Simplemma, simplemma_code
from rcnnparse.parsing.finishing.draft import Draft
from rcnnparse.text.langid import classifier

_SURE = np.log(0.9)
_simplemma = cache(Simplemma)


def inflected(model: Model, draft: Draft) -> Draft:
    """Requires `heads` and `classes`. Provides `lemmas`, `feats`, `open_lemmas`, `open_feats`."""
    count = len(draft.heads)
    predicted = predicted_for(model, draft, np.arange(draft.batch.size))
    lemmas, feats = (column or ["_"] * count for column in predicted)
    open_lemmas, open_feats = (np.full(count, column is not None) for column in predicted)
    for request, start in zip(draft.requests, draft.batch.offsets.tolist(), strict=False):
        if predicted.lemmas is None and model.about.get("any_language"):
            lemmas[start : start + len(request.tokens)] = _looked_up(request.tokens)
        if (source := request.source) is None:
            continue
        if predicted.lemmas is None or not request.retag:
            _take(source.lemmas, start, lemmas, open_lemmas)
        if (predicted.feats is None or not request.retag) and (filled := _filled(source.feats)):
            # "_" is also what an annotated word with no features has. So a column that has most
            # of the values that we would give it is taken to be complete.
            span = slice(start, start + len(source.feats))
            if 2 * filled > _filled(feats[span]):
                feats[span], open_feats[span] = source.feats, False
            else:
                _take(source.feats, start, feats, open_feats)
    return draft._replace(
        lemmas=lemmas, feats=feats, open_lemmas=open_lemmas, open_feats=open_feats
    )


def predicted_for(model: Model, draft: Draft, trees: Array) -> Columns:
    """The cells of these trees, one after the other. They are in the draft's order."""
    sentences = draft.lists.first.searchsorted(trees, "right") - 1
    turns = np.arange(len(trees)) - sentences.searchsorted(sentences)
    if not turns.any():
        return _predicted(model, draft, trees, sentences)
    # A sentence's trees take turns, so that the network's rows are not copied for each.
    groups = [turns == turn for turn in range(turns.max() + 1)]
    parts = [_predicted(model, draft, trees[group], sentences[group]) for group in groups]
    order = np.concatenate([draft.batch.rows_of(trees[group]) for group in groups]).argsort()
    joined = (
        part[0] and np.array([*chain(*part)], object)[order].tolist()
        for part in zip(*parts, strict=True)
    )
    return Columns(*joined)


def _predicted(model: Model, draft: Draft, trees: Array, sentences: Array) -> Columns:
    batch, heads, classes, requests = draft.batch, draft.heads, draft.classes, draft.requests
    if len(trees) < batch.size:
        entries, requests = batch.rows_of(trees), [requests[tree] for tree in trees.tolist()]
        batch, heads, classes = batch.select(trees), heads[entries], classes[entries]
    tokens = list(chain.from_iterable([request.tokens for request in requests]))
    rows = None if model.base_tags else draft.encoded.rows_of(sentences)
    hosts = model.morphology.hosts(model.language, (each.source for each in requests), batch)
    upos = model.inventory.upos
    return model.morphology.predict(tokens, batch, model.network, rows, heads, classes, hosts, upos)


def _looked_up(words: Sequence[str]) -> list[str]:
    """Simplemma's lemmas, if the sentence is surely in a language that it has."""
    chances = classifier.log_chances(" ".join(words))
    code = simplemma_code(classifier.codes()[chances.argmax()]) if chances.max() > _SURE else None
    if code is None:
        return ["_"] * len(words)
    return [_simplemma(code).lemma_of(word) or word for word in words]


def _filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("_")


def _take(given: Sequence[str], start: int, column: list[str], is_open: Array) -> None:
    if _filled(given):
        is_open[start : start + len(given)] &= [cell == "_" for cell in given]
        for entry, cell in enumerate(given, start):
            if cell != "_":
                column[entry] = cell
