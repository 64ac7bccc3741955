// Hands the splits of some partitions to the threads that search them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "resample/partition.hpp"

namespace leapwise {

// The splits of some partitions are numbered through them. This is a stretch of those numbers.
struct SplitRange {
  std::span<const std::int32_t> codes;  // those of each Partition in turn
  std::span<const int> folds;           // by partition
  std::int64_t first = 0, end = 0;
  std::int64_t later = 0;  // the splits that will follow these, and share their budget
  int required = 0;        // the partitions that are searched even once the time is up
};

struct PendingSplit {
  std::shared_ptr<Partition> partition;
  int fold = 0;
  std::int64_t number = 0;  // from the first of the range
};

// Each worker takes whole partitions, whose moments then stay in its cache. When none is left, it
// takes folds from the partitions of others.
class SplitQueue {
 public:
  SplitQueue(const StudyData& data, const SplitRange& range, int workers, int threads)
      : data_(data),
        range_(range),
        threads_(std::max<int>(1, threads / range.folds.size())),
        open_(workers) {}

  std::optional<PendingSplit> take(int worker, bool time_is_up) {
    const std::lock_guard lock(mutex_);
    const int partitions = time_is_up ? range_.required : static_cast<int>(range_.folds.size());
    if (open_[worker].left == 0 && opened_ < partitions) open_[worker] = open_next();
    const auto source = open_[worker].left ? open_.begin() + worker
                                           : std::ranges::find_if(open_, &OpenPartition::left);
    if (source == open_.end()) return {};
    const PendingSplit split = source->next;
    ++source->next.fold;
    ++source->next.number;
    if (--source->left == 0) source->next.partition.reset();
    return split;
  }

 private:
  struct OpenPartition {
    PendingSplit next;
    std::int64_t left = 0;  // its splits that no worker has taken
  };

  OpenPartition open_next() {
    const int folds = range_.folds[opened_];
    const auto codes = range_.codes.subspan(opened_++ * data_.rows.count, data_.rows.count);
    const std::int64_t start = std::exchange(next_start_, next_start_ + folds);
    const std::int64_t from = std::max(start, range_.first), to = std::min(next_start_, range_.end);
    if (from >= to) throw std::invalid_argument("a partition lies outside the range of splits");
    return {{std::make_shared<Partition>(data_, codes, folds, threads_),
             static_cast<int>(from - start), from - range_.first},
            to - from};
  }

  const StudyData& data_;
  const SplitRange& range_;
  const int threads_;  // that read each partition's rows
  std::mutex mutex_;
  std::vector<OpenPartition> open_;  // by worker
  int opened_ = 0;
  std::int64_t next_start_ = 0;  // the number of the next partition's first split
};

}  // namespace leapwise
