"""`token._.head_confidence` and `token._.label_confidence`, which follow a token's arc.

spaCy keeps an extension's value by the token's first character, so a merged token would show its
first word's. Each word therefore also keeps the distance to its head, and a token shows the value
of the word in it whose arc it has.
"""

from functools import partial
from typing import Any

from spacy.tokens import Token

_NAMES = ("head_confidence", "label_confidence")
_TO_HEAD = "rcnnparse_to_head"  # in characters, so that it holds in a part of the Doc too


def store_confidence(token: Token, head: Token, *chances: float | None) -> None:
    for name, value in zip((_TO_HEAD, *_NAMES), (head.idx - token.idx, *chances), strict=True):
        token.doc.user_data[_key(name, token.idx)] = value


def _get(name: str, token: Token) -> float | None:
    data, head = token.doc.user_data, token.head
    if _key(_TO_HEAD, token.idx) not in data:
        return data.get(_key(name, token.idx))
    for start in range(token.idx, token.idx + len(token)):
        distance = data.get(_key(_TO_HEAD, start))
        if distance is None or (distance == 0) != (head.i == token.i):
            continue
        if head.idx <= start + distance < head.idx + len(head):
            return data.get(_key(name, start))
    return None


def _set(name: str, token: Token, value: float | None) -> None:
    store_confidence(
        token, token.head, *(value if other == name else _get(other, token) for other in _NAMES)
    )


def _key(name: str, start: int) -> Any:
    """As spaCy's own, which it moves along when it cuts or joins Docs."""
    return "._.", name, start, None


for _name in _NAMES:
    Token.set_extension(_name, getter=partial(_get, _name), setter=partial(_set, _name), force=True)
