// Included by kernel_loops.h once per instruction set, so it has no include guard.
// The parts of a transformer's layer that stay in floats.

// x Φ(x), by a minimax fit of Φ that reaches 0 and 1 at ±4. NaN stays NaN.
KERNEL inline void gelu(float* x, int size) {
    const float limit = opaque(4.f);
    for (Index i = 0; i < size; i++) {
        const float above = x[i] < -limit ? -limit : x[i], c = above < limit ? above : limit;
        const float s = c * c;
        const float high = (2.2588245e-8f * s - 1.5888290e-6f) * s + 4.7763925e-5f;
        const float middle = (high * s - 8.1218784e-4f) * s + 8.7636927e-3f;
        const float series = (middle * s - 6.4554416e-2f) * s + 3.9787027e-1f;
        x[i] = above * (series * c + 0.5f);
    }
}

KERNEL inline void normalise(const float* x, int size, float epsilon, const float* gains,
                             const float* base, float* out) {
    Floats sums[LANES / WIDTH] = {}, squares[LANES / WIDTH] = {};
    for (Index i = 0; i < size; i += LANES)
        UNROLLED for (int j = 0; j < LANES / WIDTH; j++) sums[j] += floats_at(x + i + j * WIDTH);
    const float mean = total_of(sums) / size;
    for (Index i = 0; i < size; i += LANES)
        UNROLLED for (int j = 0; j < LANES / WIDTH; j++) {
            const Floats centred = floats_at(x + i + j * WIDTH) - mean;
            squares[j] += centred * centred;
        }
    const float factor = 1 / __builtin_sqrtf(total_of(squares) / size + epsilon);
    for (Index i = 0; i < size; i += WIDTH)
        store(out + i,
              (floats_at(x + i) - mean) * factor * floats_at(gains + i) + floats_at(base + i));
}

KERNEL inline void add(const float* __restrict x, float factor, int size, float* __restrict out) {
    for (Index i = 0; i < size; i++) out[i] += factor * x[i];
}

// out[i][:LANES] = the sum over k of a[i * a_row + k * a_step] * b[k * b_step][:LANES].
template <int ROWS>
KERNEL inline void small_product(const float* a, Index a_row, Index a_step, Index rows,
                                 const float* b, Index b_step, Index depth, float* out,
                                 Index stride) {
    for (; rows >= ROWS; rows -= ROWS, a += ROWS * a_row, out += ROWS * stride) {
        Floats sums[ROWS][LANES / WIDTH] = {};
        for (Index k = 0; k < depth; k++)
            UNROLLED for (int i = 0; i < ROWS; i++)
                UNROLLED for (int j = 0; j < LANES / WIDTH; j++)
                    sums[i][j] += a[i * a_row + k * a_step] * floats_at(b + k * b_step + j * WIDTH);
        UNROLLED for (int i = 0; i < ROWS; i++)
            UNROLLED for (int j = 0; j < LANES / WIDTH; j++)
                store(out + i * stride + j * WIDTH, sums[i][j]);
    }
    if constexpr (ROWS > 1)
        if (rows) small_product<ROWS / 2>(a, a_row, a_step, rows, b, b_step, depth, out, stride);
}

// Each lane serves one query, so that the softmax needs no sums across lanes.
KERNEL inline void attend(const float* queries, const float* keys, const float* values, int stride,
                          int length, int size, float* scratch, float* out, int out_stride) {
    float *columns = scratch, *scores = scratch + Index{size} * LANES;
    const float scale = 1 / __builtin_sqrtf(size);
    for (Index first = 0; first < length; first += LANES) {
        const Index count = std::min<Index>(LANES, length - first);
        if (count < LANES) std::fill_n(columns, size * LANES, 0.f);
        for (Index lane = 0; lane < count; lane++)
            UNROLLED for (Index i = 0; i < size; i++)
                columns[i * LANES + lane] = queries[(first + lane) * stride + i];
        small_product<4>(keys, stride, 1, length, columns, LANES, size, scores, LANES);
        float* const end = scores + Index{length} * LANES;
        Floats sums[LANES / WIDTH];
        for (Index lane = 0; lane < LANES; lane += WIDTH) {
            Floats most = floats_at(scores + lane);
            for (float* at = scores; at < end; at += LANES)
                most = larger(most, floats_at(at + lane));
            sums[lane / WIDTH] = most * 0;  // NaN if the scores are, which `exp` would hide
            // The floor keeps the shares from being denormal, which is slow.
            for (float* at = scores; at < end; at += LANES)
                store(at + lane, larger((floats_at(at + lane) - most) * scale, Floats{} - 40));
        }
        exp_in_place(scores, length * LANES);
        for (Index lane = 0; lane < LANES; lane += WIDTH) {
            Floats sum = sums[lane / WIDTH];
            for (float* at = scores; at < end; at += LANES) sum += floats_at(at + lane);
            const Floats factor = 1 / sum;
            for (float* at = scores; at < end; at += LANES)
                store(at + lane, floats_at(at + lane) * factor);
        }
        for (Index i = 0; i < size; i += LANES)
            small_product<4>(scores, 1, LANES, count, values + i, stride, length,
                             out + first * out_stride + i, out_stride);
    }
}
