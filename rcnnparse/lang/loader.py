"""Reads a language's folder, `lang/CODE/`, on first use. Any file may be missing.

A data file, `NAME.txt`, holds lists. Each starts at a line `[name]`, and its entries are separated
by white space. A line that starts with `#` is a comment.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from rcnnparse.lang.codes import language_code

_COMMENT = re.compile(r"^#.*", re.MULTILINE)
_HEADING = re.compile(r"^\[([\w -]+)\]$", re.MULTILINE)
_REFERENCE = re.compile(r"\{([a-z_]+)\}")


def folder(language: str | None) -> Path:
    code = language_code(language or "")
    # A model file may name any language, which must not lead to another folder.
    return Path(__file__).with_name(code if code.isalpha() else "und")


@cache
def lists(language: str | None, name: str) -> Mapping[str, tuple[str, ...]]:
    """The lists of a data file, by name. One that the language lacks is empty."""
    sections = _sections(language, name).items()
    return defaultdict(tuple, {heading: tuple(text.split()) for heading, text in sections})


def lines(language: str | None, name: str, heading: str) -> list[str]:
    """A list of regular expressions, one a line. In them, `{other}` is any entry of that list."""
    listed, text = lists(language, name), _sections(language, name).get(heading, "")
    text = _REFERENCE.sub(lambda match: f"(?:{'|'.join(listed[match[1]])})", text)
    return [line for line in text.splitlines() if line]


def _sections(language: str | None, name: str) -> dict[str, str]:
    path = folder(language) / f"{name}.txt"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    _, *parts = _HEADING.split(_COMMENT.sub("", text))
    return dict(zip(parts[::2], parts[1::2], strict=True))


@cache
def module(language: str | None, name: str) -> ModuleType | None:
    """A language's code, for what lists cannot say."""
    path = folder(language) / f"{name}.py"
    return import_module(f"rcnnparse.lang.{path.parent.name}.{name}") if path.exists() else None
