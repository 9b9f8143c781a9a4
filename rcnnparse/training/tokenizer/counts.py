"""What is learnt from a treebank by counting: where cuts fall, multiword edits and line cues."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.lang.loader import lists
from rcnnparse.personal import is_personal
from rcnnparse.text.tokenization import segmenter, whole_tokens
from rcnnparse.text.tokenization.classifier import Evidence
from rcnnparse.text.tokenization.multiword_rules import MultiwordRules
from rcnnparse.text.tokenization.multiwords import Expander, lowered
from rcnnparse.text.tokenization.tokens import Tokens
from rcnnparse.training.tokenizer.corpus import Written
from rcnnparse.training.tokenizer.fitting import tallied

_RARE = 0.002  # a break of habit that is rarer is taken for noise
_SURE = 50  # times that a letter must be seen, never cut, to be trusted
_MOST_EDITS = 300
_MOST_CUES = 300
_LONGEST_EDIT = 10

Edits = dict[str, list[str]]


def joins_in_doubt(texts: Iterable[Tokens]) -> Array:
    """For an `Atomiser`: the pairs of classes that are in doubt, and the letters that never are."""
    pairs, letters = Evidence(), Evidence()
    for text in texts:
        segmenter.observe_pairs(text, pairs, letters)
    keys, seen, broken = _counted(pairs)
    in_doubt = keys[(broken > _RARE * seen) & (broken > 1)]
    if not len(in_doubt):
        return in_doubt
    keys, seen, cut = _counted(letters)
    return np.union1d(in_doubt, keys[(seen >= _SURE) & (cut <= _RARE * seen)])


def _counted(evidence: Evidence) -> tuple[Array, Array, Array]:
    events = evidence.arrays()
    keys = np.unique(events[0])
    seen, came_true, _ = tallied(keys, *events)
    return keys, seen, came_true


def kept_whole(passages: Sequence[Tokens], language: str | None) -> list[str]:
    """The names of the patterns whose matches the treebank makes one token."""
    names = []
    for name in (*whole_tokens.PATTERNS, "listed"):
        find = whole_tokens.finder([name], language)
        agreement: Counter[bool] = Counter()
        for passage in passages:
            if found := [match.span() for match in find(passage.text)]:
                agreement.update(map(set(passage.spans()).__contains__, found))
        benefit_of_doubt = 3 if name in whole_tokens.USUAL else -3
        if agreement[True] + benefit_of_doubt > 2 * agreement[False]:
            names.append(name)
    return names


def follows_rules(gold: Sequence[Tokens], language: str | None) -> bool:
    """Whether the treebank splits multiword tokens as the language's rules do."""
    if not (lists(language, "tokenizer")["multiwords"] and any(text.words for text in gold)):
        return False
    rules = MultiwordRules(language)
    agreement = Counter(
        len(words) == (len(text.words.get(start, ())) or 1)
        for text in gold
        for start, words in rules.decisions(text)
    )
    return agreement[True] >= 2 * agreement[False]


def multiword_edits(passages: Iterable[Tokens], generalises: bool) -> dict[str, Edits] | None:
    """What an `Expander` needs, if there are any multiword tokens. It may know only those seen."""
    analyses = sorted(
        {
            (lowered(passage.text[start:end]), lowered("\t".join(passage.words[start])))
            for passage in passages
            for start, end in passage.spans()
            if start in passage.words and all(passage.words[start])
        }
    )
    analyses = [pair for pair in analyses if not any(map(is_personal, pair))]
    if not analyses:
        return None
    fronts: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    backs: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for form, analysis in analyses:
        start, at, size = SequenceMatcher(None, form, analysis, False).find_longest_match()
        if size >= 2 and generalises:
            stem = form[start : start + size]
            fronts[form[:start], analysis[:at]].add(stem)
            backs[form[start + size :], analysis[at + size :]].add(stem)
    rules = {"listed": {}, "fronts": _general(fronts), "backs": _general(backs)}
    expander = Expander(rules)
    for form, analysis in analyses:
        if not expander.derives(form, analysis):
            rules["listed"].setdefault(form, []).append(analysis)
    return rules


def _general(stems: dict[tuple[str, str], set[str]]) -> Edits:
    """The edits that are likely to serve other stems too."""
    edits: Edits = {}
    for surface, output in sorted(stems, key=lambda edit: -len(stems[edit]))[:_MOST_EDITS]:
        seen = stems[surface, output]
        is_general = len(seen) > 1 or (len(surface) > 1 and len(min(seen)) > 3)
        if 0 < len(surface) <= _LONGEST_EDIT and is_general:
            edits.setdefault(surface, []).append(output)
    return edits


def line_cues(sentences: Sequence[Written]) -> dict[str, Any]:
    """The lists of `Cues`."""
    inner: Counter[str] = Counter()  # chunks with a full stop, by whether they end their sentence
    final: Counter[str] = Counter()
    seen: Counter[str] = Counter()
    first: Counter[str] = Counter()
    last: Counter[str] = Counter()
    for sentence in sentences:
        text = "".join(token.form + " " * token.spaced for token in sentence.tokens)
        chunks = text.split()
        for index, chunk in enumerate(chunks, 1):
            if chunk[-1] == "." and 1 < len(chunk) < 12 and chunk[-2].isalnum():
                word = re.sub(r"\d", "0", chunk[:-1].lower()).lstrip('("“«')
                if not is_personal(chunk):
                    (final if index == len(chunks) else inner)[word] += 1
        words = [token.form for token in sentence.tokens if token.form.isalpha()]
        seen.update(words)
        first.update(words[:1])
        last.update(words[-1:])
    abbreviations = [word for word, count in inner.most_common() if 2 * count > final[word]]
    titles = [word for word in abbreviations if inner[word] > 2 and not final[word]]
    common = [(word, count) for word, count in seen.most_common() if count >= 5]
    starters = [word for word, count in common if word.istitle() and first[word] >= 0.9 * count]
    dangling = [word for word, count in common if count >= 100 and last[word] < 0.002 * count]
    return {
        "abbreviations": abbreviations[:_MOST_CUES],
        "titles": titles[:_MOST_CUES],
        "starters": starters[:_MOST_CUES],
        "dangling": [word for word in dangling if not word.istitle()][:_MOST_CUES],
    }


def has_stops(sentences: Sequence[Written]) -> bool:
    """Whether an abbreviation within a sentence and its full stop are mostly one token."""
    votes = 0
    for sentence in sentences:
        for token, following in pairwise(sentence.tokens[:-2]):
            votes += token.form[-1] == "." and token.form[:-1].isalpha()
            votes -= following.form == "." and token.form.isalpha() and not token.spaced
    return votes >= 0
