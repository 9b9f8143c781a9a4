"""Tell the full stop of an abbreviation or an ordinal number from the end of a sentence.

A small treebank shows few of them, so a trained tokenizer also reads its language's lists.
"""

import re

from rcnnparse.lang.loader import lines, lists
from rcnnparse.text.cleanup.layout import Cues
from rcnnparse.text.tokenization.tokens import Tokens

_STOP = re.compile(r"""[.?!](?=([,;:)])|\s+((?:['’]\w )?\w+|\S)|["“”»]*\s*\Z)""")
# Foreign names bring these into any language.
_IN_NAMES = ("Inc", "Corp", "Ltd", "Co", "Bros", "Jr")
_PART = re.compile(r"[^\s.]+\.")
_NUMERAL = re.compile(r"\d+|[IVXLC]{1,6}")
_OPEN_QUOTE = re.compile(r'["„“«(]\w[^"„“”«»()]*\Z')
_REACH = 40  # characters before a full stop that are searched
_SHORT = 4  # characters from the last space inside an abbreviation, as in "v. Chr", to its stop


class Abbreviations:
    """`keeps_stop` tells whether the treebank makes one token of an abbreviation and its stop.
    With `ends_sentences`, the stop after any other word does so before a capital."""

    def __init__(
        self, language: str | None, cues: Cues, keeps_stop: bool, ends_sentences: bool
    ) -> None:
        listed = self._lists = lists(language, "tokenizer")
        own = listed["titles"] + listed["abbreviations"]
        entries = own + _IN_NAMES
        self._cues, self._keeps_stop = cues, keeps_stop
        self._ends_sentences = ends_sentences and bool(own)
        self._no_end = list(map(re.compile, lines(language, "tokenizer", "no_end")))
        self._endings = tuple(entry.lower().lstrip("*") + "." for entry in entries if entry[2:])
        self._undivided = set(map(str.lower, entries))
        # After a number, what looks like a title or an initial may be a unit. After an elided
        # word, as in "l'art. 5", only a listed one is taken for an abbreviation.
        self._before_stop = re.compile(
            rf"(?<![\w.°/&-])(?:(?<!\d )(?P<title>{_pattern(listed['titles'])})"
            rf"|(?P<other>{_pattern(entries)})|(?<!['’])(?:(?P<number>\d{{1,4}}|[IVX]{{1,5}})"
            r"|(?<!\d )(?P<letter>\w)|[^\W\d]{2,}|\d+ ?°[CF]))\Z"
        )

    def mend(self, tokens: Tokens) -> None:
        """Correct the tokens and sentence ends that the classifiers have found."""
        text, wholes, ends = tokens.text, {}, []
        starts = {start for _, start in tokens.sentence_starts()}
        for stop in _STOP.finditer(text):
            # In "'s Morgens", the second word has the capital.
            at, following = stop.start(), "," if stop[1] else (stop[2] or "").rpartition(" ")[2]
            start = max(0, at - _REACH)
            space = text.rfind(" ", start, at)
            word = self._before_stop.search(text, max(start, space * (at - space > _SHORT)), at)
            if not (word and tokens.starts_token(word.start())):
                continue
            if stop[0] == "." and self._goes_on(word, following):
                tokens.keep_together(word.start() + 1, max(stop.end(2), at + 2))
                if self._keeps_stop and word[0].lower() in self._undivided:
                    wholes[word.start()] = at + 1
                elif self._keeps_stop:
                    wholes.update(map(re.Match.span, _PART.finditer(text, word.start(), at + 1)))
            elif (is_found := not following or stop.start(2) in starts) and tokens.starts_token(at):
                continue
            elif self._ends_sentences and self._is_end(word, following, is_found):
                wholes[at] = at + 1
                if following:
                    ends.append(at + 1)
        if wholes:
            tokens.make_whole(sorted(wholes.items()))
        for end in ends:
            tokens.end_sentence(end)
        for pattern in self._no_end:
            for match in pattern.finditer(text):
                tokens.keep_together(match.start() + 1, match.end())

    def _goes_on(self, word: re.Match[str], following: str) -> bool:
        """Whether the sentence surely goes on after this word's full stop."""
        is_inner = following.islower() or following == ","
        is_name = following[:1].isupper() and following not in self._cues.starters
        if word["other"]:
            return is_inner or bool(_NUMERAL.fullmatch(following))
        if word["letter"]:
            return is_inner or following.isdigit() or (is_name and word[0].isupper())
        if word["number"] and len(word[0]) < 4 + word[0].isalpha() and self._lists["after_ordinal"]:
            is_counted = is_name and _previous(word) in self._lists["before_ordinal"]
            return is_inner or is_counted or following in self._lists["after_ordinal"]
        return bool(word["title"])

    def _is_end(self, word: re.Match[str], following: str, is_found: bool) -> bool:
        """Whether the stop is no part of the word, and surely ends the sentence.

        `is_found` tells that the classifier has ended it there already.
        """
        if following and not following[0].isupper():
            return False
        if word["number"]:
            is_told = word[0].isdigit() and self._lists["before_ordinal"]
            # After a colon or a whole sentence, it numbers the item of a list.
            is_inner = _previous(word).isalnum() or _previous(word).endswith(self._endings)
            return bool(is_told) and is_inner
        if word.lastgroup or word[0].lower() in self._cues.abbreviations:
            return False
        if is_found:
            return True
        if word[0][0].isupper() and (len(word[0]) <= 4 or word.string[word.end()] == "!"):
            return False  # it may be an unlisted title, or "Yahoo!"
        # Treebanks differ on a sentence inside quotes or brackets.
        return not _OPEN_QUOTE.search(word.string, max(0, word.end() - 5 * _REACH), word.end())


def _previous(word: re.Match[str]) -> str:
    before = word.string[max(0, word.start() - _REACH) : word.start()].split()
    return before[-1].lower().lstrip("(") if before else ""


def _pattern(entries: tuple[str, ...]) -> str:
    """An entry in lower case also stands for itself with a capital, unless that is an initial."""
    forms = sorted({*entries, *(entry[0].upper() + entry[1:] for entry in entries if entry[1:])})
    return "|".join(map(re.escape, forms)).replace("_", r"\s?").replace(r"\*", r"[\w-]+") or "(?!)"
