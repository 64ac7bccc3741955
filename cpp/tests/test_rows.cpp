// Rows to triangle against sums in long double, on every target.
#include <cmath>
#include <numeric>
#include <random>

#include "linalg/effects.hpp"
#include "linalg/products.hpp"
#include "linalg/row_moments.hpp"
#include "tests/check.hpp"

using namespace leapwise;

namespace {

std::mt19937_64 generator(1);

// [X y] in either order, with offsets, uneven scales and some zero weights.
struct Table {
  Table(int n, int p, bool by_row, bool weighted, bool intercept) : values(n * (p + 1)) {
    std::normal_distribution<double> normal;
    const std::ptrdiff_t down = by_row ? p + 1 : 1, across = by_row ? 1 : n;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= p; ++j)
        values[i * down + j * across] =
            std::ldexp(normal(generator), 60 * (j % 7) - 180) + (intercept && j == 3 ? 1e10 : 0);
      if (weighted) weights.push_back(i % 5 == 4 ? 0 : std::exp(normal(generator)));
    }
    rows = {{values.data(), p, 8 * down, 8 * across},
            {values.data() + p * across, 1, 8 * down, 0},
            n,
            weighted ? weights.data() : nullptr,
            nullptr,
            intercept};
  }

  std::vector<double> values, weights;
  Rows rows;
};

long double entry(const Rows& rows, std::int64_t row, int j) {
  return j < rows.x.columns ? rows.x.at(row, j) : rows.y.at(row, 0);
}

void check_describes(const Standardized& out, const Rows& rows) {
  const int width = rows.width();
  std::vector<std::vector<long double>> columns(width);
  for (int j = 0; j < width; ++j) {
    const long double origin = rows.intercept ? entry(rows, rows.row(0), j) : 0;
    long double shift = 0, weight = 0;
    for (int i = 0; i < rows.count; ++i) {
      weight += rows.weight(rows.row(i));
      if (rows.intercept)
        shift += rows.weight(rows.row(i)) * (entry(rows, rows.row(i), j) - origin);
    }
    CHECK(std::abs(out.totals.weight_sum / weight - 1) < 1e-14);
    CHECK(std::abs(out.mean[j].origin - origin + out.mean[j].shift - shift / weight) <
          1e-14 * out.scale[j]);
    for (int i = 0; i < rows.count; ++i)
      columns[j].push_back((entry(rows, rows.row(i), j) - origin - shift / weight) *
                           std::sqrt(rows.weight(rows.row(i))) / out.scale[j]);
  }
  const Triangle& t = out.triangle;
  for (int j = 0; j < width; ++j) {
    for (int i = t.height(j); i < t.rows; ++i) CHECK(t.column(j)[i] == 0);
    // Of many columns, each is checked against itself and a few that fall in different tiles.
    for (int k = j; k >= 0; k -= width < 200 ? 1 : 1 + generator() % width) {
      const double found = std::inner_product(t.column(j), t.column(j) + t.rows, t.column(k), 0.0L);
      const double expected =
          std::inner_product(columns[j].begin(), columns[j].end(), columns[k].begin(), 0.0L);
      CHECK(std::abs(found - expected) < 1e-14);
      CHECK(k < j || std::abs(found - 1) < 1e-14);
    }
  }
}

void check_shapes(Runtime& runtime) {
  Standardized out;
  for (int p : {0, 1, 2, 3, 4, 7, 8, 9, 15, 23, 24, 25, 49, 70, 131})
    for (int n : {3, 17, 257, 530}) {
      const auto flags = generator();
      const Table table(n, p, flags & 1, flags & 2, flags & 4);
      triangle_of(table.rows, out, runtime);
      CHECK(out.triangle.rows == triangle_height(table.rows));
      check_describes(out, table.rows);
      if (n < 2 * p + 3) continue;
      CHECK(out.triangle.from_gram);
      CHECK(moments_of(table.rows, Route::careful, runtime).standardize(out, runtime));
      check_describes(out, table.rows);
    }
}

