// Leaps and bounds: at each node, solve the easy sizes, bound the rest, and branch on a term.
#include "exact/explorer.hpp"

#include <limits>
#include <numeric>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "exact/arena.hpp"
#include "exact/decisions.hpp"
#include "exact/par.hpp"
#include "exact/yield.hpp"

#include "runtime/simd_begin.hpp"

#include "exact/tree/branching.hpp"
#include "exact/tree/dual_bound.hpp"
#include "exact/tree/easy_sizes.hpp"

namespace leapwise::LEAPWISE_TARGET {
namespace {

class Tree {
 public:
  Tree(const Ground& ground, Explorer& counters)
      : w(ground, counters),
        floor_(w.arena.mark()),
        widths_(w.decisions.plain ? 0 : w.terms.count()) {}

  void explore(const Piece& piece, Pool& pool, const Slice& slice) {
    piece_ = &piece;
    pool_ = &pool;
    slice_ = slice;
    w.deadline = slice.deadline;
    w.probing = false;
    try {
      if (begin(piece)) visit(0);
    } catch (const Pause&) {
      pool.pause();
      if (depth_ < 0) return pool.give(piece);
      for (int depth = 0; depth < depth_; ++depth) hand_over(depth);
      pool.give(describe(levels_[depth_]->node, w.decisions.length(), depth_ - 1));
    }
  }

  double estimate(const Piece& piece, std::int64_t effort, double deadline) {
    w.deadline = deadline;
    w.probing = true;
    double total = 0;
    int paths = 0;
    try {
      const std::int64_t start = w.work;
      if (!begin(piece) || !settle(*levels_[0])) return double(w.work - start);
      for (const std::int64_t end = w.work + effort; paths == 0 || w.work < end; ++paths) {
        total += probe(levels_[0]->node);
        w.spend(0);
      }
    } catch (const Pause&) {
    }
    return total / std::max(paths, 1);
  }

 private:
  struct Level {
    Node node;
    Arena::Mark mark;  // where its memory begins
    int decided;       // the decisions before its branch
    int term;          // which its child includes
    bool handed_over;  // the branch that excludes the term is now another's
  };

  bool begin(const Piece& piece) {
    depth_ = -1;
    w.arena.release(floor_);
    if (!w.decisions.adopt(piece)) return false;
    Level& root = level(0);
    root.mark = floor_;
    root.node = {};
    root.node.lo = piece.lo;
    root.node.hi = piece.hi();
    root.node.rank_limit = w.ground.dependence.rank;
    root.node.rss_all = *std::min_element(piece.bounds.begin(), piece.bounds.end());
    root.node.slack = 1;
    rebuild(w, root.node);
    return true;
  }

  void visit(int depth) {
    Level& here = *levels_[depth];
    depth_ = depth;
    while (settle(here)) {
      const int position = choose_branch(w, here.node, relaxed_);
      here.term = term_to_decide(w, w.term_at(here.node, position));
      here.decided = w.decisions.length();
      here.handed_over = false;
      const double cost_to_drop =
          here.node.has_inverse && !here.node.flat ? w.drop_cost[position] : 0;
      prepare_to_branch(here.node);

      const std::int64_t before = w.work;
      const int disturbances = disturbances_;
      visit_child(depth, position);
      if (!in_trial_ && disturbances == disturbances_ &&
          yield_.wants_trial(w.work - before, w.work))
        try_the_other_way(depth, position, w.work - before);
      if (here.handed_over || !close_by_rss(here.node, cost_to_drop)) return;
      exclude(here, here.term, position);
      tidy(here);
    }
  }

  [[gnu::always_inline]] void visit_child(int depth, int position) {
    Level& child = level(depth + 1);
    child.mark = w.arena.mark();
    begin_child(w, levels_[depth]->node, child.node);
    depth_ = depth + 1;
    if (include(child, levels_[depth]->term, position)) {
      if (w.work >= next_look_) look_around();
      visit(depth + 1);
    }
    return_to(depth);
  }

  void return_to(int depth) {
    depth_ = depth;
    w.arena.release(levels_[depth + 1]->mark);
    w.decisions.undo_to(levels_[depth]->decided);
  }

  [[gnu::noinline]] void try_the_other_way(int depth, int position, std::int64_t work) {
    const Node& node = levels_[depth]->node;
    if (!node.has_inverse || node.hi <= node.forced + 3) return;
    const std::int64_t before = w.work;
    trial_end_ = before + work + work / 2;
    next_look_ = std::min(next_look_, trial_end_);
    in_trial_ = true;
    try {
      visit_child(depth, position);
    } catch (const Pause&) {  // the subtree is done already, so nothing is lost
      return_to(depth);
    }
    in_trial_ = false;
    ++disturbances_;
    yield_.record(work, w.work - before);
  }

