// The networks' inner loops, compiled once per instruction set and chosen at run time.
//
// Every set gives the same bits: products are summed as integers, and floats in one fixed order.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace rcnn {

// Float vectors are padded to a multiple of LANES, and a packed matrix's outputs to one of PANEL.
constexpr int LANES = 16;
constexpr int PANEL = 128;

struct Kernels {
    const char* name;
    float (*quantise)(const float* x, int size, int limit, int16_t* out);
    void (*multiply)(const int16_t* x, int rows, int inputs, const int8_t* weights, int outputs,
                     int32_t* out);
    void (*rescale)(const int32_t* sums, float scale, const float* scales, const float* bias,
                    int size, float* out);
    void (*lstm_cell)(const float* gates, int size, float* cell, float* hidden);
    void (*add_product)(const float* x, int inputs, const float* matrix, int outputs, float* out);
    void (*tanh)(float* x, int size);
    float (*dot)(const float* a, const float* b, int size);
};

// Each namespace defines Sums, a register of WIDTH integer sums, and what to do with one.

namespace portable {
#define KERNEL
constexpr const char* NAME = "portable";
constexpr int WIDTH = 4, TILE_ROWS = 4, TILE_REGISTERS = 2;
#if defined(__x86_64__)  // SSE2 is part of the architecture
using Sums = __m128i;
using Pairs = __m128i;
inline Pairs widen(const int8_t* w) {
    const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(w));
    return _mm_srai_epi16(_mm_unpacklo_epi8(bytes, bytes), 8);
}
inline Pairs broadcast(int32_t pair) { return _mm_set1_epi32(pair); }
inline Sums add_pairs(Sums sums, Pairs a, Pairs b) {
    return _mm_add_epi32(sums, _mm_madd_epi16(a, b));
}
#else
typedef int32_t Sums __attribute__((vector_size(16)));
typedef int16_t Pairs __attribute__((vector_size(16)));
inline Pairs widen(const int8_t* w) {
    int8_t bytes __attribute__((vector_size(8)));
    std::memcpy(&bytes, w, 8);
    return __builtin_convertvector(bytes, Pairs);
}
inline Pairs broadcast(int32_t pair) { return (Pairs)(Sums{pair, pair, pair, pair}); }
inline Sums add_pairs(Sums sums, Pairs a, Pairs b) {
    for (int i = 0; i < 4; i++) sums[i] += a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1];
    return sums;
}
#endif
#include "kernel_loops.h"
#undef KERNEL
}  // namespace portable

#if defined(__x86_64__)
namespace avx2 {
#define KERNEL __attribute__((target("avx2")))
constexpr const char* NAME = "avx2";
constexpr int WIDTH = 8, TILE_ROWS = 5, TILE_REGISTERS = 2;
using Sums = __m256i;
using Pairs = __m256i;
KERNEL inline Pairs widen(const int8_t* w) {
    return _mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(w)));
}
KERNEL inline Pairs broadcast(int32_t pair) { return _mm256_set1_epi32(pair); }
KERNEL inline Sums add_pairs(Sums sums, Pairs a, Pairs b) {
    return _mm256_add_epi32(sums, _mm256_madd_epi16(a, b));
}
#include "kernel_loops.h"
#undef KERNEL
}  // namespace avx2

namespace avx512 {
#define KERNEL __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni")))
constexpr const char* NAME = "avx512";
constexpr int WIDTH = 16, TILE_ROWS = 6, TILE_REGISTERS = 4;
using Sums = __m512i;
using Pairs = __m512i;
KERNEL inline Pairs widen(const int8_t* w) {
    return _mm512_cvtepi8_epi16(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(w)));
}
KERNEL inline Pairs broadcast(int32_t pair) { return _mm512_set1_epi32(pair); }
KERNEL inline Sums add_pairs(Sums sums, Pairs a, Pairs b) {
    // GCC copies the accumulator around the intrinsic, which halves the speed.
    asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}
#include "kernel_loops.h"
#undef KERNEL
}  // namespace avx512
#endif

// The sets that this processor runs, slowest first; nullptr past the last.
inline const Kernels* supported(int index) {
    if (index == 0) return &portable::KERNELS;
#if defined(__x86_64__)
    if (index == 1 && __builtin_cpu_supports("avx2")) return &avx2::KERNELS;
    if (index == 2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512vnni"))
        return &avx512::KERNELS;
#endif
    return nullptr;
}

}  // namespace rcnn
