from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from rcnnparse.decoders.batch cimport Batch


cdef class TreeLists:
    # Sentence s owns trees first[s] to first[s + 1], at least one. Every head is within range,
    # but a tree need not be well formed: `derive` finds that out.
    cdef readonly Batch batch
    cdef readonly object heads, first, base_scores, network_scores
    cdef const int32_t[::1] _heads
    cdef const int32_t[::1] _first
    cdef vector[int64_t] _starts  # where each sentence's trees begin in `heads`

    cdef inline const int32_t* tree(self, int sentence, int index) noexcept nogil:
        # The heads of tree `index`, counted over the whole batch; word w's is at [w - 1].
        return &self._heads[
            self._starts[sentence]
            + <int64_t>(index - self._first[sentence]) * self.batch.length(sentence)
        ]


cdef class TreeCollector:
    cdef vector[int32_t] heads, first
    cdef vector[double] base_scores, network_scores

    cdef int32_t* add(self, int length, double base_score, double network_score) except NULL nogil
    cdef int end_sentence(self) except -1 nogil
    cdef TreeLists collected(self, Batch batch)
