"""Splits and joins words and sentences. The text is never changed, only how it is cut."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rcnnparse.errors import InputError
from rcnnparse.formats.keyed import comment_key, with_comment, without_comments
from rcnnparse.review.annotation import (
    NO_HEAD,
    Annotation,
    Word,
    misc_items,
    misc_of,
)
from rcnnparse.sentence import Multiword, excerpt, is_spaced

_AFTER = ("SpaceAfter=", "SpacesAfter=")
_OF_TOKENS = (*_AFTER, "SpacesBefore=", "NewPar=", "TokenRange=")  # not of a token's words
_RANGE = re.compile(r"(?:^|\|)TokenRange=([0-9]+):([0-9]+)")
_NEW_PARAGRAPH = "NewPar=Yes"


def split_word(
    annotation: Annotation, number: int, forms: Sequence[str], multiword: bool
) -> Annotation:
    """Into tokens that spell it, or into any words of one multiword token, as "do" = "de o"."""
    if len(forms) < 2:
        raise InputError("Put a space where the word is to be split.")
    word, token = annotation.words[number - 1], annotation.token_over(number)
    if token is None and not multiword:
        return _spliced(annotation, number, number, _tokens_of(word, forms))
    items = misc_items(word.misc)
    parts = [Word(form) for form in forms]
    parts[0] = parts[0]._replace(misc=misc_of(i for i in items if not i.startswith(_OF_TOKENS)))
    split = _spliced(annotation, number, number, parts)
    if token:
        return split
    misc = misc_of(item for item in items if item.startswith(_OF_TOKENS))
    token = Multiword(number, number + len(forms) - 1, word.form, misc=misc)
    return replace(split, multiword=tuple(sorted([*split.multiword, token])))


def join_words(annotation: Annotation, number: int) -> Annotation:
    """A word and the next."""
    if number == len(annotation):
        raise InputError(f"{annotation.named(number)} is the last word of its sentence.")
    first, second = annotation.words[number - 1 : number + 1]
    token, other = annotation.token_over(number), annotation.token_over(number + 1)
    if token != other and (apart := token or other):
        raise InputError(f"First join the words of the multiword token {excerpt(apart.form)}.")
    if token and token.last == token.first + 1:
        rest = tuple(each for each in annotation.multiword if each != token)
        annotation = replace(annotation, multiword=rest)
        joined = Word(token.form, misc=_joined_misc(first.misc, second.misc, token.misc))
    else:
        space = " " * (token is None and is_spaced(first.misc))
        joined = Word(first.form + space + second.form, misc=_joined_misc(first.misc, second.misc))
    return _spliced(annotation, number, number + 1, [joined])


def split_sentence(annotation: Annotation, number: int) -> list[Annotation]:
    """Word `number` starts the second sentence, which has no sent_id yet."""
    if number == 1:
        raise InputError(f"{annotation.named(1)} starts its sentence already.")
    if (token := annotation.token_over(number)) and token.first < number:
        raise InputError(f"A sentence cannot start inside the token {excerpt(token.form)}.")
    first, second = _part(annotation, 1, number - 1), _part(annotation, number, len(annotation))
    items = misc_items(_opening_misc(second))
    if _NEW_PARAGRAPH in items:
        items.remove(_NEW_PARAGRAPH)
        second = replace(_with_opening_misc(second, misc_of(items)), comments=("# newpar",))
    return [_with_text(replace(first, comments=annotation.comments)), _with_text(second)]


def join_sentences(first: Annotation, second: Annotation) -> Annotation:
    """It keeps the first one's sent_id, and the other comments of both."""
    keys = list(map(comment_key, second.comments))
    if "newdoc" in keys or "newdoc id" in keys:
        raise InputError("The next sentence starts another document.")
    if "newpar" in keys or "newpar id" in keys:
        items = [*misc_items(_opening_misc(second)), _NEW_PARAGRAPH]
        second = _with_opening_misc(second, misc_of(items))
    others = without_comments(second.comments, "sent_id", "text", "newpar", "newpar id")
    comments = (*first.comments, *without_comments(others, "parallel_id"))

    def shifted(part: Annotation, by: int) -> list[Word]:  # either root may have to give way
        return _renumbered(part.words, {old: old + by for old in range(1, len(part) + 1)})

    words = (*shifted(first, 0), *shifted(second, len(first)))
    tokens = (*first.multiword, *(_moved(token, len(first)) for token in second.multiword))
    return _with_text(Annotation(words, comments, tokens, examined=True))


