"""How MISC records white space and how long a sentence may be."""

import re

from rcnnparse.text.plain import composed

# Both limits keep each line of the output short enough for the readers.
MAX_SPACE = 50_000  # characters of one run of white space that are recorded
_MAX_SENTENCE_BYTES = 500_000
_BYTES_A_WORD = 100  # by which a higher limit on words raises the one on bytes

_ESCAPES = str.maketrans(
    {" ": r"\s", "\t": r"\t", "\n": r"\n", "\r": r"\r", "|": r"\p", "\\": r"\\"}
)
_SPACE = re.compile(r"\s")
_SECOND_SPACE = re.compile(r"(?<=\s)\s")


def most_bytes(max_words: int) -> int:
    return max(_MAX_SENTENCE_BYTES, _BYTES_A_WORD * max_words)


def is_too_long(text: str, max_words: int) -> bool:
    return len(text.encode(errors="replace")) > most_bytes(max_words)


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def spacing(before: str, after: str, default: str, inner: str, is_file: bool) -> str:
    """A token's MISC. It has no mark for what follows if that is the `default`.

    `inner` is the token as it was written, if that is not its form.
    """
    items = []
    if after != default:
        items.append(_recorded("After", after, is_file) if after else "SpaceAfter=No")
    if before:
        items.append(_recorded("Before", before, is_file))
    if inner:
        items.append(_recorded("InToken", inner, is_file))
    return "|".join(items) or "_"


def _recorded(where: str, written: str, is_file: bool) -> str:
    written = (with_lf(written) if is_file else written)[:MAX_SPACE]
    value = written.translate(_ESCAPES)
    is_composed = composed("=" + value) == "=" + value  # as all of CoNLL-U must be
    if is_composed and not _SPACE.search(value):
        return f"Spaces{where}={value}"
    codes = f"CodePoints{where}=" + ",".join(f"{ord(character):04X}" for character in written)
    if where == "InToken" and not is_composed:
        return codes
    # UD has no escape for other spaces, and lets none end a column or follow another.
    value = _SECOND_SPACE.sub(r"\\s", value) if is_composed else r"\s"
    return f"Spaces{where}={value}|{codes}"
