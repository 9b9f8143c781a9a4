"""The comments above a sentence that is written."""

import re
from collections.abc import Mapping

from rcnnparse.sentence.columns import changed
from rcnnparse.sentence.table import GIVEN_ARCS, Sentence

SCORES = ("score", "base_score", "network_score")

# Version 1 of CoNLL-U had no "=" after sent_id.
_KEY = re.compile(
    r"#\s*(?:(sent_id)(?:\s*=|\s|$)|(text|rank|parallel_id|(?:base_|network_)?score|parse_error)\s*="
    r"|(newdoc|newpar|global|meta(?=::))\b)"
)


def as_written(
    sentence: Sentence,
    number: int | str | None,
    is_new: bool,
    rank: int | None = None,
    scores: Mapping[str, float | None] | None = None,
) -> Sentence:
    """With one sent_id and one text. `number` is the sent_id if there is none.

    A tree that `is_new` loses the scores and the confidence of an earlier parse.
    """
    comments = _comments(sentence, number, is_new, rank)
    if is_new and GIVEN_ARCS in comments:
        comments = tuple(comment for comment in comments if comment != GIVEN_ARCS)
    if rank is not None:
        lines = (f"# {name} = {x:.6f}" for name, x in (scores or {}).items() if x is not None)
        comments += (f"# rank = {rank}", *lines)
    if comments is not sentence.comments:
        sentence = changed(sentence, {"comments": comments})
    return sentence.with_chances(None, None) if is_new else sentence


def _comments(
    source: Sentence, number: int | str | None, is_new: bool, rank: int | None
) -> tuple[str, ...]:
    given = "\n" + "\n".join(source.comments)
    has_old_scores = is_new and "base_score" in given
    is_stale = has_old_scores or "parse_error" in given
    if rank is None and not is_stale and given.count("\n# text = ") == 1:
        if given.count("\n# sent_id = ") == 1:
            return source.comments
        if number and source.spans is not None and "sent_id" not in given:  # from raw text
            return *source.comments, f"# sent_id = {number}"
    keyed = [(_key(comment), comment) for comment in source.comments]
    last = dict(keyed)
    dropped = {"parse_error"}
    # A corpus may have a "score" of its own; ours comes with a base_score.
    if rank is not None or (has_old_scores and "base_score" in last):
        dropped.update(SCORES, ["rank"])
    if rank is not None and rank > 1:
        dropped.update(["newdoc", "newpar", "global", "meta", "parallel_id"])

    sent_id = _value(last.get("sent_id", "")) or (number and str(number))
    if sent_id and rank is not None:
        sent_id += f"-r{rank}"
    wanted = {
        "sent_id": f"# sent_id = {sent_id}" if sent_id else "",
        "text": last["text"] if _value(last.get("text", "")) else f"# text = {source.spelled()}",
    }
    comments = [
        wanted.pop(key, "") if key in ("sent_id", "text") else comment
        for key, comment in keyed
        if key not in dropped
    ]
    return tuple(filter(None, [*comments, *wanted.values()]))


def _key(comment: str) -> str:
    match = _KEY.match(comment)
    return match[match.lastindex or 0] if match else ""


def _value(comment: str) -> str:
    match = _KEY.match(comment)
    return comment[match.end() :].strip() if match else ""
