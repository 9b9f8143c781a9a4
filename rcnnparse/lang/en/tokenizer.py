"""The core of the English tokenizer: rules that follow UD's English treebanks."""

from rcnnparse.lang.en.sentence_ends import judge
from rcnnparse.lang.en.tokens import cut, detach_final_stops
from rcnnparse.text.cleanup.layout import Cues
from rcnnparse.text.tokenization.tokens import Tokens
from rcnnparse.text.tokenization.trained import Step


def judged(text: str) -> Tokens:
    tokens = cut(text)
    judge(tokens)
    return tokens


def last_steps(cues: Cues) -> list[Step]:
    return [detach_final_stops]
