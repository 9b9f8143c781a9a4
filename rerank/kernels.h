// The networks' inner loops. kernel_sets.h compiles them once for each instruction set.
//
// Every set gives the same bits: products are summed as integers, and floats in one fixed order.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rcnn {

// Float vectors are padded to a multiple of LANES, and a Matrix's outputs to one of PANEL.
constexpr int LANES = 16;
constexpr int PANEL = 64;

// Activations are rounded to integers in [-LEVELS, LEVELS]. With any more, x86's vpmaddubsw could
// saturate, and processors with VNNI would part from those without.
constexpr int LEVELS = 64;

struct Matrix {
    const int8_t* weights;  // [stride / 16][inputs / 4][16][4]
    const int32_t* starts;  // [stride]: -LEVELS times the sum of each output's weights
    const float* scales;    // [stride]
    int inputs;             // a multiple of 4
    int outputs;
    int stride;  // `outputs`, padded
};

struct Kernels {
    const char* name;

    // Rounds x into a form that only this set's `multiply` reads. Returns the size of one level.
    float (*quantise)(const float* x, int size, int8_t* out);
    // Takes from x what `quantise` kept of it.
    void (*keep_remainder)(const int8_t* rounded, float step, int size, float* x);
    // out[row] = x[row] * steps[row] @ matrix + base[row]. x is [rows][inputs], and out is
    // [rows][stride]. `base` may be `out`; its rows are `base_stride` apart, or 0 for a bias.
    void (*multiply)(const Matrix* matrix, const int8_t* x, const float* steps, int rows,
                     const float* base, int base_stride, float* out);
    // Updates `cell`, writes `hidden`, and adds it to `total`. The gates are good to 1e-3.
    void (*lstm_cell)(const float* gates, int size, float* cell, float* hidden, float* total);
    void (*add_scaled)(const int8_t* x, float scale, int size, float* out);
    void (*leaky_relu)(float* x, int size, float slope);

    // out += x @ matrix, with the matrix stored as [inputs][outputs], in whole LANES.
    void (*add_product)(const float* x, int inputs, const float* matrix, int outputs, float* out);
    float (*dot)(const float* a, const float* b, int size);  // in whole LANES
    void (*tanh)(float* x, int size);                        // good to 1e-6
    void (*exp)(float* x, int size);  // good to 1e-6 of the result; 0 from -88 down; capped at 88
};

inline void prefetch(const void* start, size_t bytes) {
    const char* first = static_cast<const char*>(start);
    for (size_t at = 0; at < bytes; at += 64) __builtin_prefetch(first + at);
    if (bytes > 1) __builtin_prefetch(first + bytes - 1);
}

}  // namespace rcnn
