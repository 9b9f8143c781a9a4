"""What the perceptron labeller would say of a word under each head that it might have."""

from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from rcnnparse.decoders.labeller cimport Family, arc_features, find_families
from rcnnparse.decoders.transitions cimport TokenTable
from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.decoders.weights cimport MAX_FEATURES, Weights

import numpy as np


def rehung_scores(Weights weights not None, TreeLists lists not None, int sentence, int word,
                  const int32_t[::1] heads not None):
    """[heads, classes]. The rest of the sentence's first tree stays as it is."""
    if not (0 <= sentence < lists.batch.size and 1 <= word <= lists.batch.length(sentence)):
        raise IndexError((sentence, word))
    cdef TokenTable table = TokenTable()
    table.load(lists.batch, sentence)
    cdef Py_ssize_t i
    for i in range(heads.shape[0]):
        if not 0 <= heads[i] <= table.length:
            raise ValueError("a head lies outside its sentence")
    result = np.zeros((heads.shape[0], weights.classes), np.intc)
    cdef int[:, ::1] scores = result
    cdef int32_t[::1] tree = lists.of(sentence)[0].copy()
    cdef vector[Family] families
    cdef uint32_t hashes[MAX_FEATURES]
    cdef int count
    weights.unpack()
    with nogil:
        for i in range(heads.shape[0]):
            tree[word - 1] = heads[i]
            find_families(&tree[0], table, families)
            count = arc_features(table.tokens, families.data(), word, hashes)
            weights.fetch(hashes, count)
            weights.sum(hashes, count, &scores[i, 0])
    return result
