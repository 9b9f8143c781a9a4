"""What every compiled network shares: each distinct subtree is composed once."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy
from libcpp.numeric cimport iota

from rcnnparse.decoders.batch cimport Batch
from rcnnparse.decoders.search cimport poll_signals
from rcnnparse.decoders.transitions cimport Arc, derive
from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.rerank.kernels cimport active

import numpy as np

# Re-ranking forgets its subtrees beyond about so many, or long lists would fill the memory.
cdef size_t KEPT_NODES = 20_000


def bucket_of(int head, int child):
    return distance_bucket(head, child)


cdef class NetworkScorer(SubtreeScorer):
    def __init__(self, Batch batch, rows, int row_width, int width, int stride):
        """`rows` is [words + 1, at least row_width]. A node has `stride` floats of memory."""
        SubtreeScorer.__init__(self, batch)
        self.rows = rows
        if self.rows.shape[0] != batch.word_count + 1 or self.rows.shape[1] < row_width:
            raise ValueError("the encoder's rows do not fit the batch or the network")
        self.width, self.stride = width, stride
        self.kernels = active()

    cdef int prepare(self) except -1 nogil:
        cdef int word
        for word in range(self.length + 1 if self.width else 0):  # a leaf's phrase is its word
            memcpy(self.phrase(word), self.row(word), self.width * sizeof(float))
        return 0

    cdef float compose(self, int node) noexcept nogil:
        return 0

    cdef void describe(self, int node, float* out) noexcept nogil:
        memcpy(out, self.phrase(node), self.width * sizeof(float))

    cdef int begin(self, int sentence) except -1 nogil:
        cdef int word
        self.start, self.length = self.batch._offsets[sentence], self.batch.length(sentence)
        self.nodes.clear()
        self.walking = False
        for word in range(self.length + 1):
            self.nodes.push_back(Node(word, -1, -1, 0))
        self.slots.assign(512, 0)
        if self.memory.size() < self.nodes.size() * self.stride:
            self.memory.resize(self.nodes.size() * self.stride)
        return self.prepare()

    cdef size_t place(self, int head, int child) noexcept nogil:
        cdef size_t mask = self.slots.size() - 1
        cdef uint64_t key = (<uint64_t>head << 32 | <uint64_t>child) * 0x9E3779B97F4A7C15ULL
        cdef size_t slot = ((key ^ key >> 32) * 0xBF58476D1CE4E5B9ULL >> 32) & mask
        while self.slots[slot] and not (self.nodes[self.slots[slot]].head == head
                                        and self.nodes[self.slots[slot]].child == child):
            slot = (slot + 1) & mask
        return slot

    cdef int attach(self, int head, int child, double* gain) except -1 nogil:
        cdef size_t slot = self.place(head, child)
        cdef int node = self.slots[slot], other
        if node == 0:
            node = self.slots[slot] = self.nodes.size()
            self.nodes.push_back(Node(self.nodes[head].word, head, child, 0))
            if self.memory.size() < self.nodes.size() * self.stride:
                self.memory.resize(self.nodes.size() * self.stride)
            self.nodes[node].gain = self.compose(node)
            if 2 * <size_t>(node - self.length) > self.slots.size():
                self.slots.assign(4 * self.slots.size(), 0)
                for other in range(self.length + 1, node + 1):
                    self.slots[self.place(self.nodes[other].head, self.nodes[other].child)] = other
            poll_signals(&self.work, 1)
        gain[0] = self.nodes[node].gain
        return node

    cdef double walk(self, const int32_t* heads) except? -1 nogil:
        """Compose `heads` [length] in the beam's own order, and return its score (Eq. 7)."""
        cdef double total = 0, gain = 0
        cdef int step
        cdef Arc arc
        derive(heads, self.length, self.steps)
        self.walking |= self.nodes.size() == <size_t>self.length + 1
        self.arcs.resize(self.length + 1)
        self.grown.resize(self.length + 1)
        iota(self.grown.begin(), self.grown.end(), 0)
        for step in range(2 * self.length):
            arc = self.steps[step].arc
            if arc.child:
                self.arcs[arc.child] = self.grown[arc.head] = self.attach(
                    self.grown[arc.head], self.grown[arc.child], &gain)
                total += gain
        poll_signals(&self.work, self.length // 16)
        return total

    def check(self, TreeLists lists not None):
        if lists.batch is not self.batch:
            raise ValueError("the scorer belongs to another batch")

    def score_trees(self, TreeLists lists not None):
        """The network's score of each tree, as [trees]."""
        self.check(lists)
        result = np.zeros(len(lists))
        cdef double[::1] scores = result
        cdef int sentence, tree
        with nogil:
            for sentence in range(self.batch.size):
                self.begin(sentence)
                for tree in range(lists._first[sentence], lists._first[sentence + 1]):
                    if self.nodes.size() > KEPT_NODES + 4 * <size_t>self.length:
                        self.begin(sentence)
                    scores[tree] = self.walk(lists.tree(sentence, tree))
        return result

    def phrase_vectors(self, TreeLists lists not None):
        """[words, width]: the subtree that each word heads in its sentence's first tree."""
        self.check(lists)
        result = np.zeros((self.batch.word_count, self.width), np.float32)
        cdef float[:, ::1] vectors = result
        cdef int sentence, word
        with nogil:
            for sentence in range(self.batch.size):
                self.begin(sentence)
                self.walk(lists.tree(sentence, lists._first[sentence]))
                for word in range(1, self.length + 1):
                    self.describe(self.grown[word], &vectors[self.start + word - 1, 0])
        return result
