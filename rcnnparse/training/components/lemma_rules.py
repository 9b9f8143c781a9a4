"""Finds the rule that turns a form into its lemma."""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import islice, takewhile
from operator import eq

from rcnnparse.morphology.analyser import LemmaRule, spells_personal
from rcnnparse.morphology.lemmas import Case, Rule

KEEP_FORM: LemmaRule = ("", "", "", "", int(Case.KEEP))
NO_LEMMA: LemmaRule = ("", "", "", "", int(Case.BLANK))
_UNGROUP: LemmaRule = ("", "", "", "", int(Case.NUMBER))
_LOWER = int(Case.LOWER)
_FULL_NAME = re.compile(r"\w\w\W*[ A-ZÀ-ÞА-Я]\w\w").search
# Those that depend least on the form's own capitals come first.
_CASES = Case.LOWER, Case.NAME, Case.UPPER, Case.KEEP


def rules_for(form: str, lemma: str) -> list[LemmaRule]:
    """The rules worth having for this pair: one for its ending alone, and one for both ends.

    "gemacht" shares no start with "machen". But "went" shares "n" with "gone" only by chance.
    """
    lowered, target = form.lower(), lemma.lower()
    stem = sum(takewhile(bool, map(eq, lowered, target)))
    shares_little = 2 * stem < min(len(lowered), len(target))
    if not shares_little and form == lowered and lemma == target and (form + lemma).isalpha():
        return [("", "", form[stem:], lemma[stem:], _LOWER)]  # as for most of a dictionary
    if lemma == "_" != form:
        return [NO_LEMMA]
    if form != lemma == Rule(*_UNGROUP).apply(form, form):
        return [_UNGROUP]
    edits = [("", "", lowered[stem:], target[stem:])]
    if shares_little:
        at, to, size = SequenceMatcher(None, lowered, target, False).find_longest_match()
        if size > stem:
            edits.append((lowered[:at], target[:to], lowered[at + size :], target[to + size :]))
    found: list[LemmaRule] = []
    for edit in edits:
        rules = ((*edit, int(case)) for case in _CASES)
        found += islice((rule for rule in rules if Rule(*rule).apply(form, lowered) == lemma), 1)
    return found or [("", "", lowered, lemma, int(Case.KEEP))]


def best_rules(pairs: Iterable[tuple[str, str]]) -> dict[tuple[str, str], LemmaRule]:
    """For each distinct form and lemma, the one of its rules that most other pairs can use."""
    candidates = {pair: rules_for(*pair) for pair in dict.fromkeys(pairs)}
    uses = Counter(rule for rules in candidates.values() for rule in rules)
    return {pair: max(rules, key=uses.__getitem__) for pair, rules in candidates.items()}


def may_be_stored(rule: LemmaRule, upos: str | None) -> bool:
    """Not if it spells a personal detail, or a name of several parts."""
    return not (spells_personal(rule) or (upos == "PROPN" and any(map(_FULL_NAME, rule[:4]))))


def leaves_a_stem(rule: LemmaRule, lowered: str) -> bool:
    """If not, as from "was" to "be", the rule says nothing about other words."""
    cut_start, _, cut_end, _, _ = rule
    return len(cut_start) + len(cut_end) < len(lowered)
