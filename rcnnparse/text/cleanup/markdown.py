"""Find Markdown's emphasis, and the marks of a quotation in Markdown or e-mail."""

import re
from collections.abc import Iterator

from rcnnparse.text.characters import SPACES
from rcnnparse.text.cleanup.markup import Edit

_QUOTED_LINE = re.compile(r"(?<![^\n\r])>[^\n\r]*(?:\r\n?|\n)(?=((?:> ?)+))")
_MARKERS = re.compile(r"\*+|_+|~~+")
_BEFORE_EMPHASIS = re.compile(rf"[{SPACES}(\[\"'“‘«—–*_~]|(?<=-)-")
_EMPHASISED = re.compile(r"[*_~]{0,3}[\"'“‘«(\[¿¡$€£]?[^\W_]")
_EMPHASIS_END = re.compile(
    r"(?:[^\W_]|[.!?…。！？\u0300-\u036f])[.,:;!?\"'”’»)\]%]{0,3}[*_~]{0,3}\Z"
)
_AFTER_EMPHASIS = re.compile(rf"[*_~]{{0,3}}(?:[.,:;!?…\"'”’»)\]]{{0,8}}(?:[{SPACES}—–]|--|\Z))")


def quoting_edits(text: str) -> Iterator[Edit]:
    """The marks before the further lines of a quoted e-mail, which lie inside its sentences."""
    return ((*match.span(1), " ") for match in _QUOTED_LINE.finditer(text))


def emphasis(text: str) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each mark of emphasis, and whether it closes."""
    opened: set[str] = set()
    for match in _MARKERS.finditer(text):
        (start, end), marker = match.span(), match[0]
        if len(marker) > 3:
            continue
        if (not start or _BEFORE_EMPHASIS.match(text, start - 1)) and _EMPHASISED.match(text, end):
            opened.add(marker)
            yield start, end, False
        elif _EMPHASIS_END.search(text, max(0, start - 7), start) and (
            _AFTER_EMPHASIS.match(text, end)
            or (marker in opened and (marker[0] != "_" or not text[end].isalnum()))
        ):
            opened.discard(marker)
            yield start, end, True
