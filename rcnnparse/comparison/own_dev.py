"""Notices when the file being scored is the one that the model was tuned on."""

from __future__ import annotations

from collections.abc import Sequence

from rcnnparse.evaluation import evaluate
from rcnnparse.parsing.pipeline import Pipeline, Settings
from rcnnparse.sentence import Sentence, digest_of

WARNING = (
    "the model's own dev set, on which its weights were chosen and its alpha and confidence were "
    "fitted. These scores are not held-out ones."
)


def dev_warnings(pipeline: Pipeline, sentences: Sequence[Sentence]) -> list[str]:
    digest = pipeline.model.about.get("training", {}).get("dev_digest")
    if digest is not None:
        return [f"This file is {WARNING}"] if digest == digest_of(sentences) else []
    if _repeats_dev_scores(pipeline, sentences):
        return [f"This file gives the scores stored in the model, so it seems to be {WARNING}"]
    return []


def _repeats_dev_scores(pipeline: Pipeline, sentences: Sequence[Sentence]) -> bool:
    """For a model that keeps no digest. Base mode's integer scores are the same on any machine."""
    base = Pipeline(
        pipeline.name, pipeline.model, Settings(mode="base", max_words=pipeline.max_words)
    )
    stored = pipeline.model.about.get("dev_scores", {}).get(base.search.name, {}).get("own_tags")
    if not stored or stored["uas"] == 100:  # any easy file gives that
        return False
    requests = (base.requests.from_sentence(sentence, retag=True) for sentence in sentences)
    found = evaluate(sentences, base.stream(requests))
    pairs = [(stored.get(name), getattr(found, name)) for name in ("uas", "upos", "xpos")]
    return all(abs(old - new) < 0.006 for old, new in pairs if None not in (old, new))
