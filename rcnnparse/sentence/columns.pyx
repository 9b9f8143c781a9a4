"""The loops that copying and printing a sentence come down to."""

from cpython.object cimport PyObject_GenericSetAttr
from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libc.math cimport rint
from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

ctypedef vector[uint32_t] Buffer

cdef list THOUSANDTHS = [f"{number / 1000:.3f}" for number in range(1001)]


def changed(record, dict changes not None):
    """A quick `dataclasses.replace` for a frozen class with slots. It runs no `__post_init__`."""
    copy = object.__new__(type(record))
    for name in <tuple?>type(record).__slots__:
        if name not in changes:
            PyObject_GenericSetAttr(copy, name, getattr(record, name))
    for name, value in changes.items():
        PyObject_GenericSetAttr(copy, name, value)
    return copy


def with_first_fields(record, tuple values not None):
    """As `changed`, by position, which spares a dict for what is made once a sentence."""
    copy = object.__new__(type(record))
    cdef tuple names = type(record).__slots__
    cdef Py_ssize_t i
    for i in range(len(names)):
        value = values[i] if i < len(values) else getattr(record, names[i])
        PyObject_GenericSetAttr(copy, names[i], value)
    return copy


def joined_rows(tuple comments not None, tuple columns not None, dict before not None):
    """A sentence's lines and the blank one after, or None if CoNLL cannot hold some cell.

    `columns` are those after ID, with None for "_". `before` has whole lines, by the word that
    they precede.
    """
    cdef Py_ssize_t length = len(columns[0]) if columns else 0, word
    cdef tuple column
    for column in columns:
        if len(column) != length:
            raise ValueError("a sentence's columns differ in length")
    cdef Buffer out
    out.reserve(128 * length)
    for comment in comments:
        _add(out, <str?>comment)
        out.push_back(ord("\n"))
    for word in range(1, length + 2):
        if before:
            _add(out, <str?>before.get(word, ""))
        if word <= length:
            _add_number(out, word)
            for column in columns:
                if not _add_cell(out, "_" if column[word - 1] is None else column[word - 1]):
                    return None
        out.push_back(ord("\n"))
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, out.data(), out.size())


def with_probabilities(cells, str key not None, probabilities):
    """MISC cells, each with a further item: `key` and a number from 0 to 1, to three places."""
    cdef list extended = []
    cdef double probability
    for cell, given in zip(cells, probabilities, strict=True):
        if given is not None:
            probability = given
            is_listed = 0 <= probability <= 1
            number = THOUSANDTHS[<int>rint(1000 * probability)] if is_listed else f"{given:.3f}"
            cell = key + number if cell == "_" else f"{cell}|{key}{number}"
        extended.append(cell)
    return tuple(extended)


cdef int _add(Buffer &out, str text) except -1:
    cdef Py_UCS4 character
    for character in text:
        out.push_back(<uint32_t>character)
    return 0


cdef int _add_number(Buffer &out, size_t number) except -1:
    if number >= 10:
        _add_number(out, number // 10)
    out.push_back(ord("0") + number % 10)
    return 0


cdef int _add_cell(Buffer &out, cell) except -1:
    """A tab and the cell. False if it is blank, or has a tab, a line break or NUL."""
    if not isinstance(cell, str):
        raise TypeError(f"a cell must be a string, not {type(cell).__name__}")
    cdef Py_UCS4 character
    cdef bint is_filled = False
    out.push_back(ord("\t"))
    for character in <str>cell:
        if character in "\t\n\r\0":
            return False
        is_filled |= character != " "
        out.push_back(<uint32_t>character)
    return is_filled
