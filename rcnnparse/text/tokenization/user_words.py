"""Keep the forms of a user's lexicon as one token each."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rcnnparse.text.characters import WIDE
from rcnnparse.text.plain import composed
from rcnnparse.text.tokenization.tokens import Tokens

_FOLDED = str.maketrans("\n\r\t\xa0’\u2010\u2011", "    '--")
_UNSPACED = re.compile(f"[{WIDE}\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff]")
# What may be left of a token that a form ends in: a possessive, or marks.
_REST = re.compile(r"'[sS]?|[.!?]+")


class UserWords:
    """A form in lower case also stands for itself with a capital, and in capitals."""

    def __init__(self, forms: Iterable[str]) -> None:
        given = {" ".join(composed(form).translate(_FOLDED).split()) for form in forms} - {""}
        lower = [form for form in given if form.islower()]
        self._forms = given | {*map(str.capitalize, lower), *map(str.upper, lower)}
        sizes = defaultdict(set)
        for form in self._forms:
            sizes[form[0]].add(len(form))
        self._sizes = {first: sorted(sizes[first], reverse=True) for first in sizes}
        self.abbreviations = frozenset(form[:-1].lower() for form in given if form[-1] == ".")

    def keep_whole(self, tokens: Tokens) -> None:
        tokens.make_whole(list(self._places(tokens.text.translate(_FOLDED), tokens.spans())))

    def _places(self, text: str, spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """The longest forms, from the left. One that is only a part of a token, as "mail" is of
        "e-mail" or of a link, does not count, unless its script has no spaces."""
        starts = [start for start, _ in spans]
        ends = {end for _, end in spans}
        if inside := [match.start() for match in _UNSPACED.finditer(text)]:
            starts = sorted({*starts, *inside})
            ends.update(at + 1 for at in inside)
        done = 0
        for start in starts:
            for size in self._sizes.get(text[start], ()) if start >= done else ():
                end = start + size
                if end <= len(text) and text[start:end] in self._forms:
                    rest = None if end in ends else _REST.match(text, end, end + 4)
                    if (rest.end() if rest else end) in ends:
                        yield start, end
                        done = end
                        break
