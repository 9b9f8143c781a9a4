"""Give each sentence of a raw text its language, and tokenize it as that language."""

import re
from collections.abc import Callable
from functools import partial
from itertools import groupby, pairwise

from rcnnparse.text.langid.identification import History, Identifier
from rcnnparse.text.tokenization.tokens import Tokens
from rcnnparse.text.tokenization.user_words import UserWords
from rcnnparse.text.tokenizer import Tokenizer

TokenizerOf = Callable[[str, str], Tokenizer | None]  # for a language, and a text in it

# What the home's rules may take for one of its contractions, such as "im".
_SHORT_WORD = re.compile(r"\b[A-Za-z]{1,12}(?:['’][A-Za-z]{1,3})?\b")
_SHORT_LINE = 60  # characters. The lines below such a line may yet show it to be foreign.


class RoutingTokenizer(Tokenizer):
    """The home language's tokenizer finds the sentences. A foreign passage is then tokenized
    again, by the tokenizer that `tokenizer_of` gives for its language, if any."""

    def __init__(self, home: Tokenizer, identifier: Identifier, tokenizer_of: TokenizerOf) -> None:
        super().__init__(home.settings, home.tensors)
        self._home, self._identifier, self._tokenizer_of = home, identifier, tokenizer_of
        self.cues = home.cues

    def for_input(self) -> Callable[[str], Tokens]:
        return partial(self._routed, History())

    def _routed(self, history: History, written: str) -> Tokens:
        tokens, home = self._home.tokenize(written), self._identifier.home
        starts = [start for _, start in tokens.sentence_starts()]
        bounds = list(pairwise([*starts, len(written)]))
        languages = self._identifier.languages([written[a:b] for a, b in bounds], history=history)
        if languages.count(home) == len(languages):
            if len(written) > _SHORT_LINE:
                tokens.languages[0] = home
            return tokens
        joined = Tokens(written)
        for language, group in groupby(zip(languages, bounds, strict=True), lambda pair: pair[0]):
            places = [place for _, place in group]
            start, end = places[0][0], places[-1][1]
            tokenizer = self._tokenizer_of(language, written[start:end])
            part = (tokenizer or self._home).tokenize(written[start:end])
            if not tokenizer:
                UserWords(_SHORT_WORD.findall(part.text)).keep_whole(part)
            joined.extend(part, start, language)
        return joined
