"""A text as its reader sees it, with the way back to where each character was written."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from rcnnparse.text.characters import WIDE_WRAP, is_jamo_ending
from rcnnparse.text.cleanup.hyphenation import Hyphenation
from rcnnparse.text.cleanup.markdown import emphasis, quoting_edits
from rcnnparse.text.cleanup.markup import HIDDEN, PADDING, Edit, entity_edits, masked
from rcnnparse.text.plain import composed

_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_MASK = re.compile(f"{HIDDEN}+|(.){PADDING}+")


class Rewritten:
    """A masked run without its masks, emphasis or hyphenation, with wide lines joined, in NFC.

    Each character of `text` was written from its item of `starts` to its item of `ends`.
    """

    def __init__(self, written: str, hyphenation: Hyphenation) -> None:
        self.text = bare = written
        self.starts: Sequence[int] = range(len(written))
        self.ends: Sequence[int] = range(1, len(written) + 1)
        self.emphasis: list[tuple[int, int, bool]] = []
        edits = list(entity_edits(written))
        escaped = {start: seen for start, _, seen in edits}
        if HIDDEN in written or PADDING in written:
            edits += [(*mask.span(), mask[1] or "") for mask in _MASK.finditer(written)]
        if "\n>" in bare or "\r>" in bare:
            quoting = list(quoting_edits(bare))
            edits, bare = edits + quoting, masked(bare, quoting)
        if "*" in bare or "_" in bare or "~~" in bare:
            self.emphasis += emphasis(bare)
            edits += [(start, end, "") for start, end, _ in self.emphasis]
        edits += hyphenation.edits(bare)
        if not bare.isascii():
            edits += [(*wrap.span(), "") for wrap in WIDE_WRAP.finditer(bare)]
        if edits:
            self._apply(sorted(edits))
        if composed(self.text) != self.text:
            self._apply(_compositions(self.text))
        self.entities = {  # by the place of the character that each stands for
            at: written[start : self.ends[at]]
            for at, start in enumerate(self.starts if escaped else ())
            if escaped.get(start) == self.text[at]
        }

    def _apply(self, edits: Iterable[Edit]) -> None:
        pieces: list[str] = []
        starts: list[int] = []
        ends: list[int] = []
        done = 0
        for start, end, seen in edits:
            if start >= done:
                pieces += [self.text[done:start], seen]
                starts += [*self.starts[done:start], *[self.starts[start]] * len(seen)]
                ends += [*self.ends[done:start], *[self.ends[end - 1]] * len(seen)]
                done = end
        self.text = "".join([*pieces, self.text[done:]])
        self.starts, self.ends = [*starts, *self.starts[done:]], [*ends, *self.ends[done:]]


def _compositions(text: str) -> Iterator[Edit]:
    for match in _NOT_ASCII.finditer(text):
        cuts = [at for at in range(*match.span()) if not _joins(text, at)]
        if cuts[:1] != [match.start()]:
            cuts.insert(0, match.start() - 1)
        for start, end in zip(cuts, [*cuts[1:], match.end()], strict=True):
            if (piece := composed(text[start:end])) != text[start:end]:
                yield start, end, piece


def _joins(text: str, at: int) -> bool:
    is_mark = is_jamo_ending(text[at]) or unicodedata.category(text[at])[0] == "M"
    return is_mark and at > 0 and not text[at - 1].isspace()
