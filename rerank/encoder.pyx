"""The context network's sentence encoder: eight-bit weights times seven-bit activations.

Each word's vector is quantised on its own, so its result cannot depend on the rest of the batch.
"""

from cpython.ref cimport PyObject
from libc.stdint cimport int8_t, int32_t, int64_t, uintptr_t
from libc.string cimport memcpy, memset
from libcpp.vector cimport vector

from rcnnparse.decoders.batch cimport Batch
from rcnnparse.decoders.search cimport poll_signals
from rcnnparse.rerank.kernels cimport PANEL, Kernels, Matrix, active, prefetch

import numpy as np

from rcnnparse.rerank.kernels import aligned, padded, require_shape

LEAK = 0.1  # the hidden layer's slope below zero

cdef enum:
    BLOCK = 24  # rows multiplied at once; a multiple of every kernel's tile
    GROUP_SENTENCES = 12  # that step through an LSTM together; a multiple too, and at most BLOCK
    GROUP_WORDS = 1024  # bounds the memory, unless one sentence is longer
    # Wider word vectors come from a transformer. One outlier among so many numbers would blur the
    # rest, so what rounding loses is multiplied as well. Beside the transformer, that is free.
    WIDEST_PLAIN_VECTORS = 512


cdef struct Rounded:  # a layer's input
    vector[int8_t] values  # [rows, the matrix's inputs]
    vector[float] steps  # [rows]


cdef struct Group:
    # Sentences of like length. Its rows are all their first words, then all their second words,
    # and so on, so that each weight is loaded once for a whole step of an LSTM.
    const Kernels* kernels
    vector[int] words  # each row's word in the batch
    vector[int] starts  # each step's first row, and then the number of rows
    Rounded inputs  # of the current layer, for every row
    Rounded block  # of any other product
    vector[float] total, products, cells, row


