"""Cut English between two spaces into tokens, and tokens into words, as UD's treebanks do."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate, pairwise

from rcnnparse.lang.loader import lines, lists
from rcnnparse.text.characters import is_picture
from rcnnparse.text.tokenization.whole_tokens import PATTERNS

LISTS = lists("en", "tokenizer")
_FUSED = {word.replace("+", ""): tuple(map(len, word.split("+"))) for word in LISTS["fused"]}

# `re` knows no Unicode categories, so the patterns run on a copy of the text in which one
# character stands for each class. The first two are letters to `\w`, so they join a word.
_MARK = "\u02b0"  # a combining mark, variation selector, skin tone or other invisible modifier
_JOINER = "\u02b1"  # the zero-width joiner
_PICTURE = "\u263a"
_FLAG_HALF = "\U0001f1e6"

_KINDS = "link technical smiley time date number initials word ellipsis stop symbol"
_ANY_KIND = "|".join(
    f"(?P<{kind}>{'|'.join(lines('en', 'patterns', kind)) or PATTERNS[kind]})"
    for kind in _KINDS.split()
)
_TOKEN = re.compile(f"(?:{_ANY_KIND})[{_MARK}{_JOINER}]*", re.VERBOSE)
_INNER_QUOTE = re.compile(r"(?<=\w)[‘‛′](?=[^\W\d])")
_CLITIC = re.compile(r"(?<=\w)(?:n't|'(?:s|m|d|re|ve|ll))$|(?<=s)'$", re.IGNORECASE)


def pieces(chunk: str) -> list[tuple[int, str]]:
    """The end and the kind of each token in text with no white space."""
    return [(match.end(), str(match.lastgroup)) for match in _TOKEN.finditer(_simplified(chunk))]


def split_words(form: str) -> tuple[str, ...]:
    """The syntactic words of a token: more than one for "didn't", "gonna" or "Kim's"."""
    shape = _simplified(form).rstrip(_MARK + _JOINER)  # an invisible mark hides no clitic
    if lengths := _FUSED.get(shape.lower()):
        cuts = [0, *accumulate(lengths[:-1])]
    else:
        cuts = [len(shape)]
        while clitic := _CLITIC.search(shape, max(cuts[-1] - 3, 0), cuts[-1]):
            cuts.append(clitic.start())
        cuts = [0, *reversed(cuts[1:])]
    return tuple(form[start:end] for start, end in pairwise([*cuts, len(form)]))


def _simplified(text: str) -> str:
    if text.isascii():
        return text.replace("`", "'")
    return _INNER_QUOTE.sub("'", "".join(map(_stand_in, text)))


@lru_cache(maxsize=4096)
def _stand_in(character: str) -> str:
    if character in "’`´ʼ＇":
        return "'"
    if character in "\u2010\u2011":
        return "-"
    if character == "\u200d":
        return _JOINER
    if _FLAG_HALF <= character <= "\U0001f1ff":
        return _FLAG_HALF
    if unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf"):
        return _MARK
    if "\U0001f3fb" <= character <= "\U0001f3ff":
        return _MARK
    return _PICTURE if is_picture(character) else character
