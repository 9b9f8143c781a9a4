from libc.stdint cimport int32_t, uint8_t


cdef class Tagset:
    # The (UPOS, XPOS) pairs seen in training. A row of scores has one for each UPOS number,
    # from 0, and then one for each XPOS number.
    cdef readonly object pairs
    cdef const int32_t[:, ::1] _pairs
    cdef readonly int upos_count, xpos_count, width
    # By UPOS and XPOS. In a pair, 0 is a blank that the treebank means, and not a missing tag.
    cdef uint8_t[:, ::1] is_pair

    cdef void complete(self, const float* scores, int32_t* tags) noexcept nogil
