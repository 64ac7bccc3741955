// LEAPWISE_BEGIN_SIMD and LEAPWISE_END_SIMD enclose code that is compiled once for each target.
//
// CMake compiles every *.simd.cpp file three times, naming the target by a definition. The enclosed
// code gets that instruction set and a namespace of its own. The instruction set is switched by
// pragma, not by compiler flag, so that inline functions outside the region stay baseline code
// whichever copy is linked. So never include a header inside a region.
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#define LEAPWISE_PRAGMA(...) _Pragma(#__VA_ARGS__)

#if defined(LEAPWISE_AVX512)
#define LEAPWISE_TARGET avx512
#define LEAPWISE_VECTOR_BYTES 64
#define LEAPWISE_FEATURES "avx512f,avx512dq,avx512vl,avx512bw,avx2,fma,bmi,bmi2,popcnt"
#elif defined(LEAPWISE_AVX2)
#define LEAPWISE_TARGET avx2
#define LEAPWISE_VECTOR_BYTES 32
#define LEAPWISE_FEATURES "avx2,fma,bmi,bmi2,popcnt"
#else
#define LEAPWISE_TARGET baseline
#define LEAPWISE_VECTOR_BYTES 16
#endif

#if !defined(LEAPWISE_FEATURES)
#define LEAPWISE_ENABLE(features)
#define LEAPWISE_DISABLE
#elif defined(__clang__)
#define LEAPWISE_ENABLE(features) \
  LEAPWISE_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define LEAPWISE_DISABLE LEAPWISE_PRAGMA(clang attribute pop)
#else
#define LEAPWISE_ENABLE(features) \
  LEAPWISE_PRAGMA(GCC push_options) LEAPWISE_PRAGMA(GCC target(features))
#define LEAPWISE_DISABLE LEAPWISE_PRAGMA(GCC pop_options)
#endif

#define LEAPWISE_BEGIN_SIMD LEAPWISE_ENABLE(LEAPWISE_FEATURES) namespace leapwise::LEAPWISE_TARGET {
#define LEAPWISE_END_SIMD \
  }                       \
  LEAPWISE_DISABLE
