"""Which comments go where, when sentences are joined or split."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rcnnparse.errors import InputError
from rcnnparse.review.fields import isolated
from rcnnparse.sentence import GIVEN_ARCS, Sentence, is_spaced, split_comment

# In a joined sentence, "# joined = TEXT" stands above the comments of the part with that text.
_JOINED = "joined"
_PARAGRAPH, _DOCUMENT = ("newpar", "newpar id"), ("newdoc", "newdoc id")
_OF_THE_START = re.compile(r"sent_id|parallel_id|newpar.*|newdoc.*|global\..*|meta::.*")
_OF_THE_WHOLE = re.compile(r"text_.*|.*_text|transl.*|gloss.*")  # such as a translation


def starts_paragraph(sentence: Sentence) -> bool:
    return any(_key(comment) in _PARAGRAPH for comment in sentence.comments)


def joined(first: Sentence, second: Sentence) -> tuple[str, ...]:
    if any(_key(comment) in _DOCUMENT for comment in second.comments):
        raise InputError("The next sentence starts another document.")
    space = " " * is_spaced(first.surface_tokens()[-1].misc)
    own = first.with_status("").with_comment("text", first.text + space + second.text).comments
    later = second.with_status("").without_comments("sent_id", "text", "parallel_id", *_PARAGRAPH)
    others = [comment for comment in later.comments if comment != GIVEN_ARCS]
    return (*own, f"# {_JOINED} = {second.text}", *others) if others else own


def split(
    whole: Sentence, first: Sentence, second: Sentence, new_paragraph: bool
) -> tuple[Sentence, Sentence]:
    """A part that was joined takes its comments back. Any other shares those that can be shared."""
    texts, comments = _texts(whole, first, second), whole.with_status("").comments
    own = _own_count(comments, texts[1])
    later = list(comments[own:])
    if later and split_comment(later[0])[1] == texts[1]:
        del later[0]
    else:
        shared = [comment for comment in comments[:own] if _is_shared(_key(comment))]
        later = shared + later
    opening = ["# newpar"] * new_paragraph
    return (
        replace(first, comments=comments[:own]).with_comment("text", texts[0]),
        replace(second, comments=(*opening, f"# text = {texts[1]}", *later)),
    )


def notes(before: Sequence[Sentence], after: Sequence[Sentence]) -> list[str]:
    """What a reviewer should know of the comments, after a join or a split."""
    kept = {comment for sentence in after for comment in sentence.comments}
    dropped = [c for s in before for c in s.comments if c not in kept and _key(c).endswith("id")]
    found = [f"Dropped: {_listed(dropped)}."] if dropped else []
    moved = [c for c in before[-1].with_status("").comments if c in kept and _key(c) != "text"]
    if len(before) > 1 and moved:
        found.append(f"Kept under # {_JOINED}, for the second part: {_listed(moved)}.")
    if len(after) > 1:
        given = [c for c in moved if c in after[1].comments and _key(c) not in _PARAGRAPH]
        stale = [c for c in after[0].comments if _OF_THE_WHOLE.fullmatch(_key(c))]
        if given:
            found.append(f"The second half has {_listed(given)}.")
        if stale and f"# {_JOINED} = {after[1].text}" not in before[0].comments:
            found.append(f"Left on the first half, though it is of both: {_listed(stale)}.")
    return found


def _own_count(comments: Sequence[str], later_text: str) -> int:
    """How many comments come before those of the joined parts that lie within `later_text`."""
    for index, (key, text) in enumerate(map(split_comment, comments)):
        if key == _JOINED and text in later_text:
            return index
    return len(comments)


def _texts(whole: Sentence, first: Sentence, second: Sentence) -> tuple[str, str]:
    """The text cut in two, with its own spacing if its letters are those of the tokens."""
    letters = map(re.escape, "".join(first.spelled().split()))
    if match := re.match(r"\s*".join(letters) + r"(?=\s*\S)", whole.text):
        return match[0], whole.text[match.end() :].strip()
    return first.spelled(), second.spelled()


def _is_shared(key: str) -> bool:
    is_placed = _OF_THE_START.fullmatch(key) or _OF_THE_WHOLE.fullmatch(key)
    return not is_placed and key not in ("text", _JOINED)


def _key(comment: str) -> str:
    return split_comment(comment)[0]


def _listed(comments: Sequence[str]) -> str:
    return ", ".join(f"“{isolated(comment)}”" for comment in comments)
