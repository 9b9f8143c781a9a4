from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from rcnnparse.decoders.transitions cimport Token, TokenTable


cdef struct Family:  # 0 where there is no such word
    int32_t head
    int32_t first_child
    int32_t second_child
    int32_t last_child
    int32_t previous_sibling
    int32_t next_sibling
    uint32_t child_tags  # a set of coarse tags


cdef int find_families(const int32_t* heads, TokenTable sentence,
                       vector[Family]& families) except -1 nogil
cdef int arc_features(const Token* tokens, const Family* families, int word,
                      uint32_t* hashes) noexcept nogil
