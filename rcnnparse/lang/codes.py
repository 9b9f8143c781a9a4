"""The one registry of languages: their codes, their names and their close relatives."""

import re
from collections.abc import Container
from pathlib import Path

_TABLE = Path(__file__).with_name("codes.txt").read_text(encoding="utf-8")
_ROWS = [line.split() for line in _TABLE.splitlines() if line[:1].isalpha()]
NAMES = {code: name for code, name, *_ in _ROWS}  # for display, and for clients that ask by name
SCRIPTS = {code: tuple(scripts) for code, _, *scripts in _ROWS}
DEFAULT = "en"  # the language that is parsed when no model is named
# The most written languages, which are the best guess for a text that is too short to tell.
WIDESPREAD = ("ar", "de", "en", "es", "fr", "hi", "it", "ja", "ko", "nl", "pl", "pt", "ru", "zh")
NO_LANGUAGE = "zxx"  # ISO's code for what is not language, such as a row of numbers

_SYNONYMS = {"iw": "he", "nb": "no"}
# The code to try where a model or a library lacks a language's own.
_FALLBACKS = {"nn": "no", "no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}
# A language identifier confuses these with a larger relative, whose model parses them well enough.
RELATIVES = {
    "an": "es", "ary": "ar", "arz": "ar", "bs": "hr", "ext": "es", "ms": "id", "pcm": "en",
    "wuu": "zh", "yue": "zh",
}  # fmt: skip


def language_code(tag: str) -> str:
    """The language alone, however its tag is written: "pt" for "pt-BR", "PT_br" or "por"."""
    code = re.split("[-_.]", tag)[0].lower()
    if re.fullmatch("[a-z]{3}", code):
        from langcodes import Language  # takes 30 ms, which a plain code should not cost

        code = Language.get(code).language or code
    return _SYNONYMS.get(code, code)


def language_name(tag: str) -> str:
    """In English, or else the tag itself."""
    return NAMES.get(language_code(tag), tag)


def variety(code: str, text: str) -> str:
    """The tag of the way in which a text writes its language, where models differ by that."""
    if code == "zh" and len(text.encode("big5", "ignore")) > len(text.encode("gb2312", "ignore")):
        return "zh-hant"
    return code


def best_match(tag: str, offered: Container[str]) -> str | None:
    """Which of the offered codes serves a tag: "zh-hant" for "zh_TW", or failing that "zh"."""
    code = language_code(tag)
    choices = [code, _FALLBACKS.get(code)]
    if tag.lower() != code:
        from langcodes import Language, tag_is_valid

        if tag_is_valid(tag):
            choices.insert(0, f"{code}-{Language.get(tag).maximize().script}".lower())
    return next((choice for choice in (tag, *choices) if choice and choice in offered), None)
