"""The tables of which word may take which lemma rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from rcnnparse.arrays import Array, Tensors
from rcnnparse.morphology.analyser import LemmaRule
from rcnnparse.morphology.dictionary import Dictionary
from rcnnparse.morphology.hashes import key_of
from rcnnparse.morphology.lemmas import fine_tag, main_tag
from rcnnparse.training.components.dictionary import narrow_tensor
from rcnnparse.training.components.lemma_rules import leaves_a_stem
from rcnnparse.training.components.trusted_lemmas import Use

# A rule is productive if it serves at least one in so many of its tag's forms.
PRODUCTIVE = 2000
# A form seen so often with its tags has shown all that it can be, unless the tree decides that.
SETTLED_COUNT = 20


def lemma_tables(
    rules: Sequence[LemmaRule],
    words: Counter[tuple[Use, int, int, int]],
    dictionary: Dictionary | None,
    dictionary_uses: Counter[tuple[int, LemmaRule]],
    old: Tensors,
) -> dict[str, Array]:
    """For the `Lemmatiser`, from each word with its two tags and its rule, or -1.

    `dictionary_uses` counts the dictionary's forms by UPOS and rule.
    """
    found: defaultdict[tuple[str, int, int], set[int]] = defaultdict(set)
    served: defaultdict[tuple[int, int], set[str]] = defaultdict(set)
    lemmas = set(old["lemmas"].tolist() if old else ())
    common = set()
    for (use, upos, xpos, rule), count in words.items():
        form, tag = use.form.lower(), main_tag(upos, xpos)
        if rule >= 0:
            found[form, upos, xpos].add(rule)
            if count >= SETTLED_COUNT:
                common.add((form, upos, xpos))
            lemmas.add(key_of(use.lemma.lower(), tag))
            if not use.is_respelt and leaves_a_stem(rules[rule], form):
                served[tag, rule].add(form)
    opened = _productive(rules, served, dictionary_uses)
    opened.update(map(tuple, old["open"].tolist()) if old else ())
    return {
        **flattened(_lexicon(rules, found, common, dictionary, grouped(old))),
        "lemmas": np.array(sorted(lemmas), np.uint32),
        "open": table_of(opened, 2),
        "usual": _usual_upos(found, old.get("usual", ())),
    }


def _usual_upos(words: Iterable[tuple[str, int, int]], old: Iterable[int]) -> Array:
    """For each XPOS, the UPOS that most of its forms have, or -1."""
    counts = Counter((xpos, upos) for _, upos, xpos in words if xpos)
    usual = dict(pair for pair, _ in reversed(counts.most_common())) | dict(enumerate(old))
    return np.array([usual.get(xpos, -1) for xpos in range(max(usual, default=0) + 1)], np.int32)


def _lexicon(
    rules: Sequence[LemmaRule],
    found: dict[tuple[str, int, int], set[int]],
    common: set[tuple[str, int, int]],
    dictionary: Dictionary | None,
    old: dict[int, set[int]],
) -> dict[int, set[int]]:
    """A form is listed with its main tag, and also with both if that leaves it fewer rules, or if
    it is so common that the second look-up is worth saving."""

    def merged(new: set[int], before: set[int]) -> set[int]:
        return before if new <= before else new  # a rule that the form never had is a correction

    by_main: defaultdict[int, set[int]] = defaultdict(set)
    for (form, upos, xpos), own in found.items():
        by_main[key_of(form, main_tag(upos, xpos))] |= own
    lexicon = old | {key: merged(own, old.get(key, set())) for key, own in by_main.items()}
    for (form, upos, xpos), own in found.items():
        main, fine = key_of(form, main_tag(upos, xpos)), key_of(form, fine_tag(upos, xpos))
        listed = merged(own, old.get(fine) or old.get(main, set()))
        offered = {rules[rule] for rule in lexicon[main]}
        readings = dictionary.readings_of(form) if dictionary else ()
        offered.update(rule for tag, rule, _ in readings if tag == upos)
        narrows = offered != {rules[rule] for rule in listed}
        if narrows or fine in old or (form, upos, xpos) in common:
            lexicon[fine] = listed
    return lexicon


def _productive(
    rules: Sequence[LemmaRule],
    served: dict[tuple[int, int], set[str]],
    dictionary_uses: Counter[tuple[int, LemmaRule]],
) -> set[tuple[int, int]]:
    """The more words are known, the surer it is that a new one is regular."""
    counts = {
        (tag, rule): max(len(forms), dictionary_uses[tag, rules[rule]])
        for (tag, rule), forms in served.items()
    }
    totals: Counter[int] = Counter()
    for (tag, _), count in counts.items():
        totals[tag] += count
    # A rule that only adds, as from "swam" to "swamt", fits every word, so one use is too few.
    return {
        (tag, rule)
        for (tag, rule), count in counts.items()
        if count * PRODUCTIVE >= totals[tag] and (count > 1 or not _only_adds(rules[rule]))
    }


def _only_adds(rule: LemmaRule) -> bool:
    cut_start, add_start, cut_end, add_end, _ = rule
    return bool(add_start or add_end) and not (cut_start or cut_end)


def table_of(rows: Iterable[tuple[int, ...]], width: int) -> Array:
    return np.array(sorted(rows), np.int32).reshape(-1, width)


def grouped(tensors: Tensors) -> dict[int, set[int]]:
    groups: dict[int, set[int]] = {}
    if "keys" in tensors:
        for key, value in zip(tensors["keys"].tolist(), tensors["known"].tolist(), strict=True):
            groups.setdefault(key, set()).add(value)
    return groups


def flattened(groups: dict[int, set[int]]) -> dict[str, Array]:
    pairs = sorted((key, value) for key, values in groups.items() for value in values)
    keys, values = np.array(pairs, np.int64).reshape(-1, 2).T
    return {"keys": keys.astype(np.uint32), "known": narrow_tensor(values)}
