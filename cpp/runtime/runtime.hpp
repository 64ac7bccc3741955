// What one call into the core runs with: threads, a SIMD target, a stop flag and progress counters.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <thread>

#include "simd/target.hpp"

namespace leapwise {

struct Progress {
  std::atomic<std::int64_t> done{0}, total{0};  // sizes proved, splits searched, steps taken
  std::atomic<double> finish_at{-1};            // on the runtime's clock; negative where unknown
};

class Runtime {
 public:
  // Called on the constructing thread about every 50 ms of work. True stops the work.
  using Poll = std::function<bool(const Runtime&)>;

  explicit Runtime(int threads = 1, Target target = default_target(), Poll poll = {});
  // For one part of the parent's job: it stops when the parent does, and counts its own progress.
  Runtime(Runtime& parent, int threads);

  const int threads;
  const Target target;
  Progress progress;

  // Long loops ask this every few milliseconds, from any thread. It reads the clock.
  bool stopped();
  void stop() { stop_ = true; }
  double seconds() const;  // since construction

  // Runs work(0) ... work(count - 1), each once, on up to `count` threads, and rethrows the first
  // exception. A count of 1 stays on this thread. Calls may nest. No call may wait for another to
  // start: where threads cannot be created, they run in turn.
  void parallel(int count, const std::function<void(int)>& work);

  // A part of a job that runs out of work lends its threads to the parts that have not.
  void lend_threads(int count) { spare_ += count; }
  bool can_borrow_threads() const { return parent_ && parent_->spare_ > 0; }
  int borrow_threads() { return parent_ ? parent_->spare_.exchange(0) : 0; }
  void return_threads(int count) {
    if (parent_) parent_->lend_threads(count);
  }

 private:
  using Clock = std::chrono::steady_clock;

  Runtime* const parent_ = nullptr;
  const Poll poll_;
  const std::thread::id caller_ = std::this_thread::get_id();
  const Clock::time_point start_ = Clock::now();
  Clock::time_point polled_ = start_;
  std::atomic<bool> stop_{false};
  std::atomic<int> spare_{0};
};

// Thrown on a stop by work that has no partial result to return.
struct Stopped : std::runtime_error {
  Stopped() : std::runtime_error("the work was stopped") {}
};

inline void throw_if_stopped(Runtime& runtime) {
  if (runtime.stopped()) throw Stopped();
}

// The threads that OpenMP would give the calling thread, within OMP_NUM_THREADS and threadpoolctl.
int available_threads();
bool has_openmp();

}  // namespace leapwise
