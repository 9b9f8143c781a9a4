"""The context network's sentence encoder: eight-bit weights times sixteen-bit activations.

Each word's vector is quantised on its own, so its result cannot depend on the rest of the batch.
"""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t
from libc.string cimport memcpy
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from rcnnparse.decoders.batch cimport Batch
from rcnnparse.decoders.search cimport Precedes, poll_signals
from rcnnparse.rerank.kernels cimport PANEL, active

import numpy as np

from rcnnparse.rerank.kernels import aligned_zeros, require_shape

LEAK = 0.1  # the hidden layer's slope below zero

cdef enum:
    BLOCK = 30  # rows multiplied at once; a multiple of the wider kernels' tiles
    RUN = 256  # words taken through all the layers together, so that they stay in the cache


cdef struct Span:  # a sentence; the names are those that `Precedes` sorts by
    int score  # its length
    int order  # its first word


cdef struct Scratch:
    float factors[<int>BLOCK]
    vector[Span] spans
    vector[float*] targets
    vector[int16_t] inputs
    vector[int32_t] sums
    vector[float] gates, cell, hidden


cdef class Dense:
    """A linear layer whose weights are `weights[i] * scales[i]` for output i."""

    cdef readonly int inputs, outputs
    cdef int even_inputs, padded_outputs, limit
    cdef const int8_t[::1] packed
    cdef const float[::1] scales, bias

    def __init__(self, weights, scales, bias=None):
        self.outputs, self.inputs = weights.shape
        if weights.dtype != np.int8 or not (0 < self.inputs < 1 << 15 and self.outputs > 0):
            raise ValueError("a layer's weights have the wrong type or size")
        self.even_inputs = self.inputs + self.inputs % 2
        self.padded_outputs = (self.outputs + PANEL - 1) // PANEL * PANEL
        # The largest activation that cannot overflow a 32-bit sum.
        self.limit = min(32767, 0x7FFFFFFF // (128 * self.inputs))
        whole = np.zeros((self.padded_outputs, self.even_inputs), np.int8)
        whole[:self.outputs, :self.inputs] = weights
        strips = whole.view(np.int16).reshape(-1, 16, self.even_inputs // 2).transpose(0, 2, 1)
        packed = aligned_zeros(strips.shape, np.int16)
        packed[...] = strips
        self.packed = packed.view(np.int8).ravel()
        self.scales = require_shape("a layer's scales", scales, self.outputs)
        if bias is None:
            bias = np.zeros(self.outputs, np.float32)
        self.bias = require_shape("a layer's bias", bias, self.outputs)

    cdef int apply(self, const float* x, int rows, float* out, size_t stride,
                   Scratch* scratch) except -1 nogil:
        # Output rows are `stride` apart.
        cdef int row
        for row in range(rows):
            if row % BLOCK == 0:
                self.multiply(x + <size_t>row * self.inputs, min(<int>BLOCK, rows - row), scratch)
            self.finish(row % BLOCK, &self.bias[0], out + row * stride, scratch)
        return 0

    cdef int add_to(self, const float* x, int rows, float** targets,
                    Scratch* scratch) except -1 nogil:
        cdef int row
        for row in range(rows):
            if row % BLOCK == 0:
                self.multiply(x + <size_t>row * self.inputs, min(<int>BLOCK, rows - row), scratch)
            self.finish(row % BLOCK, targets[row], targets[row], scratch)
        return 0

    cdef int multiply(self, const float* x, int rows, Scratch* scratch) except -1 nogil:
        cdef int row
        if scratch.inputs.size() < <size_t>BLOCK * self.even_inputs:
            scratch.inputs.resize(<size_t>BLOCK * self.even_inputs)
        if scratch.sums.size() < <size_t>BLOCK * self.padded_outputs:
            scratch.sums.resize(<size_t>BLOCK * self.padded_outputs)
        for row in range(rows):
            scratch.factors[row] = active().quantise(
                x + row * self.inputs, self.inputs, self.limit,
                &scratch.inputs[row * self.even_inputs])
        active().multiply(scratch.inputs.data(), rows, self.even_inputs, &self.packed[0],
                          self.padded_outputs, scratch.sums.data())
        return 0

    cdef inline void finish(self, int row, const float* bias, float* out,
                            Scratch* scratch) noexcept nogil:
        active().rescale(&scratch.sums[row * self.padded_outputs], scratch.factors[row],
                         &self.scales[0], bias, self.outputs, out)


cdef class Lstm:
    """One direction of one layer. Layers chain through `next`, to be walked without the GIL."""

    cdef Dense input, recurrent
    cdef Lstm next
    cdef int size

    def __init__(self, Dense input not None, Dense recurrent not None, Lstm next):
        self.input, self.recurrent, self.next = input, recurrent, next
        self.size = recurrent.inputs
        if not input.outputs == recurrent.outputs == 4 * self.size:
            raise ValueError("an LSTM's matrices do not fit each other")

    cdef int run(self, const float* x, const int32_t* offsets, int sentences, bint backward,
                 float* out, Scratch* scratch) except -1 nogil:
        # Adds each word's state to its half of a row of `out`. The sentences step together, so
        # that each weight is loaded once for several of them.
        cdef int size = self.size, words = offsets[sentences] - offsets[0]
        cdef int lane, step = 0, i
        cdef size_t word
        cdef const Span* span
        cdef float* gates
        cdef float* hidden
        cdef float* target
        if scratch.gates.size() < <size_t>words * 4 * size:
            scratch.gates.resize(<size_t>words * 4 * size)
        scratch.hidden.resize(sentences * size)
        scratch.cell.assign(sentences * size, 0)
        scratch.spans.clear()
        for lane in range(sentences):
            scratch.spans.push_back(
                Span(offsets[lane + 1] - offsets[lane], offsets[lane] - offsets[0]))
        sort(scratch.spans.begin(), scratch.spans.end(), Precedes())
        self.input.apply(x, words, scratch.gates.data(), 4 * size, scratch)
        while not scratch.spans.empty():
            scratch.targets.clear()
            for lane in range(<int>scratch.spans.size()):
                span = &scratch.spans[lane]
                word = span.order + (span.score - 1 - step if backward else step)
                scratch.targets.push_back(&scratch.gates[word * 4 * size])
            if step:
                self.recurrent.add_to(scratch.hidden.data(), scratch.targets.size(),
                                      scratch.targets.data(), scratch)
            for lane in range(<int>scratch.spans.size()):
                gates, hidden = scratch.targets[lane], &scratch.hidden[lane * size]
                active().lstm_cell(gates, size, &scratch.cell[lane * size], hidden)
                word = (gates - scratch.gates.data()) // (4 * size)
                target = out + (2 * word + backward) * size
                for i in range(size):
                    target[i] += hidden[i]
            step += 1
            while not scratch.spans.empty() and scratch.spans.back().score == step:
                scratch.spans.pop_back()
        return 0


cdef class Encoder:
    """Embeddings, residual BiLSTM layers, a hidden layer, and one projection for all its users."""

    cdef const int8_t[:, ::1] table
    cdef const float[::1] table_scales
    cdef Dense vectors, hidden, output
    cdef Lstm first
    cdef int width
    cdef float leak

    def __init__(self, table, table_scales, Dense vectors, lstms, Dense hidden not None,
                 Dense output not None):
        """`lstms` holds (input, recurrent) for each layer, forward and then backward."""
        self.table = table
        self.table_scales = require_shape("the embedding scales", table_scales, len(table))
        self.vectors, self.hidden, self.output = vectors, hidden, output
        self.width = self.table.shape[1] + (0 if vectors is None else vectors.outputs)
        self.leak = LEAK
        for index, (input, recurrent) in reversed(list(enumerate(lstms))):
            self.first = Lstm(input, recurrent, self.first)
            if (input.inputs != (hidden.inputs if index > 1 else self.width)
                    or 2 * recurrent.inputs != hidden.inputs):
                raise ValueError("the encoder's layers do not fit each other")
        if not lstms or len(lstms) % 2 or output.inputs != hidden.outputs:
            raise ValueError("the encoder's layers do not fit each other")

    def encode(self, Batch batch not None, embedding_rows, float[:, ::1] out):
        """Write a row of `out` for each word, from the embedding rows that it sums."""
        cdef const int32_t[:, ::1] rows = embedding_rows
        cdef const float[:, ::1] vectors
        if (rows.shape[0] != batch.word_count or out.shape[0] < batch.word_count
                or out.shape[1] != self.output.outputs):
            raise ValueError("the arrays do not fit the batch")
        if batch.size and not 0 <= embedding_rows.min() <= embedding_rows.max() < len(self.table):
            raise ValueError("an embedding row lies outside the table")
        cdef bint has_vectors = self.vectors is not None
        if has_vectors:
            vectors = require_shape(
                "the word vectors", batch.vectors, batch.word_count, self.vectors.inputs)
        cdef Scratch scratch
        cdef vector[float] x, y
        cdef int first = 0, last, start, words
        cdef size_t i
        cdef int64_t work = 0
        with nogil:
            while first < batch.size:
                start, last = batch._offsets[first], first + 1
                while last < batch.size and batch._offsets[last + 1] - start <= RUN:
                    last += 1
                words = batch._offsets[last] - start
                x.assign(<size_t>words * self.width, 0)
                self.embed(&rows[start, 0], words, rows.shape[1], x.data())
                if has_vectors:
                    self.vectors.apply(&vectors[start, 0], words, &x[self.table.shape[1]],
                                       self.width, &scratch)
                y.assign(<size_t>words * self.hidden.inputs, 0)
                run_layers(self.first, x, y, &batch._offsets[first], last - first, &scratch)
                x.resize(<size_t>words * self.hidden.outputs)
                self.hidden.apply(y.data(), words, x.data(), self.hidden.outputs, &scratch)
                for i in range(x.size()):
                    x[i] = max(x[i], self.leak * x[i])
                self.output.apply(x.data(), words, &out[start, 0], out.shape[1], &scratch)
                poll_signals(&work, 20 * words)
                first = last

    cdef void embed(self, const int32_t* rows, int words, int columns, float* out) noexcept nogil:
        cdef int _word, column, i, size = self.table.shape[1]
        cdef const int8_t* values
        cdef float scale
        for _word in range(words):
            for column in range(columns):
                values, scale = &self.table[rows[column], 0], self.table_scales[rows[column]]
                for i in range(size):
                    out[i] += scale * values[i]
            rows += columns
            out += self.width


cdef int run_layers(Lstm layer, vector[float]& x, vector[float]& y, const int32_t* offsets,
                    int sentences, Scratch* scratch) except -1 nogil:
    # Each layer adds to `y`, which is the residual connection, and the next one reads a copy.
    layer.run(x.data(), offsets, sentences, False, y.data(), scratch)
    layer.next.run(x.data(), offsets, sentences, True, y.data(), scratch)
    if layer.next.next is None:
        return 0
    x.resize(y.size())
    memcpy(x.data(), y.data(), y.size() * sizeof(float))
    return run_layers(layer.next.next, x, y, offsets, sentences, scratch)
