// The time that a piece of work may take, how its parts share it, and when work is too large.
#pragma once

#include <algorithm>
#include <limits>

namespace leapwise {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

// Times are seconds on one clock, from which every `now` is read: in the core, the runtime's.
struct Budget {
  // Estimates are rough, so work is too large only at this multiple of the patience. Less would
  // refuse work that fits, and more would keep the user waiting for work that does not.
  static constexpr double margin = 1.5;
  // The seconds of work before giving up. More would show the pace better and leave more to return,
  // but delay the refusal.
  static constexpr double trial = 10;

  double time_limit = infinity;  // when the work must end
  double patience = infinity;    // give up once the work clearly needs more seconds than this

  bool is_limited() const { return time_limit < infinity; }
  double seconds_left(double now) const { return std::max(time_limit - now, 0.0); }
  // The same budget on a clock that starts now.
  Budget counted_from(double now) const { return {seconds_left(now), patience}; }

  // For the first of so many equal parts of the work left, with `least` seconds if they remain.
  // What a part leaves unused thus goes to those after it.
  Budget share(double now, double parts, double least = 0) const {
    return {now + portion(seconds_left(now), parts, least), patience};
  }
  // For a part whose need stands for that of so many parts.
  Budget share_patience(double parts, double least = 0) const {
    return {time_limit, portion(patience, parts, least)};
  }

  bool is_too_large(double seconds_needed) const { return seconds_needed > margin * patience; }
  // The same, for a need that is judged from the pace of the seconds spent so far.
  bool is_too_slow(double seconds_spent, double seconds_needed) const {
    return seconds_spent >= trial && is_too_large(seconds_needed);
  }

 private:
  static double portion(double whole, double parts, double least) {
    return std::max(whole / parts, std::min(whole, least));
  }
};

}  // namespace leapwise
