// The rows of a study, with their terms and the cells of their factors.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "linalg/rows.hpp"
#include "model/terms.hpp"

namespace leapwise {

// A factor, or an interaction with factors. A cell is one combination of their levels, numbered
// with the first factor varying fastest.
struct FactorTerm {
  int term = 0;
  std::vector<int> levels;  // how many each factor has
  int numeric = 0;          // how many other variables it multiplies
  // For each numeric column that it multiplies (a spline has several; with none, there is still one
  // entry) and each cell: the cell's column, or p + k for the k-th of the layout's `references`.
  std::vector<std::vector<int>> columns;

  int order() const { return static_cast<int>(levels.size()) + numeric; }
};

// Pairs of a column and a multiple, to be added up.
using Combination = std::vector<std::pair<int, double>>;

struct FactorLayout {
  std::vector<FactorTerm> terms;
  // A cell with a reference level has no column. Up to a constant, the one that it would have is
  // this combination of the others. That is empty where excluded dummies leave no way to say it.
  std::vector<Combination> references;
  bool split = false;  // whether each dummy is a term of its own, so that `term` means nothing
};

struct StudyData {
  Rows rows;
  const Terms& terms;
  const FactorLayout& factors;
  std::span<const std::int32_t> cells = {};  // factor terms by rows

  int cell(std::size_t factor, std::int64_t row) const { return cells[factor * rows.count + row]; }
};

using RowList = std::span<const std::int64_t>;

}  // namespace leapwise
