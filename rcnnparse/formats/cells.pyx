"""The loops over characters that reading and writing tidy CoNLL-U come down to.

Each gives up on anything unusual, and leaves it to Python code that knows every case.
"""

cimport cython
from cpython.unicode cimport (
    Py_UNICODE_ISSPACE,
    PyUnicode_4BYTE_KIND,
    PyUnicode_Check,
    PyUnicode_DATA,
    PyUnicode_FindChar,
    PyUnicode_FromKindAndData,
    PyUnicode_GET_LENGTH,
    PyUnicode_KIND,
    PyUnicode_READ,
    PyUnicode_Substring,
)
from libc.math cimport rint
from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

cdef enum:
    ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC, COLUMNS

ctypedef vector[uint32_t] Buffer


def tidy_blocks(str text not None, Py_ssize_t start):
    """The sentences from `start` on, each with its number of lines, and where they end.

    A sentence counts if one empty line follows it, no line starts with white space, and the last
    line is plainly no comment.
    """
    cdef Py_ssize_t length = len(text), position = start, lines = 0
    cdef Py_UCS4 initial = "#"
    cdef list blocks = []
    while 0 <= position < length:
        if text[position] == "\n" and initial not in '#"\ufeff':
            blocks.append((PyUnicode_Substring(text, start, position), lines))
            start, lines, initial = position + 1, 0, "#"
            position = start
        elif Py_UNICODE_ISSPACE(text[position]):
            break
        else:
            initial = text[position]
            position = PyUnicode_FindChar(text, "\n", position, length, 1) + 1
            if not position:
                break
            lines += 1
    return blocks, start


@cython.final
cdef class TidyRows:
    """A CoNLL-U sentence whose rows have ten full cells, with no space at either end."""

    cdef str text
    cdef vector[Py_ssize_t] words  # for each word, where its ten cells and the next row start
    cdef readonly list comments
    cdef readonly list ranges  # the first word, last word, FORM, FEATS and MISC of each
    cdef readonly Py_ssize_t length

    def column(self, int column, blank="_"):
        """Each word's cell, with `blank` for "_"."""
        if not 0 <= column < COLUMNS:
            raise IndexError(column)
        cdef list cells = []
        cdef Py_ssize_t word, start, end
        for word in range(self.length):
            start = self.words[word * (COLUMNS + 1) + column]
            end = self.words[word * (COLUMNS + 1) + column + 1] - 1
            if end == start + 1 and self.text[start] == "_":
                cells.append(blank)
            else:
                cells.append(PyUnicode_Substring(self.text, start, end))
        return tuple(cells)

    def is_filled(self, int column):
        """Whether any word has more than "_" there."""
        return self.column(column, None).count(None) < self.length


def tidy_rows(str text not None):
    """The rows of a sentence that ends with LF, or None if anything needs a closer look."""
    cdef TidyRows rows = TidyRows.__new__(TidyRows)
    rows.text, rows.comments, rows.ranges = text, [], []
    cdef Py_ssize_t starts[COLUMNS + 1]
    cdef Py_ssize_t position = 0, end, first, last, covered = 0
    cdef int column
    while position < len(text) and text[position] == "#":
        end = _end_of_comment(text, position)
        if end < 0:
            return None
        rows.comments.append(PyUnicode_Substring(text, position, end))
        position = end + 1
    while position < len(text):
        if not _find_cells(text, position, starts):
            return None
        first = _read_number(text, &position)
        if first != rows.length + 1:
            return None
        if text[position] == "-":
            position += 1
            last = _read_number(text, &position)
            if first <= covered or last < first:
                return None
            covered = last
            rows.ranges.append(
                (first, last, _cell(text, starts, FORM), _cell(text, starts, FEATS),
                 _cell(text, starts, MISC))
            )
        else:
            rows.length += 1
            for column in range(COLUMNS + 1):
                rows.words.push_back(starts[column])
        if text[position] != "\t":
            return None
        position = starts[COLUMNS]
    return rows if rows.length and covered <= rows.length else None


cdef inline bint _is_text(Py_UCS4 character) noexcept:
    """A byte that could not be decoded is kept as a surrogate."""
    return character != 0 and not 0xD800 <= character <= 0xDFFF


cdef Py_ssize_t _end_of_comment(str text, Py_ssize_t start) noexcept:
    cdef void *data = PyUnicode_DATA(text)
    cdef unsigned int kind = PyUnicode_KIND(text)
    cdef Py_ssize_t position
    cdef Py_UCS4 character
    for position in range(start + 1, PyUnicode_GET_LENGTH(text)):
        character = PyUnicode_READ(kind, data, position)
        if character == "\n":
            return -1 if PyUnicode_READ(kind, data, position - 1) in " \t" else position
        if not _is_text(character):
            break
    return -1


