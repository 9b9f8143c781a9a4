from rcnnparse.sentence import Sentence
from rcnnparse.text.tokenization.tokens import Tokens

class Builder:
    def __init__(self, file: str, max_words: int, is_file: bool) -> None: ...
    def sentences(
        self,
        tokens: Tokens,
        text: str,
        stop: int,
        offset: int,
        line: int,
        before: str,
        starts_paragraph: bool,
        closing: str | None,
    ) -> list[Sentence | int]: ...
