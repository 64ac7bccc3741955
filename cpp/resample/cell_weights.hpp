// How much of each cell some rows hold, by factor term. See study_data.hpp for the cells.
#pragma once

#include <cstdint>
#include <vector>

#include "resample/study_data.hpp"

namespace leapwise {

class CellWeights {
 public:
  CellWeights(const StudyData& data, RowList rows);

  void remove(RowList rows) { add(rows, -1); }
  std::vector<double> shares(int factor) const;  // exactly 0 for an empty cell
  bool lacks_a_cell() const;

 private:
  struct Cell {
    std::int64_t rows = 0;
    double weight = 0;
  };

  void add(RowList rows, int sign);

  const StudyData& data_;
  std::vector<std::vector<Cell>> cells_;
};

}  // namespace leapwise
