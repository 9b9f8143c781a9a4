"""Mask all of an HTML document that a browser would not show as text."""

import re
from collections import Counter
from html import unescape
from html.parser import HTMLParser

from rcnnparse.text.characters import WIDE_WRAP
from rcnnparse.text.cleanup.markup import HIDDEN, Edit, masked, tag_edit, without_masks

PROLOGUE = re.compile(r"[\s\ufeff]*(?:<(?:\?xml|!--)[^>]*>\s*)*")  # what may precede a doctype
_START = re.compile(rf"{PROLOGUE.pattern}<(?:!doctype\s|html[\s>])", re.IGNORECASE)
_UNSHOWN = ("script", "style", "template")
# Blanked out for the parser, so that its columns are offsets in the text: it then decodes no
# entity and sees one line. It also reads "<![if]>" as a comment.
_DISTRACTION = re.compile(r"[&\n]|(?<=<!)\[")
_ENTITY = re.compile(r"&#?\w{1,32};?")
# A line end is only a space, but after a hyphen it may lie inside a word.
_WRAP = re.compile(r"(?<![-\u2010\u00ad])(?<![-\u2010\u00ad]\r)[\n\r]")


def is_html(text: str) -> bool:
    return bool(_START.match(text))


def mask_html(text: str) -> str:
    page = _Page(without_masks(text))
    # What is left unparsed is a tag, comment or script that never ends, which no browser shows.
    page.feed(_DISTRACTION.sub(" ", text))
    return masked(HIDDEN * len(text), page.edits)


class _Page(HTMLParser):
    """Writes the text and the breaks that it finds into a mask that hides everything."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text, self._open = text, Counter[str]()
        self.edits: list[Edit] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._add_tag(tag, len(self.get_starttag_text() or ""))
        self._open[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        self._add_tag(tag, 1)
        self._open[tag] = max(0, self._open[tag] - 1)

    def handle_data(self, data: str) -> None:
        if any(self._open[tag] for tag in _UNSHOWN):
            return
        start = self.getpos()[1]
        text = self._text[start : start + len(data)]
        if not self._open["pre"]:
            text = _WRAP.sub(" ", WIDE_WRAP.sub(lambda wrap: HIDDEN * len(wrap[0]), text))
        found = ((*match.span(), unescape(match[0])) for match in _ENTITY.finditer(text))
        entities = [edit for edit in found if len(edit[2]) < edit[1] - edit[0]]
        self.edits.append((start, start + len(text), masked(text, entities)))

    def _add_tag(self, tag: str, size: int) -> None:
        if not self._open["template"]:
            start = self.getpos()[1]
            self.edits.append(tag_edit(self._text, start, start + size, tag))
