from libc.stdint cimport int8_t, uint32_t

from rcnnparse.decoders.transitions cimport Token, View


cdef int state_features(const View* view, const Token* tokens, uint32_t* hashes) noexcept nogil
# The same hashes, masked, with their rows of `table` on the way from memory.
cdef int state_slots(const View* view, const Token* tokens, const int8_t* table, uint32_t mask,
                     uint32_t* slots) noexcept nogil
