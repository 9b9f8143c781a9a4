// The instruction sets, and the choice among them at run time.
//
// Each namespace defines, for kernel_loops.h:
//   WIDTH           the 32-bit lanes of a register
//   TILE_ROWS, TILE_REGISTERS   the block of a product that stays in registers
//   SHORT_SUMS      whether products are first summed in sixteen bits
//   ZERO            the byte that stands for an activation of 0
//   add_quads       adds to each lane the products of its four activations and four weights
//
// setup.py defines RCNN_WITHOUT_NAME for each set that the compiler or its assembler lacks.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "blocks.h"
#include "kernels.h"
#include "matrix.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#elif defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
#define RCNN_ARM_DOT
#elif defined(__aarch64__) && defined(__linux__) && !defined(RCNN_WITHOUT_ARM_DOT)
#include <sys/auxv.h>
#define RCNN_ARM_DOT
#endif

#if defined(__x86_64__)
#define VECTOR_REGISTER "v"
#elif defined(__aarch64__)
#define VECTOR_REGISTER "w"
#else
#define VECTOR_REGISTER "m"
#endif

#define UNROLLED _Pragma("GCC unroll 8")
#define INLINED inline __attribute__((always_inline))

namespace rcnn {

typedef int32_t Ints4 __attribute__((vector_size(16)));

namespace portable {
#define KERNEL
constexpr const char* NAME = "portable";
constexpr int WIDTH = 4, TILE_ROWS = 3, TILE_REGISTERS = 2, ZERO = 0;
constexpr bool SHORT_SUMS = false;
using Ints = Ints4;
typedef int16_t Shorts __attribute__((vector_size(16)));
typedef uint16_t UnsignedShorts __attribute__((vector_size(16)));
typedef uint32_t UnsignedInts __attribute__((vector_size(16)));
inline Shorts low_bytes(Ints x) { return (Shorts)((UnsignedShorts)x << 8) >> 8; }
inline Shorts high_bytes(Ints x) { return (Shorts)x >> 8; }
inline Ints add_quads(Ints sums, Ints x, Ints w) {
#if defined(__x86_64__)  // SSE2 is part of the architecture
    return sums + (Ints)_mm_madd_epi16((__m128i)low_bytes(x), (__m128i)low_bytes(w)) +
           (Ints)_mm_madd_epi16((__m128i)high_bytes(x), (__m128i)high_bytes(w));
#else
    const Ints pairs = (Ints)(low_bytes(x) * low_bytes(w) + high_bytes(x) * high_bytes(w));
    return sums + ((Ints)((UnsignedInts)pairs << 16) >> 16) + (pairs >> 16);
#endif
}
#include "kernel_loops.h"
#undef KERNEL
}  // namespace portable

// The products below are in assembly because, around the intrinsics, GCC copies and spills the
// sums, which halves the speed.

#if defined(__x86_64__)
typedef int32_t Ints8 __attribute__((vector_size(32)));
typedef int32_t Ints16 __attribute__((vector_size(64)));

namespace avx2 {
#define EIGHT_LANES
#define KERNEL __attribute__((target("avx2")))
constexpr const char* NAME = "avx2";
constexpr int WIDTH = 8, TILE_ROWS = 6, TILE_REGISTERS = 2, ZERO = LEVELS;
constexpr bool SHORT_SUMS = true;
using Ints = Ints8;
KERNEL inline Ints add_quads(Ints sums, Ints x, Ints w) {
    Ints pairs;
    asm("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %5, %0"
        : "=x"(sums), "=&x"(pairs)
        : "x"(x), "x"(w), "x"(Ints{} + 0x10001), "x"(sums));
    return sums;
}
#include "kernel_loops.h"
#undef KERNEL
#undef EIGHT_LANES
}  // namespace avx2

namespace avx512 {
#define KERNEL __attribute__((target("avx512f,avx512bw,avx512vl")))
constexpr const char* NAME = "avx512";
constexpr int WIDTH = 16, TILE_ROWS = 6, TILE_REGISTERS = 4, ZERO = LEVELS;
constexpr bool SHORT_SUMS = true;
using Ints = Ints16;
KERNEL inline Ints add_quads(Ints sums, Ints x, Ints w) {
    Ints pairs;
    asm("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %5, %0"
        : "=v"(sums), "=&v"(pairs)
        : "v"(x), "v"(w), "v"(Ints{} + 0x10001), "v"(sums));
    return sums;
}
#include "kernel_loops.h"
#undef KERNEL
}  // namespace avx512

#if !defined(RCNN_WITHOUT_AVX_VNNI)
namespace avx_vnni {
#define EIGHT_LANES
#define KERNEL __attribute__((target("avx2,avxvnni")))
constexpr const char* NAME = "avx-vnni";
constexpr int WIDTH = 8, TILE_ROWS = 6, TILE_REGISTERS = 2, ZERO = LEVELS;
constexpr bool SHORT_SUMS = false;
using Ints = Ints8;
KERNEL inline Ints add_quads(Ints sums, Ints x, Ints w) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(x), "x"(w));
    return sums;
}
#include "kernel_loops.h"
#undef KERNEL
#undef EIGHT_LANES
}  // namespace avx_vnni
#endif

