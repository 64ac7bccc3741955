// Predictions for levels that a training set lacks.
//
// An absent level gets the training-weighted mean of its factor's effects. Those effects may be
// undetermined themselves, as is the slope of a level with one row. So every level, the reference
// too, is given an effect, and of all the solutions we take the one whose effects differ least
// from their mean, interactions first. Nothing then depends on which level is the reference.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "linalg/rows.hpp"
#include "model/fit.hpp"

namespace leapwise {

// A sum of multiples of columns, up to a constant.
using Combination = std::vector<std::pair<int, double>>;

// A factor or an interaction with factors. A cell is one combination of their levels, numbered
// with the first factor varying fastest.
struct FactorTerm {
  int term = 0;             // -1 where its dummies are terms of their own, as then are all factors'
  std::vector<int> levels;  // how many each factor has
  int numeric = 0;          // how many other variables it multiplies
  std::span<const std::int32_t> cell_of_row;
  // For each numeric part (a spline has several) and each cell: the cell's own column or, for a
  // reference level, the combination of the term's and its margins' columns that equals it. That
  // is empty where excluded dummies leave none, and the cell's effect then stays zero.
  std::vector<std::vector<Combination>> columns;
  std::vector<bool> is_reference;  // by cell

  bool is_split() const { return term < 0; }
  int order() const { return static_cast<int>(levels.size()) + numeric; }
};

// How much of each cell some rows hold, by factor term.
class CellWeights {
 public:
  explicit CellWeights(std::span<const FactorTerm> factors);

  // A sign of -1 takes rows out again.
  void add(const Rows& rows, int sign = 1);
  std::vector<double> shares(int factor) const;  // exactly 0 for an absent cell
  bool lacks_a_cell() const;

 private:
  struct Cell {
    std::int64_t rows = 0;
    double weight = 0;
  };

  std::span<const FactorTerm> factors_;
  std::vector<std::vector<Cell>> cells_;
};

// False where the fit's coefficients will do as they are.
bool needs_settling(const Fit& fit, const Terms& terms, std::span<const FactorTerm> factors);

// The same fit on the training rows, with the coefficients chosen as above. It may have more
// `columns`.
Fit settled(const Fit& fit, const Standardized& training, const Terms& terms,
            std::span<const FactorTerm> factors, const CellWeights& weights, Target target);

}  // namespace leapwise
