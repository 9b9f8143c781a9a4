"""Finds the embedding rows of hashed words."""

from libc.stdint cimport int8_t, int32_t, uint32_t
from libcpp.vector cimport vector

from rcnnparse.rerank.kernels cimport active, prefetch

import numpy as np

cdef enum:
    AHEAD = 8  # The tables outgrow the cache, so memory is asked for this many look-ups early.


cdef struct Slot:
    uint32_t key
    int32_t row  # 0 in an empty slot


cdef class Vocabulary:
    """`keys[i]` has row i + 1; row 0 stands for every other key."""

    cdef vector[Slot] slots
    cdef int shift

    def __init__(self, const uint32_t[::1] keys):
        cdef int bits = (2 * int(keys.shape[0]) + 1).bit_length()
        cdef Py_ssize_t i
        self.shift = 32 - bits
        self.slots.resize(<size_t>1 << bits)
        for i in range(keys.shape[0]):
            self.slots[self.place(keys[i])] = Slot(keys[i], i + 1)

    cdef inline size_t home(self, uint32_t key) noexcept nogil:
        return <uint32_t>(key * 0x9E3779B1u) >> self.shift

    cdef inline size_t place(self, uint32_t key) noexcept nogil:
        cdef size_t slot = self.home(key)
        while self.slots[slot].row and self.slots[slot].key != key:
            slot = (slot + 1) & (self.slots.size() - 1)
        return slot

    def rows(self, keys):
        """The row of each key, in an array of the same shape."""
        cdef const uint32_t[::1] wanted = np.ascontiguousarray(keys).ravel()
        result = np.empty(wanted.shape[0], np.int32)
        cdef int32_t[::1] found = result
        cdef Py_ssize_t i
        for i in range(wanted.shape[0]):
            if i + AHEAD < wanted.shape[0]:
                prefetch(&self.slots[self.home(wanted[i + AHEAD])], 1)
            found[i] = self.slots[self.place(wanted[i])].row
        return result.reshape(keys.shape)


def scaled_rows(const int8_t[:, ::1] table, const float[::1] scales, const int32_t[::1] rows):
    """`table[rows] * scales[rows, None]`."""
    cdef Py_ssize_t i, width = table.shape[1]
    for i in range(rows.shape[0]):
        if not 0 <= rows[i] < min(table.shape[0], scales.shape[0]):
            raise ValueError("a row lies outside the table")
    result = np.zeros((rows.shape[0], width), np.float32)
    cdef float[:, ::1] out = result
    for i in range(rows.shape[0]):
        if i + AHEAD < rows.shape[0]:
            prefetch(&table[rows[i + AHEAD], 0], width)
            prefetch(&scales[rows[i + AHEAD]], 1)
        active().add_scaled(&table[rows[i], 0], scales[rows[i]], width, &out[i, 0])
    return result
