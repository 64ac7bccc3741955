#include "simd/target.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace leapwise {

#if defined(LEAPWISE_SOLE_TARGET)

std::vector<Target> supported_targets() { return {Target::LEAPWISE_SOLE_TARGET}; }

#else

// The processor is asked directly, since __builtin_cpu_supports needs a part of the compiler's
// library that Windows builds do not link or do not initialise. The bits are those of Intel's
// manual.
namespace {

struct Registers {
  unsigned eax, ebx, ecx, edx;
};

Registers cpuid(unsigned leaf) {
  Registers r;
  __asm__("cpuid" : "=a"(r.eax), "=b"(r.ebx), "=c"(r.ecx), "=d"(r.edx) : "a"(leaf), "c"(0));
  return r;
}

// The kinds of registers that the system saves when it switches threads.
unsigned saved_registers() {
  unsigned low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

Target widest_target() {
  constexpr unsigned fma = 1 << 12, popcnt = 1 << 23, xgetbv = 1 << 27, avx = 1 << 28;
  if (cpuid(0).eax < 7 || !has_all(cpuid(1).ecx, fma | popcnt | xgetbv | avx))
    return Target::baseline;

  constexpr unsigned bmi = 1 << 3, avx2 = 1 << 5, bmi2 = 1 << 8, registers_256 = 0x06;
  const unsigned features = cpuid(7).ebx, saved = saved_registers();
  if (!has_all(features, bmi | avx2 | bmi2) || !has_all(saved, registers_256))
    return Target::baseline;

  constexpr unsigned f = 1 << 16, dq = 1 << 17, bw = 1 << 30, vl = 1u << 31;
#if defined(__APPLE__)
  constexpr unsigned registers_512 = 0;  // macOS begins to save them when a thread first uses them
#else
  constexpr unsigned registers_512 = 0xe0;
#endif
  return has_all(features, f | dq | bw | vl) && has_all(saved, registers_512) ? Target::avx512
                                                                              : Target::avx2;
}

}  // namespace

std::vector<Target> supported_targets() {
  static const Target widest = widest_target();  // asking is slow in a virtual machine
  std::vector<Target> targets;
  for (Target target : {Target::baseline, Target::avx2, Target::avx512})
    if (target <= widest) targets.push_back(target);
  return targets;
}

#endif

std::string_view name_of(Target target) {
  return target == Target::avx512 ? "avx512" : target == Target::avx2 ? "avx2" : "baseline";
}

Target default_target() {
  const std::vector<Target> targets = supported_targets();
  const char* wanted = std::getenv("LEAPWISE_SIMD");
  if (!wanted || !*wanted) return targets.back();
  std::string known;
  for (Target target : targets) {
    if (name_of(target) == wanted) return target;
    known += (known.empty() ? "" : ", ") + std::string(name_of(target));
  }
  throw std::invalid_argument("LEAPWISE_SIMD is '" + std::string(wanted) +
                              "', but this processor runs only: " + known);
}

}  // namespace leapwise
