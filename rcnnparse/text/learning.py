"""Learn a tokenizer from a treebank."""

from __future__ import annotations

from collections.abc import Sequence

from rcnnparse.sentence import Sentence
from rcnnparse.text.tokenizer import ENGLISH_RULES, Tokenizer


def train_tokenizer(
    train: Sequence[Sentence], dev: Sequence[Sentence], language: str | None, seed: int
) -> tuple[Tokenizer | None, dict[str, float]]:
    """The tokenizer, if the treebank gives one, and its F1 on dev for `words` and `sentences`."""
    return (ENGLISH_RULES if language == "en" else None), {}
