// Included by kernel_sets.h once per instruction set, so it has no include guard.
// kernels.h says what each function does.

typedef float Floats __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));

// Python builds with -fwrapv, under which GCC cannot turn sums of `int` indices into pointer
// steps. So loops that add to an index count in Index.
using Index = std::ptrdiff_t;

KERNEL INLINED Floats floats_at(const float* x) { return *reinterpret_cast<const Floats*>(x); }
KERNEL INLINED void store(float* x, Floats values) { *reinterpret_cast<Floats*>(x) = values; }

#include "kernel_product.h"

// Given constant limits, GCC folds the arithmetic that follows for each of the three cases, and
// then blends them, at twice the cost. So `limit` comes through `opaque`.
KERNEL inline float clamped(float x, float limit) {
    x = x < limit ? x : limit;
    return x > -limit ? x : -limit;
}

KERNEL inline float opaque(float x) {
    volatile float copy = x;
    return copy;
}

// A quotient whose division is put off, so that two gates can share one.
struct Fraction {
    float above, below;
};

// tanh(x / N) / N, by a minimax fit up to 4.5 N. Its error, 8e-4, is a tenth of `quantise`'s.
template <int N>
KERNEL inline Fraction rough_tanh(float x, float limit) {
    constexpr float N2 = N * N;
    x = clamped(x, N * limit);
    const float s = x * x;
    return {x * (s + 12.7363026f * N2),
            (0.07471449f * s + 5.19257169f * N2) * s + 12.7620968f * N2 * N2};
}

// sigmoid(gate) * tanh(x), where sigmoid(x) = 1/2 + tanh(x / 2) / 2.
KERNEL inline float gated_tanh(float gate, float x, float limit) {
    const Fraction g = rough_tanh<2>(gate, limit), t = rough_tanh<1>(x, limit);
    return (0.5f * g.below + g.above) * t.above / (g.below * t.below);
}

// PyTorch's order of gates: input, forget, candidate, output.
KERNEL inline void lstm_cell(const float* __restrict gates, int size, float* __restrict cell,
                             float* __restrict hidden, float* __restrict total) {
    const Index n = size;
    const float limit = opaque(4.5f);
    for (Index i = 0; i < n; i++) {
        const Fraction forget = rough_tanh<2>(gates[n + i], limit);
        cell[i] = (0.5f + forget.above / forget.below) * cell[i] +
                  gated_tanh(gates[i], gates[2 * n + i], limit);
    }
    for (Index i = 0; i < n; i++) {
        hidden[i] = gated_tanh(gates[3 * n + i], cell[i], limit);
        total[i] += hidden[i];
    }
}

KERNEL inline void add_scaled(const int8_t* __restrict x, float scale, int size,
                              float* __restrict out) {
    for (Index i = 0; i < size; i++) out[i] += scale * x[i];
}

KERNEL inline void leaky_relu(float* x, int size, float slope) {
    for (Index i = 0; i < size; i++) x[i] = x[i] > slope * x[i] ? x[i] : slope * x[i];
}

// SIZE columns of the matrix serve every row while they are in the nearest cache.
template <int SIZE>
KERNEL inline void add_columns(const float* x, int rows, int inputs, const float* matrix,
                               int outputs, Index first, float* out) {
    for (; first + SIZE <= outputs; first += SIZE)
        for (Index row = 0; row < rows; row++) {
            float* own = out + row * outputs + first;
            Floats sums[SIZE / WIDTH];
            for (int j = 0; j < SIZE / WIDTH; j++) sums[j] = floats_at(own + j * WIDTH);
            for (Index i = 0; i < inputs; i++)
                for (int j = 0; j < SIZE / WIDTH; j++)
                    sums[j] +=
                        x[row * inputs + i] * floats_at(matrix + i * outputs + first + j * WIDTH);
            for (int j = 0; j < SIZE / WIDTH; j++) store(own + j * WIDTH, sums[j]);
        }
    if constexpr (SIZE > LANES)
        add_columns<SIZE - LANES>(x, rows, inputs, matrix, outputs, first, out);
}

KERNEL inline void add_product(const float* x, int rows, int inputs, const float* matrix,
                               int outputs, float* out) {
    add_columns<64>(x, rows, inputs, matrix, outputs, 0, out);
}

// A minimax rational fit on [0, 8]; the error is under 1e-6.
KERNEL inline float tanh_of(float x) {
    const float s = x * x;
    const float above = (((1.52091015e-08f * s + 2.18796486e-05f) * s + 3.57069494e-03f) * s +
                         1.34437397e-01f) * s + 1.f;
    const float below = (((8.51384698e-07f * s + 3.40980943e-04f) * s + 2.61610150e-02f) * s +
                         4.67770666e-01f) * s + 1.f;
    return x * above / below;
}

KERNEL inline void tanh_in_place(float* x, int size) {
    const float limit = opaque(8.f);
    for (Index i = 0; i < size; i++) x[i] = tanh_of(clamped(x[i], limit));
}

typedef float Quarters __attribute__((vector_size(16), may_alias));

// Of LANES running sums, in an order that does not depend on WIDTH.
KERNEL INLINED float total_of(const Floats (&sums)[LANES / WIDTH]) {
    Quarters parts[4];
    UNROLLED for (int part = 0; part < 4; part++) {
        const Floats sum = sums[4 * part / WIDTH];
        const int at = 4 * part % WIDTH;
        parts[part] = Quarters{sum[at], sum[at + 1], sum[at + 2], sum[at + 3]};
    }
    const Quarters q = (parts[0] + parts[2]) + (parts[1] + parts[3]);
    return (q[0] + q[2]) + (q[1] + q[3]);
}

KERNEL inline float dot(const float* a, const float* b, int size) {
    Floats sums[LANES / WIDTH] = {};
    for (Index i = 0; i < size; i += LANES)
        UNROLLED for (int j = 0; j < LANES / WIDTH; j++)
            sums[j] += floats_at(a + i + j * WIDTH) * floats_at(b + i + j * WIDTH);
    return total_of(sums);
}

KERNEL inline void dots(const float* x, int size, const float* rows, size_t stride, int count,
                        float* out) {
    for (Index i = 0; i < count; i++) out[i] = dot(x, rows + i * stride, size);
}

// 2^n e^r, where r is within ln(2) / 2 of zero. At -88 the bits of 2^n are those of 0.
KERNEL inline float exp_of(float x) {
    const int32_t exponent = static_cast<int32_t>(x * 1.44269504f + 127.5f);
    const float n = exponent - 127;
    const float r = (x - n * 0.693359375f) + n * 2.12194440e-4f;  // ln(2), in two parts
    const float series =
        ((((1.393372e-3f * r + 8.363234e-3f) * r + 4.1666464e-2f) * r + 0.166665766f) * r + 0.5f);
    const int32_t bits = exponent << 23;
    float power;
    std::memcpy(&power, &bits, 4);
    return (series * (r * r) + r + 1.f) * power;
}

KERNEL inline void exp_in_place(float* x, int size) {
    const float limit = opaque(88.f);
    for (Index i = 0; i < size; i++) x[i] = exp_of(clamped(x[i], limit));
}

#include "kernel_blocks.h"
#include "kernel_attention.h"

constexpr Kernels KERNELS = {
    NAME, quantise, keep_remainder, multiply, lstm_cell, add_scaled, leaky_relu,
    add_product, dot, tanh_in_place, exp_in_place, dots,
    round_block, pack_block, multiply_blocks, gelu, normalise, add, attend};
