// Single-precision vectors, for work that needs little accuracy.
#pragma once

#include "simd/doubles.hpp"

LEAPWISE_BEGIN_SIMD

typedef float Floats __attribute__((vector_size(LEAPWISE_VECTOR_BYTES), may_alias));
typedef float HalfFloats __attribute__((vector_size(LEAPWISE_VECTOR_BYTES / 2), may_alias));
inline constexpr int float_lanes = 2 * lanes;

constexpr int float_padded(int n) { return (n + float_lanes - 1) & -float_lanes; }

// Arrays of floats are aligned and padded.
inline Floats& at(float* x) { return *reinterpret_cast<Floats*>(x); }
inline Floats at(const float* x) { return *reinterpret_cast<const Floats*>(x); }
inline Floats splat(float x) { return x - Floats{}; }
inline Vec widen(const float* x) {
  return __builtin_convertvector(*reinterpret_cast<const HalfFloats*>(x), Vec);
}

// out[q ...] = value(q) for q < width, and 0 in the padding.
template <class Value>
inline void narrow(int width, float* out, Value value) {
  for (int q = 0; q < width; q += float_lanes) {
    const HalfFloats a = __builtin_convertvector(value(q), HalfFloats);
    const HalfFloats b =
        q + lanes < width ? __builtin_convertvector(value(q + lanes), HalfFloats) : HalfFloats{};
#if LEAPWISE_VECTOR_BYTES == 64
    at(out + q) =
        __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#elif LEAPWISE_VECTOR_BYTES == 32
    at(out + q) = __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7);
#else
    at(out + q) = __builtin_shufflevector(a, b, 0, 1, 2, 3);
#endif
  }
}

inline Floats magnitude(Floats v) { return Floats(decltype(v < v)(v) & INT32_MAX); }

#if LEAPWISE_VECTOR_BYTES == 64
inline Floats larger(Floats a, Floats b) { return _mm512_maskz_max_ps(0xffff, a, b); }
inline Floats smaller(Floats a, Floats b) { return _mm512_maskz_min_ps(0xffff, a, b); }
#else
inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }
inline Floats smaller(Floats a, Floats b) { return a < b ? a : b; }
#endif

inline float sum(Floats v) {
#if LEAPWISE_VECTOR_BYTES == 64
  const auto eight = __builtin_shufflevector(v, v, 0, 1, 2, 3, 4, 5, 6, 7) +
                     __builtin_shufflevector(v, v, 8, 9, 10, 11, 12, 13, 14, 15);
#elif LEAPWISE_VECTOR_BYTES == 32
  const auto eight = v;
#endif
#if LEAPWISE_VECTOR_BYTES >= 32
  auto four = __builtin_shufflevector(eight, eight, 0, 1, 2, 3) +
              __builtin_shufflevector(eight, eight, 4, 5, 6, 7);
#else
  auto four = v;
#endif
  four += __builtin_shufflevector(four, four, 2, 3, 0, 1);
  return four[0] + four[1];
}

LEAPWISE_END_SIMD