cdef float* room(vector[float]& buffer, size_t size) except NULL nogil:
    # At least `size` floats that start on a cache line. Asking for more loses what they held.
    if buffer.size() < size + 16:
        buffer.resize(size + 16)
    return <float*>((<uintptr_t>buffer.data() + 63) // 64 * 64)


cdef class Dense:
    """A linear layer whose weights are `weights[i] * scales[i]` for output i."""

    cdef readonly int inputs, outputs
    cdef Matrix packed
    cdef Matrix* matrix  # `packed`, or that of `owner`
    cdef Dense owner
    cdef const float[::1] bias
    cdef object __weakref__

    def __init__(self, weights, scales):
        self.outputs, self.inputs = weights.shape
        if weights.dtype != np.int8 or not (0 < self.inputs < 1 << 15 and self.outputs > 0):
            raise ValueError("a layer's weights have the wrong type or size")
        cdef const int8_t[:, ::1] values = np.ascontiguousarray(weights)
        cdef const float[::1] factors = require_shape("a layer's scales", scales, self.outputs)
        self.packed.pack(&values[0, 0], &factors[0], self.outputs, self.inputs)
        self.matrix, self.bias = &self.packed, aligned((self.packed.stride,), np.float32)

    def with_bias(self, const float[::1] bias not None):
        """A layer that shares this one's packed weights."""
        cdef Dense other = Dense.__new__(Dense)
        other.inputs, other.outputs = self.inputs, self.outputs
        other.owner, other.matrix = self, self.matrix
        other.bias = padded(require_shape("a layer's bias", np.asarray(bias), self.outputs), PANEL)
        return other

    @property
    def has_short_sums(self):
        """Whether its weights allow the faster product on x86 without VNNI."""
        return self.matrix.has_short_sums

    def repeat_product(self, int rows, int repeats):
        """For benchmarks: run the bare product again and again, on `rows` rows of noise."""
        if rows < 1:
            raise ValueError("there must be a row")
        cdef Rounded x
        cdef vector[float] buffer
        cdef float* out = room(buffer, <size_t>rows * self.matrix.stride)
        cdef float[::1] values = np.random.default_rng(0).laplace(size=self.inputs).astype("f")
        for row in range(rows):
            self.round(active(), &values[0], &x, row)
        for _ in range(repeats):
            self.apply(active(), &x, 0, rows, out)

    cdef inline int round(self, const Kernels* kernels, const float* values, Rounded* x,
                          size_t row) except -1 nogil:
        cdef size_t width = self.matrix.inputs
        x.values.resize(max(x.values.size(), (row + 1) * width))
        x.steps.resize(max(x.steps.size(), row + 1))
        x.steps[row] = kernels.quantise(values, self.inputs, &x.values[row * width])
        return 0

    cdef inline void apply(self, const Kernels* kernels, const Rounded* x, size_t first, int rows,
                           float* out) noexcept nogil:
        # out: [rows, matrix.stride], from row `first` of x on.
        kernels.multiply(self.matrix, &x.values[first * self.matrix.inputs], &x.steps[first],
                         rows, &self.bias[0], 0, out)

    cdef inline void add_to(self, const Kernels* kernels, const Rounded* x, int rows,
                            float* out) noexcept nogil:
        kernels.multiply(self.matrix, x.values.data(), x.steps.data(), rows, out,
                         self.matrix.stride, out)


cdef class Lstm:
    """One direction of one layer."""

    cdef Dense input, recurrent

    def __init__(self, Dense input not None, Dense recurrent not None):
        self.input, self.recurrent = input, recurrent
        if not input.outputs == recurrent.outputs == 4 * recurrent.inputs:
            raise ValueError("an LSTM's matrices do not fit each other")

    cdef int run(self, Group* group, bint backward, float* total) except -1 nogil:
        # Adds its states to its half of `total`, which is [rows, 2 * size].
        cdef const Kernels* kernels = group.kernels
        cdef const int* starts = group.starts.data()
        cdef int steps = group.starts.size() - 1, done, step, lane, lanes, earlier_lanes = 0
        cdef int first = 0, last = 0  # the steps whose products with the input are at hand
        cdef size_t size = self.recurrent.inputs, stride = self.input.matrix.stride
        cdef float* products = room(group.products, BLOCK * stride)
        cdef float* cells = room(group.cells, 2 * starts[1] * size)
        cdef float* hidden = cells + starts[1] * size
        cdef float* gates
        memset(cells, 0, starts[1] * size * sizeof(float))
        for done in range(steps):
            step = steps - 1 - done if backward else done
            if not first <= step < last:  # A block at a time, so that it stays in the cache.
                first, last = step, step + 1
                while backward and first > 0 and starts[last] - starts[first - 1] <= BLOCK:
                    first -= 1
                while not backward and last < steps and starts[last + 1] - starts[first] <= BLOCK:
                    last += 1
                self.input.apply(
                    kernels, &group.inputs, starts[first], starts[last] - starts[first], products)
            gates = products + (starts[step] - starts[first]) * stride
            lanes = starts[step + 1] - starts[step]
            for lane in range(min(lanes, earlier_lanes)):
                self.recurrent.round(kernels, hidden + lane * size, &group.block, lane)
            self.recurrent.add_to(kernels, &group.block, min(lanes, earlier_lanes), gates)
            for lane in range(lanes):
                kernels.lstm_cell(gates + lane * stride, size, cells + lane * size,
                                  hidden + lane * size, total + (starts[step] + lane) * 2 * size)
            earlier_lanes = lanes
        return 0


cdef class Encoder:
    """Embeddings, residual BiLSTM layers, a hidden layer, and one projection for all its users."""

    cdef const int8_t[:, ::1] table
    cdef const float[::1] table_scales
    cdef Dense vectors, first, hidden, output  # `first` reads the embeddings
    cdef list lstms
    cdef vector[PyObject*] order  # the LSTMs, to be walked without the GIL
    cdef float leak

    def __init__(self, table, table_scales, Dense vectors, lstms, Dense hidden not None,
                 Dense output not None):
        """`lstms` holds (input, recurrent) for each layer, forward and then backward."""
        self.table = table
        self.table_scales = require_shape("the embedding scales", table_scales, len(table))
        self.vectors, self.hidden, self.output = vectors, hidden, output
        width = self.table.shape[1] + (0 if vectors is None else vectors.outputs)
        self.leak = LEAK
        self.lstms = [Lstm(*matrices) for matrices in lstms]
        for index, (input, recurrent) in enumerate(lstms):
            self.order.push_back(<PyObject*>self.lstms[index])
            if (input.inputs != (hidden.inputs if index > 1 else width)
                    or 2 * recurrent.inputs != hidden.inputs):
                raise ValueError("the encoder's layers do not fit each other")
        if not lstms or len(lstms) % 2 or output.inputs != hidden.outputs:
            raise ValueError("the encoder's layers do not fit each other")
        self.first = lstms[0][0]

    def encode(self, Batch batch not None, embedding_rows):
        """[words + 1, outputs], from the `embedding_rows` [words, columns] that each word sums.

        The last row is left for the caller to fill.
        """
        cdef const int32_t[:, ::1] rows = embedding_rows
        cdef const float[:, ::1] vectors
        cdef const float* first_vector = NULL
        cdef Py_ssize_t word, column
        if rows.shape[0] != batch.word_count:
            raise ValueError("the arrays do not fit the batch")
        for word in range(rows.shape[0]):
            for column in range(rows.shape[1]):
                if not 0 <= rows[word, column] < self.table.shape[0]:
                    raise ValueError("an embedding row lies outside the table")
        if self.vectors is not None:
            vectors = require_shape(
                "the word vectors", batch.vectors, batch.word_count, self.vectors.inputs)
            first_vector = &vectors[0, 0]
        result = aligned((batch.word_count + 1, self.output.matrix.stride), np.float32, np.empty)
        cdef float[:, ::1] out = result
        cdef Group group
        cdef Rounded states  # the last layer's, in the batch's order
        cdef const Py_ssize_t[::1] longest_first = (-batch.lengths).argsort()
        cdef int done = 0
        cdef int64_t work = 0
        group.kernels = active()
        with nogil:
            while done < batch.size:
                done += gather(batch, &longest_first[done], batch.size - done, &group)
                self.embed(&group, &rows[0, 0], rows.shape[1], first_vector)
                self.run_lstms(&group, &states)
                poll_signals(&work, 20 * group.words.size())
            self.project(&group, &states, batch.word_count, &out[0, 0])
        return result[:, :self.output.outputs]

    cdef int embed(self, Group* group, const int32_t* rows, size_t columns,
                   const float* vectors) except -1 nogil:
        # Fills group.inputs. rows: [words, columns]. vectors: [words, their width], or NULL.
        cdef size_t count = group.words.size(), width = self.table.shape[1], row, column
        cdef const int32_t* wanted
        cdef const float* projected = NULL
        cdef float* x
        for row in range(count):
            if vectors != NULL and row % BLOCK == 0:
                projected = self.project_vectors(
                    group, vectors, &group.words[row], min(<size_t>BLOCK, count - row))
            if row + 1 < count:
                wanted = rows + group.words[row + 1] * columns
                for column in range(columns):
                    prefetch(&self.table[wanted[column], 0], width)
                    prefetch(&self.table_scales[wanted[column]], 1)
            x = room(group.row, self.first.inputs)
            memset(x, 0, width * sizeof(float))
            wanted = rows + group.words[row] * columns
            for column in range(columns):
                group.kernels.add_scaled(
                    &self.table[wanted[column], 0], self.table_scales[wanted[column]], width, x)
            if vectors != NULL:
                memcpy(x + width, projected, self.vectors.outputs * sizeof(float))
                projected += self.vectors.matrix.stride
            self.first.round(group.kernels, x, &group.inputs, row)
        return 0

    cdef float* project_vectors(self, Group* group, const float* vectors, const int* words,
                                size_t count) except NULL nogil:
        # Returns [count, the layer's stride].
        cdef const Kernels* kernels = group.kernels
        cdef size_t width = self.vectors.inputs, row
        cdef float* out = room(group.products, count * self.vectors.matrix.stride)
        cdef float* remainder = room(group.row, width)
        for row in range(count):
            self.vectors.round(kernels, vectors + words[row] * width, &group.block, row)
        self.vectors.apply(kernels, &group.block, 0, count, out)
        if width > WIDEST_PLAIN_VECTORS:
            for row in range(count):
                memcpy(remainder, vectors + words[row] * width, width * sizeof(float))
                kernels.keep_remainder(&group.block.values[row * self.vectors.matrix.inputs],
                                       group.block.steps[row], width, remainder)
                self.vectors.round(kernels, remainder, &group.block, row)
            self.vectors.add_to(kernels, &group.block, count, out)
        return out

    cdef int run_lstms(self, Group* group, Rounded* states) except -1 nogil:
        # Each layer adds to `total`, which is the residual connection, and the next reads that.
        cdef size_t count = group.words.size(), width = self.hidden.inputs, layer, row
        cdef float* total = room(group.total, count * width)
        memset(total, 0, count * width * sizeof(float))
        for layer in range(self.order.size() // 2):
            for row in range(count if layer else 0):
                self.hidden.round(group.kernels, total + row * width, &group.inputs, row)
            (<Lstm>self.order[2 * layer]).run(group, False, total)
            (<Lstm>self.order[2 * layer + 1]).run(group, True, total + width // 2)
        for row in range(count):
            self.hidden.round(group.kernels, total + row * width, states, group.words[row])
        return 0

    cdef int project(self, Group* group, const Rounded* states, size_t words,
                     float* out) except -1 nogil:
        # The product writes straight to `out`, so its arithmetic hides the wait for that memory.
        cdef size_t first = 0, count, row, stride = self.hidden.matrix.stride
        cdef float* hidden = room(group.products, BLOCK * stride)
        while first < words:
            count = min(<size_t>BLOCK, words - first)
            self.hidden.apply(group.kernels, states, first, count, hidden)
            for row in range(count):
                group.kernels.leaky_relu(hidden + row * stride, self.hidden.outputs, self.leak)
                self.output.round(group.kernels, hidden + row * stride, &group.block, row)
            self.output.apply(
                group.kernels, &group.block, 0, count, out + first * self.output.matrix.stride)
            first += count
        return 0


cdef int gather(Batch batch, const Py_ssize_t* sentences, int most, Group* group) except -1 nogil:
    # Makes a group of the first few of these sentences, which are longest first; says how many.
    cdef int steps = batch.length(sentences[0]), step, lane
    cdef int count = max(1, min(most, <int>GROUP_SENTENCES, GROUP_WORDS // steps))
    group.words.clear()
    group.starts.assign(1, 0)
    for step in range(steps):
        for lane in range(count):
            if step < batch.length(sentences[lane]):
                group.words.push_back(batch._offsets[sentences[lane]] + step)
        group.starts.push_back(group.words.size())
    return count
