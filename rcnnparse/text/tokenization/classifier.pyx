"""Logistic regression over hashed features, and the tables of counts that they draw on."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport exp, fabs, sqrt
from libc.stdint cimport int64_t, uint64_t

import numpy as np

from rcnnparse.decoders.weights import coded_size, decode_gaps

cdef int EPOCHS = 8
cdef double RATE = 0.1, DROPOUT = 0.15
cdef double SMALLEST_STEP = 0.02  # a smaller gradient adds no weights


@cython.final
cdef class Table:
    """Numbers by their 32-bit hashes. A missing key gives 0."""

    def __init__(self, keys, values):
        cdef const uint32_t[::1] hashes = np.ascontiguousarray(keys, np.uint32)
        cdef const uint32_t[::1] numbers = np.ascontiguousarray(values, np.uint32)
        cdef Py_ssize_t i
        cdef uint32_t slot
        if hashes.shape[0] != numbers.shape[0]:
            raise ValueError("a table's keys and values differ in number")
        self.mask = (1 << (2 * len(keys) + 1).bit_length()) - 1
        self.entries.resize(self.mask + 1)
        for i in range(hashes.shape[0]):
            slot = hashes[i] & self.mask
            while self.entries[slot].value and self.entries[slot].key != hashes[i]:
                slot = (slot + 1) & self.mask
            self.entries[slot].key = hashes[i]
            self.entries[slot].value |= numbers[i]


cdef class Evidence:
    """Events seen in training. A key is kept if any of its events is `wanted`."""

    cdef int add(self, uint32_t key, bint outcome, bint wanted) except -1:
        self.keys.push_back(key)
        self.outcomes.push_back(outcome)
        self.wanted.push_back(wanted)
        return 0

    def arrays(self):
        cdef Py_ssize_t size = self.keys.size()
        return (
            np.frombuffer((<char*>self.keys.data())[:4 * size], np.uint32),
            np.frombuffer((<char*>self.outcomes.data())[:size], bool),
            np.frombuffer((<char*>self.wanted.data())[:size], bool),
        )


cdef class Classifier:
    """Eight-bit weights, each its gap past the one before, and counts by their keys."""

    def __init__(self, tensors):
        gaps, values = tensors["gaps"], tensors["weights"]
        size = coded_size(gaps, values)  # the last weight lies in the last slot
        if size & (size - 1) or size > 1 << 24:
            raise ValueError("a tokenizer's weights do not fill their table")
        self.weights, self.mask = np.zeros(size, np.int8), size - 1
        decode_gaps(gaps, values, self.weights)
        self.counts = Table(tensors["keys"], tensors["counts"])

    cdef int score(self, const Features* features) noexcept:
        cdef int i, total = 0
        for i in range(features.count):
            total += self.weights[features.hashes[i] & self.mask]
        return total


cdef class Examples:
    """Choices to learn from. Each has options, which are lists of features, and a right one."""

    def __cinit__(self):
        self.option_ends.push_back(0)
        self.choice_ends.push_back(0)

    def __len__(self):
        return self.answers.size()

    cdef int add_option(self, const Features* features) except -1:
        cdef int i
        for i in range(features.count):
            self.hashes.push_back(features.hashes[i])
        self.option_ends.push_back(self.hashes.size())
        return 0

    cdef int end_choice(self, int answer) except -1:
        self.choice_ends.push_back(self.option_ends.size() - 1)
        self.answers.push_back(answer)
        return 0

    cdef int add_yes_or_no(self, const Features* features, bint answer) except -1:
        self.option_ends.push_back(self.hashes.size())  # "no" has no features, and scores 0
        self.add_option(features)
        return self.end_choice(answer)

    def fit(self, int bits, generator):
        """2 ** bits weights, by AdaGrad with dropout."""
        if not 1 <= bits <= 24:
            raise ValueError("the weight table has an impossible size")
        table = np.zeros((1 << bits, 2), np.float32)  # each weight, and its squared gradients
        cdef float[:, ::1] state = table
        cdef const int64_t[::1] order
        cdef vector[double] scores
        cdef vector[uint32_t] slots
        cdef vector[size_t] ends
        cdef uint64_t noise = int(generator.integers(1, 1 << 62))
        cdef uint32_t slot, mask = (1 << bits) - 1, dropped = int(256 * DROPOUT)
        cdef size_t choice, first, options, option, k
        cdef Py_ssize_t step
        cdef double best, total, gradient
        for _ in range(EPOCHS):
            PyErr_CheckSignals()
            order = np.argsort(generator.random(self.answers.size()), kind="stable")
            for step in range(order.shape[0]):
                choice = order[step]
                first = self.choice_ends[choice]
                options = self.choice_ends[choice + 1] - first
                scores.assign(options, 0)
                ends.assign(options + 1, 0)
                slots.clear()
                best, total = -1e30, 0
                for option in range(options):
                    for k in range(self.option_ends[first + option],
                                   self.option_ends[first + option + 1]):
                        noise = noise * 6364136223846793005ULL + 1442695040888963407ULL
                        if noise >> 56 >= dropped:
                            slots.push_back(self.hashes[k] & mask)
                    ends[option + 1] = slots.size()
                    for k in range(ends[option], ends[option + 1]):
                        scores[option] += state[slots[k], 0]
                    best = max(best, scores[option])
                for option in range(options):
                    scores[option] = exp(scores[option] - best)
                    total += scores[option]
                for option in range(options):
                    gradient = (<int>option == self.answers[choice]) - scores[option] / total
                    if fabs(gradient) < SMALLEST_STEP:
                        continue
                    for k in range(ends[option], ends[option + 1]):
                        slot = slots[k]
                        state[slot, 1] += gradient * gradient
                        state[slot, 0] += RATE * gradient / sqrt(state[slot, 1] + 0.1)
        return table[:, 0] * (1 - DROPOUT)
