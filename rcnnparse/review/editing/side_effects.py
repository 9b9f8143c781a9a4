"""What a change did to each word, so that nothing happens unseen."""

from collections.abc import Sequence
from itertools import accumulate

from rcnnparse.review.fields import Draft, column, isolated
from rcnnparse.sentence import PINS, Sentence

Was = dict[int, dict[str, str]]  # by word and field, the old value as it is shown

_TITLES = {"head": "head", "label": "label", "lemma": "lemma", "feats": "features"}


def differences(before: Sequence[Sentence], draft: Draft, after: Sentence) -> Was:
    """`draft` tells which old word each of `after` is. A fresh word had no tags."""
    was: Was = {}
    for sentence, start in zip(before, accumulate(map(len, before), initial=0), strict=False):
        for field in PINS:
            new = column(after, field)
            for old, cell in enumerate(column(sentence, field), 1):
                word = draft.numbers.get(start + old)
                if word is None or word in draft.fresh:
                    continue
                same = (
                    str(draft.numbers.get(int(cell) and start + int(cell)))
                    if field == "head"
                    else cell
                )
                if same != new[word - 1]:
                    was.setdefault(word, {})[field] = _shown(sentence, field, cell)
    return dict(sorted(was.items()))


def between(before: Sentence, after: Sentence) -> Was:
    """Nothing if the words themselves differ."""
    return differences([before], Draft.of(before), after) if before.tokens == after.tokens else {}


def listed(was: Was, after: Sentence) -> list[str]:
    """A phrase for each word."""
    phrases = []
    for word, fields in was.items():
        changes = (
            f"{_TITLES.get(field, field.upper())} {old} → "
            + _shown(after, field, column(after, field)[word - 1])
            for field, old in fields.items()
        )
        phrases += [f"{_shown(after, 'head', str(word))}: {', '.join(changes)}"] * bool(fields)
    return phrases


def fresh_words(draft: Draft, after: Sentence) -> list[str]:
    phrases = []
    for word in sorted(draft.fresh):
        head, *cells = (_shown(after, field, column(after, field)[word - 1]) for field in PINS)
        values = " ".join(cell for cell in cells if cell != isolated("_"))
        phrases.append(f"{_shown(after, 'head', str(word))}: head {head}, {values}")
    return phrases


def in_graph(draft: Draft, after: Sentence) -> list[str]:
    """For the nodes whose enhanced edges have changed."""
    old = draft.sentence
    names = [_shown(after, "head", str(word)) for word in range(1, len(after) + 1)]
    rows = [*zip(names, old.deps, after.deps, strict=False)]
    rows += (
        (a.id, a.deps, b.deps) for a, b in zip(old.empty_nodes, after.empty_nodes, strict=True)
    )
    return [f"{name}: {was} → {cell}" for name, was, cell in rows if was != cell]


def note(title: str, phrases: Sequence[str]) -> list[str]:
    return [f"{title}: {'; '.join(phrases)}."] if phrases else []


def _shown(sentence: Sentence, field: str, cell: str) -> str:
    if field != "head":
        return isolated(cell)
    return f"{cell} {isolated(sentence.tokens[int(cell) - 1])}" if int(cell) else "0 root"
