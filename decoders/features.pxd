from libc.stdint cimport uint32_t

from rcnnparse.decoders.transitions cimport Token, View


cdef int state_features(const View* view, const Token* tokens, uint32_t* hashes) noexcept nogil
