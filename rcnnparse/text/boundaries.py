"""Decide where a sentence ends, from its tokens so far and the next one."""

from __future__ import annotations

from collections.abc import Sequence

from rcnnparse.text import lexicon
from rcnnparse.text.tokens import Token

_CLOSERS = frozenset([")", "]", "}", '"', "'", "”", "’", "»", "''", "’’"])
_OPENERS = frozenset(["(", "[", "{", '"', "'", "“", "‘", "«"])
_CONTINUERS = frozenset([",", ";", ":"])
_MOST_CLOSERS = 4


def final_mark(tokens: Sequence[Token]) -> Token:
    """The last token, not counting closing quotes and brackets."""
    for token in reversed(tokens[-_MOST_CLOSERS - 1 :]):
        if token.form not in _CLOSERS:
            return token
    return tokens[-1]


def is_title(token: Token) -> bool:
    """Whether the token is an abbreviation that leads into something, as "Dr." or "e.g." do."""
    return token.form.endswith(".") and token.form[:-1].lower() in lexicon.TITLES


def is_starter(token: Token) -> bool:
    """Whether the token's capital can only mean that a sentence starts."""
    return token.form.replace("’", "'").partition("'")[0] in lexicon.STARTERS


def ends_before(sentence: Sequence[Token], token: Token) -> bool:
    """Whether `token` starts a new sentence."""
    last = sentence[-1]
    if token.form in _CONTINUERS or token.kind in ("stop", "smiley"):
        return False
    capital = token.form[0].isupper()
    mark = final_mark(sentence) if last.form in _CLOSERS else last
    if not last.after:
        return last.kind == "stop" and is_starter(token)
    if token.form in _CLOSERS and (token.after or token.form not in _OPENERS):
        return False
    if mark.kind == "stop":
        if _numbers_an_item(sentence):
            return False
        is_spaced_ellipsis = len(sentence) > 1 and sentence[-2].form == "."
        return not token.form[0].islower() or (mark is last and not is_spaced_ellipsis)
    if mark.kind == "ellipsis":
        return capital
    if mark.kind in ("abbreviation", "initials"):
        return (
            mark.form.endswith(".")
            and not is_title(mark)
            and (is_starter(token) or (mark.form == "etc." and capital))
        )
    if last.kind == "smiley":
        return capital or (len(sentence) > 1 and sentence[-2].kind == "stop")
    return _ends_without_mark(sentence, token)


def _numbers_an_item(sentence: Sequence[Token]) -> bool:
    """Whether the last two tokens are a list item's "1."."""
    if len(sentence) < 2 or not sentence[-2].form.isdigit() or len(sentence[-2].form) > 2:
        return False
    return len(sentence) == 2 or (sentence[-3].form in (":", "*") and sentence[-1].form == ".")


def _ends_without_mark(sentence: Sequence[Token], token: Token) -> bool:
    """Ends in text that has lost its line breaks: rules, links, time stamps and salutations."""
    last = sentence[-1]
    capital = token.form[0].isupper()
    if _is_rule(last) or _is_rule(token):
        return True
    if token.kind == "stamp":
        return last.kind == "link" or (last.form[0].isupper() and len(sentence) > 1)
    if last.kind == "link":
        return is_starter(token) or ("/" in last.form and (capital or token.kind == "link"))
    if len(sentence) > 2 and sentence[-3].kind == "stamp" and last.form in ("AM", "PM"):
        return capital and not token.form.isupper()  # not a time zone
    if last.form == "," and capital and 1 < len(sentence) <= 4:
        is_greeting = sentence[0].form.lower() in lexicon.GREETINGS and len(sentence) > 2
        is_sign_off = sentence[-2].form.lower() in lexicon.SIGN_OFFS and token.form != "I"
        return is_greeting or is_sign_off or is_starter(token)
    # "The" is left out because it starts so many names and titles.
    if is_starter(token) and token.form != "The":
        return last.form[0].islower() and last.form not in lexicon.DANGLING
    return False


def _is_rule(token: Token) -> bool:
    return token.kind == "symbol" and len(token.form) >= 8
