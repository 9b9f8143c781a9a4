"""Kinds of token that are open-ended, and too rare in most treebanks to be learnt one by one."""

import re
from collections.abc import Callable, Sequence
from itertools import chain

from rcnnparse.lang.loader import lines

Finder = Callable[[str], list[re.Match[str]]]

_PICTURE = "\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_W = "0-9A-Za-z_À-ӿ"  # as \w, but without the scripts that put no space around a name
_EXTENSIONS = (
    "apk|bak|bat|bin|cfg|conf|conllu|cpp|css?|csv|dat|db|deb|dll|dmg|docx?|epub|exe|gif|go|gz|hpp|"
    "html?|ini|ipynb|iso|jar|java|jpe?g|jsonl?|jsx?|kt|lock|log|lua|md|mov|mp[34]|odt|pdf|pem|php|"
    "png|pptx?|properties|py|rb|rpm|rs|rst|sh|sql|svg|swift|tar|tex|tmp|toml|tsv|tsx?|txt|vue|wav|"
    r"webp|xlsx?|xml|ya?ml|zip|(?<=\w\w\w\.)[ch]"
)
# A repeat that can fail after its last step is bounded, which keeps the time linear.
PATTERNS = {
    "link": r"""(?a:(?<![A-Za-z0-9])(?:
        (?:https?://|www\.)[A-Za-z0-9](?:[!\#-&*-;=?-Z_a-z~]|\([\w-]{0,80}\))*(?<![.,;:!?*])
      | [A-Za-z0-9][\w+.-]{0,63}@[\w-]{1,63}(?:\.[A-Za-z0-9-]{1,63})+
    ))""",
    # A version or a code such as "B2.1", a file's name, an absolute path or a Windows path.
    "technical": rf"""(?<![{_W}/\\.<-])(?:
        (?:[vV]|[A-Za-z]{{1,20}}(?=\d\.)|(?=\d+\.\d+\.\d+[-a-z]|\d+\.[\d.]{{0,6}}x\b))
        \d{{1,4}}(?:\.\d+|\.x){{1,5}}(?:-?(?:alpha|beta|dev|rc|[ab](?=\d))(?:\.?\d+)?)?
      | (?:[{_W}.-]{{1,60}}/){{0,8}}[{_W}][{_W}-]{{0,60}}(?:\.[{_W}-]{{1,20}}){{0,4}}
        \.(?:{_EXTENSIONS})(?!/)
      | (?:~|\.\.?)?(?=/\.?[A-Za-z]{{2}})(?:/[{_W}.-]{{0,60}}[{_W}])+/?
      | [A-Z]:(?:\\[{_W}.-]{{0,60}}[{_W}])+\\?
    )(?![{_W}])""",
    # With thousands, a date, or with decimals.
    "number": r"""(?<![\w.,:/-])\d{1,3}(?:
        (?:\.\d{3})+(?:,\d+)? | \.\d\d?\.(?:\d\d){1,2} | [.,]\d{1,2}
    )(?![\w%/-]|[.,:]\d)""",
    "handle": r"(?<!\S)[@\#][^\W\d]\w*(?:-\w+)*(?=[\s!-~]|$)",
    "pictures": rf"[{_PICTURE}][\ufe0f\u200d]*[{_PICTURE}][{_PICTURE}\ufe0f\u200d]*",
    "marks": r"[!?]{2,}",
    "smiley": r"(?<!\S)[:;=]-?(?:\)+|\(+|[DP](?!\w))",
    "dash": r"""(?=[-–—―])(?:
        [—―]+ | (?<![-\d])--(?!-) | (?<!\S)[–-](?=[A-ZÀ-ÖØ-Þ][a-zß-ÿ ]) | (?<=[^\W\d])–(?=[^\W\d])
    )""",
    "ellipsis": r"…+(?!\.)",
}
# These are whole unless a treebank shows otherwise. "listed" is the language's own `[tokens]`.
USUAL = ("link", "technical", "number", "handle", "smiley", "dash", "ellipsis", "listed")
# Searching for these is far quicker than for the patterns, and most text has none. Each starts
# with one of the `_MARKS`, so they are sought only in the runs of those.
_MARK = rf"[-@#./\\,!?:;=—―–…'’*·{_PICTURE}]"
_MARKS = re.compile(f"{_MARK}{_MARK}*.?")
_CLUES = {
    "link": re.compile(r"@|://|\.\w"),
    "technical": re.compile(r"[./\\]\w"),
    "number": re.compile(r"[.,]\d"),
    "handle": re.compile("[@#]"),
    "pictures": re.compile(f"[{_PICTURE}]"),
    "marks": re.compile("[!?][!?]"),
    "smiley": re.compile("[:;=][-()DP]"),
    "dash": re.compile("[—―–]|-[-A-ZÀ-Þ]"),
    "ellipsis": re.compile("…"),
}
_INNER_MARK = re.compile(r"[-'’:.*·]\w")


def finder(names: Sequence[str], language: str | None = None) -> Finder:
    """A search for the named patterns. A match's `lastgroup` is its pattern's name."""
    searches = [
        (_CLUES[name], re.compile(f"(?P<{name}>{PATTERNS[name]})", re.VERBOSE))
        for name in names
        if name != "listed"
    ]
    if "listed" in names and (listed := "|".join(lines(language, "tokenizer", "tokens"))):
        searches.append((_INNER_MARK, re.compile(rf"(?i)\b(?=\w{{0,40}}[-'’:.*·]\S)(?:{listed})")))

    def find(text: str) -> list[re.Match[str]]:
        marks = " ".join(_MARKS.findall(text))
        likely = (pattern.finditer(text) for clue, pattern in searches if clue.search(marks))
        return sorted(chain.from_iterable(likely), key=re.Match.start)

    return find
