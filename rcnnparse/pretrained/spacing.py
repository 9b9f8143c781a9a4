"""The spaces between words, which an encoder saw in its training and so expects."""

import re
from collections.abc import Sequence

# For each sentence, whether a space follows each word, or None where that is not known.
Spaces = Sequence[Sequence[bool] | None]

# Tokens that running text writes with no space before them, and with none after them.
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]}”’…]+|n['’]t|['’](s|m|d|re|ve|ll)", re.IGNORECASE)
_JOINS_RIGHT = re.compile(r"[(\[{“‘$£€]")
# The marks of Arabic, Urdu, the Indic scripts and Armenian that end a clause; Spanish's openers.
_OTHER_JOINS_LEFT = re.compile("[\u060c\u061b\u061f\u06d4\u0964\u0965\u0589]+")
_OTHER_JOINS_RIGHT = re.compile("[¿¡]")
_UNSPACED_SCRIPT = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Burmese, Khmer
    "\u3000-\u30ff\uff00-\uff9f"  # East Asian punctuation, kana, full-width forms
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"  # Han
)


def spaced_texts(sentences: Sequence[Sequence[str]], spaces: Spaces | None) -> list[list[str]]:
    """Each word, after a space if running text has one there.

    With no `spaces` at all, the guess is English alone: models that do not read spacing were
    trained on that.
    """
    if spaces is None:
        return [_english(words) for words in sentences]
    return [
        _any_script(words) if after is None else _known(words, after)
        for words, after in zip(sentences, spaces, strict=True)
    ]


def _known(words: Sequence[str], after: Sequence[bool]) -> list[str]:
    before = [True, *after][:-1]
    return [" " + word if space else word for word, space in zip(words, before, strict=True)]


def _english(words: Sequence[str]) -> list[str]:
    texts = []
    joined = quoting = False
    for at, word in enumerate(words):
        if word == '"':
            # A quotation may have begun in an earlier sentence.
            quoting = not quoting and at < len(words) - 1
        closes = _JOINS_LEFT.fullmatch(word) or (word == '"' and not quoting)
        texts.append(word if joined or closes else " " + word)
        joined = bool(_JOINS_RIGHT.fullmatch(word)) or (word == '"' and quoting)
    return texts


def _any_script(words: Sequence[str]) -> list[str]:
    texts = _english(words)
    for at in range(1, len(words)):
        left, right = words[at - 1], words[at]
        if (
            _OTHER_JOINS_RIGHT.fullmatch(left)
            or _OTHER_JOINS_LEFT.fullmatch(right)
            or (_UNSPACED_SCRIPT.match(left[-1:]) and _UNSPACED_SCRIPT.match(right))
        ):
            texts[at] = right
    return texts