void check_folds(Route route, bool intercept, Runtime& runtime) {
  const Table table(400, 10, true, true, intercept);
  std::vector<std::int64_t> train(600), test(40);
  for (auto* list : {&train, &test})
    for (std::int64_t& row : *list) row = generator() % 400;

  RowMoments merged(11, intercept, route, runtime.target);
  const int cuts[] = {0, 0, 1, 9, 300, 600};
  for (int k = 0; k < 5; ++k) {
    const auto fold = std::span(train).subspan(cuts[k], cuts[k + 1] - cuts[k]);
    merged.merge(moments_of(table.rows.only(fold), route, runtime), runtime);
  }
  Standardized out;
  Rows rows = table.rows.only(train);
  CHECK(merged.standardize(out, runtime));
  check_describes(out, rows);

  const int columns[] = {0, 3, 8};
  const double coef[] = {0.5, -2, 1};
  long double expected = 0;
  for (std::int64_t row : test) {
    const auto scaled = [&](int j) {
      return (entry(rows, row, j) - out.mean[j].origin - out.mean[j].shift) / out.scale[j];
    };
    long double error = scaled(10);
    for (int k = 0; k < 3; ++k) error -= coef[k] * scaled(columns[k]);
    expected += rows.weight(row) * error * error * out.scale[10] * out.scale[10];
  }
  const RowMoments held_out = moments_of(table.rows.only(test), route, runtime);
  CHECK(std::abs(held_out.squared_error(out, columns, coef) / expected - 1) < 1e-13);

  const int some[] = {0, 2, 4, 10};
  rows.x.columns = 3;
  rows.x.column_stride *= 2;
  rows.intercept = false;
  CHECK(merged.select(some, runtime).uncentered(runtime).standardize(out, runtime));
  check_describes(out, rows);
}

void check_dependencies(Runtime& runtime) {
  Table table(300, 40, false, true, true);
  for (int j = 5; j < 40; ++j) std::copy_n(&table.values[300], 300, &table.values[300 * j]);
  Standardized out;
  CHECK(!moments_of(table.rows, Route::quick, runtime).standardize(out, runtime));
  triangle_of(table.rows, out, runtime);
  check_describes(out, table.rows);
  for (int j = 5; j < 40; ++j) CHECK(out.triangle.column(j)[j] < 1e-14);
}

bool are_identical(const Standardized& a, const Standardized& b) {
  return a.storage == b.storage && a.scale == b.scale && a.noise == b.noise;
}

// Shapes that are cut into tiles, and shared among threads.
void check_many_columns(Target target) {
  Runtime one(1, target), three(3, target);
  for (const auto& [n, p] :
       {std::pair{1000, 452}, {1100, 703}, {300, 8000}, {3700, 452}, {6600, 405}}) {
    const Note note("p", p);
    const auto flags = generator();
    Table table(n, p, flags & 1, flags & 2, flags & 4);
    // These columns change their units in a later block.
    const auto at = [&](int i, int j) -> double& {
      return table.values[flags & 1 ? i * (p + 1) + j : j * n + i];
    };
    for (int i = 0; i < 2 * n / 3; ++i) {
      at(i, 100) = 0;
      at(i, 401) *= 1e-60;
    }
    Standardized alone, shared;
    triangle_of(table.rows, alone, one);
    triangle_of(table.rows, shared, three);
    CHECK(alone.triangle.from_gram == (n > p));
    if (!check::is_brief) check_describes(alone, table.rows);
    CHECK(are_identical(alone, shared));
    if (n == 1000) {
      CHECK(moments_of(table.rows, Route::careful, one).standardize(alone, one));
      CHECK(moments_of(table.rows, Route::careful, three).standardize(shared, three));
      check_describes(alone, table.rows);
      CHECK(are_identical(alone, shared));
    }

    at(0, 390) = at(0, 200) = at(0, p) = NAN;
    int column = -1;
    try {
      triangle_of(table.rows, shared, three);
    } catch (const NotFinite& error) {
      column = error.column;
    }
    CHECK(column == 200);
    CHECK(!three.stopped());
  }
}

// The inverse of I - c v v', for v of length 1, is I + c / (1 - c) v v'. With v large in one early
// entry and small in the rest, no pivot shows how large that entry of the inverse is.
void check_inflation(Runtime& runtime) {
  constexpr double limit = 1e6;
  for (const auto& [width, large] : {std::pair{60, 9}, {250, 130}, {701, 2}, {701, 500}}) {
    const Note note("width", width);
    const int stride = padded(width);
    std::vector<double> v(width, std::sqrt(0.5 / (width - 2))), d(stride), r(width * width);
    v[large] = std::sqrt(0.5);
    std::fill_n(d.begin(), width, 1.0);
    v[1] = d[1] = 0;  // a constant column
    for (double inflation : {10.0, 0.99 * limit, 1.01 * limit}) {
      const double c = 1 / (1 + 0.5 / (inflation - 1));
      std::vector<double> products(stride * stride);
      for (int i = 0; i < width; ++i)
        for (int j = i; j < width; ++j) products[i * stride + j] = (i == j) - c * v[i] * v[j];
      CHECK(LEAPWISE_DISPATCH(runtime.target, cholesky)(products.data(), stride, width, d.data(),
                                                        limit, r.data(),
                                                        runtime) == (inflation < limit));
    }
  }
}

