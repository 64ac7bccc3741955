#include "linalg/row_moments.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/block.hpp"
#include "linalg/products.hpp"
#include "linalg/scaling.hpp"

namespace leapwise {
namespace {

// The quick route holds while no column of [X y] has a variance inflation factor above this. Its
// relative error in any RSS is then about this times the precision of a double. Where the careful
// route takes only microseconds, fewer digits are given up.
double inflation_limit(const RowMoments& s) {
  constexpr double small_work = 2e6, for_small_data = 1e3, for_large_data = 1e6;
  return double(s.totals.rows) * s.width * s.width < small_work ? for_small_data : for_large_data;
}

double* row_of(RowMoments& s, int i) { return s.matrix.data() + std::size_t(i) * s.stride; }
const double* row_of(const RowMoments& s, int i) {
  return s.matrix.data() + std::size_t(i) * s.stride;
}

// The unit of column j, at `most` or less, in which entries of this magnitude are safe to square.
double safe_unit(const RowMoments& s, int j, double magnitude, double most = largest_unit) {
  if (!std::isfinite(magnitude)) throw NotFinite(j);
  return unit_for(magnitude, std::min(most, s.unit[j]));
}

void set_unit(RowMoments& s, int j, double unit) {
  if (unit != s.unit[j] && s.totals.rows > 0) {
    const double ratio = unit / s.unit[j];
    for (int i = 0; i <= j; ++i) row_of(s, i)[j] *= ratio;
    if (s.route == Route::quick)
      for (int k = j; k < s.width; ++k) row_of(s, j)[k] *= ratio;
  }
  s.unit[j] = unit;
}

// Threads meet after each block, so each needs this many pairs of columns to make up for the wait.
int threads_to_add(const RowMoments& s, std::int64_t rows, const Runtime& runtime) {
  constexpr double pairs_per_thread = 1e5;
  const double pairs = double(s.width) * s.width;
  return threads_for(std::min(rows * pairs, pairs / pairs_per_thread * work_per_thread), runtime);
}

// The mean of two sets of rows, with these shares of the weight.
Mean pooled(const Mean& a, const Mean& b, double share_a, double share_b) {
  const double gap = b - a;
  return share_a >= share_b ? Mean{a.origin, a.shift + gap * share_b}
                            : Mean{b.origin, b.shift - gap * share_a};
}

void add_columns(RowMoments& s, const Columns& columns, Crew& crew) {
  const auto add = s.route == Route::quick ? LEAPWISE_DISPATCH(s.target, add_products)
                                           : LEAPWISE_DISPATCH(s.target, absorb);
  add(s.matrix.data(), s.stride, columns, crew);
}

// Adds `count` rows of entry(i, j), which are already centred and in the units of the moments.
template <class Entry>
void add_entries(RowMoments& s, int count, Runtime& runtime, Entry entry) {
  const int stride = block_stride(std::min(count, block_rows));
  Buffer<double> block(std::size_t(s.stride) * stride);
  Crew::run(threads_to_add(s, count, runtime), runtime, [&](Crew& crew) {
    for (int from = 0; from < count; from += block_rows) {
      const int held = std::min(block_rows, count - from);
      const Columns columns{block.data(), std::size_t(stride), padded(held), s.width};
      for (int j = 0; j < s.width; ++j) {
        for (int i = 0; i < held; ++i) columns[j][i] = entry(from + i, j);
        std::fill(columns[j] + held, columns[j] + columns.height, 0.0);
      }
      add_columns(s, columns, crew);
    }
  });
}

// Pooling two sets of rows adds (Wa Wb / W) gap gap' to their products. A block brings that term
// along if it is centred not on its own mean but √(Wa / W) of the way to the earlier rows' mean.
// `units` is room for one number for each column.
void add_block(RowMoments& s, Block& block, double* units, Crew& crew) {
  constexpr int at_once = 64;  // columns copied before they are centred, while still in the cache
  constexpr int strips_width = 448;  // from here on, rearranging a block pays for itself
  static_assert(block_rows <= most_strip_rows);
  const bool by_strips = s.route == Route::quick && s.width >= strips_width;
  const double all = s.totals.weight_sum + block.totals().weight_sum;
  const double earlier = s.totals.weight_sum / all, later = block.totals().weight_sum / all;
  const double pull = std::sqrt(earlier);
  const auto columns = [&](int first, int count) {
    return Columns{block.column(first), std::size_t(block.stride()), block.height(), count};
  };
  crew.each((s.width + at_once - 1) / at_once, [&](int batch, int) {
    const int first = batch * at_once, count = std::min(at_once, s.width - first);
    block.read(first, count, first);
    for (int j = first; j < first + count; ++j) {
      const Spread spread = block.measure(j);
      if (s.totals.rows == 0) s.mean[j] = spread.mean;
      const double lean = pull * (spread.mean - s.mean[j]);
      units[j] = safe_unit(s, j, (spread.reach + std::abs(lean)) * block.largest_root());
      block.center(j, {spread.mean.origin, spread.mean.shift - lean}, units[j]);
      s.mean[j] = pooled(s.mean[j], spread.mean, earlier, later);
    }
    if (by_strips) LEAPWISE_DISPATCH(s.target, to_strips)(columns(first, count));
  });
  for (int j = 0; j < s.width; ++j) set_unit(s, j, units[j]);
  if (by_strips) {
    LEAPWISE_DISPATCH(s.target, add_strip_products)
    (s.matrix.data(), s.stride, columns(0, s.width), s.totals.rows == 0, crew);
  } else {
    add_columns(s, columns(0, s.width), crew);
  }
  s.totals += block.totals();
}

// Writes columns [from, to) of the careful route's triangle, with length 1 and no negative entry on
// the diagonal.
void write_columns(const RowMoments& s, int from, int to, Standardized& out, double* r,
                   const double* epsilons) {
  for (int i = 0; i < to; ++i) {
    const double* row = row_of(s, i);
    const double sign = row[i] < 0 ? -1 : 1;
    for (int j = std::max(i, from); j < to; ++j) r[std::size_t(j) * s.width + i] = sign * row[j];
  }
  for (int j = from; j < to; ++j) {
    double* column = r + std::size_t(j) * s.width;
    double squares = 0;
    for (int i = 0; i <= j; ++i) squares += column[i] * column[i];
    const double factor = set_scale(out, j, s.mean[j], squares, s.unit[j], epsilons);
    for (int i = 0; i <= j; ++i) column[i] *= factor;
    std::fill(column + j + 1, column + s.width, 0.0);
  }
}

}  // namespace

RowMoments::RowMoments(int columns, bool centred, Route how, Target simd)
    : width(columns),
      stride(padded(columns)),
      intercept(centred),
      route(how),
      target(simd),
      mean(width),
      unit(width, largest_unit),
      matrix(std::size_t(stride) * stride) {}

double row_moments_bytes(int width) {
  return double(sizeof(double)) * padded(width) * padded(width);
}

void RowMoments::clear() {
  totals = {};
  mean.assign(width, Mean{});
  unit.assign(width, largest_unit);
  std::ranges::fill(matrix, 0.0);
}

void RowMoments::add(const Rows& rows, Runtime& runtime) {
  Zeros room;
  add(rows, runtime, room);
}

void RowMoments::add(const Rows& rows, Runtime& runtime, Zeros& room) {
  if (rows.count == 0) return;
  const std::int64_t blocks = (rows.count + block_rows - 1) / block_rows;
  Block block(rows, padded(static_cast<int>((rows.count + blocks - 1) / blocks)), width, target,
              room);
  std::vector<double> units(width);
  constexpr int blocks_between_checks = 16;
  Crew::run(threads_to_add(*this, rows.count, runtime), runtime, [&](Crew& crew) {
    for (int done = 1; block.advance(); ++done) {
      if (done % blocks_between_checks == 0 || width > long_width) throw_if_stopped(runtime);
      add_block(*this, block, units.data(), crew);
    }
  });
}

void RowMoments::merge(const RowMoments& other, Runtime& runtime) {
  if (other.totals.rows == 0) return;
  if (totals.rows == 0) {
    *this = other;
    return;
  }
  const double all = totals.weight_sum + other.totals.weight_sum;
  const double own = totals.weight_sum / all, others = other.totals.weight_sum / all;
  const double root = std::sqrt(own * other.totals.weight_sum);
  std::vector<double> work(2 * stride);
  double *ratio = work.data(), *between = ratio + stride;
  for (int j = 0; j < width; ++j) {
    const double gap = root * (other.mean[j] - mean[j]);
    set_unit(*this, j, safe_unit(*this, j, std::abs(gap), other.unit[j]));
    ratio[j] = unit[j] / other.unit[j];
    between[j] = gap * unit[j];
    mean[j] = pooled(mean[j], other.mean[j], own, others);
  }
  if (route == Route::quick) {
    LEAPWISE_DISPATCH(target, add_scaled)
    (matrix.data(), other.matrix.data(), stride, width, ratio, between);
  } else {
    add_entries(*this, width + 1, runtime, [&](int i, int j) {
      return i == 0 ? between[j] : row_of(other, i - 1)[j] * ratio[j];
    });
  }
  totals += other.totals;
}

bool RowMoments::standardize(Standardized& out, Runtime& runtime, const double* epsilons) const {
  double* r = lay_out(out, totals, intercept, width, width);
  if (route == Route::quick) {
    std::vector<double> factor(stride);
    for (int j = 0; j < width; ++j)
      factor[j] = set_scale(out, j, mean[j], row_of(*this, j)[j], unit[j], epsilons);
    out.triangle.from_gram = true;
    return LEAPWISE_DISPATCH(target, cholesky)(matrix.data(), stride, width, factor.data(),
                                               inflation_limit(*this), r, runtime);
  }
  constexpr int run = 128;  // columns of one task: more would feed fewer threads
  Crew::run(threads_for(double(width) * width * work_per_entry, runtime), runtime, [&](Crew& crew) {
    crew.each((width + run - 1) / run, [&](int task, int) {
      if (width > long_width) throw_if_stopped(runtime);
      write_columns(*this, task * run, std::min((task + 1) * run, width), out, r, epsilons);
    });
  });
  return true;
}

// The errors are the centred columns times v, plus a constant from the difference of the means.
double RowMoments::squared_error(const Standardized& training, std::span<const int> columns,
                                 std::span<const double> coef) const {
  const int size = static_cast<int>(columns.size());
  struct Entry {
    int column;
    double value;
  };
  std::vector<Entry> v(size + 1);
  double bias = 0;
  for (int k = 0; k <= size; ++k) {
    const int j = k < size ? columns[k] : width - 1;
    const double slope = (k < size ? -coef[k] : 1) / training.scale[j];
    bias += slope * (mean[j] - training.mean[j]);
    v[k] = {j, slope / unit[j]};
  }
  double squares = 0;
  if (route == Route::quick) {
    for (int k = 0; k <= size; ++k) {
      const double* row = row_of(*this, v[k].column);
      double beyond = 0;
      for (int l = k + 1; l <= size; ++l) beyond += row[v[l].column] * v[l].value;
      squares += v[k].value * (row[v[k].column] * v[k].value + 2 * beyond);
    }
  } else {
    for (int i = 0; i < width; ++i) {
      double error = 0;
      for (const Entry& entry : v) error += row_of(*this, i)[entry.column] * entry.value;
      squares += error * error;
    }
  }
  const double scale = training.scale[width - 1];
  return (std::max(squares, 0.0) + totals.weight_sum * bias * bias) * scale * scale;
}

RowMoments RowMoments::select(std::span<const int> columns, Runtime& runtime) const {
  RowMoments part(static_cast<int>(columns.size()), intercept, route, target);
  part.totals = totals;
  for (int j = 0; j < part.width; ++j) {
    part.mean[j] = mean[columns[j]];
    part.unit[j] = unit[columns[j]];
  }
  // Rows of a triangle stay as they are until the first column that is left out.
  int copied = 0;
  for (; copied < part.width && (route == Route::quick || columns[copied] == copied); ++copied)
    for (int j = copied; j < part.width; ++j)
      row_of(part, copied)[j] = row_of(*this, columns[copied])[columns[j]];
  if (copied < part.width)
    add_entries(part, columns.back() + 1 - copied, runtime,
                [&](int i, int j) { return row_of(*this, copied + i)[columns[j]]; });
  return part;
}

RowMoments RowMoments::uncentered(Runtime& runtime) const {
  RowMoments raw = *this;
  const double root = std::sqrt(totals.weight_sum);
  for (int j = 0; j < width; ++j)
    set_unit(raw, j, safe_unit(raw, j, root * std::abs(mean[j].value())));
  add_entries(raw, 1, runtime, [&](int, int j) { return root * mean[j].value() * raw.unit[j]; });
  raw.mean.assign(width, Mean{});
  raw.intercept = false;
  return raw;
}

}  // namespace leapwise
