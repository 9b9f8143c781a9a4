"""The context network's relation classifier: a layer over [relu(L[h] + L'[c]); z]."""

from libc.stdint cimport int32_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.rerank.context_unit cimport ContextScorer, Roles
from rcnnparse.rerank.kernels cimport LANES
from rcnnparse.rerank.subtrees cimport Node

import numpy as np

from rcnnparse.rerank.kernels import padded, require_shape

cdef float MAX_LEAD = 7  # a label that leads by this much is as good as certain


cdef class LabelClassifier:
    cdef int size, unit, classes, row_width
    cdef Roles at
    cdef const float[:, ::1] weights  # [size + unit, classes]
    cdef const float[::1] bias  # [classes]

    def __init__(self, layout, weights, bias):
        self.size, self.unit, self.classes = layout.label, layout.unit, len(bias)
        if self.classes < 1 or self.size % LANES or self.size >= 1 << 15:
            raise ValueError("the relation classifier has an impossible size")
        self.at = Roles(layout["label_head"].start, layout["label_child"].start)
        self.row_width = layout.width
        self.weights = padded(
            require_shape("the label weights", weights, self.size + self.unit, self.classes))
        self.bias = padded(require_shape("the label bias", bias, self.classes))

    def label(self, ContextScorer scorer not None, TreeLists lists not None):
        """For each entry of `lists.heads`: its class, 0 at the root alone, and three beliefs:
        log p(h | c), v . z, and the class's lead over the next."""
        scorer.check(lists)
        if scorer.width != self.unit or scorer.rows.shape[1] < self.row_width:
            raise ValueError("the scorer belongs to another network")
        labels = np.zeros(len(lists.heads), np.int32)
        result = np.zeros((len(lists.heads), 3), np.float32)
        cdef int32_t[::1] classes = labels
        cdef float[:, ::1] beliefs = result
        cdef vector[float] hidden = vector[float](self.size + self.unit)
        cdef vector[float] scores = vector[float](self.bias.shape[0])
        cdef vector[int32_t] known  # each node's class, since the trees of a list share most arcs
        cdef vector[float] leads
        cdef const int32_t* heads
        cdef int sentence, tree, word, node
        cdef size_t at = 0
        with nogil:
            for sentence in range(scorer.batch.size):
                scorer.begin(sentence)
                known.clear()
                leads.clear()
                for tree in range(lists._first[sentence], lists._first[sentence + 1]):
                    heads = lists.tree(sentence, tree)
                    scorer.walk(heads)
                    known.resize(scorer.nodes.size())
                    leads.resize(scorer.nodes.size())
                    for word in range(1, scorer.length + 1):
                        node = scorer.arcs[word]
                        if heads[word - 1] and not known[node]:
                            known[node] = self.classify(
                                scorer, node, hidden.data(), scores.data(), &leads[node])
                        classes[at] = known[node]
                        beliefs[at, 0] = scorer.log_chance(heads[word - 1], word)
                        beliefs[at, 1] = scorer.nodes[node].gain - beliefs[at, 0]
                        beliefs[at, 2] = leads[node]
                        at += 1
        return labels, result

    cdef int classify(self, ContextScorer scorer, int index, float* hidden, float* scores,
                      float* lead) noexcept nogil:
        cdef const Node* node = &scorer.nodes[index]
        cdef int outputs = self.bias.shape[0], best = min(1, self.classes - 1), i
        cdef const float* h = scorer.row(node.word) + self.at.head
        cdef const float* c = scorer.row(scorer.nodes[node.child].word) + self.at.child
        for i in range(self.size):
            hidden[i] = max(h[i] + c[i], <float>0)
        scorer.convolve(node, hidden + self.size)
        memcpy(scores, &self.bias[0], outputs * sizeof(float))
        scorer.kernels.add_product(
            hidden, self.size + self.unit, &self.weights[0, 0], outputs, scores)
        for i in range(2, self.classes):
            if scores[i] > scores[best]:
                best = i
        lead[0] = MAX_LEAD
        for i in range(1, self.classes):
            if i != best:
                lead[0] = min(lead[0], scores[best] - scores[i])
        return best
