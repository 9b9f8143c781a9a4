"""Reading and writing treebank files.

Reading has four separable steps: `source` turns bytes into text, `dialect` detects the format
from the first sentence, `blocks` cuts the text into sentences, and `rows` parses each one.
`reader` joins them. `documents` reads texts with ids, and `writer` writes trees. `cells` holds the
compiled loops of both directions.
"""

from rcnnparse.formats.dialect import INPUT_FORMATS
from rcnnparse.formats.reader import Raw, Skipped, read, read_batches
from rcnnparse.formats.writer import (
    OUTPUT_FORMATS,
    format_skipped,
    format_tree,
    frame,
    open_output,
    output_format,
    write,
)

__all__ = [
    "INPUT_FORMATS",
    "OUTPUT_FORMATS",
    "Raw",
    "Skipped",
    "format_skipped",
    "format_tree",
    "frame",
    "open_output",
    "output_format",
    "read",
    "read_batches",
    "write",
]