// A stop in the middle of a loop ends the job, with no thread left waiting.
void check_crew() {
  Runtime runtime(4);
  std::vector<int> visits(50);
  bool stopped = false;
  try {
    Crew::run(4, runtime, [&](Crew& crew) {
      for (int round = 0;; ++round)
        crew.each(50, [&](int task, int member) {
          CHECK(member < crew.size());
          CHECK(visits[task]++ == round);
          if (round == 200 && task == 20) runtime.stop();
          throw_if_stopped(runtime);
        });
    });
  } catch (const Stopped&) {
    stopped = true;
  }
  CHECK(stopped);
  CHECK(visits[20] == 201);
}

// diag(d) - v v' is positive definite just where the sum of v² / d is below 1.
void check_definiteness(Runtime& runtime) {
  std::uniform_real_distribution<double> uniform(0.5, 2);
  for (int width : {1, 2, 3, 8, 9, 25, 31, 33, 100, 701}) {
    const int stride = padded(width) + 8;
    std::vector<double> v(width), d(width), diagonal(width), products(width * stride, 1e300);
    double total = 0;
    for (int i = 0; i < width; ++i) {
      v[i] = uniform(generator) * (i % 3 ? 1 : -1);
      d[i] = uniform(generator);
      total += v[i] * v[i] / d[i];
    }
    for (int i = 0; i < width; ++i)
      for (int j = 0; j < width; ++j) products[i * stride + j] = i == j ? NAN : -v[i] * v[j];
    for (double margin : {1 + 1e-9, 1 - 1e-9, 0.3, double(NAN)}) {
      for (int i = 0; i < width; ++i) diagonal[i] = d[i] * total * margin - v[i] * v[i];
      CHECK(LEAPWISE_DISPATCH(runtime.target, is_positive_definite)(
                products.data(), stride, width, diagonal.data(), runtime) == (margin > 1));
    }
  }
}

void check_errors(Target target) {
  Table table(5000, 9, true, false, true);
  Runtime runtime(2, target);
  Standardized out;
  table.values[10 * 4321 + 7] = NAN;
  int column = -1;
  try {
    triangle_of(table.rows, out, runtime);
  } catch (const NotFinite& error) {
    column = error.column;
  }
  CHECK(column == 7);

  bool stopped = false;
  runtime.stop();
  try {
    triangle_of(table.rows, out, runtime);
  } catch (const Stopped&) {
    stopped = true;
  }
  CHECK(stopped);
}

// Enough entries for threads to share the columns, whose number is no multiple of eight.
void check_effects() {
  const int n = 24001, p = 10, width = p + 1, first_levels = 50, count = first_levels + 3;
  const Table table(n, p, true, true, true);
  std::vector<std::int32_t> codes(2 * n);
  for (int i = 0; i < n; ++i)
    codes[i] = generator() % first_levels, codes[n + i] = first_levels + generator() % 3;
  std::vector<double> effects(count * width), centres(width), left(n * width), sums(count * width),
      squares(width);
  const auto entry = [&](int i, int j) { return table.values[i * width + j]; };
  for (int at = 0; at < count * width; ++at) effects[at] = entry(at, at % width);
  for (int j = 0; j < width; ++j) centres[j] = entry(0, j);
  Runtime several(3);
  subtract_effects(
      table.rows, {codes, count},
      {effects.data(), centres.data(), left.data(), &left[p * n], sums.data(), squares.data()},
      several);
  for (int j = 0; j < width; ++j) {
    const Note note("column", j);
    std::vector<long double> by_level(count);
    long double of_squares = 0;
    for (int i = 0; i < n; ++i) {
      const int a = codes[i], b = codes[n + i];
      const double rest = entry(i, j) - effects[a * width + j] - effects[b * width + j];
      CHECK(left[j * n + i] == rest);
      const long double weighted = table.weights[i] * (rest - centres[j]);
      by_level[a] += weighted, by_level[b] += weighted;
      of_squares += weighted * (rest - centres[j]);
    }
    CHECK(std::abs(squares[j] - of_squares) <= 1e-12 * of_squares);
    for (int level = 0; level < count; ++level)
      CHECK(std::abs(sums[level * width + j] - by_level[level]) <=
            1e-12 * std::sqrt(n * of_squares));
  }
}

}  // namespace

int main() {
  check_crew();
  check_effects();
  for (Target target : supported_targets()) {
    const Note note("target", name_of(target));
    Runtime runtime(1, target);
    check_shapes(runtime);
    for (Route route : {Route::quick, Route::careful})
      for (bool intercept : {true, false}) check_folds(route, intercept, runtime);
    check_dependencies(runtime);
    check_many_columns(target);
    Runtime several(3, target);
    for (Runtime* each : {&runtime, &several}) {
      check_inflation(*each);
      check_definiteness(*each);
    }
    check_errors(target);
  }
}
