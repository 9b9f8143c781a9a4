from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libcpp.vector cimport vector

# Saved models depend on these numbers, and on the hashes.
cdef enum Category:
    UNSEEN
    CAPITAL
    SMALL
    CASELESS
    DIGIT
    MARK  # stays with the character before it
    IGNORED  # a mark that does not show, and that hashes leave out
    OPENING
    CLOSING
    QUOTE  # of either side
    DASH
    FINAL  # ends sentences
    PUNCTUATION
    SIGN
    PICTURE
    INVISIBLE  # a control character or zero-width space
    SPACE

cdef enum Kind:
    WORD
    NUMBER
    STOP
    ELLIPSIS
    SYMBOL
    SMILEY
    LINK
    ABBREVIATION
    INITIALS
    TIME
    DATE
    STAMP  # a date before a time
    POSSESSIVE
    EDGE  # beyond the text

cdef enum Case:
    NO_CASE
    LOWER
    TITLE
    UPPER

# Whether a sentence ends after a token. Any higher verdict is open to a trained model: it is
# twice a rule's number, plus that rule's answer.
cdef enum:
    NEVER = 0
    ALWAYS = 1


cdef struct Character:
    uint32_t folded  # in lower case, with one form for all digits and for each kind of quote
    uint16_t script  # of a letter
    uint8_t category


cdef struct Token:
    Py_ssize_t start
    Py_ssize_t end
    uint32_t hash
    uint32_t shape
    uint32_t suffix
    uint32_t first  # folded, as is `last`
    uint32_t last
    uint32_t flags  # for the tokenizer's own use
    uint8_t category  # of the first character
    uint8_t kind
    uint8_t casing
    uint8_t verdict
    bint has_apostrophe
    bint has_space
    bint spaced  # whether white space follows
    bint ends  # its sentence


cdef Character* CHARACTERS
cdef int describe(Py_UCS4 code) except -1
cdef uint32_t hash_of(str text, Py_ssize_t start, Py_ssize_t end) except? 0


cdef inline const Character* character(Py_UCS4 code) except NULL:
    if CHARACTERS[<uint32_t>code].category == UNSEEN:
        describe(code)
    return &CHARACTERS[<uint32_t>code]


cdef inline uint32_t hashed(str text) except? 0:
    return hash_of(text, 0, len(text))


cdef inline uint32_t mix(uint32_t a, uint32_t b) noexcept:
    return (((<uint64_t>a << 32 | b) + 1) * 0x9E3779B97F4A7C15ULL ^ (<uint64_t>a << 35)) >> 32


cdef inline Py_ssize_t length(const Token* token) noexcept:
    return token.end - token.start


cdef inline bint is_just(const Token* token, Py_UCS4 sign) noexcept:
    return token.first == <uint32_t>sign and token.end - token.start == 1


cdef inline bint is_closer(const Token* token) noexcept:
    return token.kind == SYMBOL and (token.category == CLOSING or token.category == QUOTE)


cdef class Tokens:
    cdef readonly str text
    cdef readonly dict words  # of each multiword token, by its start
    # By their starts, for tokens that are not written as they are read:
    cdef readonly dict forms
    cdef readonly dict word_spans
    cdef readonly dict languages  # by the start of the first token in each
    cdef vector[Token] items
    cdef Token edge

    cdef Token described(self, Py_ssize_t start, Py_ssize_t end, int kind) except *
    cdef Py_ssize_t first_from(self, Py_ssize_t start) noexcept
    cdef str escaped(self, Py_ssize_t start, Py_ssize_t end, dict entities)
    cdef Py_ssize_t trimmed(self, Py_ssize_t end) except -1
    cdef int add(self, Py_ssize_t start, Py_ssize_t end, int kind) except -1
    cdef int add_any(self, Py_ssize_t start, Py_ssize_t end) except -1


cdef inline Py_ssize_t count(Tokens tokens) noexcept:
    return tokens.items.size()


cdef inline Token* at(Tokens tokens, Py_ssize_t index) noexcept:
    """A token, or past either end a blank one."""
    return &tokens.items[index] if <size_t>index < tokens.items.size() else &tokens.edge
