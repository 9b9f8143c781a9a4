"""The distinct subtrees of many lists as one graph, which torch runs level by level."""

from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.rerank.subtrees cimport NetworkScorer, Node, distance_bucket

import numpy as np


cdef struct Arc:
    int64_t level, head, child, head_word, child_word, distance


class Dag:
    """Nodes are the batch's words, then the root, then the arcs in order of level.

    Arc i joins the nodes `head[i]` and `child[i]`, which belong to earlier levels. `arc_of` gives
    the arc behind each entry of the lists' heads, and `tree_of` the tree that it is part of.
    """

    def __init__(self, TreeLists lists not None):
        cdef vector[Arc] arcs
        self.arc_of = np.empty(len(lists.heads), np.int64)
        _collect(lists, arcs, self.arc_of)
        columns = np.empty((5, arcs.size()), np.int64)
        self.level_sizes = _sort_by_level(arcs, lists.batch.word_count + 1, self.arc_of, columns)
        self.head, self.child, self.head_word, self.child_word, self.distance = columns
        self.tree_count = len(lists)
        lengths = np.repeat(lists.batch.lengths, np.diff(lists.first))
        self.tree_of = np.repeat(np.arange(len(lists)), lengths)


cdef _collect(TreeLists lists, vector[Arc]& arcs, int64_t[::1] used):
    # Out: the distinct arcs as they are met, and in used[len(lists.heads)] each entry's node.
    cdef int words = lists.batch.word_count
    cdef NetworkScorer table = NetworkScorer(
        lists.batch, np.empty((words + 1, 1), np.float32), 0, 0, 0)
    cdef vector[int64_t] number, level  # of the current sentence's nodes
    cdef int sentence, tree, word, index, child_word
    cdef size_t at = 0
    cdef const Node* node
    with nogil:
        for sentence in range(lists.batch.size):
            table.begin(sentence)
            number.assign(1, words)
            for word in range(table.length):
                number.push_back(table.start + word)
            level.assign(number.size(), 0)
            for tree in range(lists._first[sentence], lists._first[sentence + 1]):
                table.walk(lists.tree(sentence, tree))
                for index in range(<int>number.size(), <int>table.nodes.size()):
                    node = &table.nodes[index]
                    child_word = table.nodes[node.child].word
                    number.push_back(words + 1 + arcs.size())
                    level.push_back(1 + max(level[node.head], level[node.child]))
                    arcs.push_back(Arc(
                        level.back(), number[node.head], number[node.child], number[node.word],
                        number[child_word], distance_bucket(node.word, child_word)))
                for word in range(1, table.length + 1):
                    used[at] = number[table.arcs[word]]
                    at += 1


cdef list _sort_by_level(const vector[Arc]& arcs, int64_t leaves, int64_t[::1] used,
                         int64_t[:, ::1] columns):
    # Out: columns[5, arcs], and `used` as arcs in the new order. Returns each level's size.
    cdef vector[int64_t] sizes, free, number  # `free` is each level's next place
    cdef const Arc* arc
    cdef int64_t i, at
    with nogil:
        for i in range(<int64_t>arcs.size()):
            if arcs[i].level > <int64_t>sizes.size():
                sizes.resize(arcs[i].level)
            sizes[arcs[i].level - 1] += 1
        free.push_back(0)
        for i in range(<int64_t>sizes.size()):
            free.push_back(free.back() + sizes[i])
        for i in range(leaves):
            number.push_back(i)
        for i in range(<int64_t>arcs.size()):  # An arc's parts were met before it.
            arc = &arcs[i]
            at = free[arc.level - 1]
            free[arc.level - 1] += 1
            number.push_back(leaves + at)
            columns[0, at], columns[1, at] = number[arc.head], number[arc.child]
            columns[2, at], columns[3, at] = arc.head_word, arc.child_word
            columns[4, at] = arc.distance
        for i in range(used.shape[0]):
            used[i] = number[used[i]] - leaves
    return sizes
