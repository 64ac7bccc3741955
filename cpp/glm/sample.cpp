#include "glm/sample.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "glm/family.hpp"
#include "glm/pass.hpp"
#include "linalg/block.hpp"

namespace leapwise::glm {
namespace {

using baseline::with_family;

constexpr int widest_vector = 16;  // of floats
// An X of more entries is fetched ahead as it is read.
constexpr double most_cached_entries = 1e6;
constexpr int rows_between_checks = 64 * stretch_rows;
// Merging rows must save this share of them to pay for moving the rest.
constexpr double least_merged_share = 0.02;

std::int64_t whole_vectors(std::int64_t rows) {
  return (rows + widest_vector - 1) & -widest_vector;
}

}  // namespace

Sample::Sample(const Problem& given, Storage storage, Runtime& runtime)
    : problem(given), target(runtime.target) {
  read_responses();
  if (storage == packed) pack(runtime);
}

void Sample::read_responses() {
  const Rows& rows = problem.rows;
  rows_.reserve(rows.count);
  for (std::int64_t i = 0; i < rows.count; ++i)
    if (rows.weight(rows.row(i)) > 0) rows_.push_back(rows.row(i));
  count = std::ssize(rows_);
  if (count == 0) throw std::invalid_argument("there are no rows of positive weight");
  height = whole_vectors(count);
  for (Buffer<double>* each : {&y, &weight, &anchor}) each->resize(height);
  if (problem.offset) offset.resize(height);

  double prior_weight = 0, events = 0, cancelled = 0, top = -std::numeric_limits<double>::max();
  with_family(problem.family, [&]<class F>(F) {
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t row = rows_[i];
      const double trials = problem.trials ? problem.trials[row] : 1;
      y[i] = rows.y.at(row, 0) / trials;
      weight[i] = rows.weight(row) * trials;
      if (!(trials > 0 && y[i] >= 0 && y[i] <= F::most && std::isfinite(weight[i])))
        throw std::invalid_argument("a response or its number of trials is out of range");
      if (problem.offset && !std::isfinite(offset[i] = problem.offset[row]))
        throw std::invalid_argument("an offset is not finite");
      if (problem.offset) top = std::max(top, offset[i]);
      anchor[i] = F::anchor(y[i]);
      prior_weight += rows.weight(row);
      total_weight += weight[i];
      events += weight[i] * y[i];
      cancelled += weight[i] * std::max(F::variance(y[i]), std::abs(anchor[i]));
    }
    constexpr double edge = 1e-9;  // keeps the link finite where all the responses are alike
    mean_response = std::clamp(events / total_weight, edge, F::most * (1 - edge));
    null_link = F::link(mean_response);
  });
  if (problem.offset) {
    double exposure = 0;
    for (std::int64_t i = 0; i < count; ++i) exposure += weight[i] * std::exp(offset[i] - top);
    null_link -= top + std::log(exposure / total_weight);
  }
  unit = std::min(1.0, prior_weight / count);
  rounding = 8 * std::numeric_limits<double>::epsilon() * cancelled;
  for (int j = 0; j < problem.p(); ++j) {
    const double* x = problem.base.triangle.column(j);
    const bool varies = std::any_of(x, x + problem.base.triangle.height(j), std::identity());
    factor.push_back(varies ? std::sqrt(prior_weight) / problem.scale[j] : 0);
  }
}

void Sample::read(std::span<const int> columns, std::int64_t first, int rows, double* scratch,
                  const double** out) const {
  const int k = static_cast<int>(columns.size()), p = problem.p();
  if (is_packed()) {
    for (int i = 0; i < k; ++i) out[i] = column(columns[i]) + first;
    return;
  }
  const int real = static_cast<int>(std::min<std::int64_t>(rows, count - first));
  const std::int64_t* list = rows_.data() + first;
  const bool consecutive = !problem.rows.chosen && list[real - 1] - list[0] == real - 1;
  const bool uncached = double(count) * p > most_cached_entries;
  for (int i = 0, end; i < k; i = end) {
    double* to = scratch + std::size_t(i) * stretch_stride;
    end = i + 1;
    if (columns[i] == p) {
      std::fill_n(to, real, 1.0);
      continue;
    }
    while (end < k && columns[end] == columns[end - 1] + 1 && columns[end] < p) ++end;
    LEAPWISE_DISPATCH(target, gather)
    (problem.rows.x, columns[i], end - i, list, real, consecutive, uncached, to, stretch_stride);
  }
  for (int i = 0; i < k; ++i) {
    double* x = scratch + std::size_t(i) * stretch_stride;
    if (const int j = columns[i]; j < p)
      LEAPWISE_DISPATCH(target, standardise_stretch)(x, rows, problem.mean[j], factor[j]);
    std::fill(x + real, x + rows, 0.0);
    out[i] = x;
  }
}

