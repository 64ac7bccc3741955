#include "resample/study.hpp"

#include <algorithm>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "resample/round.hpp"
#include "resample/score.hpp"
#include "stepwise/paths.hpp"

namespace leapwise {
namespace {

// Under a tight limit, fewer searches that mean something beat many that do not.
constexpr double least_share = 0.02;
// Shorter searches are left to finish: the pace of whole splits is the better guide.
constexpr double least_patience = 15;

struct SharedRound : Round {
  using Round::Round;
  std::once_flag weighed;
  std::optional<CellWeights> cells;  // of all the rows used
};

struct Task {
  std::shared_ptr<SharedRound> round;
  int fold = 0, end_fold = 0;
  std::int64_t split = 0;  // within the batch
};

// Each worker takes whole rounds, whose summaries then stay in its cache. When none is left, it
// takes folds from the rounds of others.
class Queue {
 public:
  Queue(const Rows& rows, const Batch& batch, int workers, int threads)
      : rows_(rows),
        batch_(batch),
        threads_(std::max<int>(1, threads / batch.folds.size())),
        open_(workers) {}

  std::optional<Task> take(int worker, bool time_is_up) {
    const std::lock_guard lock(mutex_);
    const int rounds = time_is_up ? batch_.required : static_cast<int>(batch_.folds.size());
    if (!open_[worker].round && next_round_ < rounds) open_[worker] = open_round();
    const auto source = open_[worker].round
                            ? open_.begin() + worker
                            : std::ranges::find_if(open_, [](const Task& t) { return !!t.round; });
    if (source == open_.end()) return {};
    Task task = *source;
    ++source->split;
    if (++source->fold == source->end_fold) source->round.reset();
    return task;
  }

 private:
  Task open_round() {
    const int folds = batch_.folds[next_round_];
    const auto codes = batch_.codes.subspan(next_round_++ * rows_.count, rows_.count);
    const std::int64_t start = std::exchange(next_split_, next_split_ + folds);
    const std::int64_t from = std::max(start, batch_.first), to = std::min(next_split_, batch_.end);
    if (from >= to) throw std::invalid_argument("a round lies outside the batch");
    return {std::make_shared<SharedRound>(rows_, codes, folds, threads_),
            static_cast<int>(from - start), static_cast<int>(to - start), from - batch_.first};
  }

  const Rows& rows_;
  const Batch& batch_;
  const int threads_;
  std::mutex mutex_;
  std::vector<Task> open_;
  int next_round_ = 0;
  std::int64_t next_split_ = 0;
};

// The models that beat all smaller ones, by more than rounding.
std::vector<const Fit*> improving(const Selection& models) {
  std::vector<const Fit*> fits;
  fits.reserve(models.size());
  for (const Choice& choice : models)
    if (fits.empty() || choice.fit.rss + choice.fit.error < fits.back()->rss - fits.back()->error)
      fits.push_back(&choice.fit);
  return fits;
}

ExactResult of_path(Selection models) {
  ExactResult result;
  result.models = std::move(models);
  return result;
}

class Runner {
 public:
  Runner(const Study& study, const Batch& batch, Runtime& runtime)
      : study_(study),
        batch_(batch),
        progress_(runtime.progress),
        runtime_(runtime, runtime.threads),
        count_(batch.end - batch.first),
        workers_(static_cast<int>(std::min<std::int64_t>(runtime.threads, count_))),
        width_(study.max_size + 1),
        bytes_((study.terms.count() + 7) / 8),
        queue_(study.rows, batch, workers_, runtime.threads) {
    const std::size_t cells = count_ * width_;
    out_.mse.assign(cells, std::numeric_limits<double>::quiet_NaN());
    out_.train_mse = out_.se = out_.mse;
    out_.sizes.assign(cells, -1);
    out_.terms.resize(study.keep_terms ? cells * bytes_ : 0);
    out_.status.resize(count_);
    out_.searches.resize(study.keep_searches ? count_ : 0);
  }

  Outcome run() {
    progress_.done = 0;
    progress_.total = count_;
    runtime_.parallel(workers_, [&](int worker) { work(worker); });
    out_.seconds_needed = seconds_needed_;
    return std::move(out_);
  }

 private:
  void work(int worker) {
    const int threads = (runtime_.threads + worker) / workers_;
    Standardized reused;
    std::optional<RowMoments> scratch;
    try {
      while (!runtime_.stopped()) {
        const std::optional<Task> task =
            queue_.take(worker, runtime_.seconds() >= batch_.budget.time_limit);
        if (!task) break;
        Standardized& training =
            study_.keep_searches ? out_.searches[task->split].training : reused;
        const RowMoments* test = task->round->training(task->fold, training, scratch, runtime_);
        ExactResult found = search(training, threads);
        if (runtime_.stopped() && (found.models.empty() || study_.search != Strategy::exact)) break;
        record(*task, training, test, std::move(found));
        ++progress_.done;
      }
    } catch (const Stopped&) {
      // The split stays not_searched.
    }
    runtime_.lend_threads(threads);
  }