def _tokens_of(word: Word, forms: Sequence[str]) -> list[Word]:
    match = re.fullmatch(r"\s*".join(f"({re.escape(form)})" for form in forms), word.form)
    if not match:
        raise InputError(
            f"{excerpt(' '.join(forms))} does not spell {excerpt(word.form)}, "
            "so these can only be the words of one multiword token."
        )
    items, span = misc_items(word.misc), _RANGE.search(word.misc)
    tokens = []
    for part, form in enumerate(forms, 1):
        own = [i for i in items if part == 1 and not i.startswith((*_AFTER, "TokenRange="))]
        if part == len(forms):
            own += (item for item in items if item.startswith(_AFTER))
        elif match.end(part) == match.start(part + 1):
            own.append("SpaceAfter=No")
        if span and int(span[2]) - int(span[1]) == len(word.form):
            start, end = (int(span[1]) + offset for offset in match.span(part))
            own.append(f"TokenRange={start}:{end}")
        tokens.append(Word(form, misc=misc_of(own)))
    return tokens


def _joined_misc(*cells: str) -> str:
    """The space after it is the last cell's. Of any other attribute, the first value stays."""
    items = [
        item for cell in cells[:-1] for item in misc_items(cell) if not item.startswith(_AFTER)
    ]
    by_name: dict[str, str] = {}
    for item in items + misc_items(cells[-1]):
        by_name.setdefault(item.partition("=")[0], item)
    if spans := _RANGE.findall("|".join(cells)):
        start, end = min(int(span[0]) for span in spans), max(int(span[1]) for span in spans)
        by_name["TokenRange"] = f"TokenRange={start}:{end}"
    return misc_of(by_name.values())


def _spliced(annotation: Annotation, first: int, last: int, new: Sequence[Word]) -> Annotation:
    """`new` in place of the words `first` to `last`. Arcs to and from those are left blank."""
    growth = len(new) - (last - first + 1)
    numbers = {old: old for old in range(first)}
    numbers.update((old, old + growth) for old in range(last + 1, len(annotation) + 1))
    words = _renumbered(annotation.words, numbers)
    words[first - 1 : last] = new
    tokens = (
        token._replace(
            first=token.first + growth * (token.first > last),
            last=token.last + growth * (token.last >= last),
        )
        for token in annotation.multiword
    )
    return Annotation(tuple(words), annotation.comments, tuple(tokens), examined=True)


def _part(annotation: Annotation, first: int, last: int) -> Annotation:
    numbers = {0: 0} | {old: old - first + 1 for old in range(first, last + 1)}
    words = _renumbered(annotation.words[first - 1 : last], numbers)
    tokens = (_moved(t, 1 - first) for t in annotation.multiword if first <= t.first <= last)
    return Annotation(tuple(words), (), tuple(tokens), examined=True)


def _renumbered(words: Sequence[Word], numbers: Mapping[int, int]) -> list[Word]:
    """A word whose head has no new number loses its arc."""
    return [
        word.without_arc() if head == NO_HEAD else word._replace(head=head)
        for word in words
        for head in [numbers.get(word.head, NO_HEAD)]
    ]


def _moved(token: Multiword, by: int) -> Multiword:
    return token._replace(first=token.first + by, last=token.last + by)


def _opening_misc(annotation: Annotation) -> str:
    return (annotation.token_over(1) or annotation.words[0]).misc


def _with_opening_misc(annotation: Annotation, misc: str) -> Annotation:
    if token := annotation.token_over(1):
        return replace(annotation, multiword=(token._replace(misc=misc), *annotation.multiword[1:]))
    return annotation.with_words({1: annotation.words[0]._replace(misc=misc)})


def _with_text(annotation: Annotation) -> Annotation:
    comments = with_comment(annotation.comments, "text", annotation.spelled())
    return replace(annotation, comments=comments)
