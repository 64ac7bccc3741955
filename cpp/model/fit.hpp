// Least squares for one subset, from the triangle. Every reported RSS and coefficient rests on it.
#pragma once

#include <vector>

#include "linalg/factor.hpp"
#include "linalg/triangle.hpp"
#include "model/terms.hpp"

namespace leapwise {

// In the triangle's units: the response has length 1.
struct Fit {
  Subset terms;
  std::vector<int> columns;  // of those terms, less any that depend on earlier ones
  std::vector<double> coef;  // one for each of `columns`
  double rss = 0;            // exactly 0 for an exact fit
  double error = 0;          // what rounding may have done to rss; fits that overlap are tied

  int size() const { return static_cast<int>(columns.size()); }
};

// What rounding may do to an RSS whose coefficients have the given sum of squares.
double rss_error(const Triangle& triangle, double rss, double coef_squares);

// Keeps its workspace between fits, so each thread needs its own.
class Fitter {
 public:
  Fitter(const Triangle& triangle, const Terms& terms, Target target);

  Fit fit(Subset subset);
  // True if a term could leave the model, with any that need it, at no loss of rank.
  // With `for_good`, only terms that nothing can need count: they are idle in any larger model too.
  bool has_idle_term(const Fit& fit, bool for_good = false);

 private:
  Triangle triangle_;
  const Terms& terms_;
  Factor factor_;
  std::vector<int> columns_;
};

}  // namespace leapwise
