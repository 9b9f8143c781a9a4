"""Trains a speller, for a treebank whose lemmas list morphemes or the parts of compounds."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from itertools import starmap
from typing import NamedTuple

import numpy as np

from rcnnparse.arrays import Array, Tensors
from rcnnparse.decoders.weights import Weights, gap_coded
from rcnnparse.morphology.analyser import speller_of
from rcnnparse.morphology.hashes import key_of
from rcnnparse.morphology.speller import JOINER, Speller
from rcnnparse.personal import is_personal
from rcnnparse.training.components.dictionary import json_tensor

EPOCHS = 8
BITS, MOST_WEIGHTS = 21, 500_000
_LONGEST_REPLACEMENT = 8
_REACH = 16  # the letters of a long morpheme
_UNIT = re.compile(r"[^+]\+?")


class Spelling(NamedTuple):
    form: str
    lemma: str
    upos: int


def lists_morphemes(words: Collection[Spelling]) -> bool:
    return 4 * sum(JOINER in word.lemma and JOINER not in word.form for word in words) > len(words)


def aligned(form: str, lemma: str) -> list[str]:
    """The part of the lemma that each letter stands for."""
    units = _UNIT.findall(lemma)
    bare = "".join(unit[0] for unit in units)
    if bare == form:
        return units
    outputs = [""] * len(form)
    for _, start, end, first, last in SequenceMatcher(None, form, bare, False).get_opcodes():
        for step, unit in enumerate(units[first:last]):
            outputs[max(min(start + step, end - 1), 0)] += unit
    return outputs


def speller_tensors(
    treebank: Iterable[Spelling],
    dictionary: Iterable[Spelling],
    old: Tensors,
    seed: int,
    morphemes: Iterable[str] = (),
) -> dict[str, Array]:
    """It learns from the dictionary's words too: once from each, and more from irregular ones.

    `morphemes` are further ones for it to know.
    """
    sources = [_usable(treebank), _usable(dictionary)]
    known = json.loads(old["replacements"].tobytes()) if old else []
    uses = Counter(pair for words in sources for pairs in words.values() for pair in pairs)
    classes = {(letter, output): 2 + number for number, (letter, output) in enumerate(known)}

    def class_of(letter: str, output: str) -> int:
        if output in (letter, letter + JOINER):
            return len(output) - 1
        return classes.setdefault((letter, output), 2 + len(classes))

    def is_general(letter: str, output: str) -> bool:
        """A replacement that just one word has is most often a slip of annotation."""
        is_known = output in (letter, letter + JOINER) or (letter, output) in classes
        return is_known or uses[letter, output] > 1

    examples = [
        [
            (word, list(starmap(class_of, pairs)), _morphemes(word.lemma), source)
            for word, pairs in words.items()
            if all(starmap(is_general, pairs))
        ]
        for source, words in enumerate(sources)
    ]
    lemmas, listed = ([word.lemma for word in words] for words in sources)
    tensors = _morpheme_counts([lemmas, [*listed, *morphemes]], old)
    tensors["replacements"] = json_tensor(list(classes))
    tensors["reach"] = old.get("reach", np.array([6 if old else _REACH], np.int32))
    weights = Weights(BITS, 2 + len(classes))
    if old:
        table = speller_of(old).weights.table
        weights.table[: len(table)] = table
    speller, rng = Speller(tensors, weights), np.random.default_rng(seed)
    irregular = [example for example in examples[1] if max(example[1]) > 1]
    for epoch in range(EPOCHS):
        turn = examples[0] + irregular[epoch % 2 :: 2] + examples[1][epoch::EPOCHS]
        for number in rng.permutation(len(turn)).tolist():
            word, *rest = turn[number]
            speller.learn(word.form, word.upos, *rest)
    gaps, values = gap_coded(weights.averaged(MOST_WEIGHTS).table)
    shape = np.array([BITS, weights.classes], np.int32)
    return {**tensors, "shape": shape, "gaps": gaps, "values": values}


def _usable(words: Iterable[Spelling]) -> dict[Spelling, list[tuple[str, str]]]:
    """With each letter's part of the lemma."""
    usable = {}
    for word in dict.fromkeys(words):
        if not any(map(is_personal, word[:2])) or word.form == word.lemma.replace(JOINER, ""):
            outputs = aligned(word.form, word.lemma)
            is_whole = "".join(outputs) == word.lemma and JOINER not in word.form
            if is_whole and max(map(len, outputs)) <= _LONGEST_REPLACEMENT:
                usable[word] = list(zip(word.form, outputs, strict=True))
    return usable


def _morphemes(lemma: str) -> list[int]:
    return sorted(set(map(key_of, lemma.split(JOINER))))


def _morpheme_counts(sources: Iterable[Iterable[str]], old: Tensors) -> dict[str, Array]:
    """In how many distinct lemmas of each source each morpheme stands."""
    counts = [
        Counter(key for lemma in set(lemmas) for key in _morphemes(lemma)) for lemmas in sources
    ]
    for column, counter in enumerate(counts if old else ()):
        before = zip(old["keys"].tolist(), old["counts"][:, column].tolist(), strict=True)
        counter |= Counter(dict(before))
    keys = sorted(set().union(*counts))
    table = np.array([[counter[key] for counter in counts] for key in keys]).clip(max=255)
    return {"keys": np.array(keys, np.uint32), "counts": table.astype(np.uint8)}
