"""Words as a model reads them, whatever typesetting or markup has done to them.

Training and parsing both pass their words through here. Trees keep the words as they were given.
"""

import re
import unicodedata
from functools import lru_cache
from html import entities, unescape
from itertools import groupby

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

cdef enum:
    LONGEST_KEPT = 40  # characters in a word whose spelling is remembered

ENTITY = r"&(?:amp;)?(?:[A-Za-z][A-Za-z0-9]{1,30}|[#][0-9]{1,7}|[#][xX][0-9A-Fa-f]{1,6});"
cdef object entity = re.compile(ENTITY)
cdef object marks_run = re.compile(r"[^\w\0-\u02ff]{31,}")  # past Unicode's stream-safe format
cdef object line_end_hyphen = re.compile(r"(?<=\w)[-\u00ad\u2010]\s*[\n\r]\s*(?=\w)")
# The Arabic and Indic scripts spell with the two joiners, and emoji are built with one.
cdef object idle_joiners = re.compile(r"(?<![^\0-\u058f])[\u200c\u200d]+")

cdef dict SPELLINGS = {
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},
    **dict.fromkeys([0x2010, 0x2011], "-"),
    **dict.fromkeys([
        0xAD, 0x34F, 0x61C, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2060, 0x2070),
        0xFEFF,
    ]),
}
cdef dict QUOTES = str.maketrans({
    **dict.fromkeys("‘’‚‛´′＇", "'"), **dict.fromkeys("“”„‟″＂", '"'),
})
# Emphasis encloses a phrase and leaves its syntax alone, as quotation marks do.
cdef dict MARKS = {
    **dict.fromkeys([*"–—―⸺﹘─", "——"], "--"), "‒": "-", "−": "-", "…": "...", "….": "...",
    **dict.fromkeys(["_", "__", "___", "**", "***", "~~"], '"'),
}


cpdef str composed(str text):
    """The text in NFC, in linear time: a longer run of marks than any language has is ordered
    beforehand, since Python would take quadratic time to do so."""
    if PyUnicode_IS_ASCII(text):
        return text
    return unicodedata.normalize("NFC", marks_run.sub(_ordered, text) if len(text) > 30 else text)


def _ordered(match):
    marks = "".join([unicodedata.normalize("NFD", each) for each in match[0]])
    groups = groupby(marks, lambda each: unicodedata.combining(each) > 0)
    return "".join([each for _, run in groups for each in sorted(run, key=unicodedata.combining)])


def decoded(str entity):
    """What a match of `ENTITY` stands for, even if it was escaped twice, or else itself."""
    name = entity[1:].removeprefix("amp;") or "amp;"
    if name.startswith("#") or name in entities.html5:
        return unescape("&" + name)
    return entity.replace("&amp;", "&")


def _respelled(str word):
    cdef str plain = entity.sub(lambda match: decoded(match[0]), word) if "&" in word else word
    plain = line_end_hyphen.sub("", plain).translate(SPELLINGS)
    plain = idle_joiners.sub("", plain)
    return composed(plain if plain.strip() else word)


cdef object kept_spelling = lru_cache(1 << 14)(_respelled)


cpdef str plain_spelling(word):
    """The word in NFC, with no ligature, invisible mark, HTML entity or hyphen at a line end.

    It is never empty, and keeps its quotes and dashes, so it is what a lemma is made from.
    """
    cdef str text = word if type(word) is str else str.__str__(word)  # of a subclass, or an error
    cdef Py_UCS4 code
    for code in text:
        if not (
            (0x20 <= code < 0x300 and code != "&" and code != 0xAD)
            or 0x400 <= code < 0x483
            or 0xAC00 <= code < 0xD7A4
        ):
            return (kept_spelling if len(text) <= LONGEST_KEPT else _respelled)(text)
    return text


def plain_words(words, bint marks=True):
    """A sentence's words in their plain spelling. With `marks`, each kind of dash and quote has
    one form too, and Markdown's emphasis reads as quotation marks."""
    cdef list plain = list(words)
    cdef Py_ssize_t i
    cdef str word
    cdef Py_UCS4 first
    cdef bint has_single = False
    for i in range(len(plain)):
        word = plain_spelling(plain[i])
        if marks and word:
            first = word[0]
            if first == "–" and 0 < i < len(plain) - 1 and _is_link(plain[i - 1], plain[i + 1]):
                word = "-" + word[1:]
            elif not PyUnicode_IS_ASCII(word):
                word = MARKS.get(word) or _with_plain_marks(word)
            elif first in "_*~`" and len(plain) > 1:
                word = MARKS.get(word, word)
                has_single = True
        plain[i] = word
    if has_single:
        for word in "*`":  # one alone is a bullet, a footnote's mark or an operator
            if plain.count(word) % 2 == 0:
                plain = ['"' if each == word else each for each in plain]
    return plain


cdef bint _is_link(before, after) except -1:
    """Whether an en dash between these words joins them, as in "5–9" or "London–Paris"."""
    if before[:1].isdigit():
        return after[:1].isdigit()
    return before[:1].isupper() and after[:1].isupper()


cdef str _with_plain_marks(str word):
    cdef Py_UCS4 code
    for code in word:
        if code in "‘’‚‛´′＇“”„‟″＂":
            return word.translate(QUOTES)
        if code in "ºª":  # of an ordinal, which is written with a full stop or without
            return word.replace(".º", "º").replace(".ª", "ª")
    return word
