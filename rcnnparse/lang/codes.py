"""The one registry of languages: their codes, their names and their close relatives."""

import re
from collections.abc import Container

# For display, and for clients that ask by name. A language that is not listed works all the same.
NAMES = {
    "af": "Afrikaans", "ar": "Arabic", "be": "Belarusian", "cs": "Czech", "cy": "Welsh",
    "da": "Danish", "de": "German", "el": "Greek", "en": "English", "es": "Spanish",
    "fa": "Persian", "fi": "Finnish", "fr": "French", "ga": "Irish", "gd": "Gaelic",
    "he": "Hebrew", "hi": "Hindi", "hr": "Croatian", "hy": "Armenian", "id": "Indonesian",
    "is": "Icelandic", "it": "Italian", "ja": "Japanese", "ka": "Georgian", "ko": "Korean",
    "ky": "Kyrgyz", "la": "Latin", "lt": "Lithuanian", "lv": "Latvian", "nl": "Dutch",
    "nn": "Nynorsk", "no": "Norwegian", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian",
    "ru": "Russian", "sk": "Slovak", "sl": "Slovenian", "sr": "Serbian", "sv": "Swedish",
    "th": "Thai", "tr": "Turkish", "ug": "Uyghur", "uk": "Ukrainian", "vi": "Vietnamese",
    "zh": "Chinese",
}  # fmt: skip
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
# Scripts, by the first word of their letters' names in Unicode. Other named languages use Latin.
_SCRIPTS = {
    "ARABIC": "ar fa ug", "ARMENIAN": "hy", "CJK": "ja ko zh", "CYRILLIC": "be ky ru sr uk",
    "DEVANAGARI": "hi", "GEORGIAN": "ka", "GREEK": "el", "HANGUL": "ko", "HEBREW": "he",
    "HIRAGANA": "ja", "KATAKANA": "ja", "LATIN": "sr", "THAI": "th",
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


def scripts_of(code: str) -> tuple[str, ...]:
    """Empty for a language that is not listed."""
    found = tuple(script for script, codes in _SCRIPTS.items() if code in codes.split())
    return found or (("LATIN",) if code in NAMES else ())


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
