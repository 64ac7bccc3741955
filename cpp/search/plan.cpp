#include "search/plan.hpp"

#include <algorithm>
#include <utility>

#include "search/explorer.hpp"

namespace leapwise {
namespace {

// The first review comes after this many seconds, or this share of the time limit if that is less.
// Sooner would slow short searches, and later would delay the estimate of the time left.
constexpr double first_review = 1, first_review_share = 0.1;
// The work between reviews is this many times a review's own cost, which counts up to the longest.
constexpr double work_per_review = 30, longest_review = 0.2;
// In a long search, reviews thin out to one in so many seconds.
constexpr double rarest_review = 30;
// After this many seconds, the search's own pace is a better guide than a typical machine's.
constexpr double pace_known_after = 0.01;
// The seconds spent on the cheap sizes before giving up, so that the work so far is worth having.
constexpr double least_before_refusal = 10;

// The end is in reach if it needs under this share of the time left, as estimates are rough, and
// under this many seconds, as longer searches tend to be cut short even without a limit.
constexpr double reach_share = 0.7, longest_in_reach = 3600;
// The share of the time that the end sizes get even then. It buys early proofs and is mostly lost.
constexpr double share_of_ends = 0.02;
// The largest sizes get this share of the time of the smallest, which users want more. The smallest
// also start this many seconds ahead.
constexpr double share_of_largest = 0.15, head_start = 0.002;
// Out of reach, a turn takes so many seconds, plus a share of the time so far. Long turns waste
// less on restarting, and short ones keep the two ends in proportion.
constexpr double smallest_turn = 1, smallest_growth = 0.1;
constexpr double largest_turn = 0.01, largest_growth = 0.05;

}  // namespace

void Plan::begin(double now, double seconds_allowed, bool urgent) {
  next_review_ = now + (urgent ? 0 : std::min(first_review, first_review_share * seconds_allowed));
}

void Plan::review(double work_left, int threads, double start, double now, const Budget& budget) {
  const double typical = work_left / work_per_second / threads;
  needed_ = spent() > pace_known_after ? work_left * spent() / work_ : typical;
  finish_at_ = std::min(now + needed_, budget.time_limit);
  next_review_ = now + std::max(work_per_review * std::min(now - start, longest_review),
                                std::min(spent() / 2, rarest_review));
  // A typical machine's pace counts too, so a busy machine refuses nothing that an idle one
  // accepts. One estimate can be several times too high, so it takes two in a row.
  const bool too_large = budget.is_too_large(std::min(needed_, typical));
  if (std::exchange(seemed_too_large_, too_large) && too_large && spent() >= least_before_refusal)
    refusal_ = needed_;
}

Plan::Turn Plan::next_turn(double now, double time_limit) const {
  const double at_ends = spent_[smallest] + spent_[largest];
  const bool in_reach = needed_ < std::min(reach_share * (time_limit - now), longest_in_reach);
  const double owed = share_of_ends * std::min(needed_, 2 * spent_[all]) - at_ends;
  if (in_reach && owed <= 0) return {all, next_review_};
  const Sizes end =
      spent_[largest] >= share_of_largest * spent_[smallest] - head_start ? smallest : largest;
  const double length = in_reach          ? owed
                        : end == smallest ? smallest_turn + smallest_growth * at_ends
                                          : largest_turn + largest_growth * at_ends;
  return {end, std::min(next_review_, now + length)};
}

void Plan::record(Sizes sizes, double seconds, double work) {
  spent_[sizes] += seconds;
  work_ += work;
}

}  // namespace leapwise
