"""`rcnnparse info`."""

import json
import os
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import click

from rcnnparse.cli import options
from rcnnparse.lang.codes import language_name
from rcnnparse.model.collection import GENERAL, is_collection, summaries_in
from rcnnparse.model.file import model_from_bytes, read_model_file, read_whole
from rcnnparse.model.registry import all_names, bundled_place
from rcnnparse.model.search import Search
from rcnnparse.pretrained.vectors import EncoderVectors, StaticVectors

_MARGIN = 16
_MOST_LISTED = 100


@click.command()
@click.argument("model", required=False)
@options.as_json
def info(model: str | None, as_json: bool) -> None:
    """Check a model and show its settings and scores.

    MODEL is a file or a bundled model. With none, this shows en, and all the bundled languages.
    """
    facts = _facts(*read_model_file("en" if model is None else model))
    if model is None:
        path, _ = bundled_place(GENERAL)
        facts["languages"] = summaries_in(path, read_whole(path))
    if as_json:
        click.echo(json.dumps(facts))
    else:
        lines = [*_summary(facts), "", *_table(facts), *_languages(facts)]
        click.echo("\n".join(lines).encode(errors="replace"))


def _facts(path: str, data: bytes) -> dict[str, Any]:
    model = model_from_bytes(path, data)
    vectors = model.vectors
    whole = read_whole(path) if os.path.isfile(path) else data
    return {
        "path": path,
        "bytes": len(whole),
        "format_version": model.format_version,
        "language": model.language,
        "licence": model.about.get("licence"),
        "network": model.network.kind,
        "encoder": vectors.name if isinstance(vectors, EncoderVectors) else None,
        "encoder_revision": vectors.revision if isinstance(vectors, EncoderVectors) else None,
        "tokenizer": model.tokenizer and model.tokenizer.description,
        "tokenizer_scores": model.about.get("tokenizer", {}),
        "lemma_rules": len(model.morphology.classes.get("lemma", ())),
        "feature_sets": len(model.morphology.classes.get("feats", ())),
        "ud_rules": model.grammar is not None,
        "word_vectors": len(vectors.keys) if isinstance(vectors, StaticVectors) else None,
        "crossing_arcs": model.lowers_arcs,
        "base_tags": model.base_tags,
        "base_labels": model.base_labels,
        "tagger_weight": model.tagger_weight,
        "labeller_weight": model.labeller_weight,
        "training": model.about.get("training", {}),
        "upos": model.inventory.upos,
        "xpos": model.inventory.xpos,
        "labels": sorted(set(model.inventory.labels)),
        "settings": [asdict(search) for search in model.searches],
        "dev_scores": model.about.get("dev_scores", {}),
        "languages": summaries_in(path, whole) if is_collection(whole) else {},
        "bundled": all_names(),
    }


def _summary(facts: dict[str, Any]) -> Iterator[str]:
    training = (
        f"{name.replace('_', ' ')} {value}"
        for name, value in facts["training"].items()
        if value is not None and name != "dev_digest"
    )
    splitting = (f"; dev {name} F1 {f1:.2f}" for name, f1 in facts["tokenizer_scores"].items())
    revision = facts["encoder_revision"]
    yield f"{'File':<{_MARGIN}}{facts['path']} ({facts['bytes'] / 1e6:.1f} MB)"
    rows = {
        "Format version": facts["format_version"],
        "Language": facts["language"] or "not stated",
        "Licence": facts["licence"] or "not stated",
        "Network": facts["network"],
        "Encoder": f"{facts['encoder']} at {revision}" if revision else facts["encoder"],
        "Word vectors": facts["word_vectors"],
        "Raw text": "".join([facts["tokenizer"] or "no, it needs tokens", *splitting]),
        "Lemma rules": facts["lemma_rules"],
        "Feature sets": facts["feature_sets"],
        "UD's rules": "kept" if facts["ud_rules"] else "not applied",
        "Crossing arcs": "yes" if facts["crossing_arcs"] else "no",
        "Training": ", ".join(training),
        "UPOS": " ".join(facts["upos"]),
        "XPOS": _listed(facts["xpos"]),
        "Labels": " ".join(facts["labels"]),
        "Bundled models": ", ".join(facts["bundled"]),
    }
    for title, value in rows.items():
        yield from textwrap.wrap(
            str(value or "none"),
            width=80,
            initial_indent=title.ljust(_MARGIN),
            subsequent_indent=" " * _MARGIN,
            break_long_words=False,
            break_on_hyphens=False,
        )


def _listed(tags: Sequence[str]) -> str:
    more = len(tags) - _MOST_LISTED
    return " ".join(tags[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def _table(facts: dict[str, Any]) -> Iterator[str]:
    row = "{:<15}{:<8}{:>5}{:>6}{:>7}{:>7}{:>16}{:>16}".format
    searches = [Search(**settings) for settings in facts["settings"]]
    yield "Settings, and dev UAS / LAS with gold tokens and punctuation counted."
    yield "A mode's first row is its default."
    yield row("mode", "decoder", "beam", "k", "alpha", "prune", "gold tags", "own tags")
    for search in searches:
        scores = facts["dev_scores"].get(search.name, {})
        yield row(
            search.mode + " guided" * search.guided, search.decoder, search.beam, search.k,
            f"{search.alpha:.3f}", "-" if search.threshold is None else f"{search.threshold:g}",
            *(_pair(scores.get(tags, {})) for tags in ("gold_tags", "own_tags")),
        )  # fmt: skip
    for name in ("tags", "labels"):
        if facts[f"base_{name}"]:
            yield f"Every mode takes its {name} from the base parser: the network's were no better."


def _languages(facts: dict[str, Any]) -> Iterator[str]:
    if not facts["languages"]:
        return
    row = "{:<9}{:<11}{:>9}{:>8}{:>8}{:>8}{:>8}{:>8}".format
    yield ""
    yield "The languages of the multilingual model, with the words trained on."
    yield "Dev scores are from small samples, with gold tokens and punctuation counted."
    yield row("code", "language", "words", "UPOS", "UFeats", "Lemmas", "UAS", "LAS")
    for code, each in facts["languages"].items():
        scores = (each.get(name) for name in ("upos", "feats", "lemmas", "uas", "las"))
        shown = ("-" if score is None else f"{score:.1f}" for score in scores)
        yield row(code, language_name(code), f"{each['words']:,}", *shown)


def _pair(scores: dict[str, float | None]) -> str:
    values = scores.get("uas"), scores.get("las")
    return " / ".join("-" if value is None else f"{value:.2f}" for value in values)
