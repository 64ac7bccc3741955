#include "glm/seeds.hpp"

#include <algorithm>

#include "glm/tree.hpp"
#include "glm/tuning.hpp"
#include "search/meter.hpp"
#include "stepwise/stepper.hpp"

namespace leapwise::glm {
namespace {

// A step may overrun the deadline by so many seconds, or by all the time of seeding so far, so that
// even a long one is made in the end.
constexpr double least_overrun = 0.1;
constexpr std::int64_t work_between_looks = 1 << 20;

}  // namespace

Seeds::Seeds(const Sample& sample, const Ranks& ranks, Leaderboard& board, Runtime& runtime)
    : sample_(sample), ranks_(ranks), board_(board), runtime_(runtime) {}

// The first model is fitted whatever it costs, so that there is one to return.
void Seeds::spend(std::int64_t work) {
  if ((unchecked_ += work) < work_between_looks) return;
  unchecked_ = 0;
  if (latest_ < infinity && (runtime_.stopped() || runtime_.seconds() > latest_)) throw Pause();
}

bool Seeds::offer(double deadline, double greedy_deadline, double time_limit) {
  if (!sample_.problem.terms().allows(sample_.problem.terms().forced())) return false;
  const double start = runtime_.seconds();
  if (!walker_) {
    latest_ = infinity;
    walker_.emplace(sample_, ranks_, runtime_, [this](std::int64_t work) { spend(work); });
    offer_present();
  }
  const auto has_time = [&] {
    const double end = stage_ + is_stage_done_ <= last_greedy_stage() ? greedy_deadline : deadline;
    latest_ = std::min(end + std::max(least_overrun, spent_), std::max(end, time_limit));
    return !runtime_.stopped() && runtime_.seconds() < end;
  };
  const std::int64_t done = runtime_.progress.done, total = runtime_.progress.total;
  bool wants_more = true;
  try {
    while (wants_more && has_time()) wants_more = step();
  } catch (const Pause&) {  // the step is made again by the next call
  }
  runtime_.progress.done = done, runtime_.progress.total = total;
  spent_ += runtime_.seconds() - start;
  return wants_more && !runtime_.stopped();
}

int Seeds::last_greedy_stage() const { return board_.goal.across_sizes() ? walk_down : backward; }

// False once nothing is left to try.
bool Seeds::step() {
  if (is_stage_done_) begin_next_stage();
  Walker& walker = *walker_;
  if (stage_ == polish) return polish_a_model();
  if (const std::optional<Move> move = needed_removal(walker)) return make(*move, walker), true;
  offer_present();
  if (stage_ == forward) {
    is_stage_done_ = !step_forward(walker, board_.max_size);
  } else if (stage_ == backward) {
    is_stage_done_ = !step_backward(walker, board_.min_size);
  } else {
    walk_from_here();
    is_stage_done_ = true;
  }
  return true;
}

void Seeds::begin_next_stage() {
  const int p = sample_.problem.p();
  const bool can_start_full = p < sample_.count && p <= tuning::widest_relaxation;
  const auto starts_full = [&] { return stage_ == walk_down || stage_ == backward; };
  const auto is_wanted = [&] {
    return stage_ == polish || (stage_ < forward) == board_.goal.across_sizes();
  };
  do ++stage_;
  while (!is_wanted() || (starts_full() && !can_start_full));
  is_stage_done_ = false;
  walker_->become(walker_->rules.forced());
  if (starts_full()) start_full(*walker_, board_.max_size);
}

void Seeds::walk_from_here() {
  leapwise::Problem sizes = sample_.problem.base;
  sizes.max_size = board_.max_size;
  const Procedure procedure{.start = walker_->terms(), .score = board_.goal.score};
  Stepper(sizes, procedure, *walker_).run([&] { offer_present(); });
}

// Tries the exchanges, and the single additions and removals, of the best model of some size. By a
// criterion, the best that has not had its turn goes first, and those far behind get none.
bool Seeds::polish_a_model() {
  for (const Entry& entry : board_.entries()) note(entry.model);
  const Goal& goal = board_.goal;
  Leader* next = nullptr;
  double least_score = infinity;
  for (auto& [size, leader] : leaders_) {
    if (leader.is_polished || leader.loss <= sample_.least_loss()) continue;
    const int smaller = std::max(size - tuning::polished_sizes_behind, board_.min_size);
    if (goal.across_sizes() && size > smaller && leader.loss > board_.cutoff(smaller)) continue;
    const double score = goal.across_sizes() ? goal.score.of(size, leader.loss) : size;
    if (score < least_score) next = &leader, least_score = score;
  }
  if (!next) return false;
  Walker& walker = *walker_;
  const Subset terms = next->terms;
  walker.become(terms);
  if (walker.swap(false)) {
    offer_present();
  } else {
    if (step_forward(walker, board_.max_size)) offer_present();
    walker.become(terms);
    if (step_backward(walker, board_.min_size)) offer_present();
  }
  next->is_polished = next->terms == terms;  // a better model of its size gets a turn of its own
  return true;
}

void Seeds::note(const Contender& model) {
  Leader& leader = leaders_[model.size()];
  if (model.loss + 2 * model.error < leader.loss) leader = {model.terms, model.loss};
}

// The board gets a fit of its own, whose last digits do not depend on how the model was found.
void Seeds::offer_present() {
  Walker& walker = *walker_;
  if (walker.size() > board_.max_size || !walker.rules.allows(walker.terms()) ||
      walker.idle_term() >= 0)
    return;
  const Contender& model = walker.fit();
  note(model);
  if (board_.admits(model.size(), model.loss, model.error) &&
      board_.may_want(model.terms, model.size(), model.loss - model.error))
    glm::offer(model.terms, walker.newton, board_);
}

}  // namespace leapwise::glm
