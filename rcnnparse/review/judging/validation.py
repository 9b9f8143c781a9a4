"""Asks UD's own validator what is wrong with a sentence."""

from argparse import Namespace
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import udtools.validator
from udtools.state import State

from rcnnparse.review.fields import named
from rcnnparse.sentence import Sentence

_ADDED_ON_SAVING = ["missing-sent-id", "missing-text"]
_UNIVERSAL_LEVEL, _LANGUAGE_LEVEL = 3, 5


class Fault(NamedTuple):
    word: int  # or 0, if none is named
    test: str  # the validator's name for the rule
    message: str


class Validator:
    """`sample` is of the file's sentences. Threads may share it."""

    def __init__(self, language: str | None, sample: Sequence[Sentence]) -> None:
        self._validator = _validator_for(language)
        self._has_features = any(cell != "_" for each in sample for cell in each.feats)

    def faults(self, sentence: Sentence) -> list[Fault]:
        state = State()
        state.seen_morpho_feature = self._has_features  # which makes some features required
        lines = [_ten_columns(line) for line in sentence.to_conllu().split("\n")[:-1]]
        faults = []
        try:
            self._validator.validate_sentence(lines, state)
        except Exception as error:  # such as on a root labelled goeswith; the review must go on
            faults.append(Fault(0, "crash", f"The validator fails here with {error!r}."))
        for incident in state.error_tracker:
            word = int(incident.nodeid) if str(incident.nodeid).isdecimal() else 0
            place = f"{named(sentence, word)}: " if word else ""
            faults.append(Fault(word, incident.testid, f"{place}{incident.message.rstrip('.')}."))
        return list(dict.fromkeys(faults))


@cache  # its tables take a good part of a second to build
def _validator_for(language: str | None) -> udtools.validator.Validator:
    options = Namespace(no_warnings=True, exclude=_ADDED_ON_SAVING)
    validator = udtools.validator.Validator(language, args=options, output=None)
    validator.level = _LANGUAGE_LEVEL if language in validator.data.feats else _UNIVERSAL_LEVEL
    return validator


def _ten_columns(line: str) -> str:
    return line if line.startswith("#") else "\t".join(line.split("\t")[:10])
