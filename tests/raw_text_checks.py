"""What must hold of the sentences of any raw text, whichever tokenizer cut it."""

import re

ESCAPES = {"s": " ", "t": "\t", "r": "\r", "n": "\n", "p": "|", "\\": "\\"}


def texts(sentences):
    return [sentence.comments[-1].removeprefix("# text = ") for sentence in sentences]


def items(cell):
    return dict(item.split("=", 1) for item in cell.split("|") if item != "_")


def recorded(misc, where, default):
    if codes := misc.get("CodePoints" + where):
        return "".join(chr(int(code, 16)) for code in codes.split(","))
    if "Spaces" + where not in misc:
        return default
    return re.sub(r"\\(.)", lambda match: ESCAPES[match[1]], misc["Spaces" + where])


def surface(sentence):
    cells = zip(sentence.tokens, sentence.misc, strict=True)
    found = [(number, number, form, cell) for number, (form, cell) in enumerate(cells, 1)]
    for token in reversed(sentence.multiword):
        found[token.first - 1 : token.last] = [(token.first, token.last, token.form, token.misc)]
    return found


def rebuild(sentences):
    """The text, from forms and MISC alone. An escape that UD lacks is a KeyError."""
    pieces = []
    for sentence in sentences:
        for _, _, form, cell in surface(sentence):
            misc = items(cell)
            after = "" if "SpaceAfter" in misc else recorded(misc, "After", " ")
            pieces += [recorded(misc, "Before", ""), recorded(misc, "InToken", form), after]
    if "SpacesAfter" not in misc:
        pieces.pop()
    return "".join(pieces)


def check_spans(sentences, text):
    """A span holds the word as it stands, or as MISC says that its token was written."""
    for sentence in sentences:
        for first, last, form, cell in surface(sentence):
            spans = sentence.spans[first - 1 : last]
            whole = spans[0][0], spans[-1][1]
            written = text[slice(*whole)]
            if "InToken" in cell:
                exact = recorded(items(cell), "InToken", None)
                assert exact.startswith(written) or exact.startswith(written.replace("\r\n", "\n"))
                continue
            assert written == form
            for word, span in zip(sentence.tokens[first - 1 : last], spans, strict=True):
                assert text[slice(*span)] == word or span == whole
