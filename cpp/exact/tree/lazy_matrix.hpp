// A symmetric matrix whose rank-one updates wait until they are worth applying.
//
// Most nodes need one row and then die, so a node shares its ancestor's matrix and adds a row to
// the pending list. The walk is depth first, so slots beyond a node's own are its descendants'.
#pragma once

#include <algorithm>

#include "exact/tree/column_products.hpp"
#include "exact/tree/tuning.hpp"
#include "runtime/arena.hpp"
#include "simd/rows.hpp"

LEAPWISE_BEGIN_SIMD

// The matrix is base - sum over k of scales[k] pending[k] pending[k]'.
struct LazyMatrix {
  double* base = nullptr;
  ColumnProducts* products = nullptr;  // stands in for a base that is not worth storing
  double* pending = nullptr;
  double* scales = nullptr;
  int count = 0, capacity = 0;
  bool owned = false;  // by this node, which may then overwrite it

  void allocate_pending(Arena& arena, int width, int slots) {
    count = 0;
    capacity = slots;
    pending = arena.take(std::size_t(slots) * width + 8);
    scales = arena.take(slots);
  }
  void allocate(Arena& arena, int width, int least_slots = 0) {
    base = arena.take(std::size_t(width) * width + 8);
    allocate_pending(arena, width,
                     std::max({tuning::least_pending_slots,
                               width / tuning::columns_per_pending_slot, least_slots}));
    owned = true;
  }
  // Makes room for so many more updates, which can then wait until the matrix has been packed.
  void reserve(Arena& arena, int width, int more) {
    if (count + more <= capacity) return;
    const LazyMatrix old = *this;
    allocate_pending(arena, width, count + more);
    count = old.count;
    std::copy_n(old.pending, std::size_t(count) * width, pending);
    std::copy_n(old.scales, count, scales);
  }
  bool is_stored() const { return base || products->all; }
  const double* stored_row(int j, int width) const {
    return (base ? base : products->all) + std::size_t(j) * width;
  }
  double* next_slot(int width) const { return pending + std::size_t(count) * width; }
  // Takes what was written to next_slot().
  void push(double scale) { scales[count++] = scale; }

  // Calls use<Count>() with the number of pending updates, which must be at most Most.
  template <int Most, int Count = 0, class Use>
  [[gnu::always_inline]] void with_pending(Use use) const {
    if constexpr (Count < Most)
      if (count > Count) return with_pending<Most, Count + 1>(use);
    use.template operator()<Count>();
  }

  // Hands take(q, entries) each vector of row j.
  template <class Take>
  [[gnu::always_inline]] void row(int j, int width, Take take) const {
    subtract_pending(base ? base + std::size_t(j) * width : products->row(j), j, width, width,
                     take);
  }

  // The same for the first `length` entries, given those of the base.
  template <class Take>
  [[gnu::always_inline]] void subtract_pending(const double* from, int j, int width, int length,
                                               Take take) const {
    in_blocks<lanes>(0, length, [&]<int Count>(int q) {
      Vec x[Count];
      for (int i = 0; i < Count; ++i) x[i] = load(from + q + i * lanes);
      const double* l = pending;
      for (int k = 0; k < count; ++k, l += width) {
        const double t = scales[k] * l[j];
        for (int i = 0; i < Count; ++i) x[i] -= t * load(l + q + i * lanes);
      }
      for (int i = 0; i < Count; ++i) take(q + i * lanes, x[i]);
    });
  }

  // Applies the pending updates to the listed rows.
  void apply(Arena& arena, int width, const int* rows, int row_count) {
    const LazyMatrix old = *this;
    if (!owned) allocate(arena, width);
    count = 0;
    const double* from = old.base;
    double* const to = base;
    const auto update = [&]<int Rank>(int first) {
      const double* l = old.pending + std::size_t(first) * width;
      in_blocks<lanes>(0, width, [&]<int Count>(int q) {
        Vec along[Rank + 1][Count];
        for (int k = 0; k < Rank; ++k)
          for (int c = 0; c < Count; ++c)
            along[k][c] = old.scales[first + k] * load(l + k * width + q + c * lanes);
        for (int i = 0; i < row_count; ++i) {
          const std::size_t start = std::size_t(rows[i]) * width + q;
          Vec x[Count];
          for (int c = 0; c < Count; ++c) x[c] = load(from + start + c * lanes);
          for (int k = 0; k < Rank; ++k)
            for (int c = 0; c < Count; ++c) x[c] -= l[k * width + rows[i]] * along[k][c];
          for (int c = 0; c < Count; ++c) store(to + start + c * lanes, x[c]);
        }
      });
      from = to;
    };
    constexpr int most = lanes == 8 ? 4 : 2;  // as the registers allow
    int k = 0;
    for (; k + most <= old.count; k += most) update.template operator()<most>(k);
    for (; k + 2 <= old.count; k += 2) update.template operator()<2>(k);
    if (k < old.count) update.template operator()<1>(k);
    if (from != to) update.template operator()<0>(0);
  }

  // Keeps only the rows and columns that the packer chose. The updates stay pending.
  void pack(Arena& arena, int width, const Packer& packer) {
    const LazyMatrix old = *this;
    const int narrow = padded(packer.count());
    if (!owned) allocate(arena, narrow, old.count);
    if (old.is_stored())
      packer.pack_rows(old.stored_row(0, width), packer.list(), packer.count(), base, 0);
    else
      products->compute_square({packer.list(), std::size_t(packer.count())}, base, arena);
    products = nullptr;
    for (count = 0; count < old.count; push(old.scales[count]))
      packer.pack(old.pending + std::size_t(count) * width, next_slot(narrow), 0);
  }
};

LEAPWISE_END_SIMD
