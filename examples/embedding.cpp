// The core with no Python: the best model of each size, from rows in memory.
#include <cstdio>
#include <random>
#include <vector>

#include "exact/search.hpp"
#include "linalg/rows.hpp"

int main() {
  using namespace leapwise;
  constexpr int n = 100, p = 8;
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> x(n * p), y(n);
  for (double& value : x) value = normal(random);
  for (int i = 0; i < n; ++i) y[i] = 3 * x[i * p + 2] - 2 * x[i * p + 5] + normal(random);

  Runtime runtime(available_threads());
  const Rows rows{.x = {x.data(), p, p * sizeof(double), sizeof(double)},
                  .y = {y.data(), 1, sizeof(double), 0},
                  .count = n};
  Standardized data;
  triangle_of(rows, data, runtime);
  const Terms terms = Terms::singles(p);
  const ExactResult found = best_subsets({data.triangle, terms}, 0, Budget{}, runtime);

  // A fit is in the triangle's units, where every column has length 1.
  for (const Choice& choice : found.models) {
    const Fit& fit = choice.fit;
    std::printf("size %d, rss %.2f:", fit.size(), fit.rss * data.scale[p] * data.scale[p]);
    for (int k = 0; k < fit.size(); ++k) {
      const int j = fit.columns[k];
      std::printf(" %+.2f x%d", fit.coef[k] * data.scale[p] / data.scale[j], j);
    }
    std::puts("");
  }
  return found.models[2].fit.terms == Subset{2, 5} ? 0 : 1;
}
