#include "resample/search_splits.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

namespace leapwise {
namespace {

// The seconds that a search gets while any remain. More gives the first splits of a tight study
// results that mean something, and leaves the last with a forward path alone.
constexpr double least_share = 0.02;
// A search that needs fewer seconds is left to finish, as the pace of whole splits is the better
// guide. More would delay the refusal of a study that is too large.
constexpr double least_patience = 15;

bool is_proved(const ExactResult& found) {
  return found.open_sizes.empty() && std::ranges::all_of(found.models, &Choice::proved);
}

// Ties go to the smaller model. There is none if the criterion is undefined for them all.
std::optional<Fit> best_by(const Score& score, Selection models) {
  const auto of = [&](const Choice& choice) { return score.of(choice.fit.size(), choice.fit.rss); };
  const auto best = std::ranges::min_element(models, {}, of);
  if (best == models.end() || of(*best) == infinity) return {};
  return std::move(best->fit);
}

class SplitSearcher {
 public:
  SplitSearcher(const StudyData& data, const TrainingSearch& how, const OwnChoice* own,
                const SplitRange& range, const Budget& budget, Runtime& runtime)
      : data_(data),
        how_(how),
        own_(own),
        budget_(budget),
        progress_(runtime.progress),
        runtime_(runtime, runtime.threads),
        count_(range.end - range.first),
        workers_(static_cast<int>(std::min<std::int64_t>(runtime.threads, count_))),
        ridges_(static_cast<int>(how.ridges.size())),
        queue_(data, range, workers_, runtime.threads),
        out_(count_, own ? 1 : (how.max_size + 1) * ridges_, ridges_, data.terms.count(),
             how.wanted),
        unstarted_((count_ + range.later) * ridges_) {}

  SplitScores run() {
    progress_.done = 0;
    progress_.total = count_;
    runtime_.parallel(workers_, [&](int worker) { work(worker); });
    out_.seconds_needed = seconds_needed_;
    return std::move(out_);
  }

 private:
  // One split, as a worker holds it.
  struct Task {
    const PendingSplit& split;
    const Standardized& training;
    const RowMoments* test;
    int threads;
  };

  void work(int worker) {
    const int threads = (runtime_.threads + worker) / workers_;
    Standardized reused;
    std::optional<RowMoments> scratch;
    try {
      while (!runtime_.stopped()) {
        const auto split = queue_.take(worker, budget_.seconds_left(runtime_.seconds()) == 0);
        if (!split) break;
        Standardized& training =
            how_.wanted.searches ? out_.searches[split->number].training : reused;
        const RowMoments* test =
            split->partition->training(split->fold, training, scratch, runtime_);
        const Task task{*split, training, test, threads};
        if (own_)
          score_own_model(task);
        else
          for (int ridge = 0; ridge < ridges_; ++ridge) score_each_size(task, ridge);
        out_.searched[split->number] = true;
        ++progress_.done;
      }
    } catch (const Stopped&) {
      // The split is not marked as searched.
    }
    runtime_.lend_threads(threads);
  }

  Problem problem_of(const Task& task, int ridge) const {
    return {with_ridge(task.training.triangle, data_.terms, how_.ridges[ridge]), data_.terms,
            how_.min_size, how_.max_size,
            task.training.totals.n - data_.rows.intercept - how_.absorbed};
  }

  void score_each_size(const Task& task, int ridge) {
    const PendingSplit& split = task.split;
    const bool exact = how_.strategy == Strategy::exact;
    const Problem problem = problem_of(task, ridge);
    Runtime own(runtime_, task.threads);
    ExactResult found = search(problem, {}, task.threads);
    const ModelsBySize models(found.models, how_.strategy, problem, own);

    // An exact search that was stopped still has models worth scoring, but half a path has not.
    const bool stopped = runtime_.stopped();
    if (stopped && (!exact || found.models.empty() || ridge + 1 < ridges_)) throw Stopped();
    Runtime unstoppable(1, runtime_.target);
    Runtime& runtime = stopped ? unstoppable : runtime_;
    out_.enter(data_, split, task.training, task.test, ridge, problem, models.fits(), runtime);
    out_.unproved[split.number] |= exact && !is_proved(found);
    if (!how_.wanted.searches) return;
    KeptSearch& kept = out_.searches[split.number];
    if (ridge == 0) kept.distinct = split.partition->distinct_training_rows(split.fold, runtime);
    kept.found.push_back(std::move(found));
  }

  void score_own_model(const Task& task) {
    const Problem problem = problem_of(task, 0);
    const std::optional<Fit> fit = own_model(task, problem);
    throw_if_stopped(runtime_);
    const Fit* const only = fit && fit->size() <= how_.max_size ? &*fit : nullptr;
    out_.enter(data_, task.split, task.training, task.test, 0, problem, {&only, 1}, runtime_);
  }

