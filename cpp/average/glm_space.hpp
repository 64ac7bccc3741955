// The space of logistic or Poisson models. Every weight comes from a fit of the true likelihood.
//
// A guide spares most fits. It is the least-squares problem whose RSS is the deviance to second
// order about a likely model. It orders the terms, starts each fit and proposes the chains' moves.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "average/least_squares.hpp"
#include "average/sums.hpp"
#include "glm/estimate.hpp"

namespace leapwise {

struct Guide {
  Problem problem;
  std::span<const double> mean, scale;  // of its triangle's columns
  Weighing weighing;
};

// A model with all that the sums take from it.
struct GlmModel {
  Contender fit;
  double log_weight = -infinity;  // which it stays if the model has an idle term or a wrong size
  // Its entries of the vector u of sums.hpp, for columns of length 1, with their places and their
  // covariance. A coefficient that has no finite estimate is listed in `separated` instead.
  std::vector<int> places, separated;
  std::vector<double> u, covariance;
  std::int64_t fit_work = 0, whole_work = 0;  // the second is 0 if it has only its fit and weight

  // Adds its coefficients.
  void add_to(Sums& sums, double weight) const;
};

class GlmSpace : public ModelSpace {
 public:
  // The arrays of both problems must outlive it. The likelier of `start` and the guide's own seed
  // is the seed.
  GlmSpace(const glm::Problem& given, Weighing tables, const Guide& approximation, int kept,
           Runtime& runtime, const std::optional<Subset>& start);

  const glm::Sample sample;
  const LeastSquaresSpace guide;

  // Fits models, or recalls those that any thread has fitted. Each thread needs its own.
  class Fits {
   public:
    // It spends the same work on a model either way, so counts of work never depend on timing.
    Fits(const GlmSpace& space, glm::Spend spend);
    Fits(const Fits&) = delete;

    // The subset must obey the rules. Only a model whose log weight is above `floor` is sure to
    // have its u and covariance. One that has no weight is fitted only if `for_bound`.
    std::shared_ptr<const GlmModel> operator()(const Subset& subset, double floor = -infinity,
                                               bool for_bound = false);
    Fitter& ranks() { return newton_.ranks; }

   private:
    std::vector<double> start_for(const Fit& least_squares);
    void describe(GlmModel& model);

    const GlmSpace& space_;
    const glm::Spend spend_;
    std::int64_t work_ = 0;
    glm::Newton newton_;
    Fitter guide_fitter_;
  };

  // These models, fitted and the likeliest first.
  glm::Result rank(const std::vector<WeighedModel>& models) const;
  // About the work of fitting a model of this size.
  double fit_work(int size) const;

  std::vector<int> order_terms(Runtime& runtime) const override;
  double work_of_all(std::span<const int> order) const override;
  std::optional<SumOutcome> sum(const std::vector<int>& order, const Pass& pass,
                                const SumTask& task, double deadline,
                                Runtime& runtime) const override;
  ChainMaker chain_maker(Random random, double deadline, Runtime& runtime) const override;

 private:
  std::shared_ptr<const GlmModel> recall(const Subset& subset) const;
  void remember(std::shared_ptr<const GlmModel> model) const;

  const std::span<const double> guide_mean_, guide_scale_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::uint64_t, std::shared_ptr<const GlmModel>> remembered_;
  mutable std::size_t bytes_ = 0;
};

}  // namespace leapwise
