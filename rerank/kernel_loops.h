// Included by kernels.h once per instruction set, so it has no include guard.

typedef float Floats __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));

// Python builds with -fwrapv, under which GCC cannot turn sums of `int` indices into pointer
// steps. So loops that add to an index count in Index.
using Index = std::ptrdiff_t;

// Scales x into [-limit, limit], and returns the factor that undoes it.
KERNEL inline float quantise(const float* __restrict x, int size, int limit,
                             int16_t* __restrict out) {
    // Non-negative floats order as their bits do, and an integer maximum vectorises.
    int32_t largest_bits = 0;
    for (int i = 0; i < size; i++) {
        int32_t bits;
        std::memcpy(&bits, x + i, 4);
        bits &= 0x7fffffff;
        largest_bits = bits > largest_bits ? bits : largest_bits;
    }
    float largest;
    std::memcpy(&largest, &largest_bits, 4);
    if (!(largest > 1e-20f && largest < 1e30f)) {
        std::memset(out, 0, size * sizeof(int16_t));
        return largest;
    }
    const float factor = limit / largest;
    for (int i = 0; i < size; i++)
        out[i] = static_cast<int32_t>(x[i] * factor + __builtin_copysignf(0.5f, x[i]));
    return largest / limit;
}

// Weights are packed as [outputs / 16][inputs / 2][16][2].
template <int ROWS, int REGISTERS>
KERNEL inline void tile(const int16_t* x, Index inputs, const int8_t* weights, Index first,
                        Index outputs, int32_t* out) {
    Sums sums[ROWS][REGISTERS] = {};
    const int8_t* strips = weights + (first - first % 16) * inputs + first % 16 * 2;
    for (Index k = 0; k < inputs; k += 2) {
        Pairs w[REGISTERS];
#pragma GCC unroll 8
        for (int j = 0; j < REGISTERS; j++)
            w[j] = widen(strips + (j * WIDTH / 16 * inputs + k) * 16 + j * WIDTH % 16 * 2);
#pragma GCC unroll 8
        for (int i = 0; i < ROWS; i++) {
            int32_t pair;
            std::memcpy(&pair, x + i * inputs + k, 4);
            const Pairs both = broadcast(pair);
#pragma GCC unroll 8
            for (int j = 0; j < REGISTERS; j++) sums[i][j] = add_pairs(sums[i][j], both, w[j]);
        }
    }
#pragma GCC unroll 8
    for (int i = 0; i < ROWS; i++) {
#pragma GCC unroll 8
        for (int j = 0; j < REGISTERS; j++) {
            const Sums sum = sums[i][j];
            std::memcpy(out + i * outputs + first + j * WIDTH, &sum, sizeof(Sums));
        }
    }
}

// Takes ROWS rows at a time, and what is left over with smaller tiles.
template <int ROWS>
KERNEL inline void multiply_rows(const int16_t* x, int rows, int inputs, const int8_t* weights,
                                 int outputs, int32_t* out) {
    // One row alone needs more sums in flight to hide the instructions' latency.
    constexpr int REGISTERS = ROWS == 1 ? 8 : TILE_REGISTERS;
    const int whole = rows - rows % ROWS;
    for (int first = 0; whole && first < outputs; first += REGISTERS * WIDTH)
        for (int row = 0; row < whole; row += ROWS)
            tile<ROWS, REGISTERS>(x + row * inputs, inputs, weights, first, outputs,
                                  out + row * outputs);
    if constexpr (ROWS > 1)
        multiply_rows<ROWS - 1>(x + whole * inputs, rows - whole, inputs, weights, outputs,
                                out + whole * outputs);
}

// `bias` may be `out` itself.
KERNEL inline void rescale(const int32_t* __restrict sums, float scale,
                           const float* __restrict scales, const float* bias, int size,
                           float* out) {
    for (int i = 0; i < size; i++) out[i] = sums[i] * scale * scales[i] + bias[i];
}

// A minimax rational fit on [0, 8]; the error is under 1e-6.
KERNEL inline float tanh_of(float x) {
    x = x > 8.f ? 8.f : x;
    x = x < -8.f ? -8.f : x;
    const float s = x * x;
    const float above = (((1.52091015e-08f * s + 2.18796486e-05f) * s + 3.57069494e-03f) * s +
                         1.34437397e-01f) * s + 1.f;
    const float below = (((8.51384698e-07f * s + 3.40980943e-04f) * s + 2.61610150e-02f) * s +
                         4.67770666e-01f) * s + 1.f;
    return x * above / below;
}

// PyTorch's order of gates: input, forget, candidate, output.
KERNEL inline void lstm_cell(const float* __restrict gates, int size, float* __restrict cell,
                             float* __restrict hidden) {
    for (Index i = 0; i < size; i++) {
        const float input = 0.5f + 0.5f * tanh_of(0.5f * gates[i]);
        const float forget = 0.5f + 0.5f * tanh_of(0.5f * gates[size + i]);
        cell[i] = forget * cell[i] + input * tanh_of(gates[2 * size + i]);
    }
    for (Index i = 0; i < size; i++)
        hidden[i] = (0.5f + 0.5f * tanh_of(0.5f * gates[3 * size + i])) * tanh_of(cell[i]);
}

template <int SIZE>
KERNEL inline void add_columns(const float* x, int inputs, const float* matrix, int outputs,
                               float* out) {
    Floats sums[SIZE / WIDTH];
    for (int j = 0; j < SIZE / WIDTH; j++) sums[j] = reinterpret_cast<Floats*>(out)[j];
    for (Index i = 0; i < inputs; i++)
        for (int j = 0; j < SIZE / WIDTH; j++)
            sums[j] += x[i] * reinterpret_cast<const Floats*>(matrix + i * outputs)[j];
    for (int j = 0; j < SIZE / WIDTH; j++) reinterpret_cast<Floats*>(out)[j] = sums[j];
}

// out += x @ matrix, with the matrix stored as [inputs][outputs].
KERNEL inline void add_product(const float* x, int inputs, const float* matrix, int outputs,
                               float* out) {
    int done = 0;
    for (; done + 64 <= outputs; done += 64)
        add_columns<64>(x, inputs, matrix + done, outputs, out + done);
    for (; done + 32 <= outputs; done += 32)
        add_columns<32>(x, inputs, matrix + done, outputs, out + done);
    if (done < outputs) add_columns<16>(x, inputs, matrix + done, outputs, out + done);
}

KERNEL inline void tanh_in_place(float* x, int size) {
    for (int i = 0; i < size; i++) x[i] = tanh_of(x[i]);
}

KERNEL inline float dot(const float* a, const float* b, int size) {
    Floats sums[LANES / WIDTH] = {};
    for (Index i = 0; i < size; i += LANES)
        for (int j = 0; j < LANES / WIDTH; j++)
            sums[j] += reinterpret_cast<const Floats*>(a + i)[j] *
                       reinterpret_cast<const Floats*>(b + i)[j];
    float quarters __attribute__((vector_size(16))), parts[LANES];
    std::memcpy(parts, sums, sizeof parts);
    for (int i = 0; i < 4; i++)
        quarters[i] = (parts[i] + parts[i + 8]) + (parts[i + 4] + parts[i + 12]);
    return (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
}

constexpr Kernels KERNELS = {NAME,      quantise,    multiply_rows<TILE_ROWS>, rescale,
                             lstm_cell, add_product, tanh_in_place,            dot};
