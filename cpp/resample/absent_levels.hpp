// Predictions for test rows whose level, or cell of an interaction, the training rows lack.
//
// Take y ~ g, where g has the levels a, b and c, and the training rows have no c. Least squares
// then says nothing of c's effect, and the usual coefficient of 0 would treat c as the reference
// level, whichever that happens to be. Instead c gets the mean of the effects of a and b, weighted
// by their shares of the training weight. docs/resampling.md has a worked example.
//
// 1. Give every cell an effect, those with a reference level too, so that no level is special.
// 2. Many sets of effects now fit the training rows equally well. Take the one whose effects differ
//    least from their term's mean, interactions first. That leaves to a main effect whatever it can
//    explain, and gives the mean slope to a level that has too few rows to show its own.
// 3. Give an empty cell the mean of its term's effects, and an absent level the mean over the other
//    levels of its factor.
// 4. Move the effects of the reference cells back onto the columns, which changes no prediction.
//
// The columns are always those of the whole table. So a ridge penalises an interaction as it does
// on all the rows, even where the training rows lack a reference level.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/fit.hpp"
#include "resample/cell_weights.hpp"
#include "resample/study_data.hpp"

namespace leapwise {

// False where the fit's own coefficients are sure to follow the rule.
bool may_leave_effects_open(const Fit& fit, const StudyData& data);

// The rule for the models of one training set. They share most of their dependencies among
// columns, so each of those is worked out once.
class MeanEffects {
 public:
  // The training set and the data must outlive this.
  MeanEffects(const Standardized& training, double ridge, const StudyData& data,
              const CellWeights& weights, Target target);
  ~MeanEffects();

  // The same fit to the training rows, with the `columns` and `coef` that follow the rule.
  Fit applied_to(const Fit& fit);

  struct Effects;

 private:
  std::vector<Combination> dependencies(const Fit& fit);

  const Standardized& training_;
  const Triangle triangle_;
  const StudyData& data_;
  const bool lacks_a_cell_;
  std::vector<Effects> effects_;  // of every factor term
  // By column: the combinations of other columns that it has been found to equal.
  std::multimap<int, Combination> known_;
  Factor factor_;
};

// For fits other than least squares: applies step 3 to each dummy of a main effect, which is an
// effect of 1 on its own level. `x` holds these rows, one after another.
void give_mean_dummies(std::span<double> x, RowList rows, const StudyData& data,
                       const CellWeights& weights);

}  // namespace leapwise
