"""A perceptron that names the relation of each arc of a finished tree."""

from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport abs
from libcpp.algorithm cimport find, lower_bound
from libcpp.vector cimport vector

from rcnnparse.decoders.batch cimport Batch
from rcnnparse.decoders.transitions cimport TokenTable, Token
from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.decoders.weights cimport MAX_FEATURES, Features, Weights, add1, add2, add3, add4

import numpy as np

cdef int MARGIN = 16  # see the tagger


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
        cdef int[:, ::1] scores = result
        self.run(lists, &scores[0, 0], NULL)
        return result

    def learn(self, Batch batch, heads, labels):
        """One pass over gold trees, in order."""
        if len(labels) != len(heads) or labels.min() < 0 or labels.max() >= self.weights.classes:
            raise ValueError("there must be one known label per word")
        self.weights.start_training()
        cdef const int32_t[::1] gold = labels
        self.run(TreeLists.single(batch, heads), NULL, &gold[0])

    cdef run(self, TreeLists lists,
             int* all_scores,  # out: [entries, classes]; NULL when learning
             const int32_t* gold):  # in: [entries] when learning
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
                            row = scores.data() if gold else all_scores + at * scores.size()
                            self.weights.sum(hashes, count, row)
                            if gold:
                                self.correct(hashes, count, row, gold[at])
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


cdef class Rehanger:
    """What the labeller would say of a word of one sentence's first tree under other heads."""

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
