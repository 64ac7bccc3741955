// The products among the residuals of each wide term's columns, which screen it without a trial.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "stepwise/frame.hpp"

namespace leapwise {

class TermProducts {
 public:
  // A direction, whose products with the columns are w, has come (+1) or is about to go (-1).
  void account_for(const double* w, double sign);
  // About what a term outside the model would take off the RSS, given the products of the columns
  // with the response's residual. Empty unless every one of its columns clearly adds to the rank.
  // The columns must outlive this object.
  std::optional<double> gain(int term, std::span<const int> columns, const double* products,
                             Frame& frame);

 private:
  struct Entry {
    std::span<const int> columns;
    std::size_t start;  // of its lower triangle, row by row
  };

  void watch(int term, std::span<const int> columns, Frame& frame);

  std::vector<Entry> entries_;
  std::vector<int> entry_of_;  // by term; -1 until it is asked about
  std::vector<double> values_, work_;
};

}  // namespace leapwise
