// An oracle for the exact search that shares no code with it: the tree of dropped columns of Gatu
// and Kontoghiorghes, in extended precision. It lists the subsets that beat given bounds.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

namespace {

using Real = long double;
constexpr int most_columns = 40;

// The triangle of some columns, and last the response. Its leading columns are models.
struct Node {
  int count;
  int column[most_columns];
  Real r[most_columns + 1][most_columns + 1];  // by row

  void rotate(int row, int from) {
    const Real a = r[row][from], b = r[row + 1][from], length = std::sqrt(a * a + b * b);
    if (b == 0) return;
    const Real cosine = a / length, sine = b / length;
    for (int j = from; j <= count; ++j) {
      const Real upper = r[row][j], lower = r[row + 1][j];
      r[row][j] = cosine * upper + sine * lower;
      r[row + 1][j] = cosine * lower - sine * upper;
    }
  }
  // Exchanges columns j and j + 1.
  void exchange(int j) {
    std::swap(column[j], column[j + 1]);
    r[j + 1][j] = 0;
    for (int i = 0; i <= j + 1; ++i) std::swap(r[i][j], r[i][j + 1]);
    rotate(j, j);
  }
  void drop(int j) {
    for (; j + 1 < count; ++j) exchange(j);
    for (int i = 0; i < count - 1; ++i) r[i][count - 1] = r[i][count];
    r[count - 1][count - 1] = std::hypot(r[count - 1][count], r[count][count]);
    --count;
  }
  Real rss(int size) const {
    Real total = 0;
    for (int i = size; i <= count; ++i) total += r[i][count] * r[i][count];
    return total;
  }
};

struct Tree {
  const double* bounds;  // by size
  double dependent;      // a model with a shorter pivot is not listed
  std::uint64_t* found;
  int room, count = 0;
  std::int64_t nodes_left;

  // Puts the columns from `fixed` on in order of falling cost of dropping them.
  static void reorder(Node& node, int fixed) {
    Real cost[most_columns];
    for (int j = fixed; j < node.count; ++j) {
      Node trial = node;
      trial.drop(j);
      cost[j] = trial.rss(trial.count);
    }
    for (int j = fixed + 1; j < node.count; ++j)
      for (int k = j; k > fixed && cost[k - 1] < cost[k]; --k) {
        std::swap(cost[k - 1], cost[k]);
        node.exchange(k - 1);
      }
  }

  // Covers every model that holds the first `fixed` columns and at least one more.
  void visit(Node& node, int fixed, int depth) {
    if (--nodes_left < 0 || count == room) return;
    if (depth < 3) reorder(node, fixed);
    int independent = fixed;
    while (independent < node.count && std::abs(node.r[independent][independent]) > dependent)
      ++independent;
    for (int size = fixed + 1; size <= independent && count < room; ++size)
      if (node.rss(size) < bounds[size])
        found[count++] = std::accumulate(node.column, node.column + size, std::uint64_t{0},
                                         [](std::uint64_t set, int j) { return set | 1ull << j; });
    const Real least = node.rss(node.count);
    for (int j = fixed; j <= independent && j + 1 < node.count; ++j) {
      if (least >= *std::max_element(bounds + j + 1, bounds + node.count)) continue;
      Node child = node;
      child.drop(j);
      visit(child, j, depth + 1);
    }
  }
};

}  // namespace

// `z` holds the rows of [X y], with columns of length 1. Writes each subset as a bit mask and
// returns their number, or -1 if the nodes ran out.
extern "C" int subsets_below(const Real* z, int rows, int p, const double* bounds, double dependent,
                             std::uint64_t* found, int room, std::int64_t nodes) {
  Node root{p, {}, {}};
  std::iota(root.column, root.column + p, 0);
  for (std::vector<Real> row; rows-- > 0; z += p + 1) {
    row.assign(z, z + p + 1);
    for (int j = 0; j <= p; ++j) {
      const Real a = root.r[j][j], b = row[j], length = std::sqrt(a * a + b * b);
      for (int k = j; k <= p && b != 0; ++k) {
        const Real upper = root.r[j][k];
        root.r[j][k] = (a * upper + b * row[k]) / length;
        row[k] = (a * row[k] - b * upper) / length;
      }
    }
  }
  Tree tree{bounds, dependent, found, room, 0, nodes};
  tree.visit(root, 0, 0);
  return tree.nodes_left < 0 ? -1 : tree.count;
}