  // What one split may spend. The splits still to start share the time left equally.
  Budget next_budget(double splits_each) const {
    const double left = std::max(0.0, batch_.budget.time_limit - runtime_.seconds());
    // Only the first searches stand for the rest; a slow one among many quick ones does not.
    const double patience = batch_.budget.patience / (progress_.done ? 1 : splits_each);
    return {std::min(left, std::max(left / splits_each, least_share)),
            std::max(patience, least_patience)};
  }

  ExactResult search(const Standardized& training, int threads) {
    const double freedom = training.totals.n - study_.rows.intercept;
    const std::int64_t splits_left = count_ + batch_.later - started_++;
    const double splits_each = static_cast<double>((splits_left + workers_ - 1) / workers_);
    const auto from_size = [&](int min_size) -> ExactResult {
      const Problem problem{training.triangle, study_.terms, min_size, study_.max_size, freedom};
      Runtime runtime(runtime_, threads);
      if (study_.search == Strategy::forward) return of_path(forward_path(problem, false, runtime));
      if (study_.search == Strategy::backward) return of_path(backward_path(problem, runtime));
      ExactResult result = best_subsets(problem, study_.gap, next_budget(splits_each), runtime);
      if (result.seconds_needed > 0) {
        seconds_needed_ = result.seconds_needed * splits_each;
        runtime_.stop();
      }
      return result;
    };
    // The training rows may have too low a rank for min_size, which is still "at most" that size.
    ExactResult found = from_size(study_.min_size);
    if (found.models.empty() && study_.min_size > 0) return from_size(0);
    return found;
  }

  std::vector<TestError> score(const Task& task, const Standardized& training,
                               const RowMoments* summary, std::vector<const Fit*> fits,
                               Runtime& runtime) const {
    SharedRound& round = *task.round;
    const auto test = [&] { return study_.rows.only(round.test(task.fold)); };
    std::optional<CellWeights> cells;
    std::vector<Fit> replaced;
    for (const Fit*& fit : fits) {
      if (!needs_settling(*fit, study_.terms, study_.factors)) continue;
      if (!cells) {
        std::call_once(round.weighed, [&] {
          round.cells.emplace(study_.factors).add(study_.rows.only(round.used()));
        });
        cells.emplace(*round.cells).add(test(), -1);
        replaced.reserve(fits.size());
      }
      throw_if_stopped(runtime);
      fit = &replaced.emplace_back(
          settled(*fit, training, study_.terms, study_.factors, *cells, runtime.target));
    }
    return summary && !study_.row_errors ? score_summary(*summary, training, fits)
                                         : score_rows(test(), training, fits, runtime);
  }

  void record(const Task& task, const Standardized& training, const RowMoments* test,
              ExactResult found) {
    // An interrupted search still has models worth scoring.
    Runtime unstoppable(1, runtime_.target);
    Runtime& runtime = runtime_.stopped() ? unstoppable : runtime_;
    const std::vector<const Fit*> fits = improving(found.models);
    const std::vector<TestError> scores = score(task, training, test, fits, runtime);
    const double unit = training.scale.back() * training.scale.back() / training.totals.weight_sum;
    for (std::size_t m = 0; m < fits.size(); ++m) {
      const int end = m + 1 < fits.size() ? fits[m + 1]->size() : width_;
      for (int size = fits[m]->size(); size < end; ++size) {
        const std::size_t at = task.split * width_ + size;
        out_.mse[at] = scores[m].mse;
        out_.se[at] = scores[m].se;
        out_.train_mse[at] = unit * fits[m]->rss;
        out_.sizes[at] = fits[m]->size();
        if (study_.keep_terms)
          for (int t : fits[m]->terms) out_.terms[at * bytes_ + t / 8] |= 1 << t % 8;
      }
    }
    const bool complete =
        study_.search != Strategy::exact ||
        (found.open_sizes.empty() && std::ranges::all_of(found.models, &Choice::proved));
    if (study_.keep_searches) {
      KeptSearch& kept = out_.searches[task.split];
      kept.distinct = task.round->distinct_training_rows(task.fold, runtime);
      kept.found = std::move(found);
    }
    out_.status[task.split] = complete ? searched : unproved;
  }

  const Study& study_;
  const Batch& batch_;
  Progress& progress_;
  Runtime runtime_;  // its clock starts with the batch, and threads lent to it go with it
  const std::int64_t count_;
  const int workers_, width_, bytes_;
  Queue queue_;
  Outcome out_;
  std::atomic<std::int64_t> started_{0};
  std::atomic<double> seconds_needed_{0};
};

}  // namespace

Outcome run_study(const Study& study, const Batch& batch, Runtime& runtime) {
  const auto rounds = std::ssize(batch.folds);
  if (batch.first >= batch.end || batch.required > rounds || rounds == 0 ||
      std::ssize(batch.codes) != rounds * study.rows.count || std::ranges::min(batch.folds) < 1)
    throw std::invalid_argument("a batch needs splits, and a code for each row of each round");
  return Runner(study, batch, runtime).run();
}

}  // namespace leapwise
