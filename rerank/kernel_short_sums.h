// Included by kernel_product.h for x86 without VNNI, so it has no include guard.
//
// vpmaddubsw leaves sums of 16 bits. Widening each of them takes a third of the time, so a whole
// slice is added up first. That is exact whenever the true sum fits, even if it wraps on the way,
// and by Cauchy-Schwarz it fits if the activations' squares are within the matrix's `limits`. The
// few slices that are not take the long way, to the same result.

// Notes after a rounded row the larger of each slice's two halves' sums of squares.
KERNEL inline void note_squares(int8_t* row, Index inputs) {
    for (Index k = 0; k < inputs; k += SLICE) {
        const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(row + k));
        const __m256i sizes = _mm256_abs_epi8(_mm256_sub_epi8(bytes, _mm256_set1_epi8(ZERO)));
        const __m256i pairs = _mm256_maddubs_epi16(sizes, sizes);
        __m128i sums =
            _mm_adds_epu16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
        sums = _mm_adds_epu16(sums, _mm_srli_si128(sums, 8));
        const uint32_t halves = _mm_cvtsi128_si32(_mm_adds_epu16(sums, _mm_srli_si128(sums, 4)));
        // One more, because the largest possible sum is one above where they saturate.
        const int32_t squares = std::max(halves >> 16, halves & 0xffff) + 1;
        std::memcpy(row + inputs + k / SLICE * 4, &squares, 4);
    }
}

// Each pointer is to this slice's entry, for the tile's first strip or row.
template <int ROWS, int REGISTERS>
KERNEL INLINED bool fits(const int32_t* limits, Index slices, const int8_t* squares,
                         Index row_bytes) {
    int32_t limit = limits[0];
    UNROLLED for (int strip = 1; strip < REGISTERS * WIDTH / STRIP; strip++)
        limit = std::min(limit, limits[strip * slices]);
    UNROLLED for (int i = 0; i < ROWS; i++)
        if (quad_at(squares + i * row_bytes) > limit) return false;
    return true;
}

template <int ROWS, int REGISTERS>
KERNEL INLINED void add_short_sums(const int8_t* strips, Index inputs, const int8_t* x,
                                   Index row_bytes, const Ints (&half_sums)[REGISTERS],
                                   Ints (&sums)[ROWS][REGISTERS]) {
    typedef uint16_t Shorts __attribute__((vector_size(4 * WIDTH)));
    Ints shorts[ROWS][REGISTERS];
    UNROLLED for (int k = 0; k < SLICE; k += 4) {
        Ints w[REGISTERS];
        UNROLLED for (int j = 0; j < REGISTERS; j++) w[j] = load(strips + k * STRIP, inputs, j);
        UNROLLED for (int i = 0; i < ROWS; i++) {
            const Ints quads = Ints{} + quad_at(x + i * row_bytes + k);
            UNROLLED for (int j = 0; j < REGISTERS; j++) {
                const Ints before = k ? shorts[i][j] : (Ints)((Shorts)half_sums[j] * ZERO);
                Ints pairs;
                asm volatile("vpmaddubsw %3, %2, %1; vpaddw %1, %4, %0"
                             : "=v"(shorts[i][j]), "=&v"(pairs)
                             : "v"(quads), "v"(w[j]), "v"(before));
            }
        }
    }
    // The wide sums stay in memory, and leave the registers to the short ones.
    UNROLLED for (int i = 0; i < ROWS; i++)
        UNROLLED for (int j = 0; j < REGISTERS; j++)
            asm volatile("vpmaddwd %2, %1, %1; vpaddd %0, %1, %1; vmovups %1, %0"
                         : "+m"(sums[i][j]), "+v"(shorts[i][j])
                         : "v"(Ints{} + 0x10001));
}

template <int ROWS, int REGISTERS>
KERNEL __attribute__((noinline)) void add_long_sums(
    const int8_t* strips, Index inputs, const int8_t* x, Index row_bytes, const int8_t* half_sums,
    Ints (&sums)[ROWS][REGISTERS]) {
    Ints more[ROWS][REGISTERS];
    UNROLLED for (int j = 0; j < REGISTERS; j++) {
        Ints start;
        asm("vpmaddwd %2, %1, %0"
            : "=v"(start)
            : "v"(load(half_sums, inputs / SLICE * 4, j)), "v"(Ints{} + 0x10001 * ZERO));
        UNROLLED for (int i = 0; i < ROWS; i++) more[i][j] = sums[i][j] + start;
    }
    add_products(strips, inputs, x, row_bytes, SLICE, more);
    UNROLLED for (int i = 0; i < ROWS; i++)
        UNROLLED for (int j = 0; j < REGISTERS; j++) sums[i][j] = more[i][j];
}

template <int ROWS, int REGISTERS>
KERNEL INLINED void sum_tile(const Matrix& matrix, Index first, const int8_t* x,
                             Ints (&sums)[ROWS][REGISTERS]) {
    static_assert(REGISTERS * WIDTH % STRIP == 0);
    const Index inputs = matrix.inputs, row_bytes = matrix.row_bytes, slices = inputs / SLICE;
    const int8_t* strips = matrix.weights + first * inputs;
    const int8_t* halves = reinterpret_cast<const int8_t*>(matrix.half_sums + first * slices * 2);
    const int32_t* limits = matrix.limits + first / STRIP * slices;
    UNROLLED for (int i = 0; i < ROWS; i++)
        UNROLLED for (int j = 0; j < REGISTERS; j++) sums[i][j] = Ints{};
    for (Index slice = 0; slice < slices; slice++, strips += SLICE * STRIP, halves += 4 * STRIP) {
        const int8_t* squares = x + inputs + slice * 4;
        const bool safe = fits<ROWS, REGISTERS>(limits + slice, slices, squares, row_bytes);
        if (__builtin_expect(safe, true)) {
            Ints half_sums[REGISTERS];
            UNROLLED for (int j = 0; j < REGISTERS; j++) half_sums[j] = load(halves, slices * 4, j);
            add_short_sums(strips, inputs, x + slice * SLICE, row_bytes, half_sums, sums);
        } else {
            add_long_sums(strips, inputs, x + slice * SLICE, row_bytes, halves, sums);
        }
    }
}
