from libc.stdint cimport int32_t, uint32_t


# What the models know of a word: one stable hash per column.
cpdef enum Column:
    FORM
    SHAPE
    PREFIX1
    PREFIX2
    PREFIX3
    SUFFIX1
    SUFFIX2
    SUFFIX3
    SUFFIX4
    COLUMNS


cpdef enum:
    FREE = -1  # in `required`: the word may take any head


cdef class Batch:
    # Sentence s owns rows offsets[s] to offsets[s + 1] of each array, and is never empty.
    cdef readonly object words, tags, offsets, required, vectors
    cdef const uint32_t[:, ::1] _words
    cdef const int32_t[:, ::1] _tags  # UPOS and XPOS, counted from 1; 0 is unknown
    cdef const int32_t[::1] _offsets
    cdef const int32_t[::1] _required  # each FREE or a head within the sentence
    cdef readonly int size, word_count

    cdef inline int length(self, int sentence) noexcept nogil:
        return self._offsets[sentence + 1] - self._offsets[sentence]

    cdef check_heads(self, const int32_t[::1] heads, int lowest)
