"""Comments of the form "# key = value"."""

from collections.abc import Sequence


def comment_key(comment: str) -> str:
    return comment[1:].partition("=")[0].strip()


def comment_value(comments: Sequence[str], key: str) -> str:
    found = (comment for comment in comments if comment_key(comment) == key)
    return next(found, "").partition("=")[2].strip()


def without_comments(comments: Sequence[str], *keys: str) -> tuple[str, ...]:
    return tuple(comment for comment in comments if comment_key(comment) not in keys)


def with_comment(comments: Sequence[str], key: str, value: str) -> tuple[str, ...]:
    """In place of the comment with that key, or else last."""
    keys = [*map(comment_key, comments), key]
    place = keys.index(key)
    return (*comments[:place], f"# {key} = {value}", *comments[place + 1 :])
