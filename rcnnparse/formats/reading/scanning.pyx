"""The loops over characters that reading tidy CoNLL-U comes down to.

Each gives up on anything unusual, and leaves it to Python code that knows every case.
"""

cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_FindChar, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

cdef enum:
    ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC, COLUMNS

cdef enum:
    RECENT = 1 << 15
    SHARED_LENGTH = 128

# Cells that were read lately, by their hash. Equal cells then share one string, which is most of
# what keeps a corpus small in memory.
cdef list recent = [""] * RECENT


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
            blocks.append((text[start:position], lines))
            start, lines, initial = position + 1, 0, "#"
            position = start
        elif text[position].isspace():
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
                cells.append(_shared(self.text, start, end))
        return tuple(cells)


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
        rows.comments.append(text[position:end])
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


cdef str _shared(str text, Py_ssize_t start, Py_ssize_t end):
    if end - start > SHARED_LENGTH:
        return text[start:end]
    cdef void *data = PyUnicode_DATA(text)
    cdef unsigned int kind = PyUnicode_KIND(text)
    cdef uint32_t slot = 0
    cdef Py_ssize_t position
    for position in range(start, end):
        slot = 33 * slot + <uint32_t>PyUnicode_READ(kind, data, position)
    slot = (slot * 2654435761U >> 16) % RECENT
    cdef str cell = <str>recent[slot]
    if len(cell) != end - start or not text.startswith(cell, start, end):
        cell = recent[slot] = text[start:end]
    return cell


cdef inline bint _is_text(Py_UCS4 character) noexcept:
    """A byte that could not be decoded is kept as a surrogate."""
    return character != 0 and not 0xD800 <= character <= 0xDFFF


cdef Py_ssize_t _end_of_comment(str text, Py_ssize_t start) noexcept:
    cdef void *data = PyUnicode_DATA(text)
    cdef unsigned int kind = PyUnicode_KIND(text)
    cdef Py_ssize_t position
    cdef Py_UCS4 character
    for position in range(start + 1, len(text)):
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
    for position in range(start, len(text)):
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
    return text[starts[column]:starts[column + 1] - 1]
