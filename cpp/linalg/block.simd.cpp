#include "linalg/block.hpp"

#include <utility>

#include "simd/doubles.hpp"

LEAPWISE_BEGIN_SIMD
namespace {

template <class T>
inline double load_one(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return static_cast<double>(value);
}

template <class T>
inline Vec load_many(const char* from) {
  typedef T Packed __attribute__((vector_size(lanes * sizeof(T))));
  Packed values;
  std::memcpy(&values, from, sizeof values);
  return __builtin_convertvector(values, Vec);
}

// One round of a transposition: swaps the off-diagonal squares of side `Side` in each pair of rows.
template <int Side, int... Lane>
inline void swap_squares(Vec (&v)[lanes], std::integer_sequence<int, Lane...> all) {
#pragma GCC unroll 8
  for (int i = 0; i < lanes; ++i) {
    if (i & Side) continue;
    const Vec a = v[i], b = v[i + Side];
    v[i] = __builtin_shufflevector(a, b, (Lane & Side ? lanes + Lane - Side : Lane)...);
    v[i + Side] = __builtin_shufflevector(a, b, (Lane & Side ? lanes + Lane : Lane + Side)...);
  }
  if constexpr (2 * Side < lanes) swap_squares<2 * Side>(v, all);
}

struct Gather {
  const char* base;
  std::ptrdiff_t row_stride, column_stride;
  int columns;
  const std::int64_t* rows;
  int count;
  bool consecutive;
  double* to;
  std::size_t stride;

  // Each of the next two returns the number of rows that it copied.
  template <class T>
  int copy_columns() const {
    const int whole = count / lanes * lanes;
    for (int j = 0; j < columns; ++j) {
      const char* from = base + rows[0] * row_stride + j * column_stride;
      double* column = to + j * stride;
      for (int i = 0; i < whole; i += lanes) store(column + i, load_many<T>(from + i * sizeof(T)));
    }
    return whole;
  }

  template <class T>
  int transpose_rows() const {
    const Gather self = *this;  // a copy that the stores cannot alias
    int i = 0;
    for (; i + lanes <= self.count; i += lanes) {
      const char* row[lanes];
      for (int k = 0; k < lanes; ++k) row[k] = self.base + self.rows[i + k] * self.row_stride;
      for (int next = 0; next < self.columns; next += lanes) {
        const int j = std::min(next, self.columns - lanes);  // the last square may overlap
        Vec v[lanes];
#pragma GCC unroll 8
        for (int k = 0; k < lanes; ++k) v[k] = load_many<T>(row[k] + j * sizeof(T));
        swap_squares<1>(v, std::make_integer_sequence<int, lanes>());
#pragma GCC unroll 8
        for (int k = 0; k < lanes; ++k) store(self.to + (j + k) * self.stride + i, v[k]);
      }
    }
    return i;
  }

  template <class T>
  void operator()(T) const {
    int done = 0;
    if (consecutive && row_stride == sizeof(T))
      done = copy_columns<T>();
    else if (column_stride == sizeof(T) && columns >= lanes)
      done = transpose_rows<T>();
    for (int j = 0; j < columns; ++j)
      for (int i = done; i < count; ++i)
        to[j * stride + i] = load_one<T>(base + rows[i] * row_stride + j * column_stride);
  }
};

}  // namespace

void gather(const Matrix& from, int first, int columns, const std::int64_t* rows, int count,
            bool consecutive, double* to, int stride) {
  const char* base = static_cast<const char*>(from.data) + first * from.column_stride;
  with_type(from.type, Gather{base, from.row_stride, from.column_stride, columns, rows, count,
                              consecutive, to, std::size_t(stride)});
}

// The reach is a sum, not a maximum, so that it carries any NaN along.
Spread spread_about(double origin, const double* x, const double* share, int height) {
  Vec shift[4] = {}, reach[4] = {};
  int i = 0;
  for (; i + 4 * lanes <= height; i += 4 * lanes)
    for (int k = 0; k < 4; ++k) {
      const Vec d = load(x + i + k * lanes) - origin;
      shift[k] += d * load(share + i + k * lanes);
      reach[k] += magnitude(d);
    }
  for (; i < height; i += lanes) {
    const Vec d = load(x + i) - origin;
    shift[0] += d * load(share + i);
    reach[0] += magnitude(d);
  }
  return {{origin, sum((shift[0] + shift[1]) + (shift[2] + shift[3]))},
          sum((reach[0] + reach[1]) + (reach[2] + reach[3]))};
}

void center_and_scale(double* x, Mean mean, double unit, const double* root, int height) {
#pragma GCC unroll 4
  for (int i = 0; i < height; i += lanes)
    store(x + i, ((load(x + i) - mean.origin) - mean.shift) * unit * load(root + i));
}

LEAPWISE_END_SIMD
