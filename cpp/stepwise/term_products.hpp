// Estimates what a term of several columns would take off the RSS, without a trial fit. For that it
// maintains the products among the residuals of the term's columns.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "stepwise/model_span.hpp"

namespace leapwise {

class TermProducts {
 public:
  // A direction, whose products with the columns are w, has come (+1) or is about to go (-1).
  void account_for(const double* w, double sign);
  // About what a term outside the model would take off the RSS, given the products of the columns
  // with the response's residual. Empty unless every one of its columns clearly adds to the rank.
  // The columns must outlive this object.
  std::optional<double> gain(int term, std::span<const int> columns, const double* products,
                             ModelSpan& span);

 private:
  struct Entry {
    std::span<const int> columns;
    std::size_t start;  // of its lower triangle, row by row
  };

  void watch(int term, std::span<const int> columns, ModelSpan& span);

  std::vector<Entry> entries_;
  std::vector<int> entry_of_;  // by term; -1 until it is asked about
  std::vector<double> values_, work_;
};

}  // namespace leapwise
