// A layer's eight-bit weights, laid out for kernel_product.h.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace rcnn {

// Activations are rounded to integers in [-LEVELS, LEVELS]. With any more, x86's vpmaddubsw could
// saturate, and processors with VNNI would part from those without.
constexpr int LEVELS = 64;

// Outputs are stored in strips and padded to whole panels. Inputs are padded to whole slices.
constexpr int STRIP = 16, PANEL = 64, SLICE = 64;

constexpr int rounded_up(int size, int unit) { return (size + unit - 1) / unit * unit; }

// x86 without VNNI leaves sums of sixteen bits, and widening each takes a third of the time. So it
// first adds up the halves of a slice: the first two of every four inputs, and the last two. That
// is exact whenever the true sum fits, even if it wraps on the way, and it fits for any activations
// if the weights are as small as `quantised_layer` in arrays.py makes them.
struct Matrix {
    int inputs = 0;  // padded
    int outputs = 0;
    int stride = 0;     // `outputs`, padded
    bool has_short_sums = true;

    int8_t* weights;  // [strips][inputs / 4][STRIP][4]
    float* scales;    // [stride]
    int32_t* starts;  // [stride]: -LEVELS times the sum of each output's weights
    int16_t* short_starts;  // [strips][slices][STRIP][2]: the same for each half

    Matrix() = default;
    Matrix(const Matrix&) = delete;

    // values: [count][width]. factors: [count].
    void pack(const int8_t* values, const float* factors, int count, int width) {
        allocate(count, width);
        std::copy_n(factors, count, scales);
        const size_t slices = inputs / SLICE;
        std::vector<int8_t> row(inputs);
        for (size_t output = 0; output < size_t(count); output++) {
            std::copy_n(values + output * width, width, row.begin());
            for (size_t slice = 0; slice < slices; slice++)
                pack_slice(&row[slice * SLICE], output, output / STRIP * slices + slice);
        }
    }

private:
    std::vector<char> storage;

    void allocate(int count, int width) {
        inputs = rounded_up(width, SLICE);
        outputs = count;
        // Rows that lay a power of two apart would crowd into a few sets of the cache.
        stride = rounded_up(count, PANEL) + STRIP;
        const size_t size = size_t(stride) * inputs, blocks = size / (STRIP * SLICE);
        storage.assign(64 + size + size_t{8} * stride + blocks * 4 * STRIP, 0);
        const size_t to_cache_line = -reinterpret_cast<uintptr_t>(storage.data()) % 64;
        weights = reinterpret_cast<int8_t*>(storage.data() + to_cache_line);
        scales = reinterpret_cast<float*>(weights + size);
        starts = reinterpret_cast<int32_t*>(scales + stride);
        short_starts = reinterpret_cast<int16_t*>(starts + stride);
    }

    // `block` numbers the strip and the slice together.
    void pack_slice(const int8_t* values, size_t output, size_t block) {
        const size_t lane = output % STRIP;
        for (size_t k = 0; k < SLICE; k += 4)
            std::memcpy(weights + (block * SLICE + k) * STRIP + lane * 4, values + k, 4);
        for (size_t half = 0; half < 2; half++) {
            int32_t sum = 0, size = 0;
            for (size_t k = 2 * half; k < SLICE; k += 4) {
                sum += values[k] + values[k + 1];
                size += std::abs(values[k]) + std::abs(values[k + 1]);
            }
            starts[output] -= LEVELS * sum;
            short_starts[(block * STRIP + lane) * 2 + half] = -LEVELS * sum;
            has_short_sums &= LEVELS * size <= INT16_MAX;
        }
    }
};

}  // namespace rcnn
