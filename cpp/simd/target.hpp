// The instruction sets that kernels are compiled for, and the choice among them at run time.
#pragma once

#include <string_view>
#include <vector>

namespace leapwise {

enum class Target { baseline, avx2, avx512 };

// The targets that this processor runs, the fastest last.
std::vector<Target> supported_targets();

std::string_view name_of(Target target);

// The fastest target, unless the environment variable LEAPWISE_SIMD names another.
Target default_target();

}  // namespace leapwise

// LEAPWISE_KERNEL declares a function of a *.simd.cpp file; LEAPWISE_DISPATCH picks its variant.
#if defined(__x86_64__)
#define LEAPWISE_KERNEL(...) \
  namespace baseline {       \
  __VA_ARGS__;               \
  }                          \
  namespace avx2 {           \
  __VA_ARGS__;               \
  }                          \
  namespace avx512 {         \
  __VA_ARGS__;               \
  }
#define LEAPWISE_DISPATCH(target, name)                              \
  ((target) == ::leapwise::Target::avx512 ? ::leapwise::avx512::name \
   : (target) == ::leapwise::Target::avx2 ? ::leapwise::avx2::name   \
                                          : ::leapwise::baseline::name)
#else
#define LEAPWISE_KERNEL(...) \
  namespace baseline {       \
  __VA_ARGS__;               \
  }
#define LEAPWISE_DISPATCH(target, name) ((void)(target), ::leapwise::baseline::name)
#endif
