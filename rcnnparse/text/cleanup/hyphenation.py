"""Tell the hyphen that a line end has put into a word from the hyphen of a compound.

The tokenizer's word list decides, with the lists in the language's `hyphenation.txt`:

- `compounds`: patterns that keep their hyphen even if they are words without it, as "re-sign" is.
- `leading`, `trailing`: parts that make a compound of a word that is not in the word list.
- `endings`: parts that only end a word.
- `conjunctions`: words before which a hyphen may hang, as in "pre- and post-war".
- `links`: words that lie inside a compound, as in "mother-in-law".
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.lang.loader import lists
from rcnnparse.text.cleanup.markup import Edit
from rcnnparse.text.plain import plain_spelling
from rcnnparse.text.tokenization.sentence_ends import word_key

_LONGEST = 40  # characters of a word's part that are looked at
_LONGEST_ADDRESS = 300
_UNHYPHENATED = "\u3000"  # scripts from here on, such as Han and Hangul, wrap with no hyphen
_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u00ad])"
_LEFT = re.compile(rf"(?<!{_LETTER}){_LETTER}+\Z")
# Some languages repeat a compound's hyphen on the next line.
_BREAK = re.compile(
    rf"[-\u2010\u00ad](?<={_LETTER}.)[ \t]*(?:\r\n?|\n|\u2028)[ \t\f]*(?P<again>-)?"
    rf"(?=(?P<right>[^\W_]{_LETTER}{{0,{_LONGEST}}})(?P<rest>\S{{0,{_LONGEST_ADDRESS}}}))"
)
# A link, an e-mail address, a host's or file's name, or a path.
_ADDRESS = re.compile(r"://|@\w|\w\.[a-z]{2}|^\W*/\w|\w\\\w")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")


def word_list(texts: Iterable[str], more_words: Iterable[str], most: int) -> Array:
    """The keys of the commonest words and compounds. `more_words` come commonest first."""
    counts = Counter(word for text in texts for word in _WORD.findall(text.lower()))
    for compound in [word for word in counts if "-" in word]:
        counts.update(compound.split("-"))
        if counts[compound] == 1 and counts[compound.replace("-", "")]:  # a misprint
            del counts[compound]
    words = [word for word, _ in counts.most_common()]
    words += [word for word in map(str.lower, more_words) if word.isalpha()]
    words = [word for word in words if word < _UNHYPHENATED]
    return np.unique(np.array(list(map(word_key, list(dict.fromkeys(words))[:most])), "u4"))


def has_key(keys: Array, key: int) -> bool:
    at = keys.searchsorted(np.uint32(key))
    return bool(at < len(keys) and keys[at] == key)


class Hyphenation:
    """`keys` are a `word_list`, and `clitics` are those that follow a hyphen."""

    def __init__(self, keys: Array, language: str | None, clitics: Collection[str] = ()) -> None:
        self._keys, self._lists, self._clitics = keys, lists(language, "hyphenation"), clitics

    @staticmethod
    def keys_in(tensors: Mapping[str, Array]) -> Array:
        """A tokenizer with no list of its own has the words that its sentence ends know."""
        keys = tensors.get("words", tensors.get("ends.keys", np.zeros(0, np.uint32)))
        if keys.ndim != 1 or keys.dtype != np.uint32:
            raise ValueError("the tokenizer's list of words is damaged")
        return keys

    def edits(self, text: str) -> Iterator[Edit]:
        """What to leave out, so that the two parts touch, with or without their hyphen."""
        for match in _BREAK.finditer(text):
            start, end = match.span()
            before = text[max(0, start - _LONGEST_ADDRESS) : start].rsplit(None, 1)[-1]
            found = _LEFT.search(before[-_LONGEST:])
            if not found:
                continue
            left, right = plain_spelling(found[0]), plain_spelling(match["right"])
            is_link = left in self._lists["links"] and before.endswith(f"-{left}")
            if text[start] == "\u00ad" and not match["again"]:
                yield start, end, ""
            elif match["again"] or _ADDRESS.search(before + right + match["rest"]):
                yield start + 1, end, ""
            elif not is_link and self._is_one_word(left, right):
                yield start, end, ""
            elif right not in self._lists["conjunctions"]:
                yield start + 1, end, ""

    def _is_one_word(self, left: str, right: str) -> bool:
        if any(map(str.isdigit, left + right[0])) or right >= _UNHYPHENATED:
            return False
        if len(left) == 1 or len(right) == 1:  # no typesetter breaks off a single letter
            return False
        lists, compound = self._lists, f"{left}-{right}".lower()
        if self._knows(compound) or re.fullmatch("|".join(lists["compounds"]), compound):
            return False
        if self._knows(left + right):
            return True
        if left[-1].isupper() != right[0].isupper() or right.istitle():
            return False
        left, right = left.lower(), right.lower()
        if right in lists["endings"]:
            return True
        follows_hyphen = (*lists["trailing"], *lists["conjunctions"], *self._clitics)
        if left in lists["leading"] or right in follows_hyphen:
            return False
        return not (min(len(left), len(right)) > 2 and self._knows(left) and self._knows(right))

    def _knows(self, word: str) -> bool:
        return has_key(self._keys, word_key(word))
