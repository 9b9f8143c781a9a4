from libc.stdint cimport int32_t


cdef class Tagset:
    # The (UPOS, XPOS) pairs seen in training. A row of scores has one for each UPOS number,
    # from 0, and then one for each XPOS number.
    cdef readonly object pairs
    cdef const int32_t[:, ::1] _pairs
    cdef readonly int upos_count, xpos_count, width

    cdef void complete(self, const float* scores, int32_t* tags) noexcept nogil
    cdef bint has_pair(self, const int32_t* tags) noexcept nogil
