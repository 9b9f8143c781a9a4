"""The hashed weight table of an averaged perceptron (Collins 2002)."""

from libc.stdint cimport int16_t, uint8_t

import numpy as np

cdef enum:
    CHUNK = 16  # classes summed at once, in one or two SIMD registers
    MAX_GAP = 255
    HUGE_PAGE = 1 << 21


def gap_coded(table):
    """A table of bytes as its `gaps` and `values`: each value lies its gap past the one before.

    Zeros are left out, but for the last slot's and those that keep a gap to one byte.
    """
    kept = table != 0
    kept[len(kept) - 1] = True
    slots = np.flatnonzero(kept)
    gaps = np.diff(slots, prepend=0)
    for end, gap in zip(slots[gaps > MAX_GAP], gaps[gaps > MAX_GAP], strict=True):
        kept[end - gap:end:MAX_GAP] = True
    slots = np.flatnonzero(kept)
    return np.diff(slots, prepend=0).astype(np.uint8), table[slots]


def coded_size(const uint8_t[::1] gaps not None, const int8_t[::1] values not None):
    """The fewest slots that hold a gap-coded table."""
    if gaps.shape[0] != values.shape[0]:
        raise ValueError("a weight table's gaps and values differ in number")
    return int(np.sum(gaps, dtype=np.int64)) + 1


def decode_gaps(const uint8_t[::1] gaps not None, const int8_t[::1] values not None,
                int8_t[::1] table not None):
    """Writes the values into a table of zeros."""
    cdef Py_ssize_t i, slot = 0
    for i in range(min(gaps.shape[0], values.shape[0])):
        slot += gaps[i]
        if slot >= table.shape[0]:
            raise ValueError("a weight lies outside its table")
        table[slot] = values[i]


cdef class Weights:
    def __init__(self, int bits, int classes):
        if not (2 <= bits <= 28 and 1 <= classes <= 1 << 20):
            raise ValueError("the weight table has an impossible size")
        size = (1 << bits) + (classes + CHUNK - 1) // CHUNK * CHUNK
        # Look-ups are scattered, so a large table starts on a huge page, which numpy then asks for.
        slack = HUGE_PAGE if size > HUGE_PAGE else 1
        memory = np.zeros(size + 2 * slack, np.int8)
        start = slack - memory.ctypes.data % slack
        self._table = memory[start:start + size]
        cdef int8_t[::1] values = self._table
        self.values = &values[0]
        # Rows start at multiples of four, so a row of actions never straddles a cache line.
        self.mask = (1 << bits) - 4
        self.classes = classes

    @property
    def bits(self):
        return int(self.mask + 4).bit_length() - 1

    @property
    def table(self):
        self.unpack()
        return self._table

    def fill(self, gaps, values):
        """Take gap-coded weights, to decode on first use: most modes leave some tables alone."""
        if coded_size(gaps, values) > len(self._table):
            raise ValueError("a weight lies outside its table")
        self.pending = gaps, values

    cdef unpack(self):
        # Holds the GIL throughout, so no thread sees half a table.
        if self.pending is not None:
            decode_gaps(*self.pending, self._table)
            self.pending = None

    cdef void fetch(self, const uint32_t* hashes, int count) noexcept nogil:
        cdef int i
        for i in range(count):
            prefetch(self.values + (hashes[i] & self.mask))

    cdef void sum(self, const uint32_t* hashes, int count, int* scores) noexcept nogil:
        # MAX_FEATURES weights of eight bits cannot overflow sixteen.
        cdef int16_t totals[CHUNK]
        cdef const int8_t* row
        cdef int start = 0, i, j
        self.fetch(hashes, count)
        while start < self.classes:
            for j in range(CHUNK):
                totals[j] = 0
            for i in range(count):
                row = self.values + (hashes[i] & self.mask) + start
                for j in range(CHUNK):
                    totals[j] += row[j]
            for j in range(min(<int>CHUNK, self.classes - start)):
                scores[start + j] = totals[j]
            start += CHUNK

    cdef start_training(self):
        if self.clock == 0:
            self.history = np.zeros(len(self.table), np.int64)
            self.clock = 1

    cdef void update(self, const uint32_t* hashes, int count, int label, int change) noexcept nogil:
        cdef int i
        cdef size_t slot
        for i in range(count):
            slot = (hashes[i] & self.mask) + label
            if -127 <= self.values[slot] + change <= 127:
                self.values[slot] += change
                self.history[slot] += change * self.clock

    def averaged(self, int keep):
        """The mean of the weights over training, rescaled to eight bits: the `keep` largest."""
        self.start_training()
        history = np.asarray(self.history)
        slots = np.flatnonzero((history != 0) | (self.table != 0))
        mean = self.table[slots] - history[slots] / self.clock
        result = Weights(self.bits, self.classes)
        if mean.any():
            size = np.abs(mean)
            if len(mean) > keep:
                mean[size < np.partition(size, -keep)[-keep]] = 0
            result.table[slots] = np.rint(mean * (127 / size.max()))
        return result
