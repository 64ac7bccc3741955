#include "linalg/products.hpp"

#include "simd/tiles.hpp"

LEAPWISE_BEGIN_SIMD
namespace {

constexpr int panel = 128;  // columns that stay in the L2 cache while all earlier ones pass

// Adds the product of columns i + k and j + c to out[k * stride + c], for k < Count and c < tile.
template <int Count>
[[gnu::always_inline]] inline void add_dots(double* out, std::size_t stride, const Columns& b,
                                            int i, int j) {
  const double *left = b[i], *right = b[j];
  Vec total[Count][tile];
#pragma GCC unroll 16
  for (int k = 0; k < Count * tile; ++k) total[k / tile][k % tile] = Vec{};
  int row = 0;
  do {
    Vec x[Count];
#pragma GCC unroll 4
    for (int k = 0; k < Count; ++k) x[k] = load(left + k * b.stride + row);
#pragma GCC unroll 4
    for (int c = 0; c < tile; ++c) {
      const Vec y = load(right + c * b.stride + row);
#pragma GCC unroll 4
      for (int k = 0; k < Count; ++k) total[k][c] += x[k] * y;
    }
  } while ((row += lanes) < b.height);
#pragma GCC unroll 4
  for (int k = 0; k < Count; ++k) add_sums(out + k * stride, total[k]);
}

inline void add_tile(double* out, std::size_t stride, const Columns& b, int i, int j) {
  for (int k = 0; k < tile; k += at_once) add_dots<at_once>(out + k * stride, stride, b, i + k, j);
}

// Subtracts t[k * tile + c] times column i + k from column j + c, for k < Terms and c < Count.
template <int Terms, int Count>
[[gnu::always_inline]] inline void subtract(const Columns b, int i, int j, const double* t) {
  const double* left = b[i];
  double* right = b[j];
  Vec factor[Terms][Count];
#pragma GCC unroll 16
  for (int k = 0; k < Terms * Count; ++k)
    factor[k / Count][k % Count] = splat(t[k / Count * tile + k % Count]);
  for (int row = 0; row < b.height; row += lanes) {
    Vec x[Terms];
#pragma GCC unroll 4
    for (int k = 0; k < Terms; ++k) x[k] = load(left + k * b.stride + row);
#pragma GCC unroll 4
    for (int c = 0; c < Count; ++c) {
      Vec y = load(right + c * b.stride + row);
#pragma GCC unroll 4
      for (int k = 0; k < Terms; ++k) y -= factor[k][c] * x[k];
      store(right + c * b.stride + row, y);
    }
  }
}

// The reflections that clear one tile of B. Reflection k is I - scale v v', where v is `head` in
// row k of the tile's part of R, and column k of the tile in B.
struct Reflections {
  double head[tile], scale[tile];
  double overlap[tile][tile];  // products of the tile's columns of B
  bool any;
};
using PanelReflections = Reflections[panel / tile];

// What is left of a column this small is rounding error, and its square may have underflowed.
constexpr double negligible_squares = 1e-200;

// Finds reflection K and the later ones, applying each to the rest of the tile.
template <int K>
inline void reflect_tile(double* r, std::size_t stride, const Columns& b, int i, Reflections& h) {
  double* row = r + (i + K) * stride + i;
  const double* dots = h.overlap[K];
  add_dots<1>(h.overlap[K], 0, b, i + K, i);
  if (dots[K] > negligible_squares) {
    const double squares = row[K] * row[K] + dots[K];
    const double diagonal = -std::copysign(std::sqrt(squares), row[K]);
    h.head[K] = row[K] - diagonal;
    h.scale[K] = 1 / (squares - row[K] * diagonal);
    h.any = true;
    row[K] = diagonal;
    if constexpr (K + 1 < tile) {
      double t[tile];
      for (int c = K + 1; c < tile; ++c) {
        t[c] = h.scale[K] * (h.head[K] * row[c] + dots[c]);
        row[c] -= h.head[K] * t[c];
      }
      subtract<1, tile - K - 1>(b, i + K, i + K + 1, t + K + 1);
    }
  }
  if constexpr (K + 1 < tile) reflect_tile<K + 1>(r, stride, b, i, h);
}

// Applies the reflections of tile i to tile j. Each acts on what the earlier ones leave, which
// their overlaps give with no further pass over B.
inline void apply(double* r, std::size_t stride, const Columns& b, int i, int j,
                  const Reflections& h) {
  typedef double Quad __attribute__((vector_size(tile * sizeof(double))));
  double t[tile * tile] = {};
  add_tile(t, tile, b, i, j);
  Quad step[tile];
#pragma GCC unroll 4
  for (int k = 0; k < tile; ++k) {
    double* entries = r + (i + k) * stride + j;
    Quad row, along;
    std::memcpy(&row, entries, sizeof row);
    std::memcpy(&along, t + k * tile, sizeof along);
    along += h.head[k] * row;
    for (int l = 0; l < k; ++l) along -= h.overlap[k][l] * step[l];
    step[k] = h.scale[k] * along;
    row -= h.head[k] * step[k];
    std::memcpy(entries, &row, sizeof row);
    std::memcpy(t + k * tile, &step[k], sizeof along);
  }
  for (int c = 0; c < tile; c += at_once) subtract<tile, at_once>(b, i, j + c, t + c);
}

// The same for the tiles of columns [from, to).
void apply(double* r, std::size_t stride, const Columns b, int i, int from, int to,
           const Reflections& h) {
  if (!h.any) return;
  for (int j = from; j < to; j += tile) apply(r, stride, b, i, j, h);
}

// Clears the panel of B that starts at column `from`.
void reflect_panel(double* r, std::size_t stride, const Columns b, int from,
                   PanelReflections& found) {
  const int to = std::min(from + panel, b.width);
  for (int i = from; i < to; i += tile) {
    Reflections& h = found[(i - from) / tile] = {};
    reflect_tile<0>(r, stride, b, i, h);
    apply(r, stride, b, i, i + tile, to, h);
  }
}

}  // namespace

void add_products(double* products, int stride, Columns b, Crew& crew) {
  for (int from = 0; from < b.width; from += panel) {
    if (from >= long_width) throw_if_stopped(crew.runtime);
    const int to = std::min(from + panel, b.width);
    for (int i = 0; i < to; i += tile)
      for (int j = std::max(i, from); j < to; j += tile)
        add_tile(products + std::size_t(i) * stride + j, stride, b, i, j);
  }
}

void add_scaled(double* products, const double* other, int stride, int width, const double* d,
                const double* row) {
  for (int i = 0; i < width; ++i, products += stride, other += stride)
    for (int j = i / lanes * lanes; j < width; j += lanes)
      store(products + j,
            load(products + j) + (load(other + j) * d[i] * load(d + j) + row[i] * load(row + j)));
}

// The reflections of one panel act on each later panel independently. The task of the first of
// those goes on to find its own reflections.
void absorb(double* r, int stride, Columns b, Crew& crew) {
  const int panels = (b.width + panel - 1) / panel;
  PanelReflections found[2];
  reflect_panel(r, stride, b, 0, found[0]);
  for (int k = 0; k + 1 < panels; ++k)
    crew.each(panels - k - 1, [&](int task, int) {
      if (b.width > long_width) throw_if_stopped(crew.runtime);
      const int from = (k + 1 + task) * panel, to = std::min(from + panel, b.width);
      for (int i = 0; i < panel; i += tile)
        apply(r, stride, b, k * panel + i, from, to, found[k % 2][i / tile]);
      if (task == 0) reflect_panel(r, stride, b, from, found[(k + 1) % 2]);
    });
}

LEAPWISE_END_SIMD
