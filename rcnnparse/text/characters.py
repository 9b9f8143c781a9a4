"""Classes of characters, and the form of a text that a trained tokenizer reads."""

from __future__ import annotations

import re
import unicodedata

# Control characters, zero-width spaces and stray byte order marks separate words too.
SPACES = r"\s\x01-\x1f\x7f-\x9f\u200b\ufeff"
FINAL_MARKS = ".!?。！？｡．؟۔।॥։።፧។။‼⁇⁈⁉\u037e"
APOSTROPHES = "’‘‛`´ʼ′＇"
# Han, kana and their punctuation: lines of them are wrapped anywhere, even inside a word.
WIDE = r"\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff"
WIDE_WRAP = re.compile(rf"(?<=[{WIDE}])[ \t]*(?:\r\n?|\n)[ \t]*(?=[{WIDE}])")

_FOLDED = dict.fromkeys(APOSTROPHES, "'") | dict.fromkeys("“”„‟", '"') | dict.fromkeys("‐‑", "-")


def folded(character: str) -> str:
    """One character for all that differ only in case, width or typography, and for all digits."""
    if character.isdecimal():
        return "0"
    if character.isspace():
        return " "
    if "！" <= character <= "～":
        character = unicodedata.normalize("NFKC", character)
    return _FOLDED.get(character) or character.lower()[0]


def is_picture(character: str) -> bool:
    # The range also covers emoji that are newer than this Python's tables.
    return "\U0001f000" <= character <= "\U0001faff" or (
        character > "\u2190" and unicodedata.category(character) == "So"
    )


def script_of(letter: str) -> str:
    """The first word of a letter's Unicode name, such as LATIN, HANGUL or CJK."""
    return unicodedata.name(letter, "").partition(" ")[0].partition("-")[0]


def is_plain(text: str) -> bool:
    """Whether `plain_form` would change nothing."""
    return text.isascii() or (
        unicodedata.is_normalized("NFC", text)
        and not (("\n" in text or "\r" in text) and WIDE_WRAP.search(text))
    )


def plain_form(text: str) -> tuple[str, list[int], list[int]]:
    """The text in NFC with its wide lines joined, and where each character was: start and end."""
    wraps = {at for wrap in WIDE_WRAP.finditer(text) for at in range(*wrap.span())}
    cuts = [at for at, c in enumerate(text) if at == 0 or text[at - 1].isspace() or not _joins(c)]
    pieces: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        if start not in wraps:
            piece = unicodedata.normalize("NFC", text[start:end])
            pieces.append(piece)
            starts += [start] * len(piece)
            ends += [end] * len(piece)
    return "".join(pieces), starts, ends


def is_jamo_ending(character: str) -> bool:
    """Whether it is the vowel or the last consonant of a decomposed Korean syllable."""
    return "\u1160" <= character <= "\u11ff"


def _joins(character: str) -> bool:
    return character >= "\u0300" and (
        is_jamo_ending(character) or unicodedata.category(character)[0] == "M"
    )
