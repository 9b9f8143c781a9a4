"""The context network's relation classifier: a layer over [relu(L[h] + L'[c]); z]."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset
from libcpp.vector cimport vector

from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.rerank.context_unit cimport WINDOW, ContextScorer, Roles, roles_of
from rcnnparse.rerank.kernels cimport LANES
from rcnnparse.rerank.subtrees cimport Node

import numpy as np

from rcnnparse.arrays import restored
from rcnnparse.rerank.kernels import padded, require_shape

cdef float UNRIVALLED = -0.02  # no rivals are listed for a head whose log p(h | c) is above this
cdef float NEGLIGIBLE = -5  # and no word below this is listed as a rival


cdef struct Waiting:  # arcs to be classified together
    vector[size_t] entries
    vector[float] hidden, sums


cdef class LabelClassifier:
    cdef int size, unit, classes, row_width
    cdef Roles at
    cdef const float[:, ::1] weights  # [size + unit, classes]
    cdef const float[::1] bias  # [classes]

    def __init__(self, layout, tensors):
        weights, bias = restored(tensors, "label_weights"), restored(tensors, "label_bias")
        self.size, self.unit, self.classes = layout.label, layout.unit, len(bias)
        if self.classes < 1 or self.size % LANES or self.size >= 1 << 15:
            raise ValueError("the relation classifier has an impossible size")
        self.at, self.row_width = roles_of(layout, "label"), layout.width
        self.weights = padded(
            require_shape("the label weights", weights, self.size + self.unit, self.classes))
        self.bias = padded(require_shape("the label bias", bias, self.classes))

    def label(self, ContextScorer scorer not None, TreeLists lists not None):
        """For each entry of `lists.heads`, the scores [entries, classes], which are all 0 for a
        root, and the beliefs [entries, BELIEFS], which are of true heads."""
        self.check(scorer, lists)
        cdef ContextScorer believer = scorer.believer()
        entries = len(lists.heads)
        results = (np.empty((entries, self.classes), np.float32),
                   np.empty((entries, BELIEFS), np.float32))
        cdef float[:, ::1] scores = results[0], beliefs = results[1]
        cdef Waiting arcs
        cdef vector[int64_t] known  # each node's first entry, since a list's trees share most arcs
        cdef const int32_t* heads
        cdef float* z
        cdef float gain
        cdef bint recalls
        cdef int sentence, tree, word, head, row, node
        cdef size_t at = 0, row_size = self.classes * sizeof(float)
        with nogil:
            for sentence in range(scorer.batch.size):
                believer.begin(sentence)
                scorer.begin(sentence)
                known.clear()
                for tree in range(lists._first[sentence], lists._first[sentence + 1]):
                    heads = lists.tree(sentence, tree)
                    recalls = scorer.recalls(heads)
                    if not recalls:
                        scorer.walk(heads)
                        known.resize(scorer.nodes.size(), -1)
                    for word in range(1, scorer.length + 1):
                        scorer.fetch_ahead(word, self.at, self.size)
                        head, row = heads[word - 1], scorer.start + word - 1
                        node = 0 if recalls else scorer.arcs[word]
                        if not head:
                            memset(&scores[at, 0], 0, row_size)
                        elif not recalls and known[node] >= 0:
                            memcpy(&scores[at, 0], &scores[known[node], 0], row_size)
                        else:
                            z = self.add(&arcs, scorer, head, word, at)
                            if recalls:
                                memcpy(z, &scorer.recalled_z[row, 0], self.unit * sizeof(float))
                            else:
                                scorer.convolve(&scorer.nodes[node], z)
                                known[node] = at
                        gain = scorer.recalled[row].gain if recalls else scorer.nodes[node].gain
                        beliefs[at, <int>UNIT_SCORE] = gain - scorer.log_chance(head, word)
                        believe(believer, head, word, &beliefs[at, 0])
                        at += 1
                    self.classify(&arcs, scorer, &scores[0, 0])
        return results

    def relabel(
        self,
        ContextScorer scorer not None,
        TreeLists lists not None,
        TreeLists moved not None,  # the same trees, with other heads for some words
        float[:, ::1] scores not None,  # in and out: [entries, classes]
    ):
        """Scores the labels of those words anew, each as the last child of its new head."""
        self.check(scorer, lists)
        if (moved.batch is not lists.batch or moved.first is not lists.first
                or scores.shape[0] != lists._heads.shape[0] or scores.shape[1] != self.classes):
            raise ValueError("the trees and scores do not belong together")
        cdef Waiting arcs
        cdef int sentence, tree, word, head, begun = -1, walked = -1
        cdef size_t at = 0
        cdef Node arc
        with nogil:
            for sentence in range(scorer.batch.size):
                for tree in range(lists._first[sentence], lists._first[sentence + 1]):
                    for word in range(1, scorer.batch.length(sentence) + 1):
                        head = moved._heads[at]
                        if head and head != lists._heads[at]:
                            if begun != sentence:
                                scorer.begin(sentence)
                            if walked != tree:
                                scorer.walk(lists.tree(sentence, tree))
                            begun, walked = sentence, tree
                            arc = Node(head, scorer.grown[head], scorer.grown[word], 0)
                            scorer.convolve(&arc, self.add(&arcs, scorer, head, word, at))
                        at += 1
            self.classify(&arcs, scorer, &scores[0, 0])

    cdef check(self, ContextScorer scorer, TreeLists lists):
        scorer.check(lists)
        if scorer.width != self.unit or scorer.rows.shape[1] < self.row_width:
            raise ValueError("the scorer belongs to another network")

    cdef float* add(self, Waiting* arcs, ContextScorer scorer, int head, int child,
                    size_t entry) except NULL nogil:
        # Returns the place for the arc's z.
        cdef size_t size = self.size, start = arcs.entries.size() * (size + self.unit), i
        arcs.entries.push_back(entry)
        arcs.hidden.resize(max(arcs.hidden.size(), start + size + self.unit))
        cdef float* hidden = &arcs.hidden[start]
        cdef const float* h = scorer.row(head) + self.at.head
        cdef const float* c = scorer.row(child) + self.at.child
        for i in range(size):
            hidden[i] = max(h[i] + c[i], <float>0)
        return hidden + size

    cdef int classify(self, Waiting* arcs, ContextScorer scorer, float* scores) except -1 nogil:
        cdef size_t count = arcs.entries.size(), outputs = self.bias.shape[0], arc
        arcs.sums.resize(max(arcs.sums.size(), count * outputs))
        for arc in range(count):
            memcpy(&arcs.sums[arc * outputs], &self.bias[0], outputs * sizeof(float))
        scorer.kernels.add_product(arcs.hidden.data(), count, self.size + self.unit,
                                   &self.weights[0, 0], outputs, arcs.sums.data())
        for arc in range(count):
            memcpy(scores + arcs.entries[arc] * self.classes, &arcs.sums[arc * outputs],
                   self.classes * sizeof(float))
        arcs.entries.clear()
        return 0


cdef void believe(ContextScorer scorer, int head, int word, float* beliefs) noexcept nogil:
    cdef float* rivals = beliefs + <int>RIVAL_HEADS
    cdef float* chances = beliefs + <int>RIVAL_LOG_CHANCES
    cdef float own = scorer.log_chance(head, word), chance
    cdef int other, rank
    beliefs[<int>LOG_CHANCE] = own
    for rank in range(RIVALS):
        rivals[rank], chances[rank] = 0, NEGLIGIBLE
    if own > UNRIVALLED:
        return
    for other in range(max(1, word - WINDOW), min(scorer.length, word + WINDOW) + 1):
        if other == head or other == word:
            continue
        chance, rank = scorer.log_chance(other, word), RIVALS - 1
        if chance > chances[rank]:
            while rank and chance > chances[rank - 1]:
                rivals[rank], chances[rank] = rivals[rank - 1], chances[rank - 1]
                rank -= 1
            rivals[rank], chances[rank] = other, chance
