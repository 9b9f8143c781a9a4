"""`rcnnparse info`."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from rcnnparse.cli import options
from rcnnparse.model.file import model_from_bytes, read_model_file
from rcnnparse.pretrained.vectors import EncoderVectors, StaticVectors

_MARGIN = 16


@click.command()
@click.argument("model", default="en")
@options.as_json
def info(model: str, as_json: bool) -> None:
    """Check a model and show its settings and scores.

    MODEL is en (the default), en-accurate or a file.
    """
    facts = _facts(*read_model_file(model))
    if as_json:
        click.echo(json.dumps(facts))
    else:
        click.echo("\n".join([*_summary(facts), "", *_table(facts)]).encode(errors="replace"))


def _facts(path: str, data: bytes) -> dict[str, Any]:
    model = model_from_bytes(path, data)
    vectors = model.vectors
    return {
        "path": path,
        "bytes": len(data),
        "format_version": model.format_version,
        "language": model.language,
        "licence": model.about.get("licence"),
        "network": model.network.kind,
        "encoder": vectors.name if isinstance(vectors, EncoderVectors) else None,
        "word_vectors": len(vectors.keys) if isinstance(vectors, StaticVectors) else None,
        "crossing_arcs": model.lowers_arcs,
        "training": model.about.get("training", {}),
        "upos": model.inventory.upos,
        "xpos": model.inventory.xpos,
        "labels": sorted(set(model.inventory.labels)),
        "settings": [asdict(search) for search in model.searches],
        "dev_scores": model.about.get("dev_scores", {}),
    }


def _summary(facts: dict[str, Any]) -> Iterator[str]:
    training = (f"{name} {value}" for name, value in facts["training"].items() if value is not None)
    yield f"{'File':<{_MARGIN}}{facts['path']} ({facts['bytes'] / 1e6:.1f} MB)"
    rows = {
        "Format version": facts["format_version"],
        "Licence": facts["licence"] or "not stated",
        "Network": facts["network"],
        "Encoder": facts["encoder"],
        "Word vectors": facts["word_vectors"],
        "Raw text": "English" if facts["language"] == "en" else "no, it needs tokens",
        "Crossing arcs": "yes" if facts["crossing_arcs"] else "no",
        "Training": ", ".join(training),
        "UPOS": " ".join(facts["upos"]),
        "XPOS": " ".join(facts["xpos"]),
        "Labels": " ".join(facts["labels"]),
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


def _table(facts: dict[str, Any]) -> Iterator[str]:
    row = "{:<9}{:<8}{:>5}{:>6}{:>7}{:>16}{:>16}".format
    yield "Settings, and dev UAS / LAS with gold tokens and punctuation counted."
    yield "A mode's first row is its default."
    yield row("mode", "decoder", "beam", "k", "alpha", "gold tags", "own tags")
    for search in facts["settings"]:
        mode, decoder = search["mode"], search["decoder"]
        scores = facts["dev_scores"].get(f"{mode}/{decoder}", {})
        gold, own = (_pair(scores.get(tags, {})) for tags in ("gold_tags", "own_tags"))
        yield row(mode, decoder, search["beam"], search["k"], f"{search['alpha']:.3f}", gold, own)


def _pair(scores: dict[str, float | None]) -> str:
    values = scores.get("uas"), scores.get("las")
    return " / ".join("-" if value is None else f"{value:.2f}" for value in values)
