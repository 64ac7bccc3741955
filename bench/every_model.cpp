// Plain enumeration, for max_terms.py to compare with. Each model extends the Cholesky factor of
// the one that lacks its last term, so the terms should come widest first.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace {

struct Enumeration {
  const double* products;  // of the columns and then the response, all of length 1
  const int* starts;       // the first column of each term, and then p
  int p, terms;
  double* least_rss;  // by size
  std::vector<double> factor = std::vector<double>(std::size_t(p) * p);
  std::vector<double> inverse_pivots = std::vector<double>(p), z = std::vector<double>(p);
  std::vector<int> columns = std::vector<int>(p);
  std::int64_t models = 0;

  // Appends column j to a factor of this size, unless it depends on the columns there.
  void add(int j, int& size, double& rss) {
    const double* own = products + std::size_t(j) * (p + 1);
    double* row = &factor[std::size_t(size) * p];
    double squares = own[j], product = own[p];
    for (int i = 0; i < size; ++i) {
      double x = own[columns[i]];
      for (int k = 0; k < i; ++k) x -= row[k] * factor[std::size_t(i) * p + k];
      row[i] = x *= inverse_pivots[i];
      squares -= x * x;
      product -= x * z[i];
    }
    if (squares < 1e-10) return;
    inverse_pivots[size] = 1 / std::sqrt(squares);
    z[size] = product * inverse_pivots[size];
    rss -= z[size] * z[size];
    columns[size++] = j;
  }

  void visit(int next, int left, int size, double rss) {
    ++models;
    least_rss[size] = std::min(least_rss[size], rss);
    for (int t = next; t < terms && left > 0; ++t) {
      int larger = size;
      double lower = rss;
      for (int j = starts[t]; j < starts[t + 1]; ++j) add(j, larger, lower);
      if (larger > size) visit(t + 1, left - 1, larger, lower);
    }
  }
};

}  // namespace

// Returns the number of models.
extern "C" std::int64_t enumerate(const double* products, const int* starts, int terms,
                                  int max_terms, double* least_rss) {
  Enumeration all{products, starts, starts[terms], terms, least_rss};
  all.visit(0, max_terms, 0, 1);
  return all.models;
}
