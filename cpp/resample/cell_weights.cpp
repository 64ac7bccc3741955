#include "resample/cell_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace leapwise {

CellWeights::CellWeights(const StudyData& data, RowList rows) : data_(data) {
  for (const FactorTerm& factor : data.factors.terms) cells_.emplace_back(factor.columns[0].size());
  add(rows, 1);
}

void CellWeights::add(RowList rows, int sign) {
  for (std::size_t f = 0; f < cells_.size(); ++f)
    for (std::int64_t row : rows) {
      Cell& cell = cells_[f].at(data_.cell(f, row));
      cell.rows += sign;
      cell.weight += sign * data_.rows.weight(row);
    }
}

std::vector<double> CellWeights::shares(int factor) const {
  std::vector<double> result;
  for (const Cell& cell : cells_[factor]) result.push_back(cell.rows ? std::abs(cell.weight) : 0);
  const double total = std::accumulate(result.begin(), result.end(), 0.0);
  for (double& share : result) share /= total;
  return result;
}

bool CellWeights::lacks_a_cell() const {
  return std::ranges::any_of(
      cells_, [](const auto& cells) { return std::ranges::count(cells, 0, &Cell::rows) > 0; });
}

}  // namespace leapwise
