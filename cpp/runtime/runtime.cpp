#include "runtime/runtime.hpp"

#include <algorithm>
#include <exception>
#include <future>
#include <mutex>
#include <system_error>
#include <utility>
#ifdef _OPENMP
#include <omp.h>
#endif

namespace leapwise {
namespace {

constexpr std::chrono::milliseconds poll_interval{50};

#if defined(__SANITIZE_THREAD__)
// The thread sanitizer cannot see libgomp's barriers, so it checks the same work on plain threads.
void run_team(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> team;
  for (int i = 0; i < count; ++i) team.emplace_back(work, i);
}
#else
void run_team(int count, const std::function<void(int)>& work) {
  std::atomic<int> next{0}, unfinished{count};
#ifdef _OPENMP
#pragma omp parallel num_threads(count)
#endif
  {
    for (int i; (i = next++) < count;) {
      work(i);
      if (--unfinished == 0) unfinished.notify_all();
    }
    // Sleep until the others end: at OpenMP's barrier this thread would spin on a core they need.
    for (int left; (left = unfinished) > 0;) unfinished.wait(left);
  }
}
#endif

}  // namespace

Runtime::Runtime(int thread_count, Target simd, Poll poll)
    : threads(has_openmp() ? std::max(thread_count, 1) : 1), target(simd), poll_(std::move(poll)) {}

Runtime::Runtime(Runtime& parent, int thread_count)
    : threads(std::clamp(thread_count, 1, parent.threads)),
      target(parent.target),
      parent_(&parent) {}

bool Runtime::stopped() {
  if (poll_ && !stop_ && std::this_thread::get_id() == caller_ &&
      Clock::now() - polled_ >= poll_interval) {
    if (poll_(*this)) stop();
    polled_ = Clock::now();
  }
  return stop_ || (parent_ && parent_->stopped());
}

double Runtime::seconds() const {
  return std::chrono::duration<double>(Clock::now() - start_).count();
}

void Runtime::parallel(int count, const std::function<void(int)>& work) {
  if (count == 1) return work(0);
  if (count < 1) return;
  std::exception_ptr failure;
  std::once_flag first;
  const std::function<void(int)> guarded = [&](int i) {
    try {
      work(i);
    } catch (...) {
      std::call_once(first, [&] { failure = std::current_exception(); });
      stop();
    }
  };
  // libgomp hangs in a forked child if the forking thread ever ran a parallel region, so the
  // region gets a thread of its own. That also leaves the caller free to poll.
  std::future<void> team;
  try {
    team = std::async(std::launch::async, [&] { run_team(count, guarded); });
  } catch (const std::system_error&) {  // there was no room for the thread's stack
    throw std::bad_alloc();
  }
  while (team.wait_for(poll_interval / 4) != std::future_status::ready) stopped();
  team.get();
  if (failure) std::rethrow_exception(failure);
}

#ifdef _OPENMP
int available_threads() { return std::min(omp_get_max_threads(), omp_get_thread_limit()); }
bool has_openmp() { return true; }
#else
int available_threads() { return 1; }
bool has_openmp() { return false; }
#endif

}  // namespace leapwise
