"""Turns words into the stable hashes that the models read. Saved models depend on every detail."""

from cpython.unicode cimport Py_UNICODE_ISALPHA, Py_UNICODE_ISDECIMAL, Py_UNICODE_ISUPPER
from libc.stdint cimport uint32_t

from rcnnparse.decoders.batch cimport COLUMNS, FORM, PREFIX1, SHAPE, SUFFIX1

from unicodedata import normalize

import numpy as np

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

cdef uint32_t SEED = 2166136261u

# Typographic variants that treebanks mostly spell in ASCII.
cdef dict PLAIN = str.maketrans("\u00a0\u2018\u2019\u201c\u201d", " ''\"\"")


cpdef str plain(str word):
    """The same object, if it has nothing to change."""
    cdef Py_UCS4 character
    for character in word:
        if character in "\u00a0\u2018\u2019\u201c\u201d":
            return word.translate(PLAIN)
    return word


cdef inline bint is_digit(Py_UCS4 character) noexcept:
    return "0" <= character <= "9" if character < 128 else Py_UNICODE_ISDECIMAL(character)


cdef inline Py_UCS4 small(Py_UCS4 character) noexcept:
    """In lower case, if it is ASCII."""
    return <uint32_t>character + 32 * ("A" <= character <= "Z")


cdef inline uint32_t extend(uint32_t state, Py_UCS4 character) noexcept:
    cdef uint32_t code = ord("0") if is_digit(character) else <uint32_t>character
    state = (state ^ code) * 0x9E3779B1u
    return state ^ (state >> 15)


cdef uint32_t shape_of(str word) noexcept:
    # "McCoy's" is Xx Xx ' x: runs count once, except that XX is told from X.
    cdef uint32_t state = SEED
    cdef Py_UCS4 character, kind, previous = 0
    cdef int run = 0, runs = 0
    for character in word:
        kind = character
        if is_digit(character):
            kind = "0"
        elif "a" <= character <= "z":  # which spares most letters two calls
            kind = "x"
        elif Py_UNICODE_ISALPHA(character):
            kind = "X" if Py_UNICODE_ISUPPER(character) else "x"
        run = run + 1 if kind == previous else 1
        runs += run == 1
        if runs > 5:
            break
        if run == 1 or (run == 2 and kind != "x"):
            state = extend(state, kind)
        previous = kind
    return state


def hash_words(list words not None):
    """One row of `Column`s per word. Case is left to the shape, and every digit reads as 0."""
    result = np.empty((len(words), COLUMNS), np.uint32)
    cdef uint32_t[:, ::1] rows = result
    cdef Py_ssize_t row, length, i
    cdef uint32_t state
    cdef str word
    for row in range(rows.shape[0]):
        word = words[row] if type(words[row]) is str else str.__str__(words[row])  # or a subclass
        if not PyUnicode_IS_ASCII(word):
            word = plain(normalize("NFC", word))
        rows[row, <int>SHAPE] = shape_of(word)
        word = word if PyUnicode_IS_ASCII(word) else word.lower()
        length = len(word)
        state = SEED
        for i in range(max(length, 3)):
            if i < length:
                state = extend(state, small(word[i]))
            if i < 3:
                rows[row, <int>PREFIX1 + i] = state
        rows[row, <int>FORM] = state
        state = SEED
        for i in range(4):
            if i < length:
                state = extend(state, small(word[length - 1 - i]))
            rows[row, <int>SUFFIX1 + i] = state
    return result
