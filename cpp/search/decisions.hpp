// The terms forced in and out on the way to a node, with all that the rules make of them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/piece.hpp"
#include "search/redundancy.hpp"

namespace leapwise {

class Decisions {
 public:
  enum State : std::uint8_t { open, in, out };

  Decisions(const Terms& terms, const Redundancy& redundancy);

  // No groups, rules or circuits: each decision concerns one column and implies nothing.
  const bool plain;
  // The limit on the number of terms says more than a largest size does, so decisions follow it.
  const bool counts_terms;
  // Some sizes may be out of reach of whole terms that obey the rules.
  bool limits_sizes = false;

  State state(int term) const { return state_[term]; }
  // The terms in the order that they were decided.
  std::span<const int> trail() const { return {trail_.data(), std::size_t(length_)}; }
  int length() const { return length_; }
  // How many more terms a model may hold.
  int terms_left() const;
  void undo_to(int length) {
    while (length_ > length) state_[trail_[--length_]] = open;
  }

  // Both take an open term and follow the rules from it. False means that no model is left.
  bool include(int term) { return plain ? (set(term, in), true) : include_by_rule(term); }
  void exclude(int term) { plain ? set(term, out) : exclude_by_rule(term); }
  // Starts afresh from the piece's decisions. False if they leave no model.
  bool adopt(const Piece& piece);

  // The first `length` decisions, as a piece without sizes.
  Piece piece(int length) const;
  Subset forced() const;
  // Whether every model that these decisions leave comes after this one by the tie rule.
  bool all_after(const Subset& subset) const;
  // For each rank up to `room`, 0 unless terms of these widths might add just that to a model.
  std::span<const std::uint8_t> reachable(std::span<const int> widths, int room);

 private:
  void set(int term, State state) {
    state_[term] = state;
    trail_[length_++] = term;
  }
  bool include_by_rule(int term);
  void exclude_by_rule(int term);
  bool keep_within_count();
  bool keep_tie_winners(const Subset& circuit);

  const Terms& terms_;
  const Redundancy& redundancy_;
  std::vector<State> state_;
  std::vector<int> trail_;
  int length_ = 0;
  std::vector<std::vector<int>> circuits_of_;
  // The terms, grouped for reachable(). A model takes at most one alternative of each choice, and
  // an alternative is a set of terms that need each other.
  std::vector<std::vector<Subset>> choices_;
  std::vector<std::uint8_t> reach_, next_reach_;
};

}  // namespace leapwise
