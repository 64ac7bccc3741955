// The default number of threads, from OpenMP or else from the system.
#include <algorithm>
#include <bit>
#include <climits>
#include <cstdlib>
#include <thread>

#include "runtime/runtime.hpp"

#if defined(_OPENMP)
#include <omp.h>
#elif defined(_WIN32)
#include <windows.h>
#elif defined(__linux__)
#include <sched.h>
#endif

namespace leapwise {

#if defined(_OPENMP)

int available_threads() { return std::min(omp_get_max_threads(), omp_get_thread_limit()); }
bool has_openmp() { return true; }

#else

namespace {

int usable_cores() {
#if defined(_WIN32)
  // A mask covers one group of 64 cores. A process that is not confined may use the others too.
  DWORD_PTR own = 0, all = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own != 0 && own != all)
    return std::popcount(own);
#elif defined(__linux__)
  if (cpu_set_t own; sched_getaffinity(0, sizeof own, &own) == 0) return CPU_COUNT(&own);
#endif
  static const int cores = std::max<int>(std::thread::hardware_concurrency(), 1);
  return cores;
}

// The positive number that an environment variable begins with, as "4" or "4,2" do.
int count_in(const char* variable, int otherwise) {
  const char* text = std::getenv(variable);
  const long count = text ? std::strtol(text, nullptr, 10) : 0;
  return count > 0 ? static_cast<int>(std::min<long>(count, INT_MAX)) : otherwise;
}

}  // namespace

// Schedulers and pools such as joblib's set OpenMP's variables to limit every numerical library.
int available_threads() {
  return std::min(count_in("OMP_NUM_THREADS", usable_cores()),
                  count_in("OMP_THREAD_LIMIT", INT_MAX));
}
bool has_openmp() { return false; }

#endif

}  // namespace leapwise
