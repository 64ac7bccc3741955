// The space of least-squares models, and what both ways of averaging learn of it beforehand.
#pragma once

#include "average/gram_rows.hpp"
#include "average/space.hpp"

namespace leapwise {

// The work of a model that is summed among the subsets of free columns, and of one on its own.
inline constexpr int work_in_bulk = 2, work_alone = 1500;

class LeastSquaresSpace : public ModelSpace {
 public:
  // `start` is a model that is known to be likely, if there is one.
  LeastSquaresSpace(const Problem& given, Weighing tables, int kept, Runtime& runtime,
                    const std::optional<Subset>& start = {});

  mutable GramRows gram;  // for the chains

  // Whether every term is one column that is not centred, with no rule but being forced in.
  bool is_plain() const { return !terms.has_groups() && !terms.has_rules() && centred_.empty(); }

  using ModelSpace::log_weight;
  double log_weight(const Fit& fit) const {
    return log_weight(fit.size(), int(fit.terms.size()), fit.rss);
  }

  // Slopes are summed as their distances from these, so that a variance which is tiny beside its
  // slope keeps its digits. All are 0 but those of `centred()`.
  const std::vector<double>& centre() const { return centre_; }
  const std::vector<int>& centred() const { return centred_; }

  // These models, fitted afresh and the likeliest first.
  Selection rank(const std::vector<WeighedModel>& models, Target target) const;
  // The terms in the order of how much they explain: on the forward path, or `with_care` on the
  // backward one where that is cheap.
  std::vector<int> strongest_first(bool with_care, Runtime& runtime) const;
  std::unique_ptr<Chain> make_chain(Random random, Runtime& runtime) const;

  std::vector<int> order_terms(Runtime& runtime) const override;
  double work_of_all(std::span<const int> order) const override;
  std::optional<SumOutcome> sum(const std::vector<int>& order, const Pass& pass,
                                const SumTask& task, double deadline,
                                Runtime& runtime) const override;
  ChainMaker chain_maker(Random random, double deadline, Runtime& runtime) const override;

 private:
  void find_seed(const std::optional<Subset>& start, Runtime& runtime);
  void find_centre(Target target);
  bool is_awkward(int t) const;

  std::vector<int> precedence_;  // for each term, the higher, the sooner it enters the forward path
  std::vector<double> centre_;
  std::vector<int> centred_;
};

LEAPWISE_KERNEL(std::optional<SumOutcome> sum_task(const LeastSquaresSpace& space,
                                                   const std::vector<int>& order, const Pass& pass,
                                                   const SumTask& task, double deadline,
                                                   Runtime& runtime))
LEAPWISE_KERNEL(std::unique_ptr<Chain> swept_chain(const LeastSquaresSpace& space, Random random,
                                                   Runtime& runtime))

}  // namespace leapwise
