"""Lists of candidate trees for a batch, with their scores."""

from libc.string cimport memcpy

import numpy as np


cdef class TreeLists:
    def __init__(self, Batch batch not None, heads, first, base_scores=None, network_scores=None):
        self.batch = batch
        self._heads = self.heads = heads
        self._first = self.first = first
        if self._first.shape[0] != batch.size + 1 or self._first[0] != 0:
            raise ValueError("there must be one list per sentence")
        cdef int sentence, length
        cdef int64_t at, start = 0, end
        for sentence in range(batch.size):
            length = batch.length(sentence)
            end = start + (<int64_t>self._first[sentence + 1] - self._first[sentence]) * length
            if not start < end <= self._heads.shape[0]:
                raise ValueError("a list is empty or cut short")
            for at in range(start, end):
                if not 0 <= self._heads[at] <= length:
                    raise ValueError("a head lies outside its sentence")
            self._starts.push_back(start)
            start = end
        self._starts.push_back(start)
        count = self._first[batch.size]
        self.base_scores = np.zeros(count) if base_scores is None else base_scores
        self.network_scores = np.zeros(count) if network_scores is None else network_scores
        if start != len(heads) or not count == len(self.base_scores) == len(self.network_scores):
            raise ValueError("heads and scores do not fit the lists")

    @staticmethod
    def single(Batch batch, heads):
        """One tree per sentence."""
        return TreeLists(batch, heads, np.arange(batch.size + 1, dtype=np.int32))

    @staticmethod
    def stacked(Batch batch, lists):
        """From one [trees, words] array per sentence."""
        heads = np.concatenate([trees.ravel() for trees in lists]).astype(np.int32)
        return TreeLists(batch, heads, np.cumsum([0, *map(len, lists)], dtype=np.int32))

    def __len__(self):
        return self._first[self.batch.size]

    def of(self, int sentence):
        """One sentence's heads, as [trees, words]."""
        if not 0 <= sentence < self.batch.size:
            raise IndexError(sentence)
        heads = self.heads[self._starts[sentence]:self._starts[sentence + 1]]
        return heads.reshape(-1, self.batch.length(sentence))

    def with_scores(self, base_scores, network_scores):
        return TreeLists(self.batch, self.heads, self.first, base_scores, network_scores)

    def errors(self, const int32_t[::1] gold):
        """The number of wrong heads in each tree. A word whose gold head is FREE never counts."""
        self.batch.check_heads(gold, -1)
        result = np.zeros(len(self), np.int32)
        cdef int32_t[::1] wrong = result
        cdef int sentence, index, word
        cdef const int32_t* heads
        cdef const int32_t* wanted
        with nogil:
            for sentence in range(self.batch.size):
                wanted = &gold[self.batch._offsets[sentence]]
                for index in range(self._first[sentence], self._first[sentence + 1]):
                    heads = self.tree(sentence, index)
                    for word in range(self.batch.length(sentence)):
                        wrong[index] += wanted[word] >= 0 and heads[word] != wanted[word]
        return result

    def top(self, const double[::1] scores, int k):
        """The `k` best trees of each list by `scores`, best first; a tie keeps its order."""
        if scores.shape[0] != len(self) or k < 1:
            raise ValueError("there must be one score per tree, and k must be positive")
        cdef const double[::1] base = self.base_scores, network = self.network_scores
        cdef TreeCollector kept = TreeCollector()
        cdef vector[int] best
        cdef int sentence, index, rank, length
        with nogil:
            for sentence in range(self.batch.size):
                best.clear()
                for index in range(self._first[sentence], self._first[sentence + 1]):
                    rank = best.size()
                    while rank > 0 and scores[index] > scores[best[rank - 1]]:
                        rank -= 1
                    if rank < k:
                        best.insert(best.begin() + rank, index)
                        best.resize(min(<int>best.size(), k))
                length = self.batch.length(sentence)
                for index in best:
                    memcpy(kept.add(length, base[index], network[index]),
                           self.tree(sentence, index), length * sizeof(int32_t))
                kept.end_sentence()
        return kept.collected(self.batch)


cdef class TreeCollector:
    """Gathers trees without the GIL."""

    def __cinit__(self):
        self.first.push_back(0)

    cdef int32_t* add(self, int length, double base_score, double network_score) except NULL nogil:
        # Returns where the caller is to write the heads.
        self.base_scores.push_back(base_score)
        self.network_scores.push_back(network_score)
        self.heads.resize(self.heads.size() + length)
        return &self.heads[self.heads.size() - length]

    cdef int end_sentence(self) except -1 nogil:
        self.first.push_back(self.base_scores.size())
        return 0

    cdef TreeLists collected(self, Batch batch):
        return TreeLists(
            batch,
            _copied(self.heads.data(), self.heads.size(), np.int32),
            _copied(self.first.data(), self.first.size(), np.int32),
            _copied(self.base_scores.data(), self.base_scores.size(), np.float64),
            _copied(self.network_scores.data(), self.network_scores.size(), np.float64),
        )


cdef _copied(const void* data, size_t count, dtype):
    array = np.empty(count, dtype)
    cdef unsigned char[::1] raw = array.view(np.uint8)
    if count:
        memcpy(&raw[0], data, raw.shape[0])
    return array
