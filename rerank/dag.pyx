"""The distinct subtrees of many lists as one graph, which torch runs level by level."""

from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from rcnnparse.decoders.trees cimport TreeLists
from rcnnparse.rerank.subtrees cimport NetworkScorer, Node, distance_bucket

import numpy as np


class Dag:
    """Nodes are the batch's words, then the root, then the arcs in order of level.

    Arc i joins the nodes `head[i]` and `child[i]`, which belong to earlier levels. `arc_of` gives
    the arc behind each entry of the lists' heads, and `tree_of` the tree that it is part of.
    """

    def __init__(self, TreeLists lists not None):
        arcs, used = _distinct_arcs(lists)
        leaves, levels = lists.batch.word_count + 1, arcs[:, 0]
        order = np.argsort(levels.astype(np.min_scalar_type(levels.max())), kind="stable")
        numbers = np.arange(leaves + len(arcs))  # of the nodes, once sorted
        numbers[leaves + order] = numbers[leaves:].copy()
        _, head, child, self.head_word, self.child_word, self.distance = arcs.take(order, axis=0).T
        self.head, self.child, self.arc_of = numbers[head], numbers[child], numbers[used] - leaves
        self.level_sizes = np.bincount(levels)[1:].tolist()
        self.tree_count = len(lists)
        lengths = np.repeat(lists.batch.lengths, np.diff(lists.first))
        self.tree_of = np.repeat(np.arange(len(lists)), lengths)


cdef tuple _distinct_arcs(TreeLists lists):
    """The arcs as they are met, each its level and then `Dag`'s columns; and each entry's node."""
    found, entries = np.empty((len(lists.heads), 6), np.int64), np.empty(len(lists.heads), np.int64)
    cdef int64_t[:, ::1] arcs = found
    cdef int64_t[::1] used = entries
    cdef int words = lists.batch.word_count
    cdef NetworkScorer table = NetworkScorer(
        lists.batch, np.empty((words + 1, 1), np.float32), 0, 0, 0)
    cdef vector[int64_t] number, level  # of the current sentence's nodes
    cdef int sentence, tree, word, index, child_word
    cdef size_t at = 0, count = 0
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
                    number.push_back(words + 1 + count)
                    level.push_back(1 + max(level[node.head], level[node.child]))
                    arcs[count, 0] = level.back()
                    arcs[count, 1], arcs[count, 2] = number[node.head], number[node.child]
                    arcs[count, 3], arcs[count, 4] = number[node.word], number[child_word]
                    arcs[count, 5] = distance_bucket(node.word, child_word)
                    count += 1
                for word in range(1, table.length + 1):
                    used[at] = number[table.arcs[word]]
                    at += 1
    return found[:count], entries