  std::optional<Fit> own_model(const Task& task, const Problem& problem) {
    const PendingSplit& split = task.split;
    const std::size_t distinct = split.partition->distinct_training_rows(split.fold, runtime_);
    const auto rule = own_->rules.find(task.training.totals.n);
    Fitter fitter(problem.triangle, data_.terms, runtime_.target);
    Runtime runtime(runtime_, task.threads);
    if (rule == own_->rules.end() || distinct < std::size_t(problem.triangle.p) + 2) {
      const Budget budget = share_of(searches_left());
      const std::optional<OwnModel> model = own_->choose(task.training, distinct, budget, runtime);
      if (!model) return runtime_.stop(), std::nullopt;
      out_.unproved[split.number] = !model->proved;
      return fitter.fit(model->terms);
    }
    if (const Procedure* steps = std::get_if<Procedure>(&rule->second))
      return fitter.fit(walk(problem, *steps, runtime).end);
    const Score& score = std::get<Score>(rule->second);
    ExactResult found = search(problem, score, task.threads);
    out_.unproved[split.number] = how_.strategy == Strategy::exact && !is_proved(found);
    return best_by(score, std::move(found.models));
  }

  // Counts a search as started. Returns how many each worker has to do, with that one.
  double searches_left() { return static_cast<double>((unstarted_-- + workers_ - 1) / workers_); }

  // For the first of so many searches, on a clock that starts now.
  Budget share_of(double searches) const {
    // Only the first searches stand for the rest; a slow one among many quick ones does not.
    const double now = runtime_.seconds(), stands_for = progress_.done ? 1 : searches;
    return budget_.share(now, searches, least_share)
        .counted_from(now)
        .share_patience(stands_for, least_patience);
  }

  // With a score, an exact search looks only for the best model by it.
  ExactResult search(Problem problem, const Score& score, int threads) {
    if (how_.strategy != Strategy::exact) {
      Runtime runtime(runtime_, threads);
      return {path_of(how_.strategy, problem, runtime), 0, {}};
    }
    const double searches = searches_left();
    for (;; problem.min_size = 0) {  // as in path_of, a smaller model is better than none
      const Budget budget = share_of(searches);
      Runtime runtime(runtime_, threads);
      Search exact(problem, {.gap = how_.gap, .score = score}, runtime);
      exact.run(budget);
      ExactResult found = exact.result();
      if (found.seconds_needed > 0) {
        seconds_needed_ = found.seconds_needed * searches;
        runtime_.stop();
      }
      if (!found.models.empty() || problem.min_size == 0) return found;
    }
  }

  const StudyData& data_;
  const TrainingSearch& how_;
  const OwnChoice* const own_;
  const Budget budget_;
  Progress& progress_;
  Runtime runtime_;  // its clock starts with the range, and threads lent to it go with it
  const std::int64_t count_;
  const int workers_, ridges_;
  SplitQueue queue_;
  SplitScores out_;
  std::atomic<std::int64_t> unstarted_;  // searches, with those of the later splits
  std::atomic<double> seconds_needed_{0};
};

}  // namespace

SplitScores search_splits(const StudyData& data, const TrainingSearch& how, const SplitRange& range,
                          const Budget& budget, Runtime& runtime, const OwnChoice* own) {
  const auto partitions = std::ssize(range.folds);
  if (range.first >= range.end || range.required > partitions || partitions == 0 ||
      std::ssize(range.codes) != partitions * data.rows.count || std::ranges::min(range.folds) < 1)
    throw std::invalid_argument("a range needs splits, and a code for each row of each partition");
  if (how.ridges.empty() || (own && (how.ridges.size() > 1 || how.wanted.searches)))
    throw std::invalid_argument("a study needs a ridge, and a procedure has one and no searches");
  return SplitSearcher(data, how, own, range, budget, runtime).run();
}

double search_splits_bytes(const Rows& rows, std::span<const int> folds, int threads) {
  if (folds.empty()) return 0;
  const double workers = std::min<double>(threads, std::reduce(folds.begin(), folds.end(), 0.0));
  const int width = rows.width(), height = triangle_height(rows);
  const double triangle = double(sizeof(double)) * height * width;
  if (height < width) return workers * triangle;
  // Each worker also has a factor and its own moments, and each open partition has the moments
  // inside and outside each block of folds.
  const double blocks = std::min<double>(std::ranges::max(folds), rows.count / width) + 1;
  const double open = std::min<double>(threads, folds.size());
  return 2 * workers * triangle + (workers + 2 * blocks * open) * row_moments_bytes(width);
}

}  // namespace leapwise
