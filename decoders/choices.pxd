from libc.stdint cimport int32_t


cdef class Choices:
    # Word w may take classes[starts[w]] to classes[starts[w + 1] - 1], and has at least one.
    cdef readonly object starts, classes
    cdef const int32_t[::1] _starts  # [words + 1]
    cdef const int32_t[::1] _classes
    cdef readonly int word_count, class_count
