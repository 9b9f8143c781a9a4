"""Brings the sections of an older format up to date. No other module knows of them."""

from typing import Any

import numpy as np

from rcnnparse.arrays import Array, Tensors, grouped, within
from rcnnparse.rerank.mixture import Evidence

Header = dict[str, Any]

_SWITCHES = {"base_tags": False, "base_labels": False, "tagger_weight": 0.0}


def migrated(header: Header, tensors: Tensors) -> tuple[Header, Tensors]:
    """The same model in the current format, but that `format_version` stays the file's."""
    for version, step in enumerate((_from_format_1, _from_format_2, _from_format_3), 1):
        if header["format_version"] <= version:
            header, tensors = step(header, tensors)
    return header, tensors


def _from_format_1(header: Header, tensors: Tensors) -> tuple[Header, Tensors]:
    """Its language was a remark that chose the English rules, and its XPOS scores ended the row."""
    language, encoder = header["about"].get("language"), header["encoder"]
    header = header | {
        "language": language,
        "tokenizer": {"kind": "english-rules"} if language == "en" else None,
        "encoder": None if encoder is None else {"name": encoder},
    }
    if header["network"] == "context":
        sizes = np.append(tensors["network.sizes"], np.int32(len(header["xpos"])))
        tensors = {**tensors, "network.sizes": sizes}
    return header, tensors


def _from_format_2(header: Header, tensors: Tensors) -> tuple[Header, Tensors]:
    """It may lack all that format 1 does, since `train --init` can write its start back as it was.

    Each search held its own copy of the switches.
    """
    stored = header["searches"]
    switches = {name: max(s.get(name, off) for s in stored) for name, off in _SWITCHES.items()}
    searches = [{name: s[name] for name in s if name not in _SWITCHES} for s in stored]
    classes = len(header["relations"])
    calibration = {
        name: _with_all_evidence(weights, classes)
        for name, weights in within(tensors, "calibration").items()
    }
    if header["network"] == "context" and not any(s.get("guided") for s in searches):
        # In-beam search mixes the same two scores, and has lists much like these.
        in_beam = next(s for s in searches if s["mode"] == "in-beam")
        for decoder in [s["decoder"] for s in searches if s["mode"] == "rerank"]:
            searches.append(in_beam | {"mode": "rerank", "decoder": decoder, "guided": True})
            calibration[f"guided/{decoder}"] = calibration["in-beam/beam"]
    header = header | switches | {"searches": searches, "plain_marks": False}
    if header.get("encoder") is not None:  # the first ones were trained on guessed spaces
        header["encoder"] = {"reads_spacing": False} | header["encoder"]
    return header, {**tensors, **grouped("calibration", calibration)}


def _from_format_3(header: Header, tensors: Tensors) -> tuple[Header, Tensors]:
    """Its context network had no output for the true heads, and its tokenizer no language."""
    if "lemma" in header.get("morphology", {}):
        tensors = {**tensors, "morphology.lemma_by_ending": np.ones(1, np.int32)}
    if encoder := header.get("encoder"):
        header = header | {"encoder": encoder | {"rounds_table": False}}
    if settings := header.get("tokenizer"):
        header = header | {"tokenizer": _with_language(settings, header["language"])}
    if header["network"] == "context":
        tensors = {**tensors, "network.sizes": np.append(tensors["network.sizes"], np.int32(0))}
    return header, tensors


def _with_language(settings: Header, language: str | None) -> Header:
    """A tokenizer's settings. It held its own list of titles, and only Portuguese had rules."""
    if settings["kind"] in ("english-rules", "english-rules-trained-ends"):
        return settings | {"kind": "rules", "language": "en"}
    has_rules = "rules" in settings
    return {name: settings[name] for name in settings if name != "listed_titles"} | {
        "language": language,
        "wholes": settings["wholes"] + ["listed"] * has_rules,
        "keeps_stops": settings.get("titles_have_stop", has_rules),
        "trusts_stops": False,
        "splits_by_rules": has_rules,
        "folds_variants": False,
    }


def _with_all_evidence(weights: Array, classes: int) -> Array:
    """A flat calibration is of heads alone, and weighs only the evidence before the labels'."""
    if weights.ndim != 1:
        return weights
    unknown = np.zeros(Evidence.COLUMNS - Evidence.LABEL_ODDS, weights.dtype)
    return np.concatenate([weights[:-classes], unknown, weights[-classes:]])[None]