#if !defined(RCNN_WITHOUT_AVX512_VNNI)
namespace avx512_vnni {
#define KERNEL __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni")))
constexpr const char* NAME = "avx512-vnni";
constexpr int WIDTH = 16, TILE_ROWS = 6, TILE_REGISTERS = 4, ZERO = LEVELS;
constexpr bool SHORT_SUMS = false;
using Ints = Ints16;
KERNEL inline Ints add_quads(Ints sums, Ints x, Ints w) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(x), "v"(w));
    return sums;
}
#include "kernel_loops.h"
#undef KERNEL
}  // namespace avx512_vnni
#endif
#endif

#if defined(RCNN_ARM_DOT)
namespace arm_dot {
#if defined(__ARM_FEATURE_DOTPROD)
#define KERNEL
#elif defined(__clang__)
#define KERNEL __attribute__((target("dotprod")))
#else
#define KERNEL __attribute__((target("arch=armv8.2-a+dotprod")))
#endif
constexpr const char* NAME = "arm-dot";
constexpr int WIDTH = 4, TILE_ROWS = 4, TILE_REGISTERS = 4, ZERO = 0;
constexpr bool SHORT_SUMS = false;
using Ints = Ints4;
KERNEL inline Ints add_quads(Ints sums, Ints x, Ints w) {
    asm("sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(x), "w"(w));
    return sums;
}
#include "kernel_loops.h"
#undef KERNEL

inline bool is_supported() {
#if defined(__ARM_FEATURE_DOTPROD)
    return true;
#else
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#endif
}
}  // namespace arm_dot
#endif

// The sets that this processor runs, slowest first.
inline std::vector<const Kernels*> supported() {
    std::vector<const Kernels*> sets = {&portable::KERNELS};
#if defined(__x86_64__)
    // __builtin_cpu_supports needs a library that Zig lacks, and seldom knows AVX-VNNI.
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE)) return sets;
    asm("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));  // the registers that the system saves
    if ((saved & 0x6) != 0x6 || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2))
        return sets;
    const unsigned needed = bit_AVX512F | bit_AVX512BW | bit_AVX512VL;
    const bool wide = (saved & 0xE0) == 0xE0 && (b & needed) == needed;
    [[maybe_unused]] const bool wide_vnni = wide && c >> 11 & 1;
    sets.push_back(&avx2::KERNELS);
    if (wide) sets.push_back(&avx512::KERNELS);
#if !defined(RCNN_WITHOUT_AVX_VNNI)
    if (a && __get_cpuid_count(7, 1, &a, &b, &c, &d) && a >> 4 & 1)
        sets.push_back(&avx_vnni::KERNELS);
#endif
#if !defined(RCNN_WITHOUT_AVX512_VNNI)
    if (wide_vnni) sets.push_back(&avx512_vnni::KERNELS);
#endif
#elif defined(RCNN_ARM_DOT)
    if (arm_dot::is_supported()) sets.push_back(&arm_dot::KERNELS);
#endif
    return sets;
}

}  // namespace rcnn