void Sample::pack(Runtime& runtime) {
  constexpr int at_once = 64;  // columns that are copied together, and stay in the cache
  const int width = problem.p() + 1;
  const std::int64_t stride = height | widest_vector;  // a power of two would share a cache set
  x_.resize(stride * width);
  Buffer<double> scratch(std::size_t(std::min(at_once, width)) * stretch_stride);
  const std::vector<int> all = first_positions(width);
  const double* entries[at_once];
  for (std::int64_t first = 0; first < height; first += stretch_rows) {
    const int rows = static_cast<int>(std::min<std::int64_t>(stretch_rows, height - first));
    for (int from = 0; from < width; from += at_once) {
      const auto columns = std::span(all).subspan(from, std::min(at_once, width - from));
      read(columns, first, rows, scratch.data(), entries);
      for (int j : columns) std::copy_n(entries[j - from], rows, x_.data() + j * stride + first);
    }
    if (first > 0 && first % rows_between_checks == 0) throw_if_stopped(runtime);
  }
  stride_ = stride;
  merge_rows();
  rows_ = {};
  single_x_.resize(x_.size());
  for (int j = 0; j < width; ++j)
    reach.push_back(
        LEAPWISE_DISPATCH(target, to_singles)(column(j), height, single_x_.data() + j * stride_));
}

// Rows are alike if their columns and offsets are. A hash of each finds them.
void Sample::merge_rows() {
  std::vector<double*> keys;
  for (int j = 0; j <= problem.p(); ++j) keys.push_back(x_.data() + j * stride_);
  if (!offset.empty()) keys.push_back(offset.data());
  std::vector<std::uint64_t> hash(count);
  for (const double* key : keys)
    for (std::int64_t i = 0; i < count; ++i)
      hash[i] =
          (std::rotl(hash[i], 29) ^ std::bit_cast<std::uint64_t>(key[i])) * 0x9e3779b97f4a7c15;
  const int bits = std::bit_width(std::uint64_t(2 * count));
  std::vector<std::int64_t> table(std::size_t(1) << bits, -1), firsts, place(count);
  for (std::int64_t i = 0; i < count; ++i) {
    const auto is_like = [&](std::int64_t other) {
      return hash[other] == hash[i] &&
             std::ranges::all_of(keys, [&](const double* key) { return key[other] == key[i]; });
    };
    std::size_t slot = hash[i] >> (64 - bits);
    while (table[slot] >= 0 && !is_like(firsts[table[slot]]))
      slot = (slot + 1) & (table.size() - 1);
    if (table[slot] < 0) table[slot] = std::ssize(firsts), firsts.push_back(i);
    place[i] = table[slot];
  }
  const std::int64_t kept = std::ssize(firsts);
  if (kept > count * (1 - least_merged_share)) return;

  const std::int64_t new_height = whole_vectors(kept);
  Buffer<double> mean(new_height), total(new_height), anchors(new_height);
  for (std::int64_t i = 0; i < count; ++i) {
    total[place[i]] += weight[i];
    mean[place[i]] += weight[i] * y[i];
  }
  with_family(problem.family, [&]<class F>(F) {
    for (std::int64_t i = 0; i < kept; ++i)
      anchors[i] = F::anchor(mean[i] = std::min(mean[i] / total[i], F::most));
    // A row's loss exceeds that of its group by its own loss at the group's mean.
    using baseline::splat;
    for (std::int64_t i = 0; i < count; ++i)
      if (const double m = mean[place[i]]; m != y[i] && m > 0 && m < F::most)
        merged_loss +=
            2 * weight[i] * F::at(splat(F::link(m)), splat(y[i]), splat(anchor[i])).loss[0];
  });
  merged_loss = std::max(merged_loss, 0.0);
  for (double* key : keys) {
    for (std::int64_t i = 0; i < kept; ++i) key[i] = key[firsts[i]];
    std::fill(key + kept, key + new_height, 0.0);
  }
  y = std::move(mean), weight = std::move(total), anchor = std::move(anchors);
  count = kept, height = new_height;
}

double deviance_constant(const Problem& problem) {
  const Rows& rows = problem.rows;
  return with_family(problem.family, [&]<class F>(F) {
    double total = 0;
    for (std::int64_t i = 0; i < rows.count; ++i)
      if (const std::int64_t row = rows.row(i); rows.weight(row) > 0)
        total -= 2 * rows.weight(row) *
                 F::best_log_density(rows.y.at(row, 0), problem.trials ? problem.trials[row] : 1);
    return total;
  });
}

}  // namespace leapwise::glm
