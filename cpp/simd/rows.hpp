// Operations on whole rows of a matrix. An entry that is NaN stands for a column that is absent.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "simd/buffer.hpp"
#include "simd/doubles.hpp"

LEAPWISE_BEGIN_SIMD

// The position of the largest of score(0), score(lanes), ..., or -1 if all are NaN. The position
// rides in the low bits of the score, so near ties go either way.
template <class ScoreAt>
inline int position_of_largest(int width, ScoreAt score) {
  constexpr std::int64_t low_bits = (1 << 24) - 1;
  Vec best = splat(-1.0);
  Bits position = lane_numbers();
  for (int q = 0; q < width; q += lanes, position += lanes) {
    const Vec clamped = smaller(splat(1e300), larger(splat(1e-300), score(q)));
    best = larger(Vec((Bits(clamped) & ~low_bits) | position), best);
  }
  const double top = largest(best);
  return top < 0 ? -1 : int(std::bit_cast<std::int64_t>(top) & low_bits);
}

// Calls block<Count>(q) on runs of up to four vectors, each `Step` long, that cover [from, to).
template <int Step, class Block>
[[gnu::always_inline]] inline void in_blocks(int from, int to, Block block) {
  for (; from + 4 * Step < to; from += 4 * Step) block.template operator()<4>(from);
  switch ((to - from + Step - 1) / Step) {
    case 1:
      return block.template operator()<1>(from);
    case 2:
      return block.template operator()<2>(from);
    case 3:
      return block.template operator()<3>(from);
    case 4:
      return block.template operator()<4>(from);
  }
}

// Hands take(q, sum) the sum over i < count of weight(i) row(i)[q ...], for q in [from, to). The
// rows are aligned, and hold floats or doubles.
template <class Weight, class Row, class Take>
[[gnu::always_inline]] inline void combine_rows(int count, int from, int to, Weight weight, Row row,
                                                Take take) {
  using Number = decltype(weight(0));
  typedef Number Numbers __attribute__((vector_size(LEAPWISE_VECTOR_BYTES), may_alias));
  in_blocks<sizeof(Numbers) / sizeof(Number)>(from, to, [&]<int Count>(int q) {
    Numbers even[Count] = {}, odd[Count] = {};
    const auto add = [&](Numbers* sums, int i) {
      const Numbers* x = reinterpret_cast<const Numbers*>(row(i) + q);
      const Number t = weight(i);
      for (int k = 0; k < Count; ++k) sums[k] += t * x[k];
    };
    int i = 0;
    for (; i + 1 < count; i += 2) add(even, i), add(odd, i + 1);
    if (i < count) add(even, i);
    for (int k = 0; k < Count; ++k)
      take(q + k * int(sizeof(Numbers) / sizeof(Number)), even[k] + odd[k]);
  });
}

// Lists the positions where x is not NaN. `list` needs room for width + lanes entries.
inline int list_present(const double* x, int width, int* list) {
  int count = 0;
#if LEAPWISE_VECTOR_BYTES == 64
  __m256i positions = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  for (int q = 0; q < width; q += lanes) {
    const unsigned present = at_most(load(x + q), load(x + q));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(list + count),
                        _mm256_maskz_compress_epi32(present, positions));
    positions = _mm256_add_epi32(positions, _mm256_set1_epi32(lanes));
    count += count_bits(present);
  }
#else
  for (int q = 0; q < width; ++q) {
    list[count] = q;
    count += x[q] == x[q];
  }
#endif
  return count;
}

// Moves chosen entries of a row to its front, in order.
class Packer {
 public:
  explicit Packer(int capacity) : list_(capacity + 8), masks_(capacity / lanes + 1) {}

  // Chooses the positions where x is not NaN.
  void choose(const double* x, int width) {
    width_ = width;
    count_ = list_present(x, width, list_.data());
    for (int q = 0; q < width; q += lanes) masks_[q / lanes] = at_most(load(x + q), load(x + q));
  }
  int count() const { return count_; }
  const int* list() const { return list_.data(); }

  // `to` may be `from`. It is padded with `fill`, and needs room for one vector more than that.
  void pack(const double* from, double* to, double fill) const {
    const int first = 0;
    pack_rows(from, &first, 1, to, fill);
  }

  // The same for the listed rows of a matrix, which end up next to each other.
  void pack_rows(const double* from, const int* rows, int row_count, double* to,
                 double fill) const {
    const int width = width_, count = count_, narrow = padded(count);
    [[maybe_unused]] const int* masks = masks_.data();
    for (int i = 0; i < row_count; ++i, to += narrow) {
      const double* row = from + std::size_t(rows[i]) * width;
#if LEAPWISE_VECTOR_BYTES == 64
      double* out = to;
      for (int q = 0; q < width; q += lanes) {
        const unsigned chosen = masks[q / lanes];
        store(out, _mm512_mask_compress_pd(splat(fill), chosen, load(row + q)));
        out += count_bits(chosen);
      }
      _mm512_mask_storeu_pd(out, _bzhi_u32(0xff, -count & 7), splat(fill));
#else
      for (int k = 0; k < count; ++k) to[k] = row[list_[k]];
      for (int k = count; k < narrow; ++k) to[k] = fill;
#endif
    }
  }

 private:
  std::vector<int> list_;
  std::vector<int> masks_;
  int width_ = 0, count_ = 0;
};

LEAPWISE_END_SIMD
