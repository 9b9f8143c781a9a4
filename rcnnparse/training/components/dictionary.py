"""Packs a dictionary's entries into the tensors that `morphology.dictionary` reads."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.formats.reading.wordlists import Entry
from rcnnparse.model.inventory import Inventory
from rcnnparse.morphology.analyser import LemmaRule, Morphology
from rcnnparse.morphology.hashes import key_of
from rcnnparse.morphology.imperatives import MOOD
from rcnnparse.personal import is_personal
from rcnnparse.training.components.lemma_rules import best_rules, may_be_stored

Reading = tuple[int, LemmaRule, str]  # a UPOS, a rule, and FEATS cells parted by spaces


def readings_of(entries: Sequence[Entry], inventory: Inventory) -> dict[str, list[Reading]]:
    """By the lower-cased form."""
    pairs = [(entry.form, entry.lemma or entry.form) for entry in entries]
    rules, tags = best_rules(pairs), inventory.columns[0].numbers([e.upos for e in entries])
    readings = defaultdict(list)
    for entry, pair, tag in zip(entries, pairs, tags, strict=True):
        is_safe = "".join(pair).isalpha() or not any(map(is_personal, pair))
        if is_safe and (entry.upos != "PROPN" or may_be_stored(rules[pair], entry.upos)):
            readings[entry.form.lower()].append((tag, rules[pair], entry.feats))
    return readings


def dictionary_tensors(readings: dict[str, list[Reading]], start: Morphology) -> dict[str, Array]:
    """With the words of the starting model's dictionary, but for those that are given anew."""
    old = start.part("dictionary")
    if not readings:
        return old
    classes = [] if old else _inflection_classes(readings)
    by_key = dict(_stored_readings(start))
    stems: dict[int, int] = {}
    covered: dict[str, int] = {}  # how many of a form's readings a stem gives it
    for number, (endings, members) in enumerate(classes, 1):
        stems |= dict.fromkeys(map(key_of, members), number)
        for ending, own in endings:
            by_key[key_of(ending, number)] = _merged(own)
            covered |= {stem + ending: len(own) for stem in members}
    for form, each in readings.items():
        if covered.get(form) != len(each):
            by_key[key_of(form)] = _merged(each)
    keys = sorted(by_key)
    lists: dict[tuple[Reading, ...], int] = {}
    numbers = [lists.setdefault(by_key[key], len(lists)) for key in keys]
    rules: dict[LemmaRule, int] = {}
    analyses = {(0, ""): 0}
    rows = [
        (
            tag,
            rules.setdefault(rule, len(rules)),
            analyses.setdefault((tag, cells), len(analyses)) if cells else 0,
        )
        for each in lists
        for tag, rule, cells in each
    ]
    return {
        "keys": np.array(keys, np.uint32),
        "paradigms": narrow_tensor(numbers),
        "stems": old.get("stems", np.array(sorted(stems), np.uint32)),
        "stem_classes": old.get("stem_classes", narrow_tensor([stems[k] for k in sorted(stems)])),
        "starts": np.cumsum([0, *map(len, lists)], dtype=np.int32),
        "readings": narrow_tensor(rows),
        "rules": json_tensor(list(rules)),
        "analyses": json_tensor(list(analyses)),
    }


def _inflection_classes(
    readings: dict[str, list[Reading]],
) -> list[tuple[list[tuple[str, list[Reading]]], list[str]]]:
    """Those that several stems share: the endings with their readings, and the stems.

    A form's stem is what its lemma rule leaves of it.
    """
    by_stem: defaultdict[str, list[tuple[str, Reading]]] = defaultdict(list)
    for form, each in readings.items():
        for reading in each:
            ending = reading[1][2]
            by_stem[form.removesuffix(ending)].append((ending, reading))
    by_stem.pop("", None)
    members = defaultdict(list)
    for stem, rows in by_stem.items():
        members[tuple(sorted(rows))].append(stem)
    return [
        ([(ending, [row[1] for row in own]) for ending, own in groupby(rows, itemgetter(0))], stems)
        for rows, stems in members.items()
        if len(stems) > 1 and len(rows) > 1
    ]


def _merged(readings: list[Reading]) -> tuple[Reading, ...]:
    """Features go by the UPOS alone, so the readings that have the same one pool their cells.

    But only one that is an imperative may claim to be, and `analyse` reads the last.
    """
    if len(readings) == 1:
        return (readings[0],)
    cells: defaultdict[int, set[str]] = defaultdict(set)
    for tag, _, own in readings:
        cells[tag].update(own.split())
    pooled = {tag: " ".join(sorted(own)) for tag, own in cells.items()}
    merged = {
        (tag, rule, pooled[tag] if (MOOD in own) == (MOOD in pooled[tag]) else own)
        for tag, rule, own in readings
    }
    return tuple(sorted(merged, key=lambda each: (each[0], MOOD in each[2], each)))


def _stored_readings(model: Morphology) -> Iterator[tuple[int, tuple[Reading, ...]]]:
    if dictionary := model.dictionary:
        tensors = {name: array.tolist() for name, array in model.part("dictionary").items()}
        rows = [  # an older dictionary has no column for the analysis
            (tag, dictionary.rules[rule], dictionary.analyses[rest[0]][1] if rest else "")
            for tag, rule, *rest in tensors["readings"]
        ]
        lists = [tuple(rows[start:end]) for start, end in pairwise(tensors["starts"])]
        yield from zip(tensors["keys"], map(lists.__getitem__, tensors["paradigms"]), strict=True)


def narrow_tensor(numbers: Any) -> Array:
    """In 16 bits, if they fit."""
    array = np.array(numbers, np.int32)
    return array.astype(np.uint16) if array.max(initial=0) < 1 << 16 else array


def json_tensor(value: Any) -> Array:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return np.frombuffer(text.encode(), np.uint8)
