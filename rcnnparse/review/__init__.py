"""The correction page: `rcnnparse review`.

An `annotation` is one sentence with its pins. `edits` and `segments` change it, and `reparse`
parses around the change. A `document` keeps the file, which `opening` chooses; a `session` joins
these and can undo. `views`, `query` and `server` serve the page in `static/`.
"""
