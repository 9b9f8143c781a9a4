"""Cut a line of English into tokens, and tokens into words, as UD's English treebanks do."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

from rcnnparse.text import lexicon

# Control characters, zero-width spaces and stray byte order marks separate words too.
_SPACE = re.compile(r"([\s\x01-\x1f\x7f-\x9f\u200b\ufeff]+)")

# `re` knows no Unicode categories, so the patterns run on a copy of the text in which one
# character stands for each class. The first two are letters to `\w`, so they join a word.
_MARK = "\u02b0"  # a combining mark, variation selector, skin tone or other invisible modifier
_JOINER = "\u02b1"  # the zero-width joiner
_PICTURE = "\u263a"
_FLAG_HALF = "\U0001f1e6"

_LETTER = r"[^\W\d_]"
_ENDINGS = (
    "com|org|net|edu|gov|mil|info|io|uk|ca|de|au|nz|fr|"
    "docx?|xlsx?|pptx?|pdf|txt|csv|html?|jpe?g|png|gif|zip|exe|py|js"
)
_URL_TAIL = rf"""
    (?:[^<>"“”()\[\]—{_PICTURE}{_FLAG_HALF}] | \([^()<>"]{{0,100}}\) | \[\w{{0,100}}\])*
    (?<![.,;:!?'‘…*])
"""

# The first to match wins. A repeat that can fail after its last step is bounded, which keeps
# the time linear.
_KINDS = {
    "link": rf"""
        (?i:(?:[a-z]{{2,8}}://|www\.|mailto:)\w){_URL_TAIL}
      | \w[\w+'.-]{{0,63}}@\w+(?:[.-]\w+)*
      | (?:\w[\w-]{{0,62}}\.){{1,8}}(?:{_ENDINGS}|{_ENDINGS.upper()})\b(?:/{_URL_TAIL})?
      | (?<![\w.])\.(?:{_ENDINGS})\b
      | [a-z]{{2,20}}(?:\.[a-z]{{2,20}}){{2,8}}\b
    """,
    "smiley": rf"""
        (?<!\d)(?:[:;=][-']?(?:\)+|\(+)|[:;]-?[DPpO/|](?![\w/])|<3+|\^_*\^|-_+-)(?!\w)
      | {_FLAG_HALF}{{1,2}}
      | {_PICTURE}(?:{_MARK}*{_JOINER}[^\w\x00-\x7f])*
    """,
    "time": r"\d\d?(?::\d\d){1,2}(?!\d)",
    "date": r"\d\d?/\d\d?/(?:\d{4}|\d\d)(?!\d) | \d{4}-\d\d-\d\d(?!\d)",
    "number": r"""
        (?:1-)?(?:\d{3}[-/.])?\d{3}-\d{4}(?!\d) | \d{5}-\d{4}(?!\d) | \d\d?-\d\d?-\d{2,4}(?!\d)
      | \d\d?/\d\d?(?!\d)
      | \d+(?i:st|nd|rd|th)\b | '?\d{1,3}0'?s\b | \d[DG]\b | (?<!\w)'\d\d(?![\w'])
      | \d+[A-Za-z]{1,8}\d\w* | (?<!\w)\+\d+
      | (?:(?<![\w.])\.)?\d+(?:\.\d+|,\d{3}(?!\d)|,\d\d?(?![\d,]))*
    """,
    "initials": rf"(?:(?i:ph\.d)|{_LETTER}(?:\.{_LETTER}){{1,9}})(?!\w)(?:\.(?!\.\.))?",
    "word": rf"""
        [A-Z]{{1,4}}&[A-Z]{{1,3}}\b | [a-z]&[a-z]\b | (?i:[bw]/(?:c|o|out)\b|w/(?!\w)|n/a\b)
      | (?<!\w)'(?i:em|til|tis|twas|cause|n)\b(?!') | '[sS]\b(?!')
      | Yahoo! | [A-Z]{{1,2}}\$(?!\w*[a-z]) | [Cc]\+\+ | [CF]\#(?!\w)
      | (?:(?<![\w.])[@\#](?={_LETTER}))?
        (?i:(?:{"|".join(sorted(lexicon.PREFIXES))})-(?=\w))*
        [^\W_]+(?:(?:'|_+)[^\W_]+)*
    """,
    "ellipsis": r"\.{2,} | …+\.*",
    "stop": r"[.!?]+ | [。！？]",
    "symbol": r"[-=*~_+]{2,}>? | -> | '' | ‘' | <+ | >+ | \$+ | \#+ | .",
}
_TOKEN = re.compile(
    "(?:{})[{}]*".format(
        "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()), _MARK + _JOINER
    ),
    re.VERBOSE,
)
_CLITIC = re.compile(r"(?<=\w)(?:n't|'(?:s|m|d|re|ve|ll))$|(?<=s)'$", re.IGNORECASE)


@dataclass(slots=True)
class Token:
    """A surface token. `kind` is a key of `_KINDS`, unless its neighbours refine it."""

    form: str
    kind: str
    line: int
    after: str = ""  # the white space that follows


def tokenize(text: str, line: int) -> tuple[str, list[Token]]:
    """A line's leading white space and its tokens, which together hold every character."""
    parts = _SPACE.split(text)
    lead = ""
    tokens: list[Token] = []
    for chunk, space in zip(parts[::2], [*parts[1::2], ""], strict=True):
        if chunk.isalpha():
            tokens.append(Token(chunk, "word", line))
        else:
            for match in _TOKEN.finditer(_simplified(chunk)):
                form = chunk[match.start() : match.end()]
                tokens.append(Token(form, str(match.lastgroup), line))
        if chunk:
            tokens[-1].after = space
        else:
            lead += space
    return lead, _refined(_attach_marks(tokens))


def split_words(token: Token) -> list[str]:
    """The syntactic words of a token: more than one for "didn't", "gonna" or "Kim's"."""
    form = token.form
    if token.kind == "contraction":
        return [form[:-1], form[-1]]
    if token.kind not in ("word", "possessive"):
        return [form]
    shape = _simplified(form)
    if lengths := lexicon.FUSED.get(shape.lower()):
        return [form[start:end] for start, end in pairwise([0, *accumulate(lengths)])]
    if "'" not in shape:
        return [form]
    cuts = [len(form)]
    while clitic := _CLITIC.search(shape, max(cuts[-1] - 3, 0), cuts[-1]):
        cuts.append(clitic.start())
    return [form[start:end] for start, end in pairwise([0, *reversed(cuts)])]


def detach_final_stop(tokens: list[Token]) -> None:
    """Make a word of the full stop that an abbreviation shares with the end of its sentence."""
    last = tokens[-1]
    if last.kind in ("abbreviation", "initials") and last.form[-1] == "." and len(tokens) > 1:
        tokens[-1:] = [
            Token(last.form[:-1], last.kind, last.line),
            Token(".", "stop", last.line, last.after),
        ]


def _simplified(text: str) -> str:
    return text.replace("`", "'") if text.isascii() else "".join(map(_stand_in, text))


@lru_cache(maxsize=4096)
def _stand_in(character: str) -> str:
    if character in "’`´ʼ":
        return "'"
    if character in "\u2010\u2011":
        return "-"
    if character == "\u200d":
        return _JOINER
    if _FLAG_HALF <= character <= "\U0001f1ff":
        return _FLAG_HALF
    category = unicodedata.category(character)
    if category in ("Mn", "Mc", "Me", "Cf") or "\U0001f3fb" <= character <= "\U0001f3ff":
        return _MARK
    # The range also covers emoji that are newer than this Python's tables.
    if "\U0001f000" <= character <= "\U0001faff" or (category == "So" and character > "\u2190"):
        return _PICTURE
    return character


def _attach_marks(tokens: list[Token]) -> list[Token]:
    """Join to a word the full stop of an abbreviation and the apostrophe of a possessive."""
    joined: list[Token] = []
    in_quote = False
    for index, token in enumerate(tokens):
        last = joined[-1] if joined else None
        kind = None
        if last and not last.after and last.kind in ("word", "initials"):
            following = tokens[index + 1].form if index + 1 < len(tokens) else ""
            if token.form == "." and _abbreviates(last.form, following):
                kind = "abbreviation"
            elif token.form in "'’" and last.form[-1] in "sS" and not in_quote:
                kind = "possessive"
        if last and kind:
            joined[-1] = Token(last.form + token.form, kind, token.line, token.after)
            continue
        if token.form in ("'", "‘", "’", "`"):
            in_quote = not token.after and (last is None or last.kind != "word" or bool(last.after))
        joined.append(token)
    return joined


def _abbreviates(word: str, following: str) -> bool:
    if len(word) == 1 and word.isupper():
        return word != "I" and following not in lexicon.STARTERS
    if word.lower() in lexicon.BEFORE_NUMBER:
        return following[:1].isdigit() or (
            following.istitle() and following.lower() in lexicon.MONTHS
        )
    return word.lower() in lexicon.ABBREVIATIONS


def _refined(tokens: list[Token]) -> list[Token]:
    """Give their kind to the tokens that only the next one tells apart."""
    for token, following in pairwise(tokens):
        if token.kind == "date" and following.kind == "time":
            token.kind = "stamp"
        elif following.form in lexicon.NEVER_POSSESSED and token.form.lower() in ("its", "your"):
            token.kind = "contraction"
    return tokens
