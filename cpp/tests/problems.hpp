// Seeded problems for the tests of the searches.
#pragma once

#include <cmath>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "linalg/triangle.hpp"
#include "model/terms.hpp"

namespace leapwise {

struct Data {
  std::vector<double> values;
  Triangle triangle;
};

// Neighbouring columns differ by `spread`. Every `dependent`-th is the sum of the two before it.
inline Data make_data(std::mt19937& random, int rows, int p, bool upper, double spread,
                      int dependent) {
  std::normal_distribution<double> normal;
  Data data{std::vector<double>(std::size_t(rows) * (p + 1)), {}};
  data.triangle = {data.values.data(), rows, p, rows, upper};
  for (int j = 0; j <= p; ++j) {
    double* x = &data.values[std::size_t(j) * rows];
    const bool is_sum = dependent && j < p && j >= 2 && j % dependent == 0;
    for (int i = 0; i < data.triangle.height(j); ++i)
      x[i] = j == 0 || j == p ? normal(random)
                              : x[i - rows] + (is_sum ? x[i - 2 * rows] : spread * normal(random));
    const double length = std::sqrt(std::inner_product(x, x + rows, x, 0.0));
    for (int i = 0; i < rows; ++i) x[i] /= length;
  }
  return data;
}

inline Terms make_terms(std::mt19937& random, int p, bool groups, bool rules,
                        int max_terms = Terms::unlimited) {
  std::vector<int> of_column{0};
  int count = 1;
  while (std::ssize(of_column) < p)
    of_column.push_back(groups && random() % 3 == 0 ? int(random() % count) : count++);
  if (!rules) return Terms(of_column, {}, {}, {}, max_terms);
  const auto any = [&] { return int(random() % count); };
  const int a = any(), b = any();
  std::vector<std::pair<int, int>> needs{{any(), any()}, {any(), any()}, {a, b}};
  if (random() % 2) needs.emplace_back(b, a);
  return Terms(of_column, random() % 2 ? Subset{any()} : Subset{}, needs,
               random() % 2 ? std::vector<Subset>{{any(), any(), any()}} : std::vector<Subset>{},
               max_terms);
}

}  // namespace leapwise
