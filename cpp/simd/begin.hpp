// Opens the region of a *.simd.cpp file that is compiled for one target; simd/end.hpp closes it.
//
// Include every shared header first. The instruction set is switched by pragma, not by compiler
// flag, so that inline functions from those headers stay baseline code whichever copy is linked.
// Code inside the region belongs in `namespace leapwise::LEAPWISE_TARGET`.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#define LEAPWISE_PRAGMA(...) _Pragma(#__VA_ARGS__)
#if defined(__clang__)
#define LEAPWISE_ENABLE(features) \
  LEAPWISE_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#else
#define LEAPWISE_ENABLE(features) \
  LEAPWISE_PRAGMA(GCC push_options) LEAPWISE_PRAGMA(GCC target(features))
#endif

#if defined(LEAPWISE_AVX512)
#define LEAPWISE_TARGET avx512
#define LEAPWISE_VECTOR_BYTES 64
LEAPWISE_ENABLE("avx512f,avx512dq,avx512vl,avx512bw,avx2,fma,bmi,bmi2,popcnt")
#elif defined(LEAPWISE_AVX2)
#define LEAPWISE_TARGET avx2
#define LEAPWISE_VECTOR_BYTES 32
LEAPWISE_ENABLE("avx2,fma,bmi,bmi2,popcnt")
#else
#define LEAPWISE_TARGET baseline
#define LEAPWISE_VECTOR_BYTES 16
#endif

#include "simd/doubles.hpp"
