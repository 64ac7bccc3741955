// Follows a stepwise procedure with any walker: see moves.hpp.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <stdexcept>

#include "stepwise/greedy.hpp"
#include "stepwise/procedure.hpp"

namespace leapwise {

template <class AnyWalker>
class Stepper {
 public:
  Stepper(const Problem& problem, const Procedure& procedure, AnyWalker& walker)
      : problem_(problem), rule_(procedure), runtime_(walker.runtime), walker_(walker) {}

  // Calls `after_step`, if given, after each step. A walker may throw Stopped to give up a move.
  Walk run(const std::function<void()>& after_step = {}) {
    start();
    walk_.start = walk_.end = walker_.terms();
    walk_.steps.push_back({false, {}, walker_.size(), walker_.rss()});
    try {
      return go(after_step);
    } catch (const Stopped&) {
      return finish(Ending::stopped);
    }
  }

 private:
  Walk go(const std::function<void()>& after_step) {
    std::set<Subset> seen;
    while (!runtime_.stopped()) {
      std::optional<Move> move = needed_removal(walker_);
      if (!move) {
        // A model met twice has led back to itself. The steps since its first visit are kept.
        if (!seen.insert(walker_.terms()).second) return finish(Ending::cycle);
        move = choose();
        if (runtime_.stopped()) break;
        if (!move) return finish(ending_);
      }
      const bool adds = !walker_.holds(move->term);
      walk_.steps.push_back({adds, make(*move, walker_), walker_.size(), walker_.rss()});
      walk_.end = walker_.terms();
      runtime_.progress.done = walker_.size();
      if (after_step) after_step();
    }
    return finish(Ending::stopped);
  }

  void start() {
    runtime_.progress.total = std::min(problem_.max_size, problem_.triangle.p);
    const Subset terms = problem_.terms.closure(rule_.start.value_or(Subset{}));
    const std::optional<BrokenRule> broken = problem_.terms.broken_rule(terms);
    if (broken && broken->kind == BrokenRule::Kind::rivals)
      throw std::invalid_argument("start and include hold terms that at_most_one keeps apart");
    if (!rule_.start) return start_full(walker_, problem_.max_size);
    walker_.become(terms);
    if (walker_.size() >= walker_.freedom)
      throw std::invalid_argument(
          "the starting model leaves no residual degrees of freedom; name fewer terms in start "
          "and include");
  }

  Walk finish(Ending ending) {
    walk_.ending = ending;
    return std::move(walk_);
  }

  // The next move, or nothing with the reason in `ending_`. A model outside the wanted sizes
  // moves towards them whatever the test says.
  std::optional<Move> choose() {
    const int size = walker_.size();
    const bool too_small = size < problem_.min_size;
    const bool too_large = size > problem_.max_size;
    ending_ = Ending::no_move;
    std::vector<Move> out, in;
    if (rule_.drops && !too_small) out = open_moves(removals(walker_));
    if (rule_.adds && !too_large && (too_small || walker_.rss() > 0))
      in = open_moves(additions(walker_));
    if (too_small || too_large) return best_by_p_value(too_small ? in : out, walker_);

    if (ending_ == Ending::no_move && !(in.empty() && out.empty())) ending_ = Ending::threshold;
    if (walker_.rss() == 0) ending_ = Ending::exact;
    std::erase_if(out, [&](const Move& move) { return !passes(move); });
    std::erase_if(in, [&](const Move& move) { return !passes(move); });
    if (rule_.test != Procedure::Test::criterion)
      return best_by_p_value(out.empty() ? in : out, walker_);
    out.insert(out.end(), in.begin(), in.end());
    if (out.empty()) return std::nullopt;
    return std::ranges::min(out, {}, [&](const Move& move) {
      return std::pair(rule_.score.of(size + move.df, move.rss), move.df);
    });
  }

  // Sets aside the moves that a limit bars, and blames the limit if it made a difference.
  std::vector<Move> open_moves(const std::vector<Move>& moves) {
    std::vector<Move> open;
    bool out_of_rows = false;
    for (const Move& move : moves) {
      const int size = walker_.size() + move.df;
      if (move.df > 0 && size >= walker_.freedom) {
        out_of_rows = true;
      } else if (move.df > 0 && move.rss == 0 && size > rule_.largest_exact) {
        ending_ = Ending::saturated;
      } else if (move.df > 0 ? size > problem_.max_size : size < problem_.min_size) {
        if (passes(move)) ending_ = Ending::size_limit;
      } else {
        open.push_back(move);
      }
    }
    if (out_of_rows && open.empty() && ending_ == Ending::no_move) ending_ = Ending::saturated;
    return open;
  }

  bool passes(Move move) {
    const bool adds = move.df > 0;
    if (!adds && move.rss == 0) return true;  // of two exact fits the smaller is better
    // A tie within rounding goes to the smaller model.
    move.rss += (adds ? 1 : -1) * walker_.error(move.rss);
    const auto test = test_of(move, walker_);
    if (rule_.test == Procedure::Test::f)
      return adds ? test.f() > rule_.enter : test.f() < rule_.remove;
    if (rule_.test == Procedure::Test::p_value)
      return adds ? test.log_p() < std::log(rule_.enter) : test.log_p() > std::log(rule_.remove);
    return rule_.score.of(walker_.size() + move.df, move.rss) <
           rule_.score.of(walker_.size(), walker_.rss());
  }

  const Problem& problem_;
  const Procedure& rule_;
  Runtime& runtime_;
  AnyWalker& walker_;
  Walk walk_{};
  Ending ending_ = Ending::no_move;
};

}  // namespace leapwise
