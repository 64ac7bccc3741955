// How a search spends its time: when to estimate what is left, which sizes come first, and when to
// give up. It only keeps accounts, and all its times are seconds on the runtime's clock.
//
// One tree for all sizes is the fastest way to the end, but proves nothing before it. So the cheap
// sizes at either end get a little time first, or all of it if the end is out of reach.
#pragma once

#include "runtime/budget.hpp"

namespace leapwise {

class Plan {
 public:
  enum Sizes { all, smallest, largest };
  struct Turn {
    Sizes sizes;
    double until;
  };

  // Most searches end before an estimate would pay, so the first waits unless it is `urgent`.
  void begin(double now, double seconds_allowed, bool urgent);

  bool is_due_for_review(double now) const { return now >= next_review_; }
  // Takes a fresh estimate of the work left, which was begun at `start`.
  void review(double work_left, int threads, double start, double now, const Budget& budget);

  Turn next_turn(double now, double time_limit) const;
  void record(Sizes sizes, double seconds, double work);

  double finish_at() const { return finish_at_; }  // negative where unknown
  // The seconds that the search would need, if it should give up; else 0.
  double refusal() const { return refusal_; }

 private:
  double spent() const { return spent_[all] + spent_[smallest] + spent_[largest]; }

  double spent_[3] = {}, work_ = 0;
  double next_review_ = 0, needed_ = 0, finish_at_ = -1, refusal_ = 0;
  bool seemed_too_large_ = false;
};

}  // namespace leapwise
