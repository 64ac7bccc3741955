// One thread's count of its work, which also lets a long step be abandoned.
#pragma once

#include <cstdint>

#include "runtime/budget.hpp"
#include "runtime/runtime.hpp"

namespace leapwise {

// Thrown to leave the tree at once.
struct Pause {};

class Meter {
 public:
  explicit Meter(Runtime& given) : runtime(given) {}

  Runtime& runtime;
  std::int64_t nodes = 0, work = 0;  // for the unit of work, see explorer.hpp
  double deadline = infinity;
  bool is_estimating = false;  // the walk only counts work, so no model need be offered

  // Counts work inside a long step, and throws Pause on a stop or at the deadline.
  void spend(std::int64_t amount) {
    if ((work += amount) < next_check_) return;
    next_check_ = work + work_between_checks;
    if (runtime.stopped() || runtime.seconds() > deadline) throw Pause();
  }

 private:
  // Reading the clock more often would cost time, and less often would delay a stop.
  static constexpr std::int64_t work_between_checks = 1 << 20;
  std::int64_t next_check_ = 0;
};

}  // namespace leapwise
