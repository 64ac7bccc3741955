// Least squares for one subset, from the triangle. Every reported RSS and coefficient rests on it.
#pragma once

#include <vector>

#include "factor/factor.hpp"
#include "linalg/triangle.hpp"
#include "model/terms.hpp"

namespace leapwise {

// A change in an RSS is visible from this share of it on, which is about the digits that are
// printed.
inline constexpr double visible_share = 1e-6;

// In the triangle's units: the response has length 1.
struct Fit {
  Subset terms;
  std::vector<int> columns;  // of those terms, less any that depend on earlier ones
  std::vector<double> coef;  // one for each of `columns`
  double rss = 0;            // exactly 0 for an exact fit; with a ridge, the objective
  double error = 0;          // what rounding may have done to rss; fits that overlap are tied
  bool close_call = false;   // rounding could have changed the rank rule's verdict on a column

  int size() const { return static_cast<int>(columns.size()); }
  bool is_imprecise() const { return error > visible_share * rss; }
  // An RSS that no other computation of this fit is visibly below.
  double least_rss() const { return is_imprecise() ? std::max(rss - error, 0.0) : rss; }
};

// The triangle with this ridge on each term that is not forced. The terms must outlive it.
inline Triangle with_ridge(Triangle triangle, const Terms& terms, double ridge) {
  triangle.ridge = ridge;
  triangle.penalty_terms = terms.penalty_terms();
  return triangle;
}

// What rounding may do to an RSS whose coefficients have the given sum of squares.
double rss_error(const Triangle& triangle, double rss, double coef_squares);

// The exact-fit rule. An RSS up to exact_rss() is the noise of the response itself. One that
// may_be_exact() is also 0 if huge coefficients could have left it by rounding.
double exact_rss(const Triangle& triangle);
bool may_be_exact(const Triangle& triangle, double rss);
double zero_if_exact(const Triangle& triangle, double rss, double coef_squares = 0);

// What no subset can explain: the response's own row of a full triangle.
double least_possible_rss(const Triangle& triangle);

// The largest size that the limit on the number of terms leaves, or p where there is none. Where
// every term is one column that needs no other, that size says all that the limit does.
int largest_allowed_size(const Triangle& triangle, const Terms& terms, Target target);

// Keeps its workspace between fits, so each thread needs its own.
class Fitter {
 public:
  Fitter(const Triangle& triangle, const Terms& terms, Target target);

  Fit fit(Subset subset);
  // About how many entries that would read.
  double work(const Subset& subset) const;
  // True if a term could leave the model, with any that need it, at no loss of rank or visible loss
  // of fit. Such a term is called idle, and no search lists a model that has one. With `for_good`,
  // only terms that nothing can need count: they are idle in any larger model too.
  bool has_idle_term(const Fit& fit, bool for_good = false);

 private:
  void list_columns(const Subset& subset, std::vector<int>& columns) const;
  // Some of the columns without which the subset surely has a lower rank, in ascending order.
  std::vector<int> essential_columns(const Subset& subset);

  Triangle triangle_;
  const Terms& terms_;
  Factor factor_;
  std::vector<int> columns_;
};

}  // namespace leapwise
