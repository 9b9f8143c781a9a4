"""Sizes past which input is refused, before memory grows."""

MAX_WORDS = 5000
MAX_LINE_BYTES = 1 << 20
MAX_RECORD_CHARS = 1 << 22  # of a document, with the other fields of its record
MAX_WIDTH = 1024  # of the beam, and of a k-best list
