from libc.stdint cimport int8_t, int64_t, uint32_t, uint64_t


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void*) noexcept nogil


# Saved models depend on these constants, and on the order of the templates that use them.
cdef inline uint32_t feature(uint64_t template, uint64_t a, uint64_t b, uint64_t c,
                             uint64_t d) noexcept nogil:
    cdef uint64_t key = (template * 0x9E3779B97F4A7C15ULL + a * 0xC2B2AE3D27D4EB4FULL
                         + b * 0x165667B19E3779F9ULL + c * 0xD6E8FEB86659FD93ULL
                         + d * 0xFF51AFD7ED558CCDULL)
    return ((key ^ (key >> 29)) * 0xBF58476D1CE4E5B9ULL) >> 32


# Appends hashed features to a buffer. A template is known by its place in the order of calls.
cdef struct Features:
    uint32_t* hashes
    int count


cdef inline void add4(Features* out, uint64_t a, uint64_t b, uint64_t c, uint64_t d) noexcept nogil:
    out.hashes[out.count] = feature(out.count + 1, a, b, c, d)
    out.count += 1


cdef inline void add3(Features* out, uint64_t a, uint64_t b, uint64_t c) noexcept nogil:
    add4(out, a, b, c, 0)


cdef inline void add2(Features* out, uint64_t a, uint64_t b) noexcept nogil:
    add4(out, a, b, 0, 0)


cdef inline void add1(Features* out, uint64_t a) noexcept nogil:
    add4(out, a, 0, 0, 0)


cdef enum:
    MAX_FEATURES = 128  # room for any one list of templates


cdef class Weights:
    # A feature's weights for all classes lie side by side, from (hash & mask) on. The table is
    # longer than the mask by `classes`, so no row wraps around.
    cdef object _table, pending
    cdef int8_t* values
    cdef uint32_t mask
    cdef readonly int classes
    # For averaging, while training: each change times the moment when it was made.
    cdef int64_t[::1] history
    cdef int64_t clock

    cdef unpack(self)  # call before reading `values`
    cdef void fetch(self, const uint32_t* hashes, int count) noexcept nogil
    cdef void sum(self, const uint32_t* hashes, int count, int* scores) noexcept nogil
    cdef void update(self, const uint32_t* hashes, int count, int label, int change) noexcept nogil
    cdef start_training(self)
