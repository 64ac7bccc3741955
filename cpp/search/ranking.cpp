#include "search/ranking.hpp"

#include <algorithm>
#include <numeric>
#include <queue>
#include <utility>

namespace leapwise {
namespace {

bool wins_tie(const Entry& a, const Entry& b) {
  if (a.model.size() != b.model.size()) return a.model.size() < b.model.size();
  return comes_first(a.model.terms, b.model.terms);
}

// Each place goes by the tie rule to one of the entries that no other left is surely better than.
// The entries come sorted by `high`.
void order_ties(std::vector<Entry>& entries) {
  const int count = static_cast<int>(entries.size());
  std::vector<int> by_low(count);
  std::iota(by_low.begin(), by_low.end(), 0);
  std::ranges::sort(by_low, {}, [&](int i) { return entries[i].low; });
  const auto loses = [&](int a, int b) { return wins_tie(entries[b], entries[a]); };
  std::priority_queue<int, std::vector<int>, decltype(loses)> contenders(loses);
  std::vector<bool> placed(count);
  std::vector<Entry> ordered;
  for (int best = 0, next = 0; best < count;) {
    while (next < count && entries[by_low[next]].low <= entries[best].high)
      contenders.push(by_low[next++]);

    const int winner = contenders.top();
    contenders.pop();

    placed[winner] = true;
    ordered.push_back(std::move(entries[winner]));
    while (best < count && placed[best]) ++best;
  }
  entries = std::move(ordered);
}

}  // namespace

void mark_ties(std::vector<Entry>& entries) {
  if (entries.size() < 2) return;
  std::vector<Entry*> sorted;
  for (Entry& entry : entries) sorted.push_back(&entry);
  std::ranges::sort(sorted, {}, [](const Entry* e) { return std::pair(e->model.size(), e->low); });
  Entry* highest = nullptr;  // of this size so far
  for (Entry* entry : sorted) {
    if (highest && highest->model.size() != entry->model.size()) highest = nullptr;
    if (highest && entry->low <= highest->high) entry->tied = highest->tied = true;
    if (!highest || entry->high > highest->high) highest = entry;
  }
}

bool Ranking::holds(const Subset& subset) const {
  if (is_indexed()) return index_.contains(subset);
  return std::ranges::any_of(entries_, [&](const Entry& e) { return e.model.terms == subset; });
}

bool Ranking::add(Entry entry) {
  if (entry.low > limit_ || holds(entry.model.terms)) return false;
  if (is_indexed()) index_.insert(entry.model.terms);
  entries_.push_back(std::move(entry));
  // Sorting costs time, so a long ranking lets its limit lag by up to this share of its entries.
  constexpr double lag = 0.125;
  if (++unsorted_ < lag * std::ssize(entries_) && !has_tied_runner_up_) return false;
  put_in_order();
  return true;
}

void Ranking::put_in_order() {
  unsorted_ = 0;
  if (entries_.empty()) return;
  std::ranges::sort(entries_, {}, &Entry::high);
  const bool full = std::ssize(entries_) >= count_;
  const double last = full ? entries_[count_ - 1].high : infinity;
  const double near = entries_[0].high + within_;
  const bool windowed = within_ > 0 && near > last;
  limit_ = std::max(last, near);
  const auto discard = [&](auto is_unwanted) {
    std::erase_if(entries_, [&](const Entry& e) {
      if (!is_unwanted(e)) return false;
      index_.erase(e.model.terms);
      return true;
    });
  };
  discard([&](const Entry& e) { return e.low > limit_; });

  const auto overlap = [](const Entry& a, const Entry& b) { return b.low <= a.high; };
  if (std::ranges::adjacent_find(entries_, overlap) != entries_.end()) order_ties(entries_);
  has_tied_runner_up_ = !windowed && std::ssize(entries_) > count_;
  if (has_tied_runner_up_ && std::ssize(entries_) > count_ + 1) {
    // Of the surplus, only the runner-up matters. But the entries with the lowest scores stay too:
    // otherwise each new tie could replace one slightly better, and the limit would creep upwards.
    int place = 0, setters = 0;
    discard([&](const Entry& e) {
      const bool needed = e.high <= last && setters++ < count_;
      return place++ > count_ && !needed;
    });
  }
  kept_ = static_cast<int>(entries_.size());
  if (!windowed) kept_ = std::min(kept_, count_);
}

}  // namespace leapwise
