// Sums of products are made by tiles of four columns against four.
#pragma once

#include "simd/doubles.hpp"

LEAPWISE_BEGIN_SIMD

inline constexpr int tile = 4;
// The rows of a tile that are summed together. Only AVX-512 has the registers for all four.
inline constexpr int at_once = lanes == 8 ? 4 : 2;

// Adds the sum of the lanes of v[c] to out[c].
[[gnu::always_inline]] inline void add_sums(double* out, const Vec (&v)[tile]) {
#if LEAPWISE_VECTOR_BYTES == 16
  for (int c = 0; c < tile; c += 2)
    store(out + c, load(out + c) + (__builtin_shufflevector(v[c], v[c + 1], 0, 2) +
                                    __builtin_shufflevector(v[c], v[c + 1], 1, 3)));
#elif LEAPWISE_VECTOR_BYTES == 32
  const Vec a = _mm256_hadd_pd(v[0], v[1]), b = _mm256_hadd_pd(v[2], v[3]);
  store(out, load(out) + (__builtin_shufflevector(a, b, 0, 1, 4, 5) +
                          __builtin_shufflevector(a, b, 2, 3, 6, 7)));
#else
  Vec pair[2];
  for (int c = 0; c < tile; c += 2)
    pair[c / 2] = __builtin_shufflevector(v[c], v[c + 1], 0, 8, 2, 10, 4, 12, 6, 14) +
                  __builtin_shufflevector(v[c], v[c + 1], 1, 9, 3, 11, 5, 13, 7, 15);
  const Vec both = __builtin_shufflevector(pair[0], pair[1], 0, 1, 8, 9, 4, 5, 12, 13) +
                   __builtin_shufflevector(pair[0], pair[1], 2, 3, 10, 11, 6, 7, 14, 15);
  _mm256_storeu_pd(out, _mm256_loadu_pd(out) + (__builtin_shufflevector(both, both, 0, 1, 2, 3) +
                                                __builtin_shufflevector(both, both, 4, 5, 6, 7)));
#endif
}

LEAPWISE_END_SIMD
