"""Classes of characters."""

import re
import unicodedata

# Control characters, zero-width spaces and stray byte order marks separate words too.
SPACES = r"\s\x01-\x1f\x7f-\x9f\u200b\ufeff"
NOT_TEXT = re.compile("[\0\ud800-\udfff]")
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


def is_jamo_ending(character: str) -> bool:
    """Whether it is the vowel or the last consonant of a decomposed Hangul syllable."""
    return "\u1160" <= character <= "\u11ff"
