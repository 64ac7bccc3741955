// A symmetric matrix whose rank-one updates wait until they are worth applying.
//
// Most nodes need one row and then die, so a node shares its ancestor's matrix and adds a row to
// the pending list. The walk is depth first, so slots beyond a node's own are its descendants'.
#pragma once

#include "exact/tree/lanes.hpp"

namespace leapwise::LEAPWISE_TARGET {

// out[i][q] = sum over r of z[r][first + i] z[r][q], for i < 8 and q < length.
inline void eight_products(const double* z, std::size_t width, int from, int to, int first,
                           int length, double* out) {
  constexpr int across = lanes == 8 ? 2 : 1;
  const auto block = [&]<int Across>(int q) {
    Vec sums[8][Across] = {};
    for (const double *row = z + from * width, *end = z + to * width; row < end; row += width)
      for (int a = 0; a < Across; ++a) {
        const Vec x = load(row + q + a * lanes);
        for (int i = 0; i < 8; ++i) sums[i][a] += row[first + i] * x;
      }
    for (int i = 0; i < 8; ++i)
      for (int a = 0; a < Across; ++a) store(out + i * width + q + a * lanes, sums[i][a]);
  };
  int q = 0;
  for (; q + across * lanes <= length; q += across * lanes) block.template operator()<across>(q);
  if (q < length) block.template operator()<1>(q);
}

// The matrix is base - sum over k of scales[k] pending[k] pending[k]'.
struct LazyMatrix {
  double* base = nullptr;
  // Where base would be too large it is left as z'z, and z is held here, row by row.
  const double* factor = nullptr;
  int factor_rows = 0;
  double* pending = nullptr;
  double* scales = nullptr;
  int count = 0, capacity = 0;
  bool owned = false;  // by this node, which may then overwrite it

  void allocate_pending(Arena& arena, int width, int slots) {
    count = 0;
    capacity = slots;
    pending = arena.take(std::size_t(slots) * width);
    scales = arena.take(slots);
  }
  void allocate(Arena& arena, int width) {
    base = arena.take(std::size_t(width) * width + 8);
    allocate_pending(arena, width, std::max(12, width / 4));
    owned = true;
  }
  double* next_slot(int width) const { return pending + std::size_t(count) * width; }
  // Takes what was written to next_slot().
  void push(double scale) { scales[count++] = scale; }

  // `out` may be the row of base itself.
  void row(int j, int width, double* out) const {
    const double* from = base + std::size_t(j) * width;
    if (!base) {
      std::fill_n(out, width, 0.0);
      for (const double* z = factor; z < factor + std::size_t(factor_rows) * width; z += width)
        add_multiple(out, z[j], z, width);
      from = out;
    }
    subtract_pending(from, j, width, width, out);
  }

  // The first `length` entries of row j, given those of the base.
  void subtract_pending(const double* from, int j, int width, int length, double* out) const {
    const auto some = [&]<int Count>(int first) {
      const double* l = pending + std::size_t(first) * width;
      double t[Count + 1];
      for (int k = 0; k < Count; ++k) t[k] = scales[first + k] * l[k * width + j];
      for (int q = 0; q < length; q += lanes) {
        Vec x = load(from + q);
        for (int k = 0; k < Count; ++k) x -= t[k] * load(l + k * width + q);
        store(out + q, x);
      }
      from = out;
    };
    int k = 0;
    for (; k + 4 < count; k += 4) some.template operator()<4>(k);
    switch (count - k) {
      case 0:
        return some.template operator()<0>(k);
      case 1:
        return some.template operator()<1>(k);
      case 2:
        return some.template operator()<2>(k);
      case 3:
        return some.template operator()<3>(k);
      default:
        return some.template operator()<4>(k);
    }
  }

  // Applies the pending updates to the listed rows.
  void apply(Arena& arena, int width, const int* rows, int row_count) {
    const LazyMatrix old = *this;
    if (!owned) allocate(arena, width);
    for (int i = 0; i < row_count; ++i)
      old.row(rows[i], width, base + std::size_t(rows[i]) * width);
    count = 0;
  }

  // The same, keeping only the rows and columns that the packer chose.
  void apply_packed(Arena& arena, int width, const Packer& packer, double* scratch) {
    const LazyMatrix old = *this;
    const int narrow = padded(packer.count());
    if (!owned) allocate(arena, narrow);
    for (int i = 0; i < packer.count(); ++i) {
      old.row(packer.list()[i], width, scratch);
      packer.pack(scratch, base + std::size_t(i) * narrow, 0);
    }
    count = 0;
  }

  // out = this times x, where x is zero outside the listed rows.
  void times(const double* x, const int* rows, int row_count, int width, double* out) const {
    const auto block = [&]<int Count>(int q) {
      Vec sums[Count] = {};
      for (int i = 0; i < row_count; ++i) {
        const double* from = base + std::size_t(rows[i]) * width + q;
        for (int k = 0; k < Count; ++k) sums[k] += x[rows[i]] * load(from + k * lanes);
      }
      for (int k = 0; k < Count; ++k) store(out + q + k * lanes, sums[k]);
    };
    int q = 0;
    for (; q + 8 * lanes <= width; q += 8 * lanes) block.template operator()<8>(q);
    switch ((width - q) / lanes) {
      case 1:
        block.template operator()<1>(q);
        break;
      case 2:
        block.template operator()<2>(q);
        break;
      case 3:
        block.template operator()<3>(q);
        break;
      case 4:
        block.template operator()<4>(q);
        break;
      case 5:
        block.template operator()<5>(q);
        break;
      case 6:
        block.template operator()<6>(q);
        break;
      case 7:
        block.template operator()<7>(q);
        break;
    }
    for (int k = 0; k < count; ++k) {
      const double* l = pending + std::size_t(k) * width;
      Vec product{};
      for (q = 0; q < width; q += lanes) product += load(l + q) * load(x + q);
      const double t = scales[k] * sum(product);
      for (q = 0; q < width; q += lanes) store(out + q, load(out + q) - t * load(l + q));
    }
  }
};

}  // namespace leapwise::LEAPWISE_TARGET
