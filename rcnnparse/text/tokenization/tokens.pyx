"""Tokens as places in a text, each with the hashes that rules and models read."""

from libc.string cimport memset

import unicodedata
import zlib

from rcnnparse.text.characters import FINAL_MARKS, folded, is_jamo_ending, is_picture, script_of

cdef enum:
    SHAPE_RUNS = 8

# Filled in as characters are met, so most of its pages are never touched.
cdef Character table[0x110000]
CHARACTERS = table

cdef dict CATEGORIES = {
    "Lu": CAPITAL, "Lt": CAPITAL, "Ll": SMALL, "Lo": CASELESS, "Lm": CASELESS, "Nd": DIGIT,
    "Mn": MARK, "Mc": MARK, "Me": MARK, "Cf": IGNORED, "Cc": INVISIBLE, "Ps": OPENING,
    "Pi": OPENING, "Pe": CLOSING, "Pf": CLOSING, "Pd": DASH, "Po": PUNCTUATION, "Pc": PUNCTUATION,
}


cdef int describe(Py_UCS4 code) except -1:
    cdef str text = chr(code)
    cdef Character found
    found.folded = ord(folded(text))
    found.category = CATEGORIES.get(unicodedata.category(text), SIGN)
    if text.isspace():
        found.category = SPACE
    elif text in "\u200b\ufeff":
        found.category = INVISIBLE
    elif text == "\0":  # must stay in a token, so that its sentence is refused
        found.category = SIGN
    elif text in "\"'":
        found.category = QUOTE
    elif text in FINAL_MARKS:
        found.category = FINAL
    elif is_jamo_ending(text) or "\U0001f3fb" <= text <= "\U0001f3ff":  # or a skin tone
        found.category = MARK
    elif is_picture(text):
        found.category = PICTURE
    found.script = 0
    if found.category <= CASELESS:
        found.script = zlib.crc32(script_of(text).encode()) & 0xFFFF
    table[<uint32_t>code] = found  # in one step, since another thread may be reading
    return 0


cdef uint32_t hash_of(str text, Py_ssize_t start, Py_ssize_t end) except? 0:
    """What `Token.hash` would be for this part of a text."""
    cdef uint32_t result = 0
    cdef const Character* found
    cdef Py_ssize_t i
    for i in range(start, end):
        found = character(text[i])
        if found.category != IGNORED:
            result = mix(result, found.folded)
    return result


cpdef list word_spans(str form, tuple words, Py_ssize_t start, Py_ssize_t end):
    """Where each word of a multiword token is written, or else where the token is.

    The first word's span always starts the token, and the last one's ends it.
    """
    cdef list spans = [(start, end)] * len(words)
    cdef Py_ssize_t index, found, done = 0
    cdef str word
    for index, word in enumerate(words):
        if index == 0:
            found = 0 if form.startswith(word) else -1
        elif index == len(words) - 1:
            found = len(form) - len(word) if form.endswith(word) else -1
        else:
            found = form.find(word, done)
        if found >= 0 and end - start == len(form):
            done = found + len(word)
            spans[index] = start + found, start + done
    return spans


def reads_as_written(str text not None):
    """A quick test that there is surely nothing for `rewriting` to do."""
    cdef Py_UCS4 code, last = 0
    cdef bint starts_line = False, is_simple = True
    for code in text:
        if code in "\x1e\x1f&*_~" or (starts_line and code == ">"):
            return False
        starts_line = code in "\n\r\u2028"
        if starts_line and (last in "-\u00ad\u2010" or last >= 0x3000):
            return False
        if code not in " \t":
            last = code
        is_simple &= code < 0x300 or 0x2010 <= code <= 0x2030 or 0xAC00 <= code < 0xD7A4
    return is_simple or unicodedata.is_normalized("NFC", text)


