"""What a change did to each word, so that nothing happens unseen."""

from collections.abc import Sequence
from itertools import product

from rcnnparse.review.fields import Draft, column, isolated
from rcnnparse.sentence import PINS, Sentence

Was = dict[int, dict[str, str]]  # by word and field, the old value as it is shown

_TITLES = {"upos": "UPOS", "xpos": "XPOS", "feats": "features"}


def differences(draft: Draft) -> Was:
    """A fresh word had no tags."""
    was: Was = {}
    for (sentence, numbers), field in product(draft.origins, PINS):
        new = column(draft.sentence, field)
        for old, cell in enumerate(column(sentence, field), 1):
            word = numbers.get(old)
            same = str(numbers.get(int(cell))) if field == "head" else cell
            if word and word not in draft.fresh and same != new[word - 1]:
                was.setdefault(word, {})[field] = _shown(sentence, old, field)
    return dict(sorted(was.items()))


def between(before: Sentence, after: Sentence) -> Was:
    """Nothing if the words themselves differ."""
    return differences(Draft.of(before, after)) if before.tokens == after.tokens else {}


def listed(was: Was, after: Sentence) -> list[str]:
    """A phrase for each word."""
    phrases = []
    for word, fields in was.items():
        changes = (
            f"{_TITLES.get(field, field)} {old} → {_shown(after, word, field)}"
            for field, old in fields.items()
        )
        phrases += [f"{_name(after, word)}: {', '.join(changes)}"] * bool(fields)
    return phrases


def fresh_words(draft: Draft) -> list[str]:
    phrases = []
    for word in sorted(draft.fresh):
        head, *cells = (_shown(draft.sentence, word, field) for field in PINS)
        values = " ".join(cell for cell in cells if cell != isolated("_"))
        phrases.append(f"{_name(draft.sentence, word)}: head {head}, {values}")
    return phrases


def in_graph(old: Sentence, new: Sentence) -> list[str]:
    """For the nodes whose enhanced edges have changed."""
    names = [_name(new, word) for word in range(1, len(new) + 1)]
    rows = [*zip(names, old.deps, new.deps, strict=False)]
    rows += ((a.id, a.deps, b.deps) for a, b in zip(old.empty_nodes, new.empty_nodes, strict=True))
    return [f"{name}: {was} → {cell}" for name, was, cell in rows if was != cell]


def note(title: str, phrases: Sequence[str]) -> list[str]:
    return [f"{title}: {'; '.join(phrases)}."] if phrases else []


def _shown(sentence: Sentence, word: int, field: str) -> str:
    cell = column(sentence, field)[word - 1]
    return _name(sentence, int(cell)) if field == "head" else isolated(cell)


def _name(sentence: Sentence, word: int) -> str:
    return f"{word} {isolated(sentence.tokens[word - 1])}" if word else "0 root"
