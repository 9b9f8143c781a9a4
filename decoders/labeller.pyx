"""A perceptron that names the relation of each arc of a finished tree."""

from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport abs
from libcpp.vector cimport vector

from rcnnparse.decoders.batch cimport Batch
from rcnnparse.decoders.transitions cimport TokenTable, Token
from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.decoders.weights cimport MAX_FEATURES, Features, Weights, add1, add2, add3, add4

import numpy as np

cdef int MARGIN = 16  # see the tagger


cdef int find_families(const int32_t* heads, TokenTable sentence,
                       vector[Family]& families) except -1 nogil:
    cdef int word
    families.assign(sentence.length + 1, Family(0, 0, 0, 0, 0, 0, 0))
    for word in range(1, sentence.length + 1):
        adopt(families.data(), sentence.tokens, heads[word - 1], word)
    return 0


cdef int arc_features(const Token* tokens, const Family* families, int word,
                      uint32_t* hashes) noexcept nogil:
    cdef Features out = Features(hashes, 0)
    cdef Features* f = &out
    cdef const Family* own = &families[word]
    cdef const Family* above = &families[own.head]
    cdef const Token* child = &tokens[word]
    cdef const Token* head = &tokens[own.head]
    cdef const Token* first = &tokens[own.first_child]
    cdef const Token* before = &tokens[own.previous_sibling]
    cdef const Token* after = &tokens[own.next_sibling]
    cdef uint32_t side = word < own.head
    cdef uint32_t kind = (child.coarse * 1024u + head.coarse) * 2 + side
    add2(f, child.tag, side)
    add2(f, child.form, side)
    add3(f, child.tag, head.tag, side)
    add2(f, kind, min(abs(word - own.head), 5))
    add2(f, kind, child.form)
    add2(f, kind, head.form)
    add2(f, kind, child.suffix)
    add2(f, child.form, head.form)
    add3(f, child.form, head.tag, side)
    add2(f, kind, first.form)
    add3(f, child.tag, first.tag, side)
    add3(f, child.coarse, first.form, head.form)
    add2(f, kind, tokens[own.second_child].form)
    add3(f, kind, first.tag, tokens[own.second_child].tag)
    add2(f, kind, tokens[own.last_child].tag)
    add2(f, child.coarse, own.child_tags)
    add2(f, kind, own.child_tags)
    add3(f, child.coarse, side, above.child_tags)
    add4(f, kind, before.tag, after.tag, own.previous_sibling > own.head)
    add2(f, kind, before.form)
    add2(f, kind, after.form)
    add3(f, kind, head.tag, after.form)
    add3(f, kind, head.tag, tokens[families[own.next_sibling].next_sibling].form)
    add3(f, kind, tokens[above.head].coarse, tokens[above.first_child].tag)
    add3(f, child.tag, (child - 1).tag, child[1].tag)
    add2(f, kind, (child - 1).form)
    add2(f, kind, child[1].form)
    add1(f, kind)
    return out.count


cdef class Labeller:
    """Class 0 is the root's relation, which the root and no other word gets."""

    cdef readonly Weights weights

    def __init__(self, Weights weights not None):
        self.weights = weights

    def scores(self, TreeLists lists not None):
        """Each class's score for each entry of `lists.heads`, as [entries, classes]."""
        result = np.zeros((len(lists.heads), self.weights.classes), np.int32)
        self.run(lists, result, None)
        return result

    def learn(self, Batch batch, heads, labels):
        """One pass over gold trees, in order."""
        if len(labels) != len(heads) or labels.min() < 0 or labels.max() >= self.weights.classes:
            raise ValueError("there must be one known label per word")
        self.weights.start_training()
        self.run(TreeLists.single(batch, heads), None, labels)

    cdef run(self, TreeLists lists,
             int[:, ::1] all_scores,  # out: [entries, classes]; None when learning
             const int32_t[::1] gold):  # in: [entries] when learning
        cdef bint learning = gold is not None
        cdef TokenTable sentence = TokenTable()
        cdef vector[Family] families
        cdef uint32_t hashes[MAX_FEATURES]
        cdef int index, tree, word, count
        cdef size_t at = 0
        cdef vector[int] scores = vector[int](self.weights.classes)
        self.weights.unpack()
        with nogil:
            for index in range(lists.batch.size):
                sentence.load(lists.batch, index)
                for tree in range(lists._first[index], lists._first[index + 1]):
                    find_families(lists.tree(index, tree), sentence, families)
                    for word in range(1, sentence.length + 1):
                        if families[word].head:
                            count = arc_features(sentence.tokens, families.data(), word, hashes)
                            self.weights.fetch(hashes, count)
                            self.weights.sum(hashes, count,
                                             scores.data() if learning else &all_scores[at, 0])
                            if learning:
                                self.correct(hashes, count, scores.data(), gold[at])
                        at += 1

    cdef void correct(self, const uint32_t* hashes, int count, int* scores,
                      int gold) noexcept nogil:
        cdef int i, best = min(1, self.weights.classes - 1)
        scores[gold] -= MARGIN
        for i in range(2, self.weights.classes):
            if scores[i] > scores[best]:
                best = i
        if best != gold:
            self.weights.update(hashes, count, gold, 1)
            self.weights.update(hashes, count, best, -1)
        self.weights.clock += 1
