// The target's vector of doubles and the few operations on it that C++ has no operator for.
// Reached only through simd/begin.hpp.
#pragma once

namespace leapwise::LEAPWISE_TARGET {

typedef double Vec __attribute__((vector_size(LEAPWISE_VECTOR_BYTES)));
inline constexpr int lanes = LEAPWISE_VECTOR_BYTES / sizeof(double);

// Loads and stores need no alignment, but are faster with it.
inline Vec load(const double* from) {
  Vec v;
  std::memcpy(&v, from, sizeof v);
  return v;
}
inline void store(double* to, Vec v) { std::memcpy(to, &v, sizeof v); }
inline Vec splat(double x) { return x - Vec{}; }

inline double sum(Vec v) {
#if LEAPWISE_VECTOR_BYTES == 64
  v += __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3);
  v += __builtin_shufflevector(v, v, 2, 3, 0, 1, 6, 7, 4, 5);
#elif LEAPWISE_VECTOR_BYTES == 32
  v += __builtin_shufflevector(v, v, 2, 3, 0, 1);
#endif
  return v[0] + v[1];
}

// The next two touch exactly n entries.
inline double dot(const double* a, const double* b, int n) {
  Vec even{}, odd{};
  int i = 0;
  for (; i + 2 * lanes <= n; i += 2 * lanes) {
    even += load(a + i) * load(b + i);
    odd += load(a + i + lanes) * load(b + i + lanes);
  }
#if LEAPWISE_VECTOR_BYTES == 64
  for (; i < n; i += lanes) {
    const __mmask8 live = _bzhi_u32(0xff, n - i);
    even += Vec(_mm512_maskz_loadu_pd(live, a + i)) * Vec(_mm512_maskz_loadu_pd(live, b + i));
  }
#endif
  double total = sum(even + odd);
  for (; i < n; ++i) total += a[i] * b[i];
  return total;
}

// y += t x
inline void add_multiple(double* y, double t, const double* x, int n) {
  int i = 0;
  for (; i + lanes <= n; i += lanes) store(y + i, load(y + i) + t * load(x + i));
  for (; i < n; ++i) y[i] += t * x[i];
}

}  // namespace leapwise::LEAPWISE_TARGET
