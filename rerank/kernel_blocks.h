// Included by kernel_loops.h once per instruction set, so it has no include guard.
// Rounding and products for blocks.h.

KERNEL INLINED Floats larger(Floats a, Floats b) { return a > b ? a : b; }

// A Hadamard transform shares each number among eight, so that none needs more than LEVELS.
// Weights and activations both pass through it, which multiplies their product by eight.
KERNEL inline float round_block(const float* x, const float* factors, int8_t* __restrict out) {
    constexpr int APART = BLOCK_INPUTS / 8;
    alignas(64) float mixed[BLOCK_INPUTS], squares[APART], peaks[APART];
    for (Index at = 0; at < APART; at += WIDTH) {
        Floats v[8], sum = {}, peak = {};
        UNROLLED for (int i = 0; i < 8; i++)
            v[i] = floats_at(x + i * APART + at) * floats_at(factors + i * APART + at);
        UNROLLED for (int stage = 0; stage < 3; stage++)
            UNROLLED for (int i = 0; i < 8; i++)
                if (const int other = i | 1 << stage; other != i) {
                    const Floats a = v[i], b = v[other];
                    v[i] = a + b, v[other] = a - b;
                }
        UNROLLED for (int i = 0; i < 8; i++) {
            store(mixed + i * APART + at, v[i]);
            sum += v[i] * v[i];
            peak = larger(peak, v[i] * v[i]);
        }
        store(squares + at, sum);
        store(peaks + at, peak);
    }
    Quarters sum = {}, peak = {};
    UNROLLED for (int at = 0; at < APART; at += 4) {
        sum += *reinterpret_cast<const Quarters*>(squares + at);
        const Quarters next = *reinterpret_cast<const Quarters*>(peaks + at);
        peak = peak > next ? peak : next;
    }
    const float first = sum[0] + sum[1], second = sum[2] + sum[3];
    if (!(first + second > 1e-30f && first + second < 1e37f)) {
        std::memset(out, ZERO, BLOCK_INPUTS);
        return first + second < 1 ? 0 : __builtin_nanf("");
    }
    const float largest = std::max(std::max(peak[0], peak[1]), std::max(peak[2], peak[3]));
    const float step = __builtin_sqrtf(std::max(
        std::max(first, second) * (1 / (HALF_LENGTH * HALF_LENGTH)), largest / (LEVELS * LEVELS)));
    to_bytes(mixed, 1 / step, BLOCK_INPUTS, out);
    return step;
}

KERNEL inline void pack_block(const float* x, const float* factors, int lane, Patch* patch) {
    int8_t rounded[BLOCK_INPUTS];
    patch->scales[lane] = round_block(x, factors, rounded) / 8;
    for (int8_t& weight : rounded) weight -= ZERO;
    // GCC 12 vectorises this wrongly if the sums are taken by subtracting, in sixteen bits.
    int32_t sums[4] = {};
    for (Index k = 0; k < BLOCK_INPUTS / 4; k++) {
        std::memcpy(patch->weights[k][lane], rounded + 4 * k, 4);
        for (Index i = 0; i < 4; i++) sums[i] += rounded[4 * k + i];
    }
    patch->half_sums[lane][0] = -(sums[0] + sums[1]);
    patch->half_sums[lane][1] = -(sums[2] + sums[3]);
}

// Adds one block's products to a tile, from output `lane` of the first patch on.
template <int ROWS>
KERNEL INLINED void block_tile(const Patch* patch, Index strip_bytes, Index lane, const int8_t* x,
                               const float* steps, const float* base, Index base_stride,
                               float* out, Index stride) {
    typedef uint16_t Shorts __attribute__((vector_size(4 * WIDTH)));
    typedef uint32_t Unsigned __attribute__((vector_size(4 * WIDTH)));
    Ints sums[ROWS][TILE_REGISTERS];
    UNROLLED for (int j = 0; j < TILE_REGISTERS; j++) {
        const Ints halves = load(patch->half_sums[lane], strip_bytes, j);
        const Ints both = ((Ints)((Unsigned)halves << 16) >> 16) + (halves >> 16);
        UNROLLED for (int i = 0; i < ROWS; i++)
            sums[i][j] = SHORT_SUMS ? (Ints)((Shorts)halves * ZERO) : both * ZERO;
    }
    const int8_t* weights = reinterpret_cast<const int8_t*>(patch->weights) + lane * 4;
    add_products<SHORT_SUMS>(weights, strip_bytes, x, BLOCK_INPUTS, BLOCK_INPUTS, sums);
    UNROLLED for (int i = 0; i < ROWS; i++)
        UNROLLED for (int j = 0; j < TILE_REGISTERS; j++) {
            Ints sum = sums[i][j];
            if constexpr (SHORT_SUMS) sum = widened(sum);
            const Floats scales = (Floats)load(patch->scales + lane, strip_bytes, j);
            store(out + i * stride + j * WIDTH,
                  __builtin_convertvector(sum, Floats) * steps[i] * scales +
                      floats_at(base + i * base_stride + j * WIDTH));
        }
}

// Takes ROWS rows at a time, and what is left over with a smaller tile. Meanwhile it fetches the
// patches that come `ahead` bytes later, since a transformer's weights fit in no cache.
template <int ROWS>
KERNEL inline void block_rows(const Patch* patch, Index strip_bytes, Index lane, const int8_t* x,
                              const float* steps, Index rows, const float* base, Index base_stride,
                              float* out, Index stride, Index ahead) {
    constexpr Index LINES = sizeof(Patch) / 64, STRIPS = (TILE_REGISTERS * WIDTH - 1) / STRIP + 1;
    const Index tiles = rows / ROWS, share = ahead && tiles ? (LINES - 1) / tiles + 1 : 0;
    uintptr_t next = reinterpret_cast<uintptr_t>(patch) + ahead;
    for (Index tile = 0; tile < tiles; tile++) {
        for (Index line = 0; line < share; line++, next += 64)
            UNROLLED for (int strip = 0; strip < STRIPS; strip++)
                __builtin_prefetch(reinterpret_cast<void*>(next + strip * strip_bytes));
        block_tile<ROWS>(patch, strip_bytes, lane, x, steps, base, base_stride, out, stride);
        x += ROWS * BLOCK_INPUTS, steps += ROWS, base += ROWS * base_stride, out += ROWS * stride;
    }
    if constexpr (ROWS > 1)
        if (rows % ROWS)
            block_rows<ROWS - 1>(patch, strip_bytes, lane, x, steps, rows % ROWS, base, base_stride,
                                 out, stride, 0);
}

KERNEL inline void multiply_blocks(const Patch* patches, int outputs, const Blocks* x,
                                   const float* bias, float* out, int stride) {
    constexpr Index COLUMNS = TILE_REGISTERS * WIDTH, STRIPS = (COLUMNS - 1) / STRIP + 1;
    const Index blocks = x->blocks, rows = x->rows;
    for (Index first = 0; first < outputs; first += COLUMNS)
        for (Index block = 0; block < blocks; block++) {
            const Index ahead = block + 1 < blocks ? 1 : (STRIPS - 1) * blocks + 1;
            block_rows<TILE_ROWS>(
                patches + first / STRIP * blocks + block, blocks * sizeof(Patch), first % STRIP,
                x->values + block * rows * BLOCK_INPUTS, x->steps + block * rows, rows,
                (block ? out : bias) + first, block ? stride : 0, out + first, stride,
                ahead * sizeof(Patch));
        }
}
