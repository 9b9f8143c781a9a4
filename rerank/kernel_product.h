// Included by kernel_loops.h once per instruction set, so it has no include guard.
// The product of rounded rows with a Matrix, a tile of ROWS rows by REGISTERS registers at a time.

typedef int32_t StoredInts __attribute__((vector_size(4 * WIDTH), aligned(1), may_alias));

KERNEL inline int32_t quad_at(const int8_t* bytes) {
    int32_t quad;
    std::memcpy(&quad, bytes, 4);
    return quad;
}

// A tile's register j, from strips that are `strip_bytes` apart and hold four bytes an output.
KERNEL INLINED Ints load(const void* strips, Index strip_bytes, int j) {
    const Index strip = j * WIDTH / STRIP, lane = j * WIDTH % STRIP;
    return *reinterpret_cast<const StoredInts*>(static_cast<const char*>(strips) +
                                                strip * strip_bytes + lane * 4);
}

// These two are templates so that only the sets with SHORT_SUMS compile them. The products come
// before the sums, and take the activations' register, which leaves twelve for a tile on AVX2.
template <typename Vector>
KERNEL INLINED void add_short_quads(Vector& first, Vector& second, Vector quads, Vector w_first,
                                    Vector w_second) {
    Vector pairs;
    asm volatile(
        "vpmaddubsw %4, %2, %3; vpmaddubsw %5, %2, %2; vpaddw %3, %0, %0; vpaddw %2, %1, %1"
        : "+" VECTOR_REGISTER(first), "+" VECTOR_REGISTER(second), "+" VECTOR_REGISTER(quads),
          "=&" VECTOR_REGISTER(pairs)
        : VECTOR_REGISTER(w_first), VECTOR_REGISTER(w_second));
}

template <typename Vector>
KERNEL INLINED Vector widened(Vector shorts) {
    const Vector ones = Vector{} + 0x10001;
    asm("vpmaddwd %1, %0, %0" : "+" VECTOR_REGISTER(shorts) : VECTOR_REGISTER(ones));
    return shorts;
}

// Adds the products of `count` inputs to a tile, whose rows are `row_bytes` apart and its strips
// `strip_bytes`. With SHORT, each sum is two of sixteen bits.
template <bool SHORT, int ROWS, int REGISTERS>
KERNEL INLINED void add_products(const int8_t* strips, Index strip_bytes, const int8_t* x,
                                 Index row_bytes, Index count, Ints (&sums)[ROWS][REGISTERS]) {
    const int8_t* const end = x + count;
    do {
        UNROLLED for (int k = 0; k < 8; k += 4) {
            Ints w[REGISTERS];
            UNROLLED for (int j = 0; j < REGISTERS; j++)
                w[j] = load(strips + k * STRIP, strip_bytes, j);
            UNROLLED for (int i = 0; i < ROWS; i++) {
                const Ints quads = Ints{} + quad_at(x + i * row_bytes + k);
                UNROLLED for (int j = 0; j < REGISTERS; j += 2) {
                    Ints first = sums[i][j], second = sums[i][j + 1];
                    if constexpr (SHORT) {
                        add_short_quads(first, second, quads, w[j], w[j + 1]);
                    } else {
                        first = add_quads(first, quads, w[j]);
                        second = add_quads(second, quads, w[j + 1]);
                    }
                    sums[i][j] = first, sums[i][j + 1] = second;
                }
            }
        }
        strips += 8 * STRIP;
    } while ((x += 8) != end);
    // Without this, GCC copies the sums about within the loop.
    UNROLLED for (int i = 0; i < ROWS; i++)
        UNROLLED for (int j = 0; j < REGISTERS; j++) {
            Ints sum = sums[i][j];
            asm("" : "+" VECTOR_REGISTER(sum));
            sums[i][j] = sum;
        }
}

template <bool SHORT, int ROWS, int REGISTERS>
KERNEL INLINED void sum_tile(const Matrix& matrix, Index first, const int8_t* x,
                             Ints (&sums)[ROWS][REGISTERS]) {
    const Index inputs = matrix.inputs, lane = first & (STRIP - 1), slices = inputs / SLICE;
    const int8_t* strips = matrix.weights + (first - lane) * inputs + lane * 4;
    const StoredInts* starts = reinterpret_cast<const StoredInts*>(matrix.starts + first);
    UNROLLED for (int i = 0; i < ROWS; i++)
        UNROLLED for (int j = 0; j < REGISTERS; j++)
            sums[i][j] = ZERO && !SHORT ? Ints(starts[j]) : Ints{};
    if constexpr (SHORT) {
        const int16_t* short_starts = matrix.short_starts + first * slices * 2;
        for (Index k = 0; k < inputs; k += SLICE, short_starts += 2 * STRIP) {
            Ints shorts[ROWS][REGISTERS];
            UNROLLED for (int i = 0; i < ROWS; i++)
                UNROLLED for (int j = 0; j < REGISTERS; j++)
                    shorts[i][j] = load(short_starts, slices * 4 * STRIP, j);
            add_products<true>(strips + k * STRIP, inputs * STRIP, x + k, inputs, SLICE, shorts);
            UNROLLED for (int i = 0; i < ROWS; i++)
                UNROLLED for (int j = 0; j < REGISTERS; j++) sums[i][j] += widened(shorts[i][j]);
        }
    } else {
        add_products<false>(strips, inputs * STRIP, x, inputs, inputs, sums);
    }
}

