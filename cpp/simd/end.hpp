// Closes the region that simd/begin.hpp opened.
#if defined(LEAPWISE_AVX512) || defined(LEAPWISE_AVX2)
#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif
