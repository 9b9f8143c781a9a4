"""What the perceptron labeller would say of a word under each head that it might have."""

from libc.stdint cimport int32_t, uint32_t
from libcpp.algorithm cimport find, lower_bound
from libcpp.vector cimport vector

from rcnnparse.decoders.labeller cimport Family, adopt, arc_features, find_families
from rcnnparse.decoders.transitions cimport TokenTable
from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.decoders.weights cimport MAX_FEATURES, Weights

import numpy as np


cdef class Rehanger:
    """For one sentence's first tree."""

    cdef Weights weights
    cdef TokenTable table
    cdef vector[Family] families
    cdef vector[vector[int]] children

    def __init__(self, Weights weights not None, TreeLists lists not None, int sentence):
        cdef const int32_t[::1] heads = lists.of(sentence)[0]
        cdef int word
        weights.unpack()
        self.weights, self.table = weights, TokenTable()
        self.table.load(lists.batch, sentence)
        find_families(&heads[0], self.table, self.families)
        self.children.resize(self.table.length + 1)
        for word in range(1, self.table.length + 1):
            self.children[heads[word - 1]].push_back(word)

    def scores(self, int word, const int32_t[::1] heads not None):
        """[heads, classes]. The rest of the tree stays as it is."""
        if not 1 <= word <= self.table.length:
            raise IndexError(word)
        cdef Py_ssize_t i
        for i in range(heads.shape[0]):
            if not 0 <= heads[i] <= self.table.length:
                raise ValueError("a head lies outside its sentence")
        result = np.zeros((heads.shape[0], self.weights.classes), np.intc)
        cdef int[:, ::1] scores = result
        cdef uint32_t hashes[MAX_FEATURES]
        cdef int count, own = self.families[word].head
        with nogil:
            for i in range(heads.shape[0]):
                self.move(word, heads[i])
                count = arc_features(self.table.tokens, self.families.data(), word, hashes)
                self.weights.fetch(hashes, count)
                self.weights.sum(hashes, count, &scores[i, 0])
            self.move(word, own)
        return result

    cdef int move(self, int word, int head) except -1 nogil:
        cdef vector[int]* old = &self.children[self.families[word].head]
        cdef vector[int]* new = &self.children[head]
        old.erase(find(old.begin(), old.end(), word))
        self.gather(self.families[word].head)
        new.insert(lower_bound(new.begin(), new.end(), word), word)
        self.gather(head)
        return 0

    cdef void gather(self, int head) noexcept nogil:
        cdef Family* parent = &self.families[head]
        cdef int child
        parent.first_child = parent.second_child = parent.last_child = parent.child_tags = 0
        for child in self.children[head]:
            adopt(self.families.data(), self.table.tokens, head, child)
