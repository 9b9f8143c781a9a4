"""Raw English text to sentences of Universal Dependencies words.

`tokens` cuts a line into tokens, `layout` decides which line breaks end a sentence, and
`boundaries` finds the other ends. `splitter` joins the three, and `reader` feeds it a string or
a file. Importing this package compiles its regular expressions, so import it on use.
"""

from rcnnparse.text.reader import read_text_batches, split_text

__all__ = ["read_text_batches", "split_text"]