cdef class Tokens:
    def __init__(self, str text not None):
        self.text = text
        self.words, self.forms, self.word_spans, self.languages = {}, {}, {}, {}
        self.edge.kind = EDGE
        self.edge.spaced = True

    cdef Token described(self, Py_ssize_t start, Py_ssize_t end, int kind) except *:
        cdef Token token
        cdef const Character* found
        cdef uint32_t look, last_look = 0, second = 0, third = 0
        cdef int runs = 0
        cdef bint has_small = False
        cdef Py_ssize_t i
        memset(&token, 0, sizeof(token))
        token.start, token.end, token.kind, token.spaced = start, end, kind, True
        for i in range(start, end):
            found = character(self.text[i])
            if found.category == IGNORED:
                continue
            if token.category == UNSEEN:
                token.category, token.first = found.category, found.folded
            token.hash = mix(token.hash, found.folded)
            third, second, token.last = second, token.last, found.folded
            has_small |= found.category == SMALL
            token.has_apostrophe |= found.folded == c"'"
            token.has_space |= found.category == SPACE
            if found.category == MARK:
                continue
            if found.category <= DIGIT or found.category == PICTURE:
                look = found.category << 24 | found.script
            else:
                look = found.folded
            if look != last_look and runs < SHAPE_RUNS:
                token.shape = mix(token.shape, look)
                last_look = look
                runs += 1
        token.suffix = mix(third << 16 ^ second, token.last)
        if token.category == SMALL:
            token.casing = LOWER
        elif token.category == CAPITAL:
            token.casing = TITLE if has_small or second == 0 else UPPER
        return token

    cdef int add(self, Py_ssize_t start, Py_ssize_t end, int kind) except -1:
        if not self.items.empty():
            self.items.back().spaced = self.items.back().end < start
        self.items.push_back(self.described(start, end, kind))
        return 0

    cdef int add_any(self, Py_ssize_t start, Py_ssize_t end) except -1:
        """Add a token of the kind that its characters suggest, in any language."""
        self.add(start, end, SYMBOL)
        cdef Token* token = &self.items.back()
        if token.category <= CASELESS:
            token.kind = ABBREVIATION if token.last == c"." else WORD
        elif token.category == DIGIT:
            token.kind = ABBREVIATION if token.last == c"." else NUMBER
        elif token.first == 0x2026 or (token.first == token.last == c"." and end - start > 1):
            token.kind = ELLIPSIS
        elif token.category == FINAL:
            token.kind = STOP
        elif token.category == PICTURE:
            token.kind = SMILEY
        return 0

    @staticmethod
    def of(str text not None, spans):
        """The tokens that lie at these places, which must be in order."""
        cdef Tokens tokens = Tokens(text)
        cdef Py_ssize_t start, end, done = 0
        for start, end in spans:
            if not done <= start < end <= len(text):
                raise ValueError("the spans are out of order, or outside the text")
            tokens.add_any(start, end)
            done = end
        return tokens

    def __len__(self):
        return self.items.size()

    def spans(self):
        return [(token.start, token.end) for token in self.items]

    def texts(self):
        return [self.text[token.start:token.end] for token in self.items]

    def start_of(self, Py_ssize_t index):
        return at(self, index).start

    def sentence_starts(self):
        """The index and the offset of each sentence's first token."""
        cdef Py_ssize_t i
        return [
            (i, self.items[i].start) for i in range(count(self)) if i == 0 or self.items[i - 1].ends
        ]

    def starts_token(self, Py_ssize_t start):
        return at(self, self.first_from(start)).start == start

    cdef Py_ssize_t first_from(self, Py_ssize_t start) noexcept:
        cdef Py_ssize_t low = 0, high = count(self), middle
        while low < high:
            middle = (low + high) // 2
            if self.items[middle].start < start:
                low = middle + 1
            else:
                high = middle
        return low

    def keep_together(self, Py_ssize_t start, Py_ssize_t end):
        """Let no sentence start at a token between these offsets."""
        cdef Py_ssize_t low = self.first_from(start)
        while low < count(self) and self.items[low].start < end:
            at(self, low - 1).ends = False
            low += 1

    def end_sentence(self, Py_ssize_t end):
        """End a sentence after the last token that starts before this offset."""
        at(self, self.first_from(end) - 1).ends = True

    def mark_ends(self, offsets):
        """For training: set `ends` on the tokens that end at these offsets, and on no others."""
        cdef Py_ssize_t i
        for i in range(count(self)):
            self.items[i].ends = self.items[i].end in offsets

    def respell(self, str text not None):
        """Point into a text that differs only letter for letter."""
        if len(text) != len(self.text):
            raise ValueError("the texts differ in length")
        self.text = text

    def extend(self, Tokens part not None, Py_ssize_t offset, str language not None):
        """Add the sentences of the next part of the text."""
        cdef Token token
        for token in part.items:
            token.start += offset
            token.end += offset
            if not at(self, count(self) - 1).end <= token.start < token.end <= len(self.text):
                raise ValueError("the part is out of order, or outside the text")
            self.items.push_back(token)
        at(self, count(self) - 1).ends = True
        self.languages[offset] = language
        self.words.update({start + offset: words for start, words in part.words.items()})
        self.forms.update({start + offset: form for start, form in part.forms.items()})
        for start, spans in part.word_spans.items():
            self.word_spans[start + offset] = [(a + offset, b + offset) for a, b in spans]

    def make_whole(self, list spans not None):
        """Make one word of each of these places, which are in order. One that ends in a full stop
        does not end its sentence."""
        cdef Tokens old = Tokens(self.text)
        cdef Py_ssize_t i = 0, start, end
        cdef Token* token
        old.items.swap(self.items)
        for start, end in spans:
            while i < count(old) and at(old, i).end <= start:
                self.items.push_back(old.items[i])
                i += 1
            if i == count(old):
                break
            if at(old, i).start < start:
                self.words.pop(at(old, i).start, None)
                self.add_any(at(old, i).start, self.trimmed(start))
            self.add_any(start, end)
            while i < count(old) and at(old, i).start < end:
                token = at(old, i)
                self.words.pop(token.start, None)
                if token.end > end:
                    self.items.back().spaced = character(self.text[end]).category == SPACE
                    token.start = end
                    while character(self.text[token.start]).category == SPACE:
                        token.start += 1
                    break
                self.items.back().spaced = token.spaced
                self.items.back().ends = token.ends and self.text[end - 1] not in ".!"
                i += 1
        self.items.insert(self.items.end(), old.items.begin() + i, old.items.end())

    cdef Py_ssize_t trimmed(self, Py_ssize_t end) except -1:
        while character(self.text[end - 1]).category == SPACE:
            end -= 1
        return end

    def move_to(self, str text not None, starts, ends, dict entities not None):
        """Point into the text as it was written, given where each character starts and ends there.

        Whether a token is `spaced` stays as it was read. Its form gets its `entities` back.
        """
        cdef Py_ssize_t i, start, end, done = 0
        cdef Token* token
        cdef dict words = {}
        for i in range(count(self)):
            token = at(self, i)
            start, end = starts[token.start], ends[token.end - 1]
            if not done <= start < end <= len(text):
                raise ValueError("the offsets are out of order, or outside the text")
            form, parts = self.text[token.start:token.end], self.words.get(token.start)
            if form != text[start:end]:
                spans = word_spans(form, parts, token.start, token.end) if parts else ()
                if parts and "".join(parts) == form:
                    parts = tuple([self.escaped(first, last, entities) for first, last in spans])
                self.forms[start] = self.escaped(token.start, token.end, entities)
                self.word_spans[start] = [(starts[first], ends[last - 1]) for first, last in spans]
            if parts:
                words[start] = parts
            token.start, token.end, done = start, end, end
        self.text, self.words = text, words

    cdef str escaped(self, Py_ssize_t start, Py_ssize_t end, dict entities):
        return "".join([entities.get(i, self.text[i:i + 1]) for i in range(start, end)])

    def add_emphasis(self, list marks not None):
        """Make a token of each mark that lies between tokens. It goes with what it encloses."""
        cdef Tokens old = Tokens(self.text)
        cdef Py_ssize_t i = 0, start, end
        cdef Token mark
        cdef Token* last
        cdef bint closes
        old.items.swap(self.items)
        for start, end, closes in marks:
            while i < count(old) and at(old, i).start < start:
                self.items.push_back(old.items[i])
                i += 1
            last = at(self, count(self) - 1)
            if last.end > start:
                continue
            mark = self.described(start, end, SYMBOL)
            mark.spaced = False
            if closes and count(self):
                mark.spaced, mark.ends = last.spaced, last.ends
                last.spaced = last.ends = False
            self.items.push_back(mark)
        self.items.insert(self.items.end(), old.items.begin() + i, old.items.end())
