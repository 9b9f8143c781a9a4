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


cdef inline void adopt(Family* families, const Token* tokens, int head, int word) noexcept nogil:
    # As the head's last child so far.
    cdef Family* parent = &families[head]
    families[word].head = head
    families[word].previous_sibling, families[word].next_sibling = parent.last_child, 0
    if parent.last_child:
        families[parent.last_child].next_sibling = word
        parent.second_child = parent.second_child or word
    else:
        parent.first_child = word
    parent.last_child = word
    parent.child_tags |= 1u << (tokens[word].coarse & 31)


cdef int find_families(const int32_t* heads, TokenTable sentence,
                       vector[Family]& families) except -1 nogil
cdef int arc_features(const Token* tokens, const Family* families, int word,
                      uint32_t* hashes) noexcept nogil
