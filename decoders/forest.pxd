cimport cython
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector


# One way to build a node from two smaller ones. `left` is -1 where there is only one.
cdef struct Edge:
    int64_t score  # of the edge's own actions
    int32_t base  # the base parser's part in that, as it scored them
    int32_t left
    int32_t right
    int32_t head  # the arc that it adds
    int32_t child
    int32_t next  # the node's next edge, or -1


cdef struct Node:
    int64_t inside  # the score of its best derivation
    int32_t edges  # the first of its edges; -1 for a bare word
    int32_t best  # the edge of its best derivation
    int32_t ranking  # its place in `rankings`, or -1 until a second derivation is asked for


# An edge with a choice of derivation, by rank, at each of its ends.
cdef struct Derivation:
    int64_t score
    int32_t edge
    int32_t left_rank
    int32_t right_rank


cdef struct Request:
    int32_t node
    int32_t rank


@cython.final
cdef class Forest:
    cdef vector[Node] nodes
    cdef vector[Edge] edges
    # For each ranked node: its derivations so far, best first, and a heap of what may come next.
    cdef vector[vector[Derivation]] rankings, frontiers
    cdef vector[char] exhausted
    cdef int ranked
    cdef vector[Request] stack

    cdef void clear(self) noexcept nogil
    cdef int add_node(self) except -1 nogil
    cdef int add_edge(self, int node, Edge edge) except -1 nogil
    cdef int find(self, int node, int rank) except -1 nogil
    cdef Derivation derivation(self, int node, int rank) noexcept nogil
    cdef int64_t write_heads(self, int node, int rank, int32_t* heads) except? -1 nogil
    cdef int64_t score_of(self, int node, int rank) noexcept nogil
    cdef bint has(self, int node, int rank) noexcept nogil
    cdef bint is_settled(self, int node, int rank) noexcept nogil
    cdef int start_ranking(self, int node) except -1 nogil
    cdef int offer(self, int node, int edge, int left_rank, int right_rank) except -1 nogil
