#include "search/decisions.hpp"

#include <algorithm>
#include <iterator>

namespace leapwise {
namespace {

// A single column adds one to the size, unless it stays in a model only because another needs it.
bool count_may_differ_from_size(const Terms& terms, const Redundancy& redundancy) {
  for (int t = 0; t < terms.count(); ++t)
    if (terms.width(t) > 1 || (redundancy.least_width[t] == 0 && !terms.needed_by(t).empty()))
      return true;
  return false;
}

}  // namespace

Decisions::Decisions(const Terms& terms, const Redundancy& redundancy)
    : plain(!terms.has_groups() && !terms.has_rules() && redundancy.circuits.empty()),
      counts_terms(terms.limits_count() && count_may_differ_from_size(terms, redundancy)),
      limits_sizes(counts_terms),
      terms_(terms),
      redundancy_(redundancy),
      state_(terms.count(), open),
      trail_(terms.count()) {
  if (plain) return;
  circuits_of_.resize(terms.count());
  for (int i = 0; i < std::ssize(redundancy.circuits); ++i)
    for (int t : redundancy.circuits[i]) circuits_of_[t].push_back(i);

  std::vector<bool> placed(terms.count());
  const auto bundle = [&](int t) {
    Subset together{t};
    std::ranges::set_intersection(terms.needs(t), terms.needed_by(t), std::back_inserter(together));
    for (int member : together) placed[member] = true;
    return together;
  };
  for (int t = 0; t < terms.count(); ++t) {
    if (placed[t]) continue;
    std::vector<Subset> choice{bundle(t)};
    for (int rival : terms.rivals(t))
      if (!placed[rival] && std::ranges::all_of(choice, [&](const Subset& other) {
            return std::ranges::binary_search(terms.rivals(rival), other[0]);
          }))
        choice.push_back(bundle(rival));
    limits_sizes |= !terms.rivals(t).empty() || choice[0].size() > 1 || terms.width(t) > 1;
    choices_.push_back(std::move(choice));
  }
}

int Decisions::terms_left() const {
  const auto held = std::ranges::count_if(trail(), [&](int t) { return state_[t] == in; });
  return terms_.max_terms() - static_cast<int>(held);
}

bool Decisions::include_by_rule(int term) {
  const int first = length_;
  set(term, in);
  for (int needed : terms_.needs(term)) {
    if (state_[needed] == out) return false;
    if (state_[needed] == open) set(needed, in);
  }
  for (int i = first, last = length_; i < last; ++i)
    for (int rival : terms_.rivals(trail_[i])) {
      if (state_[rival] == in) return false;
      if (state_[rival] == open) exclude_by_rule(rival);
    }
  if (counts_terms && !keep_within_count()) return false;
  return std::ranges::all_of(circuits_of_[term],
                             [&](int i) { return keep_tie_winners(redundancy_.circuits[i]); });
}

void Decisions::exclude_by_rule(int term) {
  set(term, out);
  for (int dependent : terms_.needed_by(term))
    if (state_[dependent] == open) set(dependent, out);
}

bool Decisions::keep_within_count() {
  const int left = terms_left();
  for (int t = 0; left == 0 && t < terms_.count(); ++t)
    if (state_[t] == open) set(t, out);
  return left >= 0;
}

// Beside the last term of a circuit, a model that wins its ties lacks at least two of the others.
bool Decisions::keep_tie_winners(const Subset& circuit) {
  const int last = circuit.back();
  const auto lacking =
      std::count_if(circuit.begin(), circuit.end() - 1, [&](int t) { return state_[t] != in; });
  if (state_[last] == open && lacking < 2) set(last, out);
  if (state_[last] != in) return true;
  if (lacking == 2)
    for (int t : circuit)
      if (state_[t] == open) set(t, out);
  return lacking >= 2;
}

bool Decisions::adopt(const Piece& piece) {
  undo_to(0);
  for (int t : piece.excluded)
    if (state_[t] == open) exclude(t);
  for (const Subset* list : {&terms_.forced(), &piece.forced})
    for (int t : *list)
      if (state_[t] == out || (state_[t] == open && !include(t))) return false;
  return !counts_terms || keep_within_count();
}

Piece Decisions::piece(int length) const {
  Piece result;
  for (int t : trail().first(length))
    (state_[t] == in ? result.forced : result.excluded).push_back(t);
  std::ranges::sort(result.forced);
  std::ranges::sort(result.excluded);
  return result;
}

Subset Decisions::forced() const {
  Subset result;
  for (int t : trail())
    if (state_[t] == in) result.push_back(t);
  return result;
}

bool Decisions::all_after(const Subset& subset) const {
  auto next = subset.begin();
  for (int t = 0; t < terms_.count(); ++t) {
    const bool held = next != subset.end() && *next == t;
    next += held;
    if (held == (state_[t] == out)) return held;
  }
  return false;
}

// A knapsack over the choices. An entry is 0 for a rank that is out of reach, and otherwise one
// more than the most terms that a model of that rank may still add. A limit on the terms that is
// too high for a byte is passed over, which only leaves more sizes in reach.
std::span<const std::uint8_t> Decisions::reachable(std::span<const int> widths, int room) {
  const int left = counts_terms ? terms_left() : Terms::unlimited;
  const bool counts = left < UINT8_MAX;
  reach_.assign(room + 1, 0);
  reach_[0] = static_cast<std::uint8_t>(counts ? left + 1 : 1);
  for (const std::vector<Subset>& choice : choices_) {
    if (choice.size() == 1 && choice[0].size() == 1 && widths[choice[0][0]] == 0) continue;
    next_reach_ = reach_;
    for (const Subset& together : choice) {
      int least = 0, most = 0;
      std::uint8_t price = 0;
      for (int t : together) {
        price += counts && widths[t] > 0 && price < UINT8_MAX;
        most += widths[t];
        least += std::min(widths[t], redundancy_.least_width[t]);
      }
      const std::uint8_t* const from = reach_.data();
      std::uint8_t* const to = next_reach_.data();
      for (int added = std::max(least, 1); added <= most; ++added)
        for (int k = added; k <= room; ++k)
          to[k] = std::max<std::uint8_t>(to[k], std::max(from[k - added], price) - price);
    }
    reach_.swap(next_reach_);
  }
  return reach_;
}

}  // namespace leapwise
