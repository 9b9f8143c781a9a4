"""Split multiword tokens by a language's rules, which know more than a small treebank shows.

The rules are lines of `lang/CODE/tokenizer.txt`; docs/development.md explains them.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress, count

from rcnnparse.lang.loader import lines, lists
from rcnnparse.text.tokenization.multiwords import lowered, restored
from rcnnparse.text.tokenization.tokens import Tokens

_LONGEST = 40  # characters of a token that rules are tried on
_UNDECIDED = "?"  # the analysis of a token that only its context can decide
_BEFORE, _AFTER = 5, 2  # tokens of context

Rule = tuple[re.Pattern[str], str]  # with the template of its words, or "" for one word


class MultiwordRules:
    def __init__(self, language: str | None) -> None:
        listed, dictionary = lists(language, "tokenizer"), lists(language, "verbs")
        self._verbs = frozenset(listed["verbs"] + dictionary["verbs"])
        self._lookalikes = frozenset(listed["lookalikes"] + dictionary["lookalikes"])
        self._ambiguous = frozenset(listed["ambiguous"])
        self._unstressed = str.maketrans(dict(pair.split("=") for pair in listed["unstressed"]))
        self._rules = _compiled(language, "multiwords", "{}")
        self._contexts = _compiled(language, "contexts", r"(?<!\S)(?:{})(?!\S)")
        patterns = [*self._ambiguous, *(pattern.pattern for pattern, _ in self._rules)]
        self._any_rule = re.compile("|".join(patterns).replace("?P<verb>", ""))
        self._cached_analysis = lru_cache(1 << 15)(self.analysis)

    def decisions(self, tokens: Tokens) -> Iterator[tuple[int, tuple[str, ...]]]:
        """The start and the words of each token that a rule decides."""
        forms = tokens.texts()
        for index in compress(count(), map(self._cached_analysis, forms)):
            form, before = forms[index], forms[max(0, index - _BEFORE) : index]
            if form.istitle() and before and before[-1][-1].isalnum():  # part of a name
                continue
            analysis = self._cached_analysis(form)
            if form.lower() in self._ambiguous:
                left = lowered(" ".join([*before, f"<{form}>"]))
                window = " ".join([left, *forms[index + 1 : index + 1 + _AFTER]])
                analysis = self._in_context(form, window) or analysis
            if analysis != _UNDECIDED and all(words := restored(form, analysis)):
                yield tokens.start_of(index), words

    def mend(self, tokens: Tokens) -> None:
        for start, words in self.decisions(tokens):
            if len(words) > 1:
                tokens.words[start] = words
            else:
                tokens.words.pop(start, None)

    def analysis(self, form: str) -> str:
        """The words, joined by tabs, or "" if no rule applies."""
        form = lowered(form)
        if len(form) > _LONGEST or form in self._lookalikes or not self._any_rule.fullmatch(form):
            return ""
        for pattern, template in self._rules:
            if (match := pattern.fullmatch(form)) and (verb := self._verb(match)) is not None:
                return "\t".join(match.expand(template.replace(r"\g<verb>", verb)).split())
        return _UNDECIDED if form in self._ambiguous else ""

    def _in_context(self, form: str, window: str) -> str | None:
        for pattern, template in self._contexts:
            if (match := pattern.search(window)) and self._verb(match) is not None:
                return "\t".join(match.expand(template).split()) or lowered(form)
        return None

    def _verb(self, match: re.Match[str]) -> str | None:
        """The group `verb` as the dictionary has it, or None if it does not. With no group, ""."""
        if "verb" not in match.re.groupindex:
            return ""
        written = match["verb"]
        forms = written, written.translate(self._unstressed)
        return next((form for form in forms if form in self._verbs), None)


def _compiled(language: str | None, name: str, frame: str) -> list[Rule]:
    rules = (line.partition(" => ") for line in lines(language, "tokenizer", name))
    return [(re.compile(frame.format(pattern)), template) for pattern, _, template in rules]
