// A layer's eight-bit weights, laid out for kernel_product.h.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace rcnn {

// Activations are rounded to integers in [-LEVELS, LEVELS]. With any more, x86's vpmaddubsw could
// saturate, and processors with VNNI would part from those without.
constexpr int LEVELS = 64;

// Outputs are stored in strips and padded to whole panels. Inputs are padded to whole slices.
constexpr int STRIP = 16, PANEL = 64, SLICE = 32;

constexpr int rounded_up(int size, int unit) { return (size + unit - 1) / unit * unit; }

struct Matrix {
    int inputs = 0;  // padded
    int outputs = 0;
    int stride = 0;     // `outputs`, padded
    int row_bytes = 0;  // of a rounded row: its inputs, and then an int32 for each slice

    int8_t* weights;  // [strips][inputs / 4][STRIP][4]
    float* scales;    // [stride]
    float* bias;      // [stride]
    int32_t* starts;  // [stride]: -LEVELS times the sum of each output's weights

    // For sums in sixteen bits. A slice has two halves: the first two of every four inputs, and
    // the last two.
    int16_t* half_sums;  // [strips][slices][STRIP][2]: minus the sum of each half's weights
    int32_t* limits;     // [strips][slices]: the greatest safe sum of a half's squared activations

    Matrix() = default;
    Matrix(const Matrix&) = delete;

    // values: [count][width]. factors, offsets: [count].
    void pack(const int8_t* values, const float* factors, const float* offsets, int count,
              int width) {
        allocate(count, width);
        std::copy_n(factors, count, scales);
        std::copy_n(offsets, count, bias);
        const size_t slices = inputs / SLICE;
        std::fill_n(limits, stride / STRIP * slices, INT32_MAX);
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
        stride = rounded_up(count, PANEL);
        row_bytes = inputs + inputs / SLICE * 4;
        const size_t size = size_t(stride) * inputs, blocks = size / (STRIP * SLICE);
        storage.assign(64 + size + size_t{12} * stride + blocks * (4 * STRIP + 4), 0);
        const size_t to_cache_line = -reinterpret_cast<uintptr_t>(storage.data()) % 64;
        weights = reinterpret_cast<int8_t*>(storage.data() + to_cache_line);
        scales = reinterpret_cast<float*>(weights + size);
        bias = scales + stride;
        starts = reinterpret_cast<int32_t*>(bias + stride);
        half_sums = reinterpret_cast<int16_t*>(starts + stride);
        limits = reinterpret_cast<int32_t*>(half_sums + blocks * STRIP * 2);
    }

    // `block` numbers the strip and the slice together.
    void pack_slice(const int8_t* values, size_t output, size_t block) {
        const size_t lane = output % STRIP;
        for (size_t k = 0; k < SLICE; k += 4)
            std::memcpy(weights + (block * SLICE + k) * STRIP + lane * 4, values + k, 4);
        for (size_t half = 0; half < 2; half++) {
            int32_t sum = 0, squares = 0;
            for (size_t k = 2 * half; k < SLICE; k += 4) {
                sum += values[k] + values[k + 1];
                squares += values[k] * values[k] + values[k + 1] * values[k + 1];
            }
            starts[output] -= LEVELS * sum;
            half_sums[(block * STRIP + lane) * 2 + half] = -sum;
            limits[block] = std::min(limits[block], INT16_MAX * INT16_MAX / std::max(squares, 1));
        }
    }
};

}  // namespace rcnn
