"""Tell which sentences are not in a model's own language, its home, and what they are in.

The home's vocabulary says where a text is foreign, and only there is the classifier asked. Both
steps are Viterbi searches in which a change of language costs, so a short sentence goes with its
neighbours. All scores are rough log-odds.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import compress

import numpy as np

from rcnnparse.arrays import Array, Tensors
from rcnnparse.lang.codes import NAMES, NO_LANGUAGE, SCRIPTS, WIDESPREAD
from rcnnparse.lang.loader import lists
from rcnnparse.text.cleanup.hyphenation import Hyphenation, has_key
from rcnnparse.text.langid import classifier
from rcnnparse.text.tokenization.classifier import Table
from rcnnparse.text.tokenization.sentence_ends import is_familiar, word_key

SAMPLE = 1000  # characters of a text that are looked at
_PLAIN = 50.0  # outweighs any neighbours
_NEXT_TO_NOTHING = 0.01  # lets the classifier decide at the edge of a foreign passage
# What a word in small letters says for a foreign language. Short words recur across languages.
_SIGN, _COMMON, _SHORT, _RARE, _UNKNOWN = -3.0, -1.2, 0.1, 0.6, 1.5
# The costs of leaving the home language, by whether a wrong guess is cheap, and of coming back.
_LEAVING, _RETURNING = {False: 4.0, True: 1.0}, 2.0
_SWITCH, _RARER = 2.5, 1.5  # the cost of a change for the classifier; more to a rarer language
_HOME_BONUS = 1.0  # for each sentence, since jargon is a little like some other language

_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|(?![\w\u0964])[\u0300-\u0dff])*")  # with its marks
_PROSE = re.compile(r"\W{0,3}[^\W\d_]+(?:['’-][^\W\d_]+)*\W{0,6}")
_CODE = re.compile(r"[{}=<>\\_|$`#]|\w\(|\(\)|\w/\w|(?<!\S)--?\w")
_PAST_LATIN = re.compile(r"[^\x00-\u036f\u1e00-\u1eff\u2000-\u206f]")  # and its punctuation
_LETTERS_A_WORD = 2.5  # in scripts with no capitals, many of which have no spaces


@dataclass(slots=True)
class History:
    """Where both searches stand, after the sentences of an input that have been judged so far."""

    lead: float = -np.inf
    totals: Array | None = None


class Identifier:
    """From the word lists of the home's tokenizer. A `guessing` one needs less evidence."""

    def __init__(self, home: str, tensors: Tensors, guessing: bool = False) -> None:
        self.home, self._leaving = home, _LEAVING[guessing]
        self._all = Hyphenation.keys_in(tensors)
        self._common = tensors.get("ends.keys", self._all)
        self._table = Table(self._common, np.ones(len(self._common)))
        self._signs = frozenset(lists(home, "langid")["signs"])
        self._scripts = SCRIPTS.get(home, ())
        self._word_evidence = lru_cache(1 << 14)(self._weigh_word)
        self._strange = lru_cache(1 << 14)(self._strange_size)

    def languages(
        self, texts: Sequence[str], given: Sequence[str | None] = (), history: History | None = None
    ) -> list[str]:
        """The language of each of some neighbouring sentences. One that is `given` stays."""
        history = history or History()
        if not given and history.lead <= -self._leaving and not any(map(self._is_doubtful, texts)):
            return [self.home] * len(texts)
        given = given or [None] * len(texts)
        abroad, history.lead = self._abroad(texts, given, history.lead)
        found, totals = [self.home] * len(texts), None
        if not all(compress(given, abroad)):
            codes = classifier.codes()
            home = np.where(np.array(codes) == self.home, 0, -_PLAIN)
            rows = [self._scores(t) if a else home for t, a in zip(texts, abroad, strict=True)]
            path, totals = _viterbi(rows, home if history.totals is None else history.totals)
            found = [codes[state] for state in path]
        history.totals = totals
        return [code or guess for code, guess in zip(given, found, strict=True)]

    def misfit(self, text: str) -> str | None:
        """The language of a text that plainly is not the home's, however small its vocabulary."""
        if not self._is_doubtful(text := text[:SAMPLE]):
            return None
        weights = [self._word_evidence(word) for word in _WORD.findall(text) if word.islower()]
        unknown = sum(weight > _SHORT for weight in weights)
        if not self._in_other_script(text) and unknown < 2.7 + 0.58 * len(weights):
            return None
        codes, scores = classifier.codes(), self._scores(text) - _costs()
        is_plain = self.home in codes and scores.max() - scores[codes.index(self.home)] > _SWITCH
        return codes[scores.argmax()] if is_plain else None

    def _abroad(
        self, texts: Sequence[str], given: Sequence[str | None], lead: float
    ) -> tuple[list[bool], float]:
        """Which sentences are foreign by their words, and the search's last `lead`.

        This Viterbi search has two states, so it keeps only the lead of "foreign" over "home".
        While home is well ahead, a sentence of familiar words is not weighed.
        """

        def evidence(at: int) -> float:
            code = given[at]
            return (-_PLAIN if code == self.home else _PLAIN) if code else self._evidence(texts[at])

        floor = -self._leaving
        leads: list[float | None] = []
        for at, text in enumerate(texts):
            is_settled = lead <= floor and not given[at] and not self._is_doubtful(text)
            lead = floor if is_settled else min(max(lead, floor), _RETURNING) + evidence(at)
            leads.append(None if is_settled else lead)
        abroad = [False] * len(texts) + [lead > 0]
        for at, own in reversed(list(enumerate(leads))):
            if abroad[at + 1]:
                abroad[at] = evidence(at) > 0 if own is None else own > floor
            else:
                abroad[at] = own is not None and own > _RETURNING
        return abroad[:-1], lead

    def _is_doubtful(self, text: str) -> bool:
        return not is_familiar(text, self._table) or bool(self._in_other_script(text))

    def _evidence(self, text: str) -> float:
        """How much the words say for a foreign language. Names, lists and code say nothing."""
        if self._in_other_script(text):
            return _PLAIN
        pieces = (text := text[:SAMPLE]).split()
        is_shouted = len(pieces) > 7 and text.isupper()
        prose = " ".join(filter(_PROSE.fullmatch, pieces))
        words = _WORD.findall(prose.lower() if is_shouted else prose)
        if words and all(self._word_evidence(word.lower()) <= _SHORT for word in words):
            return _SIGN * len(words)
        small = set(filter(str.islower, words))
        total = sum(map(self._word_evidence, small))
        if words and words[0] not in small:  # it may be a name
            total += self._word_evidence(words[0].lower()) / 2
        is_list = 2.2 * (text.count(",") + text.count(";")) > max(len(words), 5)
        is_code = 6 * len(_CODE.findall(text)) > len(pieces)
        is_mute = is_list or is_code or not small or is_familiar(text, self._table)
        return min(total, _NEXT_TO_NOTHING) if is_mute else total

    def _weigh_word(self, word: str) -> float:
        if word in self._signs:
            return _SIGN
        if has_key(self._common, key := word_key(word)):
            return _COMMON if len(word) > 3 else _SHORT
        return _RARE if has_key(self._all, key) else _UNKNOWN

    def _in_other_script(self, text: str) -> str:
        """The words in a script that the home does not use, if they are most of the text."""
        if not self._scripts or ("LATIN" in self._scripts and _is_latin(text)):
            return ""
        words = _WORD.findall(text := text[:SAMPLE])
        strange = [word for word in words if self._strange(word)]
        is_face = all(len(word) == 1 for word in strange) and _CODE.search(text)  # ¯\_(ツ)_/¯
        is_most = sum(map(self._strange, strange)) > sum(
            len(word) > 1 and not self._strange(word) for word in words
        )
        return " ".join(strange) if is_most and not is_face else ""

    def _strange_size(self, word: str) -> float:
        """About how many words of another script this is. A lone letter such as π is a symbol."""
        letters = [
            letter
            for letter in unicodedata.normalize("NFKC", word)
            if unicodedata.category(letter) in ("Ll", "Lu", "Lo")
            and not unicodedata.name(letter, "").startswith(self._scripts)
        ]
        if not letters or (len(letters) == 1 and unicodedata.category(letters[0]) != "Lo"):
            return 0
        return max(1, sum(unicodedata.category(c) == "Lo" for c in letters) / _LETTERS_A_WORD)

    def _scores(self, text: str) -> Array:
        strange, codes = self._in_other_script(text), classifier.codes()
        scores = classifier.log_chances(strange or text[:SAMPLE]).copy()
        if _is_latin(text) and _WORD.search(text):
            scores[_without_latin()] = -np.inf
        nothing = codes.index(NO_LANGUAGE)
        if self.home in codes:
            home = codes.index(self.home)
            scores[home] = -np.inf if strange else max(scores[[home, nothing]]) + _HOME_BONUS
        scores[nothing] = -np.inf
        return scores


@cache
def _costs() -> Array:
    rarities = [(code not in WIDESPREAD) + (code not in NAMES) for code in classifier.codes()]
    return _SWITCH + _RARER * np.array(rarities)


@cache
def _without_latin() -> Array:
    return np.array(["LATIN" not in SCRIPTS.get(code, "LATIN") for code in classifier.codes()])


def _is_latin(text: str) -> bool:
    return text.isascii() or not _PAST_LATIN.search(text)


def _viterbi(rows: Sequence[Array], start: Array) -> tuple[list[int], Array]:
    """The best language for each row of scores, where a change of language has its cost.

    The last scores come too, to `start` the next search.
    """
    totals, costs = [start], _costs()
    for row in rows:
        totals.append(np.maximum(totals[-1] - totals[-1].max(), -costs) + row)
    path = [int(totals[-1].argmax())]
    for total in totals[-2:0:-1]:
        stays = total[path[-1]] >= total.max() - costs[path[-1]]
        path.append(path[-1] if stays else int(total.argmax()))
    return path[::-1], totals[-1]
