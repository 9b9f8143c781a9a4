"""Tells the text that a model must never store."""

import re

_PERSONAL = re.compile(
    r"""
      @\w | \w@                                  # an e-mail address or a handle
    | :// | www\. | \w\w\.[a-z]{2,}/ | \w\w\.(?:com|org|net|edu|gov)\b
    | \d(?:[^\w\n]{0,2}\d){3}                    # four digits: of a phone, an account or a date
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_personal(text: str) -> bool:
    """Whether the text may hold an address, a link or an identifying number, or part of one."""
    return _PERSONAL.search(text) is not None