  // Solves and closes what sizes it can. True if some stay open.
  bool settle(Level& here) {
    Node& node = here.node;
    ++w.nodes;
    relaxed_ = false;
    w.work += 40 + 2 * node.width;
    node.lo = std::max(node.lo, node.forced);
    node.hi = std::min({node.hi, node.top(), node.rank_limit});
    if (!close_by_rss(node)) return false;
    if (node.lo == node.forced) {
      if (node.rss_forced <= w.board.cutoff(node.lo)) offer(w, node, {}, node.rss_forced);
      ++node.lo;
    }
    if (!w.decisions.plain && !close_by_widths(here)) return false;
    if (w.board.crowded()) close_by_tie_rule(node);
    if (!node.is_open()) return false;
    node.flat |= node.lo == node.rank_limit && node.top() > node.rank_limit;
    if (node.flat) return true;

    if (node.lo == node.forced + 1) solve_singles(w, node), ++node.lo;
    if (node.has_inverse && node.is_open()) {
      compute_drop_costs(w, node);
      while (node.is_open() && node.hi >= node.top() - 1) solve_largest(w, node, node.hi--);
      close_by_drop_costs(w, node);
      if (node.is_open() && node.hi > node.forced + 2 && yield_.pays() != in_trial_)
        relaxed_ = close_by_dual(w, node);
    }
    if (node.is_open() && node.lo == node.forced + 2 && solve_pairs(w, node)) ++node.lo;
    node.flat = node.rss_forced <= node.rss_all * (1 + 1e-13) && w.board.crowded();
    return node.is_open();
  }

  bool close_by_rss(Node& node, double cost = 0) const {
    while (node.is_open() && allowance(w, node, node.hi) < cost) --node.hi;
    return node.is_open();
  }

  void close_by_tie_rule(Node& node) const {
    const auto beaten = [&](int size) {
      const std::optional<Subset> rival = w.board.tie_to_beat(size, node.rss_all / node.slack);
      return rival && w.decisions.all_after(*rival);
    };
    while (node.is_open() && beaten(node.hi)) --node.hi;
    while (node.lo < node.hi && beaten(node.lo)) ++node.lo;
  }

  // Excludes the terms too wide for the open sizes, and closes the sizes that terms cannot make.
  bool close_by_widths(Level& here) {
    Node& node = here.node;
    if (!node.is_open()) return false;
    const int first = w.decisions.length();
    int singles = 0, widest = 1;
    bool rules = false;
    std::fill(widths_.begin(), widths_.end(), 0);
    for_each_group(w, node, [&](int term, std::span<const int> positions) {
      const int width = widths_[term] = static_cast<int>(positions.size());
      if (w.ground.dependence.sure_width[term] > node.hi - node.forced) {
        if (w.decisions.state(term) == Decisions::open) w.decisions.exclude(term);
        return;
      }
      singles += width == 1;
      widest = std::max(widest, width);
      rules |= !w.terms.rivals(term).empty();
    });
    if (singles + 1 < widest || rules || w.board.cutoff(node.lo) == infinity ||
        w.board.cutoff(node.hi) == infinity)
      w.decisions.reachable_sizes(node.forced, widths_, node.lo, node.hi);
    if (w.decisions.length() > first && node.is_open()) {
      if (node.hi <= node.forced + 2) node.has_inverse = false, node.nullity = 0;
      follow(here, first, 0);
      node.hi = std::min(node.hi, node.top());
    }
    return close_by_rss(node);
  }

  bool include(Level& child, int term, int position) {
    const int first = w.decisions.length();
    if (!w.decisions.include(term)) return false;
    follow(child, first, position);
    return true;
  }

  void exclude(Level& here, int term, int position) {
    const int first = w.decisions.length();
    w.decisions.exclude(term);
    follow(here, first, position);
  }

  void follow(Level& here, int first, int position) {
    if (!follow_decisions(w, here.node, first, position)) start_afresh(here);
  }

  void start_afresh(Level& here) {
    w.arena.release(here.mark);
    rebuild(w, here.node);
  }

  // Pending updates are applied where the descendants would otherwise each repeat them.
  void prepare_to_branch(Node& node) {
    if (!node.S.base) return;
    if (node.lo == node.forced + 3 && node.S.count > (node.m > PAR(sm, 24) ? 0 : 1))
      apply_pending(w, node, node.S);
    else if (node.S.count > PAR(sp, 8))
      apply_pending(w, node, node.S);
    if (node.has_inverse && node.H.count > PAR(hp, 8)) apply_pending(w, node, node.H);
  }

