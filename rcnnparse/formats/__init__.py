"""Reading and writing treebank files.

Reading has four separable steps: `source` turns bytes into text, `dialect` detects the format
from the first sentence, `blocks` cuts the text into sentences, and `rows` parses each one.
`reader` joins them, and `trees` reads saved parses. `documents` reads texts with ids. `writer`
formats a tree, and `outputs` makes files of them.
"""

from rcnnparse.formats.dialect import INPUT_FORMATS
from rcnnparse.formats.outputs import OUTPUT_FORMATS, open_output, output_format, write
from rcnnparse.formats.reader import Raw, Skipped, read, read_batches
from rcnnparse.formats.writer import format_skipped, format_tree

__all__ = [
    "INPUT_FORMATS",
    "OUTPUT_FORMATS",
    "Raw",
    "Skipped",
    "format_skipped",
    "format_tree",
    "open_output",
    "output_format",
    "read",
    "read_batches",
    "write",
]
