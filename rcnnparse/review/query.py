"""The search box."""

from __future__ import annotations

import unicodedata

from rcnnparse.review.annotation import Annotation, Word

_FIELDS = ("word", "lemma", "tag", "label")


class Query:
    """Terms such as `lemma=take` must hold of one word. Others may match anywhere.

    A plain term is a part of the text, or a whole lemma, tag, label or sent_id. Case is ignored.
    """

    def __init__(self, typed: str) -> None:
        self._plain: list[str] = []
        self._named: list[tuple[str, str]] = []
        for term in unicodedata.normalize("NFC", typed).casefold().split():
            field, _, value = term.partition("=")
            if field in _FIELDS and value:
                self._named.append((field, value))
            else:
                self._plain.append(term)
        self._values = self._plain + [value for _, value in self._named]

    def matches(self, annotation: Annotation) -> bool:
        if not all(value in annotation.searched_text for value in self._values):
            return False
        if self._named and not any(map(self._is_described, annotation.words)):
            return False
        return all(
            term in annotation.text.casefold()
            or term == annotation.sent_id.casefold()
            or any(_has(word, field, term) for word in annotation.words for field in _FIELDS)
            for term in self._plain
        )

    def words_found(self, annotation: Annotation) -> list[int]:
        return [
            number
            for number, word in enumerate(annotation.words, 1)
            if (self._named and self._is_described(word))
            or any(_has(word, field, term) for term in self._plain for field in _FIELDS)
        ]

    def _is_described(self, word: Word) -> bool:
        return all(_has(word, field, value) for field, value in self._named)


def _has(word: Word, field: str, value: str) -> bool:
    if field == "label":
        label = word.label.casefold()
        return value in (label, label.partition(":")[0])
    if field == "tag":
        return value in (word.upos.casefold(), word.xpos.casefold())
    return value == (word.form if field == "word" else word.lemma).casefold()
