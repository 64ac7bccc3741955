#include "resample/search_splits.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "resample/test_error.hpp"

namespace leapwise {
namespace {

// The seconds that a search gets while any remain. More gives the first splits of a tight study
// results that mean something, and leaves the last with a forward path alone.
constexpr double least_share = 0.02;
// A search that needs fewer seconds is left to finish, as the pace of whole splits is the better
// guide. More would delay the refusal of a study that is too large.
constexpr double least_patience = 15;

class SplitSearcher {
 public:
  SplitSearcher(const StudyData& data, const TrainingSearch& how, const SplitRange& range,
                const Budget& budget, Runtime& runtime)
      : data_(data),
        how_(how),
        budget_(budget),
        progress_(runtime.progress),
        runtime_(runtime, runtime.threads),
        count_(range.end - range.first),
        workers_(static_cast<int>(std::min<std::int64_t>(runtime.threads, count_))),
        width_(how.max_size + 1),
        bytes_((data.terms.count() + 7) / 8),
        queue_(data, range, workers_, runtime.threads),
        unstarted_(count_ + range.later) {
    const std::size_t entries = count_ * width_;
    out_.mse.assign(entries, std::numeric_limits<double>::quiet_NaN());
    out_.train_mse = out_.se = out_.mse;
    out_.changed.resize(entries);
    out_.terms.resize(how.keep_terms ? entries * bytes_ : 0);
    out_.searched.resize(count_);
    out_.unproved.resize(count_);
    out_.searches.resize(how.keep_searches ? count_ : 0);
  }

  SplitScores run() {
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
        const auto split = queue_.take(worker, budget_.seconds_left(runtime_.seconds()) == 0);
        if (!split) break;
        Standardized& training =
            how_.keep_searches ? out_.searches[split->number].training : reused;
        const RowMoments* test =
            split->partition->training(split->fold, training, scratch, runtime_);
        search_and_score(*split, training, test, threads);
      }
    } catch (const Stopped&) {
      // The split is not marked as searched.
    }
    runtime_.lend_threads(threads);
  }

  void search_and_score(const PendingSplit& split, const Standardized& training,
                        const RowMoments* test, int threads) {
    const bool exact = how_.strategy == Strategy::exact;
    const Problem problem{training.triangle, data_.terms, how_.min_size, how_.max_size,
                          training.totals.n - data_.rows.intercept};
    Runtime own(runtime_, threads);
    ExactResult found;
    if (exact)
      found = search_exactly(problem, threads);
    else
      found.models = path_of(how_.strategy, problem, own);
    const ModelsBySize models(found.models, how_.strategy, problem, own);

    // An exact search that was stopped still has models worth scoring, but half a path has not.
    const bool stopped = runtime_.stopped();
    if (stopped && (!exact || found.models.empty())) return;
    Runtime unstoppable(1, runtime_.target);
    Runtime& runtime = stopped ? unstoppable : runtime_;
    record(split, training, test, models.fits(), runtime);
    out_.unproved[split.number] =
        exact && !(found.open_sizes.empty() && std::ranges::all_of(found.models, &Choice::proved));
    if (how_.keep_searches) {
      KeptSearch& kept = out_.searches[split.number];
      kept.distinct = split.partition->distinct_training_rows(split.fold, runtime);
      kept.found = std::move(found);
    }
    out_.searched[split.number] = true;
    ++progress_.done;
  }

  ExactResult search_exactly(Problem problem, int threads) {
    const double splits_each = static_cast<double>((unstarted_-- + workers_ - 1) / workers_);
    for (;; problem.min_size = 0) {  // as in path_of, a smaller model is better than none
      // Only the first searches stand for the rest; a slow one among many quick ones does not.
      const double now = runtime_.seconds(), stands_for = progress_.done ? 1 : splits_each;
      const Budget budget = budget_.share(now, splits_each, least_share)
                                .counted_from(now)
                                .share_patience(stands_for, least_patience);
      Runtime runtime(runtime_, threads);
      ExactResult found = best_subsets(problem, how_.gap, budget, runtime);
      if (found.seconds_needed > 0) {
        seconds_needed_ = found.seconds_needed * splits_each;
        runtime_.stop();
      }
      if (!found.models.empty() || problem.min_size == 0) return found;
    }
  }

  std::vector<TestError> test_errors(const PendingSplit& split, const Standardized& training,
                                     const RowMoments* test, std::vector<const Fit*> fits,
                                     Runtime& runtime) const {
    std::optional<CellWeights> cells;
    std::vector<Fit> replaced;
    for (const Fit*& fit : fits) {
      if (!may_leave_effects_open(*fit, data_)) continue;
      if (!cells) {
        cells.emplace(split.partition->training_cells(split.fold));
        replaced.reserve(fits.size());
      }
      throw_if_stopped(runtime);
      fit =
          &replaced.emplace_back(with_mean_effects(*fit, training, data_, *cells, runtime.target));
    }
    if (test && !how_.row_errors) return errors_from_moments(*test, training, fits);
    return errors_on_rows(data_.rows.only(split.partition->test(split.fold)), training, fits,
                          runtime);
  }

  void record(const PendingSplit& split, const Standardized& training, const RowMoments* test,
              const std::vector<const Fit*>& by_size, Runtime& runtime) {
    const std::size_t start = split.number * width_;
    std::vector<const Fit*> fits;  // each run of sizes with one model is scored once
    fits.reserve(width_);
    for (int size = 0; size < width_; ++size)
      if (by_size[size] && (fits.empty() || by_size[size]->terms != fits.back()->terms)) {
        fits.push_back(by_size[size]);
        out_.changed[start + size] = true;
      }
    const std::vector<TestError> errors = test_errors(split, training, test, fits, runtime);
    const double unit = training.scale.back() * training.scale.back() / training.totals.weight_sum;
    for (int size = 0, m = -1; size < width_; ++size) {
      const std::size_t at = start + size;
      m += out_.changed[at];
      if (!by_size[size]) continue;
      out_.mse[at] = errors[m].mse;
      out_.se[at] = errors[m].se;
      out_.train_mse[at] = unit * fits[m]->rss;
      if (how_.keep_terms)
        for (int t : fits[m]->terms) out_.terms[at * bytes_ + t / 8] |= 1 << t % 8;
    }
  }

  const StudyData& data_;
  const TrainingSearch& how_;
  const Budget budget_;
  Progress& progress_;
  Runtime runtime_;  // its clock starts with the range, and threads lent to it go with it
  const std::int64_t count_;
  const int workers_, width_, bytes_;
  SplitQueue queue_;
  SplitScores out_;
  std::atomic<std::int64_t> unstarted_;  // with the later splits
  std::atomic<double> seconds_needed_{0};
};

}  // namespace

SplitScores search_splits(const StudyData& data, const TrainingSearch& how, const SplitRange& range,
                          const Budget& budget, Runtime& runtime) {
  const auto partitions = std::ssize(range.folds);
  if (range.first >= range.end || range.required > partitions || partitions == 0 ||
      std::ssize(range.codes) != partitions * data.rows.count || std::ranges::min(range.folds) < 1)
    throw std::invalid_argument("a range needs splits, and a code for each row of each partition");
  return SplitSearcher(data, how, range, budget, runtime).run();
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
