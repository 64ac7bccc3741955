// The models that an average runs over, and how they are summed and sampled. There is one kind of
// space for least squares and one for a likelihood, and the rest of this folder serves both.
//
// The models are those that a search could list: those that obey the rules, have a size in range,
// and have no idle term.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "average/weighing.hpp"
#include "model/selection.hpp"
#include "runtime/budget.hpp"
#include "runtime/random.hpp"
#include "runtime/runtime.hpp"
#include "search/standings.hpp"

namespace leapwise {

class Chain;
struct Pass;
struct SumOutcome;
struct SumTask;

struct WeighedModel {
  double log_weight = -infinity;
  Subset terms;
};

class ModelSpace {
 public:
  virtual ~ModelSpace() = default;

  const Problem problem;
  const Triangle& triangle = problem.triangle;
  const Terms& terms = problem.terms;
  const Weighing weighing;
  const int n_best;
  // With a likelihood, the linear predictor at the columns' means is averaged too. It is called the
  // level, and is one more coefficient after those of the columns.
  const bool has_likelihood;
  int coefficients() const { return triangle.p + has_likelihood; }

  // Whether the column, or some column of the term, may depend on others by the rank rule.
  bool may_depend(int column) const { return may_depend_[column]; }
  bool term_may_depend(int t) const { return term_may_depend_[t]; }
  // Whether every dependency is exact, and its columns are otherwise far from dependent.
  bool has_clear_dependencies() const { return has_clear_dependencies_; }

  // The log weight without the part of the loss. It is minus infinity for a size out of range, and
  // for too many terms.
  double offset(int size, int count) const {
    if (size < problem.min_size || size > problem.max_size || count > terms.max_terms())
      return -infinity;
    return weighing.by_size[size] + weighing.by_count[count];
  }
  // An exact fit is given the least RSS that is not one, so that its weight is finite.
  double loss(double rss) const { return std::max(rss, least_rss_) + weighing.shift; }
  double log_weight(int size, int count, double rss) const {
    return offset(size, count) + weighing.of_loss(loss(rss));
  }

  // A likely model, found quickly. Tight rules and sizes may leave none.
  const std::optional<WeighedModel>& seed() const { return seed_; }

  // The order in which an exact sum decides the terms.
  virtual std::vector<int> order_terms(Runtime& runtime) const = 0;
  // The work of a sum that skips nothing. It is an upper estimate, since it ignores the rules.
  virtual double work_of_all(std::span<const int> order) const = 0;
  // See walk.hpp. There is no outcome after a stop or past the deadline.
  virtual std::optional<SumOutcome> sum(const std::vector<int>& order, const Pass& pass,
                                        const SumTask& task, double deadline,
                                        Runtime& runtime) const = 0;
  // What makes the chains of one sample, on any thread. The space must have a seed.
  using ChainMaker = std::function<std::unique_ptr<Chain>(Random)>;
  virtual ChainMaker chain_maker(Random random, double deadline, Runtime& runtime) const = 0;

 protected:
  // The problem's terms and triangle must outlive it. Sums keep the `kept` likeliest models.
  ModelSpace(const Problem& given, Weighing tables, int kept, bool with_likelihood,
             Runtime& runtime);

  // How many subsets of these terms have each size, if no rule but being forced in holds. Where the
  // number of terms is the tighter limit, it stands for the size.
  std::vector<double> count_by_size(std::span<const int> some) const;
  // These models, the likeliest first by the losses that `fit` gives.
  std::vector<Standing> ranked(const std::vector<WeighedModel>& models,
                               const std::function<Contender(const Subset&)>& fit) const;

  std::optional<WeighedModel> seed_;

 private:
  void find_dependencies(Runtime& runtime);

  const double least_rss_;
  std::vector<std::uint8_t> may_depend_, term_may_depend_;
  bool has_clear_dependencies_ = false;
};

}  // namespace leapwise
