// The model that a chain is at, and the weights of the models that differ from it in a few terms.
//
// The swept columns give those quickly. Where their rounding could matter, a fit decides instead.
// A column of a held term is called aliased if it depends on others, and so has no slope.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "average/held_terms.hpp"
#include "average/least_squares.hpp"
#include "average/swept_columns.hpp"

LEAPWISE_BEGIN_SIMD

struct Proposal {
  double log_weight = -infinity;  // which it stays if the model is not allowed
  bool is_fitted = false;         // the weight comes from a fit, and not from the swept columns
  // Only making the move can show whether its model has an idle term. A move and its reverse always
  // agree on this, so a chain may treat such moves differently without a bias.
  bool may_be_idle = false;
};

class CurrentModel : public HeldTerms {
 public:
  CurrentModel(const LeastSquaresSpace& space, Target target)
      : HeldTerms(space.terms),
        swept(space.triangle, space.gram, target),
        space_(space),
        fitter_(space.triangle, terms_, target) {}

  SweptColumns swept;

  int size() const { return swept.size(); }
  double log_weight() const { return space_.log_weight(size(), count(), swept.rss); }
  bool has_aliased() const { return !aliased_.empty(); }

  // The least pivot on which a single column may be swept in. A loss that falls below
  // `least_loss_share` of what it was is not trusted either. Lower limits would need fewer fits,
  // for fewer digits.
  double least_pivot(bool may_depend) const {
    if (may_depend) return swept.wear > SweptColumns::most_wear ? infinity : clear_squares;
    return pivot_per_wear * std::min(swept.wear, SweptColumns::most_wear);
  }
  static constexpr double least_loss_share = 1e-6;

  void go_to(const Subset& model) {
    list_flips_to(model, flips_);
    for (int t : flips_) toggle(t);
    reset();
  }

  // The model with these terms flipped.
  Proposal propose(std::span<const int> flips) {
    if (!obeys_rules(flips)) return {};
    int count = this->count();
    bool drops = false, drops_needs = false;
    for (int t : flips) {
      count += holds(t) ? -1 : 1;
      drops |= holds(t);
      drops_needs |= !terms_.needs(t).empty();
    }
    const Figures figures = figures_after(flips);
    if (!figures.are_trusted) return fitted(flips, drops);
    if (!drops && figures.size == size()) return {};  // what came in is idle
    const bool changes = figures.aliased != std::ssize(aliased_);
    return {space_.log_weight(figures.size, count, figures.rss), false,
            changes || (has_aliased() && (drops_needs || flips.size() > 1))};
  }

  // Moves as proposed, unless that model has an idle term.
  bool accept(std::span<const int> flips, const Proposal& proposal) {
    flip(flips, proposal.is_fitted);
    if (!proposal.may_be_idle || proposal.is_fitted || !has_idle_term()) return true;
    flip(flips, false);
    return false;
  }

  // For a free term whose figures are trusted.
  void flip_free(int t) {
    const int j = terms_.columns(t)[0];
    holds(t) ? swept.sweep_out(j) : swept.sweep_in(j);
    toggle(t);
    work += sweep_work();
    if (swept.is_worn()) reset();
  }

 private:
  // A pivot is trusted above this multiple of the wear, which leaves it five digits. Among clear
  // dependencies, one below the second figure is a dependency.
  static constexpr double pivot_per_wear = 1e-11, dependent_pivot = 2e-8;
  static constexpr double least_part = 1e-6;  // a smaller coefficient in a dependency is rounding

  struct Figures {
    bool are_trusted = false;
    int size = 0, aliased = 0;
    double rss = 0;
  };

  std::int64_t sweep_work() const { return 100 + (size() + 2) * (swept.width / 4); }

  void reset() {
    std::vector<int> columns;
    for (int t : held_) std::ranges::copy(terms_.columns(t), std::back_inserter(columns));
    std::ranges::sort(columns);
    swept.reset(columns);
    std::erase_if(columns, [&](int j) { return swept.place(j) >= 0; });
    aliased_ = std::move(columns);
    work += std::int64_t(swept.width) * (size() + 2) * (40 + space_.triangle.rows / 4);
  }

  bool is_dependent(int j, double pivot) const {
    return std::abs(pivot) < dependent_pivot && space_.may_depend(j) &&
           space_.has_clear_dependencies() && swept.wear <= SweptColumns::most_wear;
  }

  // Lists the columns that go out, and then those that may come in. Returns the number of the
  // first, and of the aliased columns that stay as they are.
  std::pair<int, int> list_changes(std::span<const int> flips) {
    changes_.clear();
    bool may_free = false;  // whether an aliased column may get a slope
    for (int t : flips)
      for (int j : terms_.columns(t))
        if (swept.place(j) >= 0) changes_.push_back(j), may_free |= space_.may_depend(j);
    const int going = int(changes_.size());
    int staying = 0;
    for (int j : aliased_) {
      if (std::ranges::find(flips, terms_.of_column(j)) != flips.end()) continue;
      if (may_free)
        changes_.push_back(j);
      else
        ++staying;
    }
    for (int t : flips)
      if (!holds(t)) std::ranges::copy(terms_.columns(t), std::back_inserter(changes_));
    return {going, staying};
  }

