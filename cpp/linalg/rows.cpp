#include "linalg/rows.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <exception>
#include <numeric>

#include "linalg/block.hpp"
#include "linalg/products.hpp"
#include "linalg/row_moments.hpp"
#include "linalg/scaling.hpp"

namespace leapwise {
namespace {

// More parts would feed more threads, but each takes memory and a merge.
constexpr double most_parts = 64;

// Runs work(0) ... work(count - 1) on the runtime's threads. The error thrown is that of the first
// part that has one, whichever thread meets one first.
void run_parts(int count, Runtime& runtime, const std::function<void(int)>& work) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<int> next{0};
  runtime.parallel(std::min(count, runtime.threads), [&](int) {
    for (int i; (i = next++) < count;) try {
        work(i);
      } catch (...) {
        failures[i] = std::current_exception();
        next = count;
      }
  });
  for (const std::exception_ptr& failure : failures)
    if (failure) std::rethrow_exception(failure);
}

// A part must pay for starting a thread, and have so many rows that its moments are small beside
// them. The count depends on the shape alone.
int part_count(std::int64_t rows, int width) {
  constexpr double least_work = 5e7, least_rows_per_column = 4;
  constexpr int reading_cost = 64;  // of an entry, as so many products
  const double by_work = double(rows) * width * (width + reading_cost) / least_work;
  const double by_rows = rows / (least_rows_per_column * width);
  return static_cast<int>(
      std::bit_floor(unsigned(std::clamp(std::min(by_work, by_rows), 1., most_parts))));
}

Rows slice(Rows rows, std::int64_t from, std::int64_t to) {
  rows.count = to - from;
  if (rows.chosen) {
    rows.chosen += from;
    return rows;
  }
  for (Matrix* matrix : {&rows.x, &rows.y})
    matrix->data = static_cast<const char*>(matrix->data) + from * matrix->row_stride;
  if (rows.weights) rows.weights += from;
  if (rows.frequencies) rows.frequencies += from;
  return rows;
}

void standardize_wide(const Rows& rows, int height, Standardized& out, Runtime& runtime) {
  constexpr int at_once = 64;            // columns that are copied together, and stay in the cache
  constexpr double least_entries = 1e6;  // for a part to pay for starting a thread
  const int width = rows.width(), batches = (width + at_once - 1) / at_once;
  Block prototype(rows, height, std::min(at_once, width), runtime.target);
  prototype.advance();
  double* r = lay_out(out, prototype.totals(), rows.intercept, height, width);
  const int parts =
      static_cast<int>(std::clamp(double(height) * width / least_entries, 1., most_parts));
  run_parts(parts, runtime, [&](int part) {
    Block block = prototype;
    for (int batch = batches * part / parts; batch < batches * (part + 1) / parts; ++batch) {
      throw_if_stopped(runtime);
      const int first = batch * at_once, count = std::min(at_once, width - first);
      block.read(first, count, 0);
      for (int k = 0; k < count; ++k) {
        const Spread spread = block.measure(k);
        const double unit = unit_for(spread.reach * block.largest_root(), largest_unit);
        block.center(k, spread.mean, unit);
        const double* x = block.column(k);
        const double squares = std::transform_reduce(x, x + height, x, 0.0);
        const double factor = set_scale(out, first + k, spread.mean, squares, unit, rows.epsilons);
        double* column = r + std::size_t(first + k) * height;
        for (int i = 0; i < height; ++i) column[i] = x[i] * factor;
      }
    }
  });
}

}  // namespace

RowMoments moments_of(const Rows& rows, Route route, Runtime& runtime) {
  const int count = part_count(rows.count, rows.width());
  std::vector<RowMoments> parts;
  for (int i = 0; i < count; ++i)
    parts.emplace_back(rows.width(), rows.intercept, route, runtime.target);
  run_parts(count, runtime, [&](int i) {
    throw_if_stopped(runtime);
    parts[i].add(slice(rows, rows.count * i / count, rows.count * (i + 1) / count), runtime);
  });
  for (int i = 1; i < count; ++i) parts[0].merge(parts[i], runtime);
  return std::move(parts[0]);
}

int triangle_height(const Rows& rows) {
  int height = 0;
  for (std::int64_t i = 0; i < rows.count && height < rows.width(); ++i)
    height += rows.weight(rows.row(i)) > 0;
  return height;
}

void triangle_of(const Rows& rows, Standardized& out, Runtime& runtime) {
  const int height = triangle_height(rows);
  if (height == 0) throw std::invalid_argument("there are no rows of positive weight");
  if (height < rows.width()) return standardize_wide(rows, height, out, runtime);
  for (Route route : {Route::quick, Route::careful})
    if (moments_of(rows, route, runtime).standardize(out, runtime, rows.epsilons)) return;
}

// Tall data need the moments of each part, and the workspace of the factorisation.
double triangle_bytes(std::int64_t count, int width) {
  const double triangle = double(sizeof(double)) * std::min<double>(count, width) * width;
  if (count < width) return triangle;
  return triangle + (part_count(count, width) + 1) * row_moments_bytes(width);
}

std::vector<std::int64_t> distinct_rows(const Rows& rows, Runtime& runtime) {
  const Matrix& x = rows.x;
  const std::size_t enough = x.columns + 2;
  std::vector<std::int64_t> sorted;
  constexpr std::int64_t between_checks = 1'000'000;  // entries compared between looks at the clock
  std::int64_t compared = 0;
  with_type(x.type, [&]<class T>(T) {
    const auto order = [&](std::int64_t a, std::int64_t b) {
      int j = 0;
      while (j < x.columns && x.get<T>(a, j) == x.get<T>(b, j)) ++j;
      compared += j + 1;
      return j == x.columns ? 0 : x.get<T>(a, j) < x.get<T>(b, j) ? -1 : 1;
    };
    for (std::int64_t i = 0; i < rows.count && sorted.size() < enough; ++i) {
      const std::int64_t row = rows.row(i);
      if (!(rows.weight(row) > 0)) continue;
      std::size_t low = 0, high = sorted.size();
      int side = 1;
      while (low < high && side != 0) {
        const std::size_t middle = (low + high) / 2;
        side = order(row, sorted[middle]);
        side < 0 ? high = middle : low = middle + 1;
      }
      if (side != 0) sorted.insert(sorted.begin() + low, row);
      if (compared < between_checks) continue;
      compared = 0;
      throw_if_stopped(runtime);
    }
  });
  return sorted;
}

}  // namespace leapwise
