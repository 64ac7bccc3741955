#include "linalg/effects.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "linalg/block.hpp"

namespace leapwise {
namespace {

// Levels come in any order, so each visit to one may miss the cache. Columns are therefore taken
// eight abreast, which makes a level's entries one line of the cache.
constexpr int abreast = 8;
struct alignas(64) Abreast {
  double of[abreast] = {};
};

// So many rows of those columns stay in the L1 cache while every factor passes over them.
constexpr int rows_at_once = 256;
constexpr std::int64_t rows_between_checks = 1 << 16;
// Fewer entries of [X y] would not pay for starting a thread.
constexpr std::int64_t entries_worth_threads = 1 << 18;

void read_abreast(const Rows& rows, int column, std::int64_t first, std::span<Abreast> values,
                  int lane) {
  const bool of_x = column < rows.x.columns;
  const Matrix& matrix = of_x ? rows.x : rows.y;
  const int own = of_x ? column : column - rows.x.columns;
  with_type(matrix.type, [&]<class T>(T) {
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i].of[lane] = matrix.get<T>(first + i, own);
  });
}

// The columns from `start` on, as many as go abreast.
void pass_over_columns(const Rows& rows, const RowLevels& levels, const EffectsPass& pass,
                       int start, Runtime& runtime) {
  const std::int64_t n = rows.count, all = std::ssize(levels.codes);
  const int width = rows.width(), lanes = std::min(abreast, width - start);
  std::vector<Abreast> effects(pass.effects ? levels.count : 0), sums(levels.count);
  for (std::size_t level = 0; level < effects.size(); ++level)
    std::copy_n(pass.effects + level * width + start, lanes, effects[level].of);
  Abreast centre, squares;
  std::copy_n(pass.centres + start, lanes, centre.of);

  std::vector<Abreast> room(rows_at_once);
  for (std::int64_t first = 0; first < n; first += rows_at_once) {
    if (first % rows_between_checks == 0) throw_if_stopped(runtime);
    const std::span values(room.data(), std::min<std::int64_t>(rows_at_once, n - first));
    const std::int64_t count = std::ssize(values);
    for (int k = 0; k < lanes; ++k) read_abreast(rows, start + k, first, values, k);
    for (std::int64_t at = first; pass.effects && at < all; at += n)
      for (std::int64_t i = 0; i < count; ++i) {
        const Abreast effect = effects[levels.codes[at + i]];
        for (int k = 0; k < abreast; ++k) values[i].of[k] -= effect.of[k];
      }
    for (int k = 0; pass.y_left && k < lanes; ++k) {
      const int column = start + k, p = rows.x.columns;
      double* left = column < p ? pass.x_left + column * n : pass.y_left + (column - p) * n;
      for (std::int64_t i = 0; i < count; ++i) left[first + i] = values[i].of[k];
    }

    for (std::int64_t i = 0; i < count; ++i) {
      const double weight = rows.weight(first + i);
      Abreast weighted;
      for (int k = 0; weight > 0 && k < abreast; ++k) {
        const double centred = values[i].of[k] - centre.of[k];
        weighted.of[k] = weight * centred;
        squares.of[k] += weighted.of[k] * centred;
      }
      values[i] = weighted;
    }
    for (std::int64_t at = first; at < all; at += n)
      for (std::int64_t i = 0; i < count; ++i) {
        const Abreast weighted = values[i];
        Abreast& sum = sums[levels.codes[at + i]];
        for (int k = 0; k < abreast; ++k) sum.of[k] += weighted.of[k];
      }
  }

  for (std::size_t level = 0; level < sums.size(); ++level)
    std::copy_n(sums[level].of, lanes, pass.sums + level * width + start);
  std::copy_n(squares.of, lanes, pass.squares + start);
}

}  // namespace

void subtract_effects(const Rows& rows, const RowLevels& levels, const EffectsPass& pass,
                      Runtime& runtime) {
  const int width = rows.width(), parts = (width + abreast - 1) / abreast;
  const int threads = rows.count * width < entries_worth_threads ? 1 : runtime.threads;
  std::atomic<int> next = 0;
  runtime.parallel(std::min(threads, parts), [&](int) {
    for (int part; (part = next++) < parts;)
      pass_over_columns(rows, levels, pass, part * abreast, runtime);
  });
}

}  // namespace leapwise
