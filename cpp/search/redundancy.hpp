// What is known beforehand about terms whose columns depend on each other.
#pragma once

#include <vector>

#include "model/terms.hpp"

namespace leapwise {

struct Redundancy {
  // A circuit is a set of single columns, named in no rule, of which any one depends on the rest.
  // A model with the last of them and all but one of the others ties with the model that swaps the
  // two, and loses that tie, so the search need not visit it.
  std::vector<Subset> circuits;
  // For each term, the least that it adds to the rank of any model.
  std::vector<int> least_width;

  // For terms whose columns are all independent.
  static Redundancy none(const Terms& terms) {
    Redundancy result;
    result.least_width.reserve(terms.count());
    for (int t = 0; t < terms.count(); ++t) result.least_width.push_back(terms.width(t));
    return result;
  }
};

}  // namespace leapwise
