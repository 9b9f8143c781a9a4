"""The layers of BERT and RoBERTa in eight bits, as blocks.h lays them out.

Sentences lie end to end, with no padding. Each position is rounded on its own and attends only
to its own sentence, so its result cannot depend on the rest of the batch.
"""

from cpython.ref cimport PyObject
from libc.stdint cimport int8_t, int32_t, uint8_t
from libc.string cimport memset
from libcpp.vector cimport vector

from rcnnparse.rerank.kernels cimport (
    BLOCK_INPUTS, LANES, PANEL, STRIP, Blocks, Kernels, Patch, active, rounded_up,
)

import numpy as np

from rcnnparse.rerank.kernels import aligned, padded, require_shape

# The hidden size, and that of a head, must be multiples of this.
SIZE_UNIT = LANES


def packed_bytes(int outputs, int inputs):
    """The size of what `pack` gives."""
    return (rounded_up(outputs, PANEL) // STRIP * sizeof(Patch)
            * (rounded_up(inputs, BLOCK_INPUTS) // BLOCK_INPUTS))


def pack(weights, factors):
    """The bytes for a `Linear` with these `factors`, from weights [outputs, inputs].

    They are the same on any processor.
    """
    outputs, inputs = weights.shape
    cdef const float[:, ::1] values = padded(weights, BLOCK_INPUTS)
    require_shape("the factors", factors, inputs)
    cdef const float[::1] inverses = padded(1 / factors, BLOCK_INPUTS)
    result = aligned((packed_bytes(outputs, inputs),), np.uint8)
    cdef uint8_t[::1] data = result
    cdef Patch* patches = <Patch*>&data[0]
    cdef Py_ssize_t blocks = values.shape[1] // BLOCK_INPUTS, output, block
    with nogil:
        for output in range(values.shape[0]):
            for block in range(blocks):
                active().pack_block(
                    &values[output, block * BLOCK_INPUTS], &inverses[block * BLOCK_INPUTS],
                    output % STRIP, patches + output // STRIP * blocks + block)
    return result


cdef class Linear:
    """A dense layer. It reads `patches` in place, so they may be mapped from a file.

    Each input is multiplied by its factor before it is rounded. If `squares` are given, every run
    adds its inputs' squares to them.
    """

    cdef readonly int inputs, outputs
    cdef int blocks, padded_outputs
    cdef const uint8_t[::1] patches
    cdef const float[::1] bias, factors
    cdef float[::1] squares

    def __init__(self, patches, bias, factors, squares=None):
        self.inputs = inputs = len(factors)
        self.outputs, self.factors = len(bias), padded(factors, BLOCK_INPUTS)
        self.squares = squares if squares is None else require_shape("squares", squares, inputs)
        if min(self.inputs, self.outputs) < 1:
            raise ValueError("a layer is empty")
        self.blocks = rounded_up(inputs, BLOCK_INPUTS) // BLOCK_INPUTS
        self.padded_outputs = rounded_up(self.outputs, PANEL)
        self.patches = require_shape("a layer", patches, packed_bytes(self.outputs, inputs))
        self.bias = np.pad(bias, (0, self.padded_outputs - self.outputs))

    cdef void round_block(self, const Kernels* kernels, const float* x, int block, Blocks* out,
                          size_t row) noexcept nogil:
        # x: that block of the row's inputs.
        cdef float[256] last
        cdef size_t at = <size_t>block * out.rows + row
        cdef int first = block * BLOCK_INPUTS, size = min(BLOCK_INPUTS, self.inputs - first), i
        if self.squares is not None:
            for i in range(size):
                self.squares[first + i] += x[i] * x[i]
        if size < BLOCK_INPUTS:
            for i in range(BLOCK_INPUTS):
                last[i] = x[i] if i < size else 0
            x = last
        out.steps[at] = kernels.round_block(x, &self.factors[first], out.values + at * BLOCK_INPUTS)

    cdef void round(self, const Kernels* kernels, const float* x, Blocks* out,
                    size_t row) noexcept nogil:
        cdef int block
        for block in range(self.blocks):
            self.round_block(kernels, x + block * BLOCK_INPUTS, block, out, row)

    cdef void apply(self, const Kernels* kernels, const Blocks* x, int first, int count,
                    float* out, int stride) noexcept nogil:
        # Writes up to `count` outputs, from `first` on.
        cdef const Patch* patches = <const Patch*>&self.patches[0]
        kernels.multiply_blocks(
            patches + first // STRIP * self.blocks, min(count, self.padded_outputs - first), x,
            &self.bias[first], out, stride)


cdef class Norm:
    cdef const float[::1] gains, bias
    cdef float epsilon

    def __init__(self, gains, bias, epsilon):
        self.gains, self.bias = gains, require_shape("a norm's bias", bias, len(gains))
        self.epsilon = epsilon

    cdef void apply(self, const Kernels* kernels, float* x) noexcept nogil:
        kernels.normalise(x, self.gains.shape[0], self.epsilon, &self.gains[0], &self.bias[0], x)


cdef class Workspace:
    """The states [rows, hidden] of the windows that start at `starts`, and room to work."""

    cdef const Kernels* kernels
    cdef const int32_t[::1] starts
    cdef int rows, hidden
    cdef float[:, ::1] states, wide, narrow, part
    cdef float[::1] scratch
    cdef Blocks inputs, inner
    cdef list arrays

    def __init__(self, states, starts, int inner):
        self.kernels, self.states, self.starts = active(), states, starts
        self.rows, self.hidden = states.shape
        lengths = np.diff(starts)
        if starts[0] != 0 or starts[len(lengths)] != self.rows or lengths.min() < 1:
            raise ValueError("the windows do not fit the states")
        self.wide, self.narrow = self.floats(3 * self.hidden), self.floats(self.hidden)
        self.part = self.floats(BLOCK_INPUTS)
        self.scratch = aligned(((self.hidden + lengths.max()) * LANES,), np.float32)
        self.arrays = []
        self.inputs, self.inner = self.blocks(self.hidden), self.blocks(inner)

    cdef floats(self, int width):
        # Rows a power of two apart would compete for a few lines of the cache.
        return aligned((self.rows, rounded_up(width, PANEL) + LANES), np.float32)

    cdef Blocks blocks(self, int width):
        cdef int count = rounded_up(width, BLOCK_INPUTS) // BLOCK_INPUTS
        cdef int8_t[::1] values = aligned((count * self.rows * BLOCK_INPUTS,), np.int8)
        cdef float[::1] steps = np.empty(count * self.rows, np.float32)
        self.arrays += [values, steps]
        return Blocks(&values[0], &steps[0], count, self.rows)

    cdef void round_states(self, Linear linear) noexcept nogil:
        cdef int row
        for row in range(self.rows):
            linear.round(self.kernels, &self.states[row, 0], &self.inputs, row)

    cdef void add_and_norm(self, Linear linear, const Blocks* x, Norm norm) noexcept nogil:
        # The residual connection.
        cdef int row
        linear.apply(
            self.kernels, x, 0, linear.padded_outputs, &self.narrow[0, 0], self.narrow.shape[1])
        for row in range(self.rows):
            self.kernels.add(&self.narrow[row, 0], 1, self.hidden, &self.states[row, 0])
            norm.apply(self.kernels, &self.states[row, 0])


cdef class Layer:
    """`joined` gives the queries, the keys and the values."""

    cdef Linear joined, attended, up, down
    cdef Norm first_norm, second_norm
    cdef int hidden, head_size

    def __init__(self, int heads, Linear joined not None, Linear attended not None,
                 Norm first_norm not None, Linear up not None, Linear down not None,
                 Norm second_norm not None):
        self.joined, self.attended, self.up, self.down = joined, attended, up, down
        self.first_norm, self.second_norm = first_norm, second_norm
        self.hidden = joined.inputs
        sizes = {attended.inputs, attended.outputs, up.inputs, down.outputs,
                 first_norm.gains.shape[0], second_norm.gains.shape[0]}
        if (sizes != {self.hidden} or joined.outputs != 3 * self.hidden
                or up.outputs != down.inputs or heads < 1 or self.hidden % (heads * LANES)):
            raise ValueError("a layer's parts do not fit each other")
        self.head_size = self.hidden // heads

    cdef void attend(self, Workspace work) noexcept nogil:
        cdef int window, head, row, hidden = self.hidden, stride = work.wide.shape[1]
        cdef const float* queries
        work.round_states(self.joined)
        self.joined.apply(
            work.kernels, &work.inputs, 0, self.joined.padded_outputs, &work.wide[0, 0], stride)
        for window in range(work.starts.shape[0] - 1):
            row = work.starts[window]
            for head in range(hidden // self.head_size):
                queries = &work.wide[row, head * self.head_size]
                work.kernels.attend(
                    queries, queries + hidden, queries + 2 * hidden, stride,
                    work.starts[window + 1] - row, self.head_size, &work.scratch[0],
                    &work.narrow[row, head * self.head_size], work.narrow.shape[1])
            for row in range(row, work.starts[window + 1]):
                self.attended.round(work.kernels, &work.narrow[row, 0], &work.inputs, row)
        work.add_and_norm(self.attended, &work.inputs, self.first_norm)

    cdef void feed_forward(self, Workspace work) noexcept nogil:
        # A block at a time, which is rounded while it is still in the cache.
        cdef int block, size, row
        work.round_states(self.up)
        for block in range(self.down.blocks):
            size = min(BLOCK_INPUTS, self.up.outputs - block * BLOCK_INPUTS)
            self.up.apply(work.kernels, &work.inputs, block * BLOCK_INPUTS, BLOCK_INPUTS,
                          &work.part[0, 0], work.part.shape[1])
            for row in range(work.rows):
                work.kernels.gelu(&work.part[row, 0], size)
                self.down.round_block(work.kernels, &work.part[row, 0], block, &work.inner, row)
        work.add_and_norm(self.down, &work.inner, self.second_norm)


cdef class Transformer:
    """Layers in groups. A group's result is the mean of its layers' normalised states."""

    cdef Norm norm
    cdef tuple layers
    cdef vector[PyObject*] order  # the layers, to be walked without the GIL
    cdef vector[int] groups  # each layer's, and then their number
    cdef const float[:, ::1] gains  # [groups, hidden]: one over the group's size
    cdef int hidden, inner
    cdef float epsilon

    def __init__(self, Norm norm not None, groups, epsilon):
        """`norm` follows the embeddings, and `epsilon` is for normalising the states."""
        cdef Layer layer
        self.norm, self.epsilon = norm, epsilon
        self.layers = tuple([layer for group in groups for layer in group])
        self.hidden, self.inner = norm.gains.shape[0], (<Layer?>groups[0][0]).up.outputs
        for layer in self.layers:
            if layer is None or (layer.hidden, layer.up.outputs) != (self.hidden, self.inner):
                raise ValueError("the layers do not fit each other")
            self.order.push_back(<PyObject*>layer)
        self.groups = [number for number, group in enumerate(groups) for _ in group] + [len(groups)]
        self.gains = np.array([[1.0 / len(group)] * self.hidden for group in groups], np.float32)

    def encode(self, states, starts, const int32_t[::1] words not None,
               const float[::1] shares not None, float[:, ::1] out not None):
        """Add each position's share to its word's row of `out`.

        states: [positions, hidden], the embeddings, which are overwritten. starts: [windows + 1].
        words, shares: [positions]; word -1 is nobody. out: [words, groups * hidden].
        """
        cdef Workspace work = Workspace(states, starts, self.inner)
        cdef int row, group, hidden = self.hidden
        cdef size_t number
        cdef float[:, ::1] means = aligned(states.shape, np.float32)
        if (work.hidden != hidden or out.shape[1] != self.groups.back() * hidden
                or not words.shape[0] == shares.shape[0] == work.rows
                or np.max(words) >= out.shape[0]):
            raise ValueError("the arrays do not fit the transformer")
        with nogil:
            for row in range(work.rows):
                self.norm.apply(work.kernels, &work.states[row, 0])
            for number in range(self.order.size()):
                (<Layer>self.order[number]).attend(work)
                (<Layer>self.order[number]).feed_forward(work)
                group = self.groups[number]
                for row in range(work.rows):
                    if words[row] < 0:
                        continue
                    work.kernels.normalise(&work.states[row, 0], hidden, self.epsilon,
                                           &self.gains[group, 0], &means[row, 0], &means[row, 0])
                    if self.groups[number + 1] != group:
                        work.kernels.add(
                            &means[row, 0], shares[row], hidden, &out[words[row], group * hidden])
                        memset(&means[row, 0], 0, hidden * sizeof(float))
