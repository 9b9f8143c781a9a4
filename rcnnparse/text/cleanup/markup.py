"""Mask the markup in plain text, where "a<b and c>d" and "List<String>" are prose.

A tag is markup only if more than its brackets says so: it has a partner, it needs none, or it
stands at the edge of a block. So is a comment that has a line to itself. The text between tags
is never markup.

A masked text is as long as the written one, so that offsets hold in both.
"""

import re
from collections.abc import Iterable, Iterator

from rcnnparse.text.characters import NOT_TEXT, SPACES
from rcnnparse.text.plain import ENTITY, decoded
from rcnnparse.text.spacing import MAX_SPACE

# Both are white space and no line break. Where a text has them itself, they are masked as spaces.
HIDDEN = "\x1f"  # in place of each character of markup
PADDING = "\x1e"  # after a character, for the rest of the entity that spelled it
_PARAGRAPH_END = "\u2029"

_BLOCK = re.compile(
    "address|article|aside|blockquote|body|br|button|caption|center|dd|description|details|div|"
    "dl|dt|fieldset|figcaption|figure|footer|form|h[1-6]|head|header|hr|html|item|legend|li|main|"
    "nav|ol|option|p|pre|section|select|summary|table|tbody|td|tfoot|th|thead|title|tr|ul"
)
_INLINE = re.compile(
    "a|abbr|b|bdi|big|cite|code|del|dfn|em|font|i|ins|kbd|mark|q|s|samp|small|span|strike|strong|"
    "sub|sup|time|tt|u|var|wbr"
)
_VOID = ("br", "hr", "img", "wbr")

# No pattern reads past the start of the next of its kind, which keeps the time linear.
_NAME = r"[A-Za-z][\w:-]{0,40}"
_VALUE = r"""(?:[ ]?=[ ]?(?P<quoted>"[^"<\n\r]*"|'[^'<\n\r]*')|=[^\s"'<>]+)"""
# Each choice starts with a literal character, which lets the search skip the text between.
_TOKEN = re.compile(
    rf"""<(?<!`<)(?P<end>/)?\??(?P<name>{_NAME})(?:\s+{_NAME}{_VALUE}(?:\s+{_NAME})?)*\s*
        (?:(?P<empty>[/?])?>|(?P<unfinished>\Z))
      | <(?<![^\n\r]<)(?P<comment>!--[^<>\n\r]*-->)(?![^\n\r])
      | \r\n? | \n""",
    re.VERBOSE,
)
_BLANK_LINE = re.compile(r"[ \t]*[\n\r]")
_BLOCK_EDGE = re.compile(r"[ \t]*(?:[\n\r<]|\Z)")
_CLUE = re.compile(f"[<&{HIDDEN}{PADDING}]")
_ENTITY = re.compile(ENTITY)
_BLANK = re.compile(f"[{SPACES}]+")
_NEXT_LETTER = re.compile(r"\s*(\w)")
_RAISED_NUMBER = re.compile(r"\w<sup[^<>]*>\d", re.IGNORECASE)

Edit = tuple[int, int, str]  # a start, an end, and what a reader sees there


def masked(text: str, edits: Iterable[Edit]) -> str:
    """The text with each edit padded to the length of what it replaces."""
    pieces, done = [], 0
    for start, end, seen in sorted(edits):
        if start >= done:
            size = end - start
            padded = seen.ljust(size, PADDING) if seen.strip() else seen.rjust(size, HIDDEN)
            pieces += [text[done:start], padded]
            done = end
    return "".join([*pieces, text[done:]])


def without_masks(text: str) -> str:
    return text.replace(HIDDEN, " ").replace(PADDING, " ")


def mask_markup(text: str) -> str:
    """Of the entities, only those for white space are masked, since forms keep the others."""
    if not _CLUE.search(text):
        return text
    spaces = [(*edit[:2], " ") for edit in entity_edits(text) if _BLANK.fullmatch(edit[2])]
    return masked(without_masks(text), [*_tag_edits(text)[0], *spaces])


def with_whole_markup(chunks: Iterable[str]) -> Iterator[str]:
    """Chunks of lines, cut anew so that no tag or pair of tags lies in two of them."""
    held = ""
    for chunk in chunks:
        text = held + chunk
        end = _tag_edits(text)[1]
        end = end if len(text) - end <= MAX_SPACE else len(text)
        held = text[end:]
        if end or not chunk:
            yield text[:end]
    if held:
        yield held


def _tag_edits(text: str) -> tuple[list[Edit], int]:
    """The tags that are markup, and where the lines start that later text may still change."""
    if "<" not in text:
        return [], len(text)
    tags: list[re.Match[str]] = []
    unpaired: dict[str, list[re.Match[str]]] = {}  # start tags, by name
    settled = 0
    for match in _TOKEN.finditer(text):
        name = match["name"]
        if match[0].isspace():  # a line end, which only an inline pair such as <b> may span
            if unpaired:
                kept = () if _BLANK_LINE.match(text, match.end()) else unpaired
                unpaired = {k: unpaired[k] for k in kept if unpaired[k] and _INLINE.fullmatch(k)}
            settled = settled if unpaired else match.end()
        elif match["unfinished"] is not None or NOT_TEXT.search(match[0]):
            continue
        elif match["end"] and unpaired.get(name):
            tags += [unpaired[name].pop(), match]
        else:
            if _needs_no_partner(match):
                tags.append(match)
            if name and not (match["end"] or match["empty"] or name in _VOID):
                unpaired.setdefault(name, []).append(match)
    return [tag_edit(text, *tag.span(), tag["name"] or "") for tag in tags], settled


def _needs_no_partner(tag: re.Match[str]) -> bool:
    """A block's tag needs none where a sentence may start, nor an end tag where a line ends."""
    text, name = tag.string, (tag["name"] or "").lower()
    if tag["comment"] or tag["empty"] or tag["quoted"] or name in _VOID:
        return True
    before = text[max(0, tag.start() - 80) : tag.start()]
    opens = before.rstrip(" \t")[-1:] in "\n\r>.!?"
    closes = bool(_BLOCK_EDGE.match(text, tag.end()))
    if tag["end"]:
        return closes and (opens or not before.endswith(" "))
    return opens and bool(_BLOCK.fullmatch(name)) and (closes or text[tag.end()] not in " ,")


def tag_edit(text: str, start: int, end: int, name: str) -> Edit:
    """A block's tag ends the paragraph, an inline one shows nothing, and any other parts words."""
    name, following = name.lower(), _NEXT_LETTER.match(text, end)
    if name == "br" and following and following[1].islower():
        return start, end, " "
    if name == "sup" and _RAISED_NUMBER.match(text, max(0, start - 1)):  # a footnote's number
        return start, end, " "
    if _BLOCK.fullmatch(name):
        return start, end, _PARAGRAPH_END
    return start, end, "" if _INLINE.fullmatch(name) else " "


def entity_edits(text: str) -> Iterator[Edit]:
    found = ((*match.span(), decoded(match[0])) for match in _ENTITY.finditer(text))
    return ((start, end, seen) for start, end, seen in found if seen != text[start:end])