  // Sweeps a copy of just the entries among the columns that change and the response.
  Figures figures_after(std::span<const int> flips) {
    const auto [going, staying] = list_changes(flips);
    const int m = int(changes_.size());
    if (m > 1 && swept.wear > SweptColumns::most_wear) return {};
    if (has_aliased() && !space_.has_clear_dependencies() &&
        std::ranges::any_of(flips, [&](int t) { return space_.term_may_depend(t); }))
      return {};
    swept.gather(changes_, entries_);
    work += 200 + m * (4 * size() + m * (10 + size() / 8 + m / 4));
    const auto row = [&](int a) { return entries_.data() + a * (a + 1) / 2; };
    Figures figures{true, size() - going, staying};
    double largest_rss = swept.rss, least = least_pivot(false);
    column_.resize(m + 1);
    for (int c = 0; c < m; ++c) {
      const double pivot = row(c)[c];
      if (c >= going) {
        if (is_dependent(changes_[c], pivot)) {
          ++figures.aliased;
          continue;
        }
        if (pivot < std::max(least, least_pivot(space_.may_depend(changes_[c])))) return {};
        least += pivot_per_wear / pivot;
        ++figures.size;
      }
      for (int a = c + 1; a <= m; ++a) {
        column_[a] = row(a)[c];
        add_multiple(row(a) + c + 1, -column_[a] / pivot, &column_[c + 1], a - c);
      }
      largest_rss = std::max(largest_rss, row(m)[m]);
    }
    figures.rss = row(m)[m];
    figures.are_trusted = figures.rss + space_.weighing.shift > least_loss_share * largest_rss;
    return figures;
  }

  Proposal fitted(std::span<const int> flips, bool drops) {
    const Fit fit = fitter_.fit(after(flips));
    work += 1000 + std::int64_t(fit.size()) * fit.size() * (10 + space_.triangle.rows / 4);
    if ((!drops && fit.size() <= size()) || fitter_.has_idle_term(fit)) return {};
    int aliased = -fit.size();
    for (int t : fit.terms) aliased += terms_.width(t);
    const auto has_needs = [&](int t) { return !terms_.needs(t).empty(); };
    return {space_.log_weight(fit), true,
            aliased != std::ssize(aliased_) ||
                (has_aliased() && (flips.size() > 1 || std::ranges::any_of(flips, has_needs)))};
  }

  void flip(std::span<const int> flips, bool afresh) {
    const int going = afresh ? 0 : list_changes(flips).first;
    for (int t : flips) toggle(t);
    if (afresh) return reset();
    std::erase_if(aliased_, [&](int j) {
      return !holds(terms_.of_column(j)) || std::ranges::find(changes_, j) != changes_.end();
    });
    for (int c = 0; c < std::ssize(changes_); ++c) {
      const int j = changes_[c];
      if (c < going)
        swept.sweep_out(j);
      else if (is_dependent(j, swept.diagonal[j]))
        aliased_.push_back(j);
      else if (swept.diagonal[j] >= least_pivot(space_.may_depend(j)))
        swept.sweep_in(j);
      else
        return reset();
      work += sweep_work();
    }
    if (swept.is_worn() || !leave_last_aliased()) reset();
  }

  // As in a fit, the last column of each dependency goes without a slope. False if that was not so.
  bool leave_last_aliased() {
    if (!space_.has_clear_dependencies()) return true;  // such changes come from a reset
    for (int& j : aliased_) {
      int last = j;
      for (int i = 0; i < size(); ++i)
        if (std::abs(swept.row(i)[j]) > least_part) last = std::max(last, swept.columns()[i]);
      if (last == j) continue;
      swept.sweep_out(last);
      if (swept.diagonal[j] < clear_squares) return false;
      swept.sweep_in(std::exchange(j, last));
      return !swept.is_worn() && leave_last_aliased();
    }
    return true;
  }

  // The verdict of Fitter::has_idle_term, from the swept columns where they can give it.
  bool has_idle_term() {
    for (int t : held_) {
      if (terms_.width(t) > std::ssize(aliased_) || !space_.term_may_depend(t) ||
          std::ranges::binary_search(terms_.forced(), t))
        continue;
      const Figures without = figures_after(terms_.leaving_with(t, held_));
      if (!without.are_trusted) return fitter_.has_idle_term(fitter_.fit(held_));
      if (without.size == size()) return true;
    }
    return false;
  }

  const LeastSquaresSpace& space_;
  Fitter fitter_;
  std::vector<int> aliased_;
  std::vector<int> changes_, flips_;
  std::vector<double> entries_, column_;
};

LEAPWISE_END_SIMD
