"""The English tokenizer of rules, which follows UD's English treebanks."""

from rcnnparse.arrays import Array
from rcnnparse.lang.en import sentence_ends
from rcnnparse.lang.en.tokens import cut, detach_final_stops
from rcnnparse.text.cleanup.layout import Cues
from rcnnparse.text.tokenization.tokenizers import BaseTokenizer, SentenceModel
from rcnnparse.text.tokenization.tokens import Tokens


class RuleTokenizer(BaseTokenizer):
    """A model, if there is one, decides the sentence ends that the rules leave in doubt."""

    has_inner_spaces = False

    def __init__(self, model: SentenceModel | None, words: Array) -> None:
        self._model, none = model, frozenset[str]()
        self.cues = Cues(frozenset({"feat", "var", "fig", "vol"}), none, none, none)
        self._add_lists("en", words)

    def judged(self, text: str) -> Tokens:
        """The tokens, each with the rules' verdict."""
        tokens = cut(text)
        sentence_ends.judge(tokens)
        return tokens

    def tokenize_plain(self, text: str) -> Tokens:
        tokens = self.judged(text)
        if self._model:
            self._model.decide(tokens)
        detach_final_stops(tokens)
        return tokens
