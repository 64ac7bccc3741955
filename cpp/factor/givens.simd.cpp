#include "factor/givens.hpp"

#include "simd/doubles.hpp"

LEAPWISE_BEGIN_SIMD
namespace {

// Squares below this may have underflowed. Columns have length 1, so they count as zero.
constexpr double negligible = 1e-280;

// (x_out, y_out) = (c x + s y, c y - s x). An output may be its input, or start before it.
inline void rotate(const double* x, const double* y, double* x_out, double* y_out, double c,
                   double s, int n) {
  int i = 0;
  for (; i + lanes <= n; i += lanes) {
    const Vec a = load(x + i), b = load(y + i);
    store(x_out + i, c * a + s * b);
    store(y_out + i, c * b - s * a);
  }
  for (; i < n; ++i) {
    const double a = x[i], b = y[i];
    x_out[i] = c * a + s * b;
    y_out[i] = c * b - s * a;
  }
}

}  // namespace

// `top` gathers the column from the bottom up, and each row that it passes moves down one place.
void rotate_forward(RowsView r, int width, int from, int to, double* top) {
  const int after = from + 1;
  std::fill(top + to, top + after, 0.0);
  std::copy(r[from] + after, r[from] + width, top + after);
  double head = r[from][from], squares = head * head;
  for (int i = from - 1; i >= to; --i) {
    const double entry = r[i][from];
    squares += entry * entry;
    const double length = std::sqrt(squares);
    const bool turns = squares > negligible;
    const double c = turns ? head / length : 1, s = turns ? entry / length : 0;
    head = length;
    rotate(top + i + 1, r[i] + i, top + i + 1, r[i + 1] + i + 1, c, s, from - i);
    rotate(top + after, r[i] + after, top + after, r[i + 1] + after, c, s, width - after);
  }
  top[to] = head;
}

void rotate_back(RowsView r, int size, int from, double* z, RowsView carried, int length) {
  const int last = size - 1;
  for (int i = 0; i <= from; ++i) {
    const double moved = r[i][from];
    std::copy(r[i] + from + 1, r[i] + size, r[i] + from);
    r[i][last] = moved;
  }
  // Row i is already shifted to its new columns; row i + 1 is shifted as it is rotated.
  for (int i = from; i < last; ++i) {
    double *upper = r[i], *lower = r[i + 1];
    const double a = upper[i], b = lower[i + 1], moved = upper[last];
    const double norm = std::sqrt(a * a + b * b), c = a / norm, s = b / norm;
    rotate(upper + i, lower + i + 1, upper + i, lower + i, c, s, last - i);
    upper[last] = c * moved;
    lower[last] = -s * moved;
    rotate(z + i, z + i + 1, z + i, z + i + 1, c, s, 1);
    rotate(carried[i], carried[i + 1], carried[i], carried[i + 1], c, s, length);
  }
}

// Four rows at a time, so that their products with the solved part do not wait for each other.
void solve_upper(RowsView r, int size, double* b) {
  constexpr int block = 4;
  for (int end = size; end > 0; end -= block) {
    const int begin = std::max(end - block, 0);
    // A short last block repeats its first row, and ignores those sums.
    const double* rows[block];
    for (int k = 0; k < block; ++k) rows[k] = r[std::max(end - 1 - k, 0)];
    Vec sums[block] = {};
    int j = end;
    for (; j + lanes <= size; j += lanes)
      for (int k = 0; k < block; ++k) sums[k] += load(rows[k] + j) * load(b + j);
    for (int k = 0; k < end - begin; ++k) {
      double total = sum(sums[k]);
      for (int l = j; l < size; ++l) total += rows[k][l] * b[l];
      b[end - 1 - k] -= total;
    }
    for (int i = end - 1; i >= begin; --i) {
      b[i] /= r[i][i];
      for (int above = begin; above < i; ++above) b[above] -= r[above][i] * b[i];
    }
  }
}

void invert_row(RowsView r, int size, int i, double* row) {
  std::fill_n(row, size, 0.0);
  row[i] = 1;
  for (; i < size; ++i) {
    row[i] /= r[i][i];
    add_multiple(row + i + 1, -row[i], r[i] + i + 1, size - i - 1);
  }
}

void column_products(const Triangle& triangle, int from, int to, const double* v, double* out) {
  for (int j = from; j < to; ++j) out[j] = dot(triangle.column(j), v, triangle.height(j));
}

// A pass that cancels most of x leaves errors along the rows, which one more pass removes.
double project_out(RowsView rows, int count, int length, double* x) {
  double squares = dot(x, x, length);
  for (int pass = 0; pass < 2; ++pass) {
    for (int i = 0; i < count; ++i) add_multiple(x, -dot(rows[i], x, length), rows[i], length);
    const double before = squares;
    squares = dot(x, x, length);
    if (squares >= before / 2) break;
  }
  return squares;
}

double inner(const double* a, const double* b, int length) { return dot(a, b, length); }

void accumulate(double* y, double t, const double* x, int length) { add_multiple(y, t, x, length); }

int best_exchange(const double* products, const double* squares, const double* t, double a,
                  double b, double least, int length, double* gain) {
  Vec best = splat(-1), where = splat(-1), index;
  for (int i = 0; i < lanes; ++i) index[i] = i;
  for (int j = 0; j < length; j += lanes, index += lanes) {
    const Vec along = load(t + j);
    const Vec top = load(products + j) + a * along, bottom = load(squares + j) + b * along * along;
    const Vec ratio = bottom > least ? top * top / bottom : splat(-1);
    where = ratio > best ? index : where;
    best = ratio > best ? ratio : best;
  }
  int lane = 0;
  for (int i = 1; i < lanes; ++i)
    if (best[i] > best[lane] || (best[i] == best[lane] && where[i] < where[lane])) lane = i;
  *gain = best[lane];
  return static_cast<int>(where[lane]);
}

LEAPWISE_END_SIMD
