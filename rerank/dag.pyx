"""The distinct subtrees of many lists as one graph, which torch runs level by level."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy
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
        leaves = lists.batch.word_count + 1
        arcs, arc_of = _collect(lists)
        order = np.argsort(arcs[:, 0], kind="stable")
        renumbered = np.arange(leaves + len(arcs))
        renumbered[leaves + order] = renumbered[leaves:].copy()
        level, head, child, self.head_word, self.child_word, self.distance = arcs[order].T.copy()
        self.head, self.child = renumbered[head], renumbered[child]
        self.level_sizes = np.bincount(level)[1:].tolist()
        self.arc_of = renumbered[arc_of] - leaves
        self.tree_count = len(lists)
        lengths = np.repeat(lists.batch.lengths, np.diff(lists.first))
        self.tree_of = np.repeat(np.arange(len(lists)), lengths)


cdef _collect(TreeLists lists):
    cdef int words = lists.batch.word_count
    cdef NetworkScorer table = NetworkScorer(
        lists.batch, np.empty((words + 1, 1), np.float32), 0, 0, 0)
    arc_of = np.empty(len(lists.heads), np.int64)
    cdef int64_t[::1] used = arc_of
    cdef vector[Arc] arcs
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
    result = np.empty((arcs.size(), 6), np.int64)
    cdef int64_t[:, ::1] raw = result
    if arcs.size():
        memcpy(&raw[0, 0], arcs.data(), arcs.size() * sizeof(Arc))
    return result, arc_of
