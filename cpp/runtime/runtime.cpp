#include "runtime/runtime.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <latch>
#include <list>
#include <mutex>
#include <utility>

#include "runtime/thread.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif
#ifdef __linux__
#include <sched.h>
#endif

namespace leapwise {
namespace {

constexpr std::chrono::milliseconds poll_interval{50};

// glibc allocates a thread's record of exceptions on first use, and aborts if it cannot. So every
// thread calls this before the work can use up the memory.
void prepare_to_throw() {
  [[maybe_unused]] const volatile int pending = std::uncaught_exceptions();
}

// With OMP_PROC_BIND or OMP_PLACES, OpenMP pins the main thread, whose children inherit that.
void unpin_thread() {
#if defined(_OPENMP) && defined(__linux__)
  cpu_set_t allowed{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    int processors[CPU_SETSIZE];
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) return;
    omp_get_place_proc_ids(place, processors);
    for (int i = 0; i < count; ++i) CPU_SET(processors[i], &allowed);
  }
  if (CPU_COUNT(&allowed) > 0) sched_setaffinity(0, sizeof allowed, &allowed);
#endif
}

}  // namespace

Runtime::Runtime(int thread_count, Target simd, Poll poll)
    : threads(std::max(thread_count, 1)), target(simd), poll_(std::move(poll)) {
  prepare_to_throw();
}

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

// The threads are not OpenMP's, which end the process when one cannot be created and hang in a
// forked child. The caller takes no part unless it must, so that it is free to poll.
void Runtime::parallel(int count, const std::function<void(int)>& work) {
  if (count == 1) return work(0);
  if (count < 1) return;
  std::mutex mutex;
  std::condition_variable all_ended;
  std::exception_ptr failure;
  int ended = 0;
  std::atomic<int> next{0}, members{-1};
  const auto take_part = [&] {
    for (int i; (i = next++) < count;) {
      try {
        work(i);
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (!failure) failure = std::current_exception();
        stop();
      }
    }
  };

  std::latch room(1), prepared(count);
  std::list<Thread> team;
  int kept = count;
  try {
    for (int member = 0; member < count; ++member)
      team.emplace_back([&, member] {
        members.wait(-1);
        if (member >= members) return;
        room.wait();
        unpin_thread();
        prepare_to_throw();
        prepared.arrive_and_wait();
        take_part();
        const std::lock_guard lock(mutex);
        if (++ended == members) all_ended.notify_one();
      });
  } catch (const std::exception&) {
    kept = static_cast<int>(team.size()) / 2;  // their stacks may have left no room for the work
  }
  members = kept;
  members.notify_all();
  while (std::ssize(team) > kept) team.pop_back();
  prepared.count_down(count - kept);
  room.count_down();
  if (kept == 0) take_part();
  const auto wait = [&] {
    std::unique_lock lock(mutex);
    return all_ended.wait_for(lock, poll_interval / 4, [&] { return ended == kept; });
  };
  while (!wait()) stopped();
  team.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace leapwise