cdef bint _find_cells(str text, Py_ssize_t start, Py_ssize_t *starts) noexcept:
    """Whether the row is tidy. starts: out, [COLUMNS + 1], each cell's and the next row's."""
    cdef void *data = PyUnicode_DATA(text)
    cdef unsigned int kind = PyUnicode_KIND(text)
    cdef Py_ssize_t position
    cdef Py_UCS4 character
    cdef int column = 0
    starts[0] = start
    for position in range(start, PyUnicode_GET_LENGTH(text)):
        character = PyUnicode_READ(kind, data, position)
        if 0x20 < character < 0xD800:
            continue
        if character in "\t\n":
            if position == starts[column] or PyUnicode_READ(kind, data, position - 1) == " ":
                return False
            column += 1
            starts[column] = position + 1
            if character == "\n" or column == COLUMNS:
                return character == "\n" and column == COLUMNS
        elif not _is_text(character) or (character == " " and position == starts[column]):
            return False
    return False


cdef Py_ssize_t _read_number(str text, Py_ssize_t *position) noexcept:
    """Passes over the digits, in a row that has a tab after them. 0 if there is no number."""
    cdef Py_ssize_t number = 0
    cdef Py_UCS4 character = text[position[0]]
    while "0" <= character <= "9" and number < 10 ** 8:
        number = 10 * number + <int>character - ord("0")
        if not number:
            break
        position[0] += 1
        character = text[position[0]]
    return number


cdef inline str _cell(str text, Py_ssize_t *starts, int column):
    return PyUnicode_Substring(text, starts[column], starts[column + 1] - 1)


def joined_rows(tokens, lemmas, upos, xpos, feats, heads, labels, misc, multiword):
    """The lines of a sentence's words and ranges, or None if CoNLL cannot hold some cell."""
    cdef list before_head = [tuple(tokens), tuple(lemmas), tuple(upos), tuple(xpos), tuple(feats)]
    cdef tuple all_heads = tuple(heads), all_labels = tuple(labels), all_misc = tuple(misc)
    cdef tuple ranges = tuple(multiword), column
    cdef Py_ssize_t length = len(all_heads), word, next_range = 0
    for column in (*before_head, all_labels, all_misc):
        if len(column) != length:
            raise ValueError("a tree's columns differ in length")
    cdef Buffer out
    out.reserve(96 * length)
    cdef bint fits = True
    for word in range(length):
        if next_range < len(ranges) and ranges[next_range][0] == word + 1:
            _, last, form, range_feats, range_misc = ranges[next_range]
            _add(out, f"{word + 1}-{last}\t{form}\t_\t_\t_\t{range_feats}\t_\t_\t_\t{range_misc}\n")
            next_range += 1
        _add_number(out, word + 1)
        for column in before_head:
            fits &= _add_cell(out, column[word])
        out.push_back(ord("\t"))
        _add_number(out, all_heads[word])
        fits &= _add_cell(out, all_labels[word])
        _add(out, "\t_")
        fits &= _add_cell(out, all_misc[word])
        out.push_back(ord("\n"))
    return _as_str(out) if fits else None


def with_probabilities(cells, str key not None, probabilities):
    """MISC cells, each with a further item: `key` and a number from 0 to 1, to three places."""
    cdef list extended = []
    cdef Buffer out
    cdef double probability
    cdef int thousandths, place
    for cell, probability in zip(cells, probabilities, strict=True):
        out.clear()
        if cell != "_":
            _add(out, <str?>cell)
            out.push_back(ord("|"))
        _add(out, key)
        if 0 <= probability <= 1:
            thousandths = <int>rint(1000 * probability)
            _add_number(out, thousandths // 1000)
            out.push_back(ord("."))
            for place in (100, 10, 1):
                _add_number(out, thousandths // place % 10)
        else:
            _add(out, f"{probability:.3f}")
        extended.append(_as_str(out))
    return extended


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
    if not PyUnicode_Check(cell):
        raise TypeError(f"a cell must be a string, not {type(cell).__name__}")
    cdef void *data = PyUnicode_DATA(cell)
    cdef unsigned int kind = PyUnicode_KIND(cell)
    cdef Py_ssize_t position
    cdef Py_UCS4 character
    cdef bint is_filled = False
    out.push_back(ord("\t"))
    for position in range(PyUnicode_GET_LENGTH(cell)):
        character = PyUnicode_READ(kind, data, position)
        if character in "\t\n\r\0":
            return False
        is_filled |= character != " "
        out.push_back(<uint32_t>character)
    return is_filled


cdef inline str _as_str(Buffer &out):
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, out.data(), out.size())
