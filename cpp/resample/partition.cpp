#include "resample/partition.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace leapwise {
namespace {

// A block takes about this many rows at a time. More amortise an update, and fewer stay in the
// cache.
constexpr int rows_per_update = 256;
// Threads take segments of the rows. More of them keep more threads busy, and each costs a merge.
constexpr int most_segments = 16, least_stretches_per_segment = 16;

}  // namespace

Partition::Partition(const StudyData& data, std::span<const std::int32_t> codes, int folds,
                     int threads)
    : data_(data),
      rows_(data.rows),
      codes_(codes),
      threads_(threads),
      start_(folds + 1),
      block_of_(folds) {
  for (std::int32_t code : codes) {
    if (code > folds) throw std::invalid_argument("a row's code names a fold that is not there");
    if (code > 0) ++start_[code];
    used_ += code > 0 ? 1 : -std::int64_t{code};
  }
  std::partial_sum(start_.begin(), start_.end(), start_.begin());
  for (int fold = 0; fold < folds; ++fold) {
    if (training_size(fold) == used_ || training_size(fold) == 0)
      throw std::invalid_argument("every split needs training rows and test rows");
    if (fold == 0 || start_[fold] - start_[first_fold_.back()] >= rows_.width())
      first_fold_.push_back(fold);
    block_of_[fold] = blocks();
  }
  first_fold_.push_back(folds);
}

RowList Partition::between(std::int64_t from, std::int64_t to) {
  std::call_once(ordered_, [&] {
    const std::int64_t before_last = start_[start_.size() - 2];
    order_.resize(used_ + before_last);
    std::vector<std::int64_t> next = start_;
    for (std::int64_t row = 0; row < std::ssize(codes_); ++row) {
      if (codes_[row] > 0) order_[next[codes_[row] - 1]++] = row;
      for (int copy = codes_[row]; copy < 0; ++copy) order_[next.back()++] = row;
    }
    std::copy_n(order_.begin(), before_last, order_.begin() + used_);
  });
  return {order_.data() + from, order_.data() + to};
}

CellWeights Partition::training_cells(int fold) {
  std::call_once(weighed_, [&] { cells_.emplace(data_, between(0, used_)); });
  CellWeights cells = *cells_;
  cells.remove(test(fold));
  return cells;
}

std::size_t Partition::distinct_training_rows(int fold, Runtime& runtime) {
  // The count stops at p + 2, which the first few rows usually reach.
  const std::size_t enough = rows_.x.columns + 2;
  std::vector<std::int64_t> first;
  for (std::size_t row = 0; row < codes_.size() && first.size() < 2 * enough; ++row)
    if (codes_[row] != 0 && codes_[row] != fold + 1) first.push_back(row);
  if (distinct_rows(rows_.only(first), runtime).size() >= enough) return enough;
  return distinct_rows(rows_.only(train(fold)), runtime).size();
}

const RowMoments* Partition::training(int fold, Standardized& out, std::optional<RowMoments>& work,
                                      Runtime& runtime) {
  if (training_size(fold) <= rows_.width()) {
    triangle_of(rows_.only(train(fold)), out, runtime);
    return nullptr;
  }
  const int block = block_of_[fold], first = first_fold_[block], end = first_fold_[block + 1];
  const bool alone = end - first == 1;
  for (Route route = Route::quick;; route = Route::careful) {
    const BlockMoments& all = block_moments(route, runtime);
    if (!alone) {
      work = all.outside[block];
      for (RowList others :
           {between(start_[first], start_[fold]), between(start_[fold + 1], start_[end])})
        if (!others.empty()) work->add(rows_.only(others), runtime);
    }
    if ((alone ? all.outside[block] : *work).standardize(out, runtime, rows_.epsilons))
      return alone ? &all.inside[block] : nullptr;
  }
}

const Partition::BlockMoments& Partition::block_moments(Route route, Runtime& runtime) {
  const std::lock_guard lock(mutex_);
  std::optional<BlockMoments>& kept = by_route_[route == Route::careful];
  if (kept) return *kept;
  BlockMoments all{read_blocks(route, runtime), {}};
  // Each block's outside is what comes before it, merged with what comes after it.
  all.outside.reserve(blocks());
  all.outside.push_back(std::move(all.inside.back()));
  all.inside.pop_back();
  for (int b = 1; b < blocks(); ++b) {
    all.outside.push_back(all.outside.back());
    all.outside.back().merge(all.inside[b - 1], runtime);
  }
  RowMoments after = all.inside.back();
  for (int b = blocks() - 2; b >= 0; --b) {
    all.outside[b].merge(after, runtime);
    if (b > 0) after.merge(all.inside[b], runtime);
  }
  return kept.emplace(std::move(all));
}

// The moments of each block, and last those of the rows that always train.
std::vector<RowMoments> Partition::read_blocks(Route route, Runtime& runtime) const {
  // Blocks interleave, so all of them take their rows from one stretch while it is in the cache.
  const std::int64_t n = std::ssize(codes_), parts = blocks() + 1;
  const std::int64_t stretch = parts * std::max(rows_per_update, rows_.width());
  // The segments fix the order of the sums, so they must not depend on the threads.
  const int segments = static_cast<int>(
      std::clamp<std::int64_t>(n / (least_stretches_per_segment * stretch), 1, most_segments));
  std::vector<std::vector<RowMoments>> sums(segments);
  std::atomic<int> next{0};
  runtime.parallel(std::min(threads_, segments), [&](int) {
    std::vector<std::vector<std::int64_t>> lists(parts);
    for (auto& list : lists) list.reserve(std::min(n, stretch) / parts * 2);
    for (int s; (s = next++) < segments;) {
      sums[s].assign(parts, RowMoments(rows_.width(), rows_.intercept, route, runtime.target));
      for (std::int64_t row = n * s / segments, end = n * (s + 1) / segments; row < end;) {
        throw_if_stopped(runtime);
        for (const std::int64_t last = std::min(end, row + stretch); row < last; ++row) {
          if (codes_[row] > 0) lists[block_of_[codes_[row] - 1]].push_back(row);
          for (int copy = codes_[row]; copy < 0; ++copy) lists.back().push_back(row);
        }
        for (int b = 0; b < parts; ++b) {
          if (!lists[b].empty()) sums[s][b].add(rows_.only(lists[b]), runtime);
          lists[b].clear();
        }
      }
    }
  });
  for (int s = 1; s < segments; ++s)
    for (int b = 0; b < parts; ++b) sums[0][b].merge(sums[s][b], runtime);
  return std::move(sums[0]);
}

}  // namespace leapwise
