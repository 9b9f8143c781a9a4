// The networks' inner loops. kernel_sets.h compiles them once for each instruction set.
//
// Every set gives the same bits: products are summed as integers, and floats in one fixed order.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rcnn {

// Float vectors are padded to a multiple of LANES.
constexpr int LANES = 16;

struct Matrix;  // in matrix.h
struct Patch;   // in blocks.h
struct Blocks;

struct Kernels {
    const char* name;

    // Rounds x into a Matrix's `inputs` bytes, which only this set reads. Returns one level's size.
    float (*quantise)(const float* x, int size, int8_t* out);
    // Takes from x what `quantise` kept of it.
    void (*keep_remainder)(const int8_t* rounded, float step, int size, float* x);
    // out[row] = x[row] * steps[row] @ matrix + base[row]. x is [rows][inputs], and out
    // [rows][stride]. `base` may be `out`; its rows are `base_stride` apart, or 0 for a bias.
    void (*multiply)(const Matrix* matrix, const int8_t* x, const float* steps, int rows,
                     const float* base, int base_stride, float* out);
    // Updates `cell`, writes `hidden`, and adds it to `total`. The gates are good to 1e-3.
    void (*lstm_cell)(const float* gates, int size, float* cell, float* hidden, float* total);
    void (*add_scaled)(const int8_t* x, float scale, int size, float* out);
    void (*leaky_relu)(float* x, int size, float slope);

    // out += x @ matrix. x is [rows][inputs], and the matrix [inputs][outputs], in whole LANES.
    void (*add_product)(const float* x, int rows, int inputs, const float* matrix, int outputs,
                        float* out);
    float (*dot)(const float* a, const float* b, int size);  // in whole LANES
    void (*tanh)(float* x, int size);                        // good to 1e-6
    void (*exp)(float* x, int size);  // good to 1e-6 of the result; 0 from -88 down; capped at 88
    // out[i] = dot(x, rows + i * stride, size), to the bit, for `count` rows.
    void (*dots)(const float* x, int size, const float* rows, size_t stride, int count, float* out);

    // The rest serve a pretrained transformer.

    // Rounds a block of x * factors into bytes that only this set reads. Returns a level's size.
    float (*round_block)(const float* x, const float* factors, int8_t* out);
    // The same for the weights of output `lane`. Every set reads the result.
    void (*pack_block)(const float* x, const float* factors, int lane, Patch* patch);
    // out[row] = x[row] @ patches + bias. `outputs` is in whole panels.
    void (*multiply_blocks)(const Patch* patches, int outputs, const Blocks* x, const float* bias,
                            float* out, int stride);
    void (*gelu)(float* x, int size);  // good to 3e-4
    // out = layer_norm(x) * gains + base, in whole LANES. `out` may be `x` or `base`.
    void (*normalise)(const float* x, int size, float epsilon, const float* gains,
                      const float* base, float* out);
    void (*add)(const float* x, float factor, int size, float* out);  // out += factor * x
    // One head of attention over `length` rows that are `stride` apart. `size` is in whole LANES,
    // and `scratch` holds (size + length) * LANES floats.
    void (*attend)(const float* queries, const float* keys, const float* values, int stride,
                   int length, int size, float* scratch, float* out, int out_stride);
};

inline void prefetch(const void* start, size_t bytes) {
    const char* first = static_cast<const char*>(start);
    for (size_t at = 0; at < bytes; at += 64) __builtin_prefetch(first + at);
    if (bytes > 1) __builtin_prefetch(first + bytes - 1);
    asm volatile("");  // Or GCC sees no effect, and drops the calls of a function that only asks.
}

}  // namespace rcnn