// From output `first` on.
template <bool SHORT, int ROWS, int REGISTERS>
KERNEL inline void tile(const Matrix& matrix, Index first, const int8_t* x, const float* steps,
                        const float* base, Index base_stride, float* out) {
    Ints sums[ROWS][REGISTERS];
    sum_tile<SHORT>(matrix, first, x, sums);
    const Index stride = matrix.stride;
    const Floats* scales = reinterpret_cast<const Floats*>(matrix.scales + first);
    UNROLLED for (int i = 0; i < ROWS; i++) {
        const float step = steps[i];
        const Floats* before = reinterpret_cast<const Floats*>(base + i * base_stride + first);
        Floats* after = reinterpret_cast<Floats*>(out + i * stride + first);
        UNROLLED for (int j = 0; j < REGISTERS; j++)
            after[j] = __builtin_convertvector(sums[i][j], Floats) * step * scales[j] + before[j];
    }
}

// Takes ROWS rows at a time, and what is left over with a smaller tile.
template <bool SHORT, int ROWS>
KERNEL inline void multiply_rows(const Matrix* matrix, const int8_t* x, const float* steps,
                                 int rows, const float* base, int base_stride, float* out) {
    // Few rows need a wider tile, with enough sums in flight to hide the instructions' latency.
    constexpr int REGISTERS = ROWS > 2 ? TILE_REGISTERS : std::min(PANEL / WIDTH, 8 / ROWS);
    const Index whole = rows - rows % ROWS, bytes = matrix->inputs, stride = matrix->stride;
    for (Index first = 0; whole && first < matrix->outputs; first += REGISTERS * WIDTH)
        for (Index row = 0; row < whole; row += ROWS)
            tile<SHORT, ROWS, REGISTERS>(*matrix, first, x + row * bytes, steps + row,
                                         base + row * base_stride, base_stride, out + row * stride);
    if constexpr (ROWS > 1)
        if (whole < rows)
            multiply_rows<SHORT, ROWS - 1>(matrix, x + whole * bytes, steps + whole, rows - whole,
                                           base + whole * base_stride, base_stride,
                                           out + whole * stride);
}

KERNEL inline void multiply(const Matrix* matrix, const int8_t* x, const float* steps, int rows,
                            const float* base, int base_stride, float* out) {
    if (matrix->has_short_sums)
        multiply_rows<SHORT_SUMS, TILE_ROWS>(matrix, x, steps, rows, base, base_stride, out);
    else  // Widening each sum takes a register from the tile.
        multiply_rows<false, SHORT_SUMS ? 4 : TILE_ROWS>(matrix, x, steps, rows, base, base_stride,
                                                         out);
}

// Shifted above zero, a number rounds by truncation.
KERNEL INLINED void to_bytes(const float* __restrict x, float factor, Index size,
                             int8_t* __restrict out) {
#if defined(EIGHT_LANES)
    // The compilers do not know that the numbers fit, and mask them before each narrowing.
    for (; size >= 32; size -= 32, x += 32, out += 32) {
        __m256i v[4];
        UNROLLED for (int j = 0; j < 4; j++)
            v[j] = _mm256_cvttps_epi32(_mm256_loadu_ps(x + 8 * j) * factor + (LEVELS + 0.5f));
        const __m256i bytes =
            _mm256_packus_epi16(_mm256_packs_epi32(v[0], v[1]), _mm256_packs_epi32(v[2], v[3]));
        *reinterpret_cast<StoredInts*>(out) =
            (Ints)_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    }
#endif
    for (Index i = 0; i < size; i++)
        out[i] = static_cast<int32_t>(x[i] * factor + (LEVELS + 0.5f)) + (ZERO - LEVELS);
}

KERNEL inline float quantise(const float* __restrict x, int size, int8_t* __restrict out) {
    if (size % SLICE) std::memset(out + size, ZERO, SLICE - size % SLICE);
    // Non-negative floats order as their bits do, and an integer maximum vectorises.
    int32_t largest_bits = 0;
    for (Index i = 0; i < size; i++) {
        int32_t bits;
        std::memcpy(&bits, x + i, 4);
        bits &= 0x7fffffff;
        largest_bits = bits > largest_bits ? bits : largest_bits;
    }
    float largest;
    std::memcpy(&largest, &largest_bits, 4);
    if (!(largest > 1e-20f && largest < 1e30f)) {
        std::memset(out, ZERO, size);
        return largest;
    }
    to_bytes(x, LEVELS / largest, size, out);
    return largest / LEVELS;
}

KERNEL inline void keep_remainder(const int8_t* __restrict rounded, float step, int size,
                                  float* __restrict x) {
    for (Index i = 0; i < size; i++) x[i] -= static_cast<int8_t>(rounded[i] - ZERO) * step;
}
