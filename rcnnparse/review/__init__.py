"""The correction page: `rcnnparse review`.

A `document` keeps the file, which `opening` chooses, and a `session` saves and undoes changes.
`correction` works one out: `edits` and `segments` make a draft, `reparse` fills it, `enhanced`
mends its graph, and `effects`, `scheme` and `faults` say what came of it. An `appraisal` is the
model's opinion of a sentence. `views`, `query` and `server` serve the page in `static/`.
"""
