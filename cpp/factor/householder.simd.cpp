#include "factor/householder.hpp"

#include "simd/doubles.hpp"

LEAPWISE_BEGIN_SIMD
namespace {

// x -= scale (v'x) v for `Count` columns at once, over whole vectors.
template <int Count>
inline void apply(double* x, std::size_t stride, const double* v, double scale, int from, int to) {
  Vec products[Count] = {};
  for (int i = from; i < to; i += lanes)
    for (int c = 0; c < Count; ++c) products[c] += load(v + i) * load(x + c * stride + i);
  double t[Count];
  for (int c = 0; c < Count; ++c) t[c] = scale * sum(products[c]);
  for (int i = from; i < to; i += lanes) {
    const Vec along = load(v + i);
    for (int c = 0; c < Count; ++c)
      store(x + c * stride + i, load(x + c * stride + i) - t[c] * along);
  }
}

}  // namespace

bool reflect(double* columns, int stride, int count, int top, int bottom, double tolerance) {
  if (top >= bottom) return false;
  const double head = columns[top];
  const double below = dot(columns + top + 1, columns + top + 1, bottom - top - 1);
  const double squares = head * head + below;
  if (!(squares > tolerance * tolerance)) return false;
  if (below == 0) return true;

  const double diagonal = -std::copysign(std::sqrt(squares), head);
  const int from = top / lanes * lanes;
  double* v = columns + std::size_t(count) * stride;
  Vec row;
  for (int i = 0; i < lanes; ++i) row[i] = from + i;
  for (int i = from; i < bottom; i += lanes, row += lanes) {
    const Vec x = load(columns + i), pivot = row == double(top) ? splat(diagonal) : Vec{};
    store(v + i, row < double(top) ? Vec{} : x - pivot);
    store(columns + i, row < double(top) ? x : pivot);
  }
  const double scale = 1 / (squares - head * diagonal);
  int c = 1;
  for (; c + 4 <= count; c += 4)
    apply<4>(columns + std::size_t(c) * stride, stride, v, scale, from, bottom);
  for (; c < count; ++c)
    apply<1>(columns + std::size_t(c) * stride, stride, v, scale, from, bottom);
  return true;
}

void back_substitute(const double* columns, int stride, const int* pivots, int count, double* b) {
  for (int i = count - 1; i >= 0; --i) {
    const double* u = columns + std::size_t(pivots[i]) * stride;
    b[i] /= u[i];
    add_multiple(b, -b[i], u, i);
  }
}

LEAPWISE_END_SIMD
