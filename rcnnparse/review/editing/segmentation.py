"""Splits and joins words and sentences. The text is never changed, only how it is cut."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rcnnparse.errors import InputError
from rcnnparse.review.editing import comments, enhanced, misc
from rcnnparse.review.fields import (
    ARC,
    TAGS,
    Draft,
    Numbers,
    heads_of,
    named,
    path_up,
    pinned,
    put,
    with_cells,
    without_arc,
)
from rcnnparse.sentence import (
    COLUMN_OF,
    Multiword,
    Sentence,
    excerpt,
    is_spaced,
    misc_items,
    misc_of,
)

_COLUMNS = ("tokens", *COLUMN_OF.values(), "misc")
_NEW_PARAGRAPH = "NewPar=Yes"


def split_word(
    sentence: Sentence, word: int, forms: Sequence[str], multiword: bool, main: int = 0
) -> Draft:
    """Into tokens that spell it, or into any words of one multiword token, as "do" = "de o".

    Part `main`, counting from 0, takes over the word's arc and its dependents.
    """
    if len(forms) < 2:
        raise InputError("Put a space where the word is to be split.")
    form, cell = sentence.tokens[word - 1], _unmarked(sentence)[word - 1]
    token = _token_over(sentence, word)
    if token is None and not multiword:
        return _spliced(sentence, word, word, forms, misc.split(form, cell, forms), main)
    if token is None and len(form.split()) > 1:
        raise InputError(f"{excerpt(form)} holds a space, which no multiword token may.")
    of_word = misc_of(item for item in misc_items(cell) if not item.startswith(misc.OF_TOKENS))
    draft = _spliced(sentence, word, word, forms, [of_word, *"_" * (len(forms) - 1)], main)
    if token:
        return draft
    of_token = misc_of(item for item in misc_items(cell) if item.startswith(misc.OF_TOKENS))
    tokens = *draft.sentence.multiword, Multiword(word, word + len(forms) - 1, form, misc=of_token)
    return draft._replace(sentence=replace(draft.sentence, multiword=tuple(sorted(tokens))))


def join_words(sentence: Sentence, word: int) -> Draft:
    """A word and the next. The one nearer the root gives the arc."""
    if word == len(sentence):
        raise InputError(f"{named(sentence, word)} is the last word of its sentence.")
    token, other = _token_over(sentence, word), _token_over(sentence, word + 1)
    if token != other and (apart := token or other):
        raise InputError(f"First join the words of the multiword token {excerpt(apart.form)}.")
    cells = _unmarked(sentence)[word - 1 : word + 1]
    if token and token.last == token.first + 1:
        sentence = replace(sentence, multiword=tuple(t for t in sentence.multiword if t != token))
        form, cell = token.form, misc.joined(*cells, token.misc)
    else:
        space = " " * (token is None and is_spaced(cells[0]))
        form, cell = space.join(sentence.tokens[word - 1 : word + 1]), misc.joined(*cells)
    return _spliced(sentence, word, word + 1, [form], [cell], 0)


def split_sentence(sentence: Sentence, word: int) -> list[Draft]:
    """`word` starts the second sentence, which has no sent_id yet."""
    if word == 1:
        raise InputError(f"{named(sentence, 1)} starts its sentence already.")
    if (token := _token_over(sentence, word)) and token.first < word:
        raise InputError(f"A sentence cannot start inside the token {excerpt(token.form)}.")
    drafts = _part(sentence, range(1, word)), _part(sentence, range(word, len(sentence) + 1))
    first, second = (draft.sentence for draft in drafts)
    items = misc_items(second.surface_tokens()[0].misc)
    second = _with_opening_misc(second, [item for item in items if item != _NEW_PARAGRAPH])
    halves = comments.split(sentence, first, second, _NEW_PARAGRAPH in items)
    return [draft._replace(sentence=half) for draft, half in zip(drafts, halves, strict=True)]


def join_sentences(first: Sentence, second: Sentence) -> Draft:
    """Either root may have to give way, so neither keeps its arc."""
    joined_comments = comments.joined(first, second)
    if comments.starts_paragraph(second):
        items = misc_items(second.surface_tokens()[0].misc)
        second = _with_opening_misc(second, [*items, _NEW_PARAGRAPH])
    shifted = {0: 0} | {old: old + len(first) for old in range(1, len(second) + 1)}
    later = _renumbered(second, shifted, first)
    names = (*_COLUMNS, "multiword", "empty_nodes")
    columns: dict[str, Any] = {name: getattr(first, name) + getattr(later, name) for name in names}
    whole = replace(
        first,
        **columns,
        comments=joined_comments,
        deps=_deps(first) + _deps(later) if first.deps or later.deps else (),
        further=tuple(a + b for a, b in zip(first.further, later.further, strict=True)),
    )
    for word, head in enumerate(whole.head_cells, 1):
        if head == "0":
            whole = without_arc(whole, word)
    return Draft(whole, [*Draft.of(first, first).origins, (second, shifted)])


def _spliced(
    sentence: Sentence, first: int, last: int, forms: Sequence[str], cells: Sequence[str], main: int
) -> Draft:
    """New words in place of `first` to `last`, whose arcs go to the one that `main` names."""
    heads, old = heads_of(sentence), range(1, len(sentence) + 1)
    upper = min(first, last, key=lambda word: len(path_up(heads, word)))
    growth, heir = len(forms) - (last - first + 1), first + main
    numbers = {w: w if w < first else w + growth if w > last else heir for w in (0, *old)}
    sources = [*old[: first - 1], *[upper] * len(forms), *old[last:]]
    new = _rows(_renumbered(sentence, numbers), sources)
    fresh = range(first, first + len(forms))
    for word, form, cell in zip(fresh, forms, cells, strict=True):
        cell = misc.renumbered(cell, numbers)
        new = replace(new, tokens=put(new.tokens, word, form), misc=put(new.misc, word, cell))
        new = with_cells(new, word, **dict.fromkeys(TAGS, "_"))
        if word != heir:
            further = tuple(put(each, word, "_") for each in new.further)
            deps = new.deps and put(new.deps, word, "_")
            new = replace(without_arc(new, word), deps=deps, further=further)
    tokens = (
        token._replace(
            first=token.first + growth * (token.first > last),
            last=token.last + growth * (token.last >= last),
        )
        for token in sentence.multiword
    )
    new = pinned(new, heir, sentence.pins()[upper - 1] & ARC)
    return Draft(replace(new, multiword=tuple(tokens)), [(sentence, numbers)], frozenset(fresh))


def _part(sentence: Sentence, words: range) -> Draft:
    numbers = {0: 0} | {old: new for new, old in enumerate(words, 1)}
    return Draft(_rows(_renumbered(sentence, numbers), words), [(sentence, numbers)])


def _renumbered(sentence: Sentence, numbers: Numbers, earlier: Sentence | None = None) -> Sentence:
    """With the new numbers wherever it names a word. A word whose head has none loses its arc."""
    heads = [numbers.get(head) for head in heads_of(sentence)]
    kept = (token for token in sentence.multiword if token.first in numbers)
    tokens = tuple(t._replace(first=numbers[t.first], last=numbers[t.last]) for t in kept)
    sentence = replace(sentence, head_cells=tuple(map(str, heads)), multiword=tokens)
    for word, head in enumerate(heads, 1):
        if head is None:
            sentence = without_arc(sentence, word)
    return enhanced.renumbered(sentence, numbers, earlier.empty_nodes if earlier else ())


def _rows(sentence: Sentence, words: Sequence[int]) -> Sentence:
    def picked(cells: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(cells[word - 1] for word in words) if cells else ()

    columns: dict[str, Any] = {n: picked(getattr(sentence, n)) for n in (*_COLUMNS, "deps")}
    return replace(sentence, **columns, further=tuple(map(picked, sentence.further)))


def _deps(sentence: Sentence) -> tuple[str, ...]:
    return sentence.deps or ("_",) * len(sentence)


def _unmarked(sentence: Sentence) -> tuple[str, ...]:
    """MISC without pins and confidences."""
    return sentence.with_chances(None, None).with_pins([frozenset()] * len(sentence)).misc


def _token_over(sentence: Sentence, word: int) -> Multiword | None:
    return next((each for each in sentence.multiword if each.first <= word <= each.last), None)


def _with_opening_misc(sentence: Sentence, items: Sequence[str]) -> Sentence:
    if token := _token_over(sentence, 1):
        tokens = put(sentence.multiword, 1, token._replace(misc=misc_of(items)))
        return replace(sentence, multiword=tokens)
    return replace(sentence, misc=put(sentence.misc, 1, misc_of(items)))
