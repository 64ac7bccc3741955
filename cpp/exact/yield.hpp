// Decides whether the dual bound pays, from counts of work and never from a clock.
//
// It can cut the work a thousandfold, or double it. So now and then a subtree that has just been
// searched is searched again the other way, for at most the same work, and the two are compared.
#pragma once

#include <algorithm>
#include <cstdint>

namespace leapwise {

class Yield {
 public:
  bool pays() const { return pays_; }

  // Trials take a small share of the work, and so grow with the search.
  bool wants_trial(std::int64_t subtree, std::int64_t total) const {
    const double allowed = (doubtful_ ? 0.12 : 0.04) * total + 3e5 - spent_;
    return subtree > std::max<std::int64_t>(60'000, total / 200) && subtree < allowed;
  }

  // The work of one subtree as things stand, and the other way.
  void record(std::int64_t current, std::int64_t other) {
    spent_ += double(other);
    // The dual bound gains with size, so on a subtree it need only come close.
    const double ratio = double(other) / double(current), handicap = 1.3;
    const double verdict = pays_ ? ratio * handicap : handicap / ratio;
    advantage_ = 0.6 * advantage_ + 0.4 * std::clamp(verdict - 1, -0.5, 0.5);
    pays_ = advantage_ >= 0;
    doubtful_ = std::abs(advantage_) < 0.1;
  }

 private:
  bool pays_ = true, doubtful_ = true;
  double advantage_ = 0.15;  // of the dual bound, in recent trials
  double spent_ = 0;
};

}  // namespace leapwise
