"""Finds the embedding rows of hashed words."""

from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

import numpy as np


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

    cdef inline size_t place(self, uint32_t key) noexcept nogil:
        cdef size_t slot = <uint32_t>(key * 0x9E3779B1u) >> self.shift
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
            found[i] = self.slots[self.place(wanted[i])].row
        return result.reshape(keys.shape)
