"""Raw English text to sentences of Universal Dependencies words.

`tokens` cuts a line into tokens, `layout` decides which line breaks end a sentence, and
`boundaries` finds the other ends. `splitter` joins the three, and `reader` feeds it a string or
a file. A model offers all this as its `tokenizer`.
"""
