#include "average/exact_sum.hpp"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <map>
#include <mutex>
#include <stdexcept>

#include "average/sampler.hpp"
#include "factor/factor.hpp"
#include "search/explorer.hpp"

namespace leapwise {
namespace {

// Times here are seconds on one thread of a typical machine.
// A sum this short skips nothing, whatever the tolerance. More would spend time on needless digits.
constexpr double short_sum = 0.2;
// A sum is quick if it needs no more than this, and one that gives no sign of it is tried this
// long. More would sum more problems exactly, and keep the others waiting for their sample.
constexpr double quick_sum = 3, trial = 0.1;
// Tasks grow from the first length to the second. Shorter ones are shared sooner and lose less to a
// stop, but cost more to start and to merge.
constexpr double shortest_task = 1e-3, longest_task = 0.1;

// Tasks are split until this many wait. More could busy more workers, and would swell a checkpoint.
constexpr int most_tasks = 512;
// Of the pieces that a task leaves, this many of the largest get tasks of their own.
constexpr int pieces_split_off = 3;
// Outcomes take memory while they wait their turn, so each thread adds this many tasks to those
// that may be begun before the first is accepted.
constexpr int tasks_ahead_per_thread = 8;
// One pass lowers the threshold by at most this factor. More would waste less on early passes, but
// aim the last one worse and leave less to show when cut short.
constexpr double largest_step = 1000;
// The last pass aims at this share of the tolerance, since missing it costs a whole pass more.
constexpr double aim = 0.7;
// A pass that skips gives way to the full sum at this share of the full sum's work, or at the
// second with no tolerance, where it only provides something to show. More would waste more on
// passes that skip too little, and less would give up on some that pay.
constexpr double skipping_share = 0.6, preview_share = 0.005;
// With more columns than this, skipping never makes a long sum quick, so it is not tried.
constexpr int most_for_trial = 128;

}  // namespace

ExactSum::ExactSum(const ModelSpace& space, double tolerance, Runtime& runtime)
    : space_(space),
      tolerance_(tolerance),
      runtime_(runtime),
      order_(space.order_terms(runtime)),
      work_of_all_(space.work_of_all(order_)) {
  state_.finished = Sums::none(space, space.seed() ? space.seed()->log_weight : -infinity);
  state_.finished.skipped = state_.finished.heaviest_skipped = infinity;
  const bool skips = space.seed() && work_of_all_ > short_sum * work_per_second;
  state_.expected_work = skips && tolerance > 0 ? 0 : work_of_all_;
  if (skips && !space.has_likelihood && space.triangle.p <= most_for_trial) look_ahead();
  begin_pass(skips ? space.seed()->log_weight : -infinity);
}

// The shortest sample tells roughly the total weight, and finds likely models. The walks then know
// from the start which subtrees are light, and which models are too light to list.
void ExactSum::look_ahead() {
  // The chains' log weights may be this much above the walks'. Their total is used only if its
  // relative error is below the second figure.
  constexpr double margin = 0.01, roughest = 0.25;
  Runtime quiet(runtime_, runtime_.threads);
  Sample sample = sample_models(space_, {1, 0, 0}, {}, quiet);
  if (runtime_.stopped()) return;
  Sums& known = state_.finished;
  if (sample.total_error < roughest)
    known.raise_unit(sample.sums.log_unit + std::log(sample.sums.total / 2));
  known.likeliest = std::move(sample.sums.likeliest);
  for (WeighedModel& model : known.likeliest) model.log_weight -= margin;
}

double ExactSum::bytes_per_thread(const Problem& problem) {
  // Each term taken in copies what is left of the triangle.
  const double rows = problem.triangle.rows, p = problem.triangle.p;
  const double depth = std::min(problem.max_size, problem.terms.count()) + 1;
  return sizeof(double) * rows * (p + 8) * std::min(depth, rows / 2 + 1);
}

void ExactSum::begin_pass(double threshold) {
  Sums& last = state_.finished;
  // The margin keeps a model whose weight is rounded otherwise in the new pass.
  constexpr double margin = 1e-6;
  const double cutoff =
      std::max(keep_likeliest(last.likeliest, space_.n_best) - margin, state_.current.cutoff);
  state_.current = {last.log_unit + std::log(std::max(last.total, 1.0)), threshold, cutoff};
  state_.partial = Sums::none(space_, state_.current.unit);
  state_.work_before_pass = state_.work;
  queue({Piece{}});
}

// The weight skipped goes roughly as a power of the threshold, and the work as the number of
// subtrees skipped, which is that weight over the threshold.
void ExactSum::end_pass() {
  const Sums before = std::exchange(state_.finished, state_.partial);
  const Sums& sums = state_.finished;
  const double work = state_.work - state_.work_before_pass, threshold = state_.current.threshold;
  if (threshold == -infinity || sums.heaviest_skipped == -infinity) return;
  if (tolerance_ > 0 && sums.skipped <= tolerance_ * (sums.total + sums.skipped)) return;

  constexpr double least_power = 0.1;
  double skipped_power = 0.6, work_power = 0.3;  // as is usual, until two passes show them
  if (const double step = state_.last_threshold - threshold; step < infinity) {
    const double fall = std::log(before.skipped / sums.skipped) + before.log_unit - sums.log_unit;
    skipped_power = fall / step > least_power ? std::min(fall / step, 1.0) : least_power;
    work_power = std::clamp(std::log(work / state_.last_work) / step, least_power, 1.0);
  }
  // The log threshold must fall by `distance` in all, which the passes to come share equally.
  const double wanted = aim * tolerance_ * std::max(sums.total, 1.0);
  const double longest = std::log(largest_step);
  const double distance = std::max(std::log(sums.skipped / wanted) / skipped_power, 1.0);
  const double step = tolerance_ > 0 ? distance / std::ceil(distance / longest) : longest;
  const double needed = tolerance_ > 0 ? work * std::exp(work_power * distance) : infinity;
  state_.expected_work = std::min(needed, work_of_all_);
  // Powers that were only guessed cannot be trusted beyond the next pass.
  const bool is_judged = tolerance_ > 0 && state_.last_threshold < infinity;
  state_.last_threshold = threshold;
  state_.last_work = work;
  const bool skips =
      (is_judged ? needed : work * std::exp(work_power * step)) < most_skipping_work();
  if (!skips) state_.expected_work = work_of_all_;
  begin_pass(skips ? std::min(threshold, sums.heaviest_skipped) - step : -infinity);
}

double ExactSum::most_skipping_work() const {
  return (tolerance_ > 0 ? skipping_share : preview_share) * work_of_all_;
}

void ExactSum::queue(std::vector<Piece> pieces) {
  constexpr double parts_of_work_done = 64;  // a task is about as long as one of these
  const auto work =
      std::int64_t(std::clamp(state_.work / parts_of_work_done, shortest_task * work_per_second,
                              longest_task * work_per_second));
  for (int own = 0; own < pieces_split_off; ++own) {
    if (pieces.size() < 2 || std::ssize(state_.tasks) >= most_tasks) break;
    state_.tasks.push_back({{std::move(pieces.back())}, work});
    pieces.pop_back();
  }
  if (!pieces.empty()) state_.tasks.push_back({std::move(pieces), work});
}

std::optional<SumOutcome> ExactSum::work_on(const Pass& pass, const SumTask& task,
                                            double deadline) const {
  return space_.sum(order_, pass, task, deadline, runtime_);
}

bool ExactSum::accept(std::int64_t number, SumOutcome outcome) {
  if (finished() || number != state_.accepted) return false;
  if (!outcome.sums.fits(space_)) throw std::invalid_argument("these sums are of other models");
  state_.tasks.pop_front();
  ++state_.accepted;
  state_.work += outcome.work;
  state_.partial.add(outcome.sums, space_.n_best);
  queue(std::move(outcome.left));
  if (state_.tasks.empty()) {
    end_pass();
  } else if (state_.current.threshold > -infinity &&
             state_.work - state_.work_before_pass > most_skipping_work()) {
    state_.accepted += std::ssize(state_.tasks);  // so that their outcomes are ignored
    state_.tasks.clear();
    state_.expected_work = work_of_all_;
    begin_pass(-infinity);
  }
  return true;
}

double ExactSum::seconds_done() const { return state_.work / work_per_second; }

double ExactSum::seconds_left() const {
  if (finished()) return 0;
  if (state_.expected_work == 0) return work_of_all_ / work_per_second;
  const double spent = state_.work - state_.work_before_pass;
  constexpr double overrun = 0.1;  // once the estimate is used up, this share of the work so far
  return std::max(state_.expected_work - spent, overrun * spent) / work_per_second;
}

// `may_go_on` is asked after each task is accepted, and none is accepted once it has said no.
template <class MayGoOn>
void ExactSum::work_while(double deadline, MayGoOn may_go_on) {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<std::int64_t, SumOutcome> waiting;
  std::int64_t next = state_.accepted;
  bool has_ended = !may_go_on();
  const auto take_part = [&](auto is_wanted) {
    std::unique_lock lock(mutex);
    while (!has_ended && !finished() && is_wanted()) {
      next = std::max(next, state_.accepted);
      const std::int64_t place = next - state_.accepted;
      const std::int64_t most_ahead = tasks_ahead_per_thread * runtime_.threads;
      if (place >= std::min<std::int64_t>(std::ssize(state_.tasks), most_ahead)) {
        changed.wait_for(lock, std::chrono::milliseconds(20));
        has_ended |= runtime_.stopped();  // which another thread's exception sets too
        continue;
      }
      const std::int64_t number = next++;
      const Pass pass = state_.current;
      const SumTask task = state_.tasks[place];
      lock.unlock();
      std::optional<SumOutcome> outcome = work_on(pass, task, deadline);
      lock.lock();
      if (outcome) waiting.emplace(number, std::move(*outcome));
      for (; !has_ended && waiting.contains(state_.accepted); has_ended = !may_go_on())
        accept(state_.accepted, std::move(waiting.extract(state_.accepted).mapped()));
      has_ended |= !outcome;
      changed.notify_all();
    }
  };
  take_part([&] { return state_.work < work_before_sharing; });
  if (!has_ended && !finished())
    runtime_.parallel(runtime_.threads, [&](int) { take_part([] { return true; }); });
}

void ExactSum::run(const Budget& budget, double until) {
  const double start = runtime_.seconds(), work_at_start = state_.work;
  refusal_ = 0;
  work_while(budget.time_limit, [&] {
    const double now = runtime_.seconds(), done = (state_.work - work_at_start) / work_per_second;
    const double left = seconds_left(), pace = done > 0 ? (now - start) / done : 1;
    const double needed = left * pace;
    runtime_.progress.total = 100;
    runtime_.progress.done = left > 0 ? std::int64_t(100 / (1 + left / seconds_done())) : 100;
    runtime_.progress.finish_at = std::min(now + needed, budget.time_limit);
    if (!finished() && budget.is_too_slow(now, needed)) refusal_ = needed;
    return refusal_ == 0 && (now < until || done == 0);
  });
}

void ExactSum::run_if_quick(const Budget& budget) {
  const double quick = quick_sum * work_per_second;
  if (work_of_all_ > quick && space_.triangle.p > most_for_trial) return;
  work_while(budget.time_limit, [&] {
    if (work_of_all_ <= quick || state_.work < trial * work_per_second) return true;
    return state_.expected_work > 0 && state_.expected_work <= quick && state_.work <= 2 * quick;
  });
}

Sums ExactSum::result() const {
  if (state_.finished.skipped < infinity) return state_.finished;
  Sums sums = state_.partial;
  if (space_.seed() && sums.total * std::exp(sums.log_unit - space_.seed()->log_weight) < 1) {
    // The seed alone weighs more than all that was summed.
    Piece alone{space_.seed()->terms, {}, 0, {}};
    std::ranges::set_difference(first_positions(space_.terms.count()), alone.forced,
                                std::back_inserter(alone.excluded));
    Runtime unstopped(1, runtime_.target);
    sums = space_.sum(order_, {}, {{alone}, 0}, infinity, unstopped)->sums;
  }
  if (sums.likeliest.empty()) sums.likeliest = state_.finished.likeliest;
  sums.skipped = sums.heaviest_skipped = infinity;
  return sums;
}

void ExactSum::restore(SumState state) {
  const auto is_term = [&](int t) { return 0 <= t && t < space_.terms.count(); };
  bool is_sound = state.finished.fits(space_) && state.partial.fits(space_);
  for (const SumTask& task : state.tasks)
    for (const Piece& piece : task.pieces)
      is_sound &= std::ranges::all_of(piece.forced, is_term) &&
                  std::ranges::all_of(piece.excluded, is_term);
  if (!is_sound) throw std::invalid_argument("this state is of other models");
  state_ = std::move(state);
}

}  // namespace leapwise
