"""Raw text to sentences of Universal Dependencies words. A model offers this as its `tokenizer`.

`reader` feeds a string or a file to `splitter`, which asks `layout` which lines belong together.
One of the `cutters` finds the `tokens` of each such run, and `building` makes sentences of them.

- English is cut by rules: `english`, `patterns`, `lexicon` and `english_ends`.
- Any language is cut by three `linear` classifiers: `segmenter`, `multiwords` and `ends`.
- `learning` trains those, from `corpus`, with `habits` and `fitting`.
"""
