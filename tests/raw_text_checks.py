"""What must hold of the sentences of any raw text, whichever tokenizer cut it."""

import re

ESCAPES = {"s": " ", "t": "\t", "r": "\r", "n": "\n", "p": "|", "\\": "\\"}


def texts(sentences):
    return [sentence.comments[-1].removeprefix("# text = ") for sentence in sentences]


def rebuild(sentences):
    """The text, from forms and MISC alone. An escape that UD lacks is a KeyError."""

    def recorded(misc, where, default):
        if codes := misc.get("CodePoints" + where):
            return "".join(chr(int(code, 16)) for code in codes.split(","))
        if "Spaces" + where not in misc:
            return default
        return re.sub(r"\\(.)", lambda match: ESCAPES[match[1]], misc["Spaces" + where])

    pieces = []
    for sentence in sentences:
        surface = list(zip(sentence.tokens, sentence.misc, strict=True))
        for token in reversed(sentence.multiword):
            surface[token.first - 1 : token.last] = [(token.form, token.misc)]
        for form, cell in surface:
            misc = dict(item.split("=", 1) for item in cell.split("|") if item != "_")
            after = "" if "SpaceAfter" in misc else recorded(misc, "After", " ")
            pieces += [recorded(misc, "Before", ""), recorded(misc, "InToken", form), after]
    if "SpacesAfter" not in misc:
        pieces.pop()
    return "".join(pieces)


def check_spans(sentences, text):
    for sentence in sentences:
        whole = {}
        for token in sentence.multiword:
            span = sentence.spans[token.first - 1][0], sentence.spans[token.last - 1][1]
            assert text[slice(*span)] == token.form
            whole |= dict.fromkeys(range(token.first - 1, token.last), span)
        for index, (word, span) in enumerate(zip(sentence.tokens, sentence.spans, strict=True)):
            written = text[slice(*span)]
            if "SpacesInToken" in sentence.misc[index]:
                assert "".join(written.split()) == word.replace(" ", "")
            else:
                assert written == word or span == whole[index]
