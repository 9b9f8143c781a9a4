"""Make sentences of tokens, with the comments and MISC that let the text be rebuilt."""

from cpython.object cimport PyObject_GenericSetAttr

from rcnnparse.text.tokenization.tokens cimport Token, Tokens, at, count

from functools import lru_cache

from rcnnparse.sentence import Multiword, Sentence
from rcnnparse.sentence.columns import with_first_fields
from rcnnparse.text.spacing import is_too_long, line_ends, spacing
from rcnnparse.text.tokenization.tokens import word_spans

cdef object BLANK = Sentence.from_words(()), kept_spacing = lru_cache(256)(spacing)


cdef class Builder:
    """For one file or string. A file's line ends are all recorded as LF."""

    cdef str file
    cdef object max_words
    cdef bint is_file

    def __init__(self, str file not None, max_words, bint is_file):
        self.file, self.max_words, self.is_file = file, max_words, is_file

    def sentences(self, Tokens tokens not None, str text not None, Py_ssize_t stop,
                  Py_ssize_t offset, Py_ssize_t line, str before not None, bint starts_paragraph,
                  str closing):
        """The sentences of the tokens before `stop`. One that is too long is only its line.

        `text` is as it was written, with the markup that was masked for the tokens.
        The text lies at `offset` and `line`, after the white space `before`. If nothing but
        white space follows it in the input, that is `closing`.
        """
        cdef list found = []
        cdef Py_ssize_t i, first = 0, start
        cdef bint has_lines = "\n" in text or "\r" in text
        stop, language = min(stop, count(tokens)), None
        for i in range(stop):
            if not (at(tokens, i).ends or i == stop - 1):
                continue
            start = at(tokens, first).start
            language = tokens.languages.get(start, language)
            found.append(self.sentence(tokens, text, first, i + 1, offset, line, before,
                                       starts_paragraph, closing, language))
            if i + 1 < stop and has_lines:
                line += line_ends(text[start:at(tokens, i + 1).start])
            first, before, starts_paragraph = i + 1, "", False
        return found

    cdef str cell(self, str before, str after, str default, str inner):
        is_short = len(before) + len(after) + len(inner) < 100
        return (kept_spacing if is_short else spacing)(before, after, default, inner, self.is_file)

    cdef object sentence(self, Tokens tokens, str text, Py_ssize_t first, Py_ssize_t stop,
                         Py_ssize_t offset, Py_ssize_t line, str before, bint starts_paragraph,
                         str closing, str language):
        cdef str whole = text[at(tokens, first).start:at(tokens, stop - 1).end]
        if stop - first > self.max_words or (
            len(whole) > 10_000 and is_too_long(whole, self.max_words)
        ):
            return line
        cdef str form, written, cell, inner, after
        cdef list words = [], misc = [], spans = [], multiword = [], forms = []
        cdef bint is_plain = True  # whether `# text` is the text as it stands
        cdef bint has_multiword = len(tokens.words) > 0
        cdef bint has_changed_forms = len(tokens.forms) > 0
        cdef Py_ssize_t i, gap, end
        cdef Token* token
        for i in range(first, stop):
            token = at(tokens, i)
            end = at(tokens, i + 1).start if i + 1 < count(tokens) else len(text)
            form = written = text[token.start:token.end]
            if has_changed_forms:
                form = tokens.forms.get(token.start, form)
            if token.has_space:
                form = " ".join(form.split())
            gap = token.end
            if not token.spaced and end > gap:  # markup or a line end that parts no words
                written, gap = text[token.start:end], end
            inner = ""
            if form is not written and form != written:
                inner, is_plain = written, False
            forms.append(form)
            if i + 1 == count(tokens) and closing is not None:
                # No mark at the very end: UD forbids SpaceAfter=No before a new paragraph.
                after = text[gap:end] + closing
                cell = self.cell(before, after, "", inner)
            elif end == gap and not (before or inner):
                cell = "SpaceAfter=No"
            elif end == gap + 1 and text[gap] == " " and not (before or inner):
                cell = "_"
            else:
                after = text[gap:end]
                cell = self.cell(before, after, " ", inner)
                is_plain &= i + 1 == stop or after in ("", " ")
            before = ""
            parts = tokens.words.get(token.start) if has_multiword else None
            if parts is None:
                words.append(form)
                misc.append(cell)
                spans.append((offset + token.start, offset + token.end))
            else:
                end = len(words) + len(parts)
                multiword.append(Multiword(len(words) + 1, end, form, "_", cell))
                words += parts
                misc += ["_"] * len(parts)
                if has_changed_forms and token.start in tokens.word_spans:
                    spans += [(offset + a, offset + b) for a, b in tokens.word_spans[token.start]]
                else:
                    spans += word_spans(form, parts, offset + token.start, offset + token.end)
        if len(words) > self.max_words:
            return line
        if not is_plain:
            for i in range(first, stop - 1):
                if at(tokens, i).spaced:
                    forms[i - first] += " "
        comment = "# text = " + (whole if is_plain else "".join(forms))
        untagged, blank = (None,) * len(words), ("_",) * len(words)
        sentence = with_first_fields(BLANK, (
            tuple(words), untagged, untagged, blank, blank, blank, blank, tuple(misc),
            ("# newpar", comment) if starts_paragraph else (comment,), tuple(multiword), (),
            self.file, line, (), tuple(spans),
        ))
        PyObject_GenericSetAttr(sentence, "written", None if is_plain else whole)
        PyObject_GenericSetAttr(sentence, "language", language)
        return sentence