  void tidy(Level& here) {
    Node& node = here.node;
    if (!node.has_inverse && !node.flat && node.top() <= node.rank_limit &&
        node.hi > node.forced + 4 && node.S.base && node.m <= widest_inverse && node.m > 0)
      return start_afresh(here);
    if (node.S.base && padded(node.m) < node.width &&
        node.m < PAR(pk, 0.8) * node.width - PAR(pk0, 8) && node.m > 0)
      pack(w, node);
  }

  // Knuth's estimate of a node's work: follow one random path, and count each node on it for all
  // the nodes that might have been reached instead.
  double probe(const Node& start) {
    const int decided = w.decisions.length();
    Level here;
    here.mark = w.arena.mark();
    Node& node = here.node;
    begin_child(w, start, node);
    double total = 0;
    std::int64_t before = w.work;
    for (double weight = 1;; weight *= 2) {
      const bool open = settle(here);
      total += weight * double(w.work - before);
      before = w.work;
      if (!open) break;
      const int position = choose_branch(w, node, relaxed_);
      const int term = term_to_decide(w, w.term_at(node, position));
      if (random_() >> 8 & 1)
        exclude(here, term, position);
      else if (!include(here, term, position))
        break;
    }
    w.arena.release(here.mark);
    w.decisions.undo_to(decided);
    return total;
  }

  // Answers the clock, a stop, and threads without work.
  void look_around() {
    next_look_ = w.work + (1 << 17);
    Runtime& runtime = w.ground.runtime;
    if (pool_->paused() || runtime.stopped() || runtime.seconds() > slice_.until ||
        w.work > slice_.work ||
        (w.triangle.p >= fewest_columns_to_share && runtime.can_borrow_threads()))
      throw Pause();
    if (in_trial_) {
      if (w.work >= trial_end_) throw Pause();
      next_look_ = std::min(next_look_, trial_end_);
      return;
    }
    for (int depth = 0; depth < depth_ && pool_->hungry(); ++depth) hand_over(depth);
  }

  void hand_over(int depth) {
    Level& here = *levels_[depth];
    if (std::exchange(here.handed_over, true)) return;
    ++disturbances_;
    Piece piece = describe(here.node, here.decided, depth);
    piece.excluded.insert(std::ranges::lower_bound(piece.excluded, here.term), here.term);
    pool_->give(std::move(piece));
  }

  // The node as a piece, with the bounds that hold for the level at `depth`, itself or an ancestor.
  Piece describe(const Node& node, int decided, int depth) {
    Piece piece = w.decisions.piece(decided);
    piece.lo = piece_->lo;
    piece.bounds = piece_->bounds;
    piece.keep_sizes(node.lo, node.hi);
    if (depth < 0 || piece.empty()) return piece;
    Node& known = levels_[depth]->node;
    std::vector<double> least(piece.bounds.size(), 0.0);
    if (known.has_dual && known.has_inverse) {
      known.K = {};  // its room may be in use below
      const DualBound bound(w, known);
      known.K = {};
      for (int size = piece.lo; size <= piece.hi(); ++size)
        least[size - piece.lo] = std::max(bound.least_cost(known.top() - size), 0.0);
    }
    for (std::size_t i = 0; i < least.size(); ++i)
      piece.bounds[i] = std::max(piece.bounds[i], (known.rss_all + least[i]) / known.slack);
    return piece;
  }

  Level& level(int depth) {
    if (depth == int(levels_.size())) levels_.push_back(std::make_unique<Level>());
    return *levels_[depth];
  }

  Workspace w;
  const Arena::Mark floor_;
  std::vector<std::unique_ptr<Level>> levels_;
  std::vector<int> widths_;
  int depth_ = -1;
  bool relaxed_ = false;  // the node just settled has relaxed coefficients
  const Piece* piece_ = nullptr;
  Pool* pool_ = nullptr;
  Slice slice_;
  std::int64_t next_look_ = 1 << 19, trial_end_ = 0;
  std::minstd_rand random_;
  Yield yield_;
  bool in_trial_ = false;
  int disturbances_ = 0;  // hand-overs and trials, which make a subtree's work no measure of it
};

class TreeExplorer final : public Explorer {
 public:
  explicit TreeExplorer(const Ground& ground) : tree_(ground, *this) {}
  void explore(const Piece& piece, Pool& pool, const Slice& slice) override {
    tree_.explore(piece, pool, slice);
  }
  double estimate(const Piece& piece, std::int64_t effort, double deadline) override {
    return tree_.estimate(piece, effort, deadline);
  }

 private:
  Tree tree_;
};

}  // namespace

std::unique_ptr<Explorer> make_explorer(const Ground& ground) {
  return std::make_unique<TreeExplorer>(ground);
}

}  // namespace leapwise::LEAPWISE_TARGET

#include "runtime/simd_end.hpp"
