// Leaps and bounds: settle a node, then search the models with a term and those without it.
#include "exact/explorer.hpp"

#include <limits>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "exact/decisions.hpp"
#include "exact/yield.hpp"
#include "runtime/arena.hpp"

#include "exact/tree/branching.hpp"
#include "exact/tree/settle.hpp"

LEAPWISE_BEGIN_SIMD
namespace {

class Tree final : public Explorer {
 public:
  explicit Tree(const Ground& ground) : w(ground, *this), floor_(w.arena.mark()) {}

  void explore(const Piece& piece, Pool& pool, const Slice& slice) override {
    piece_ = &piece;
    pool_ = &pool;
    slice_ = slice;
    next_look_ = std::min(next_look_, slice.work);
    w.deadline = slice.deadline;
    w.probing = false;
    try {
      const std::int64_t start = work;
      if (!begin(piece)) return;
      share_from_ = work + (work - start);  // a piece is worth at least what it cost to begin
      visit(0);
      root_is_kept_ = level(0).handed_over;
    } catch (const Pause&) {
      pool.pause();
      if (depth_ < 0) return pool.give(piece);
      for (int depth = 0; depth < depth_; ++depth) hand_over(depth);
      pool.give(describe(level(depth_).node, w.decisions.length(), depth_ - 1));
    }
  }

  double estimate(const Piece& piece, std::int64_t effort, double deadline) override {
    w.deadline = deadline;
    w.probing = true;
    double total = 0;
    int paths = 0;
    try {
      const std::int64_t start = work;
      if (!begin(piece) || !settle(w, level(0).node)) return double(work - start);
      const std::int64_t end = nodes + effort / (level(0).node.width + 8);
      for (; paths == 0 || (nodes < end && (paths < 4 || work - start < 16 * effort)); ++paths) {
        w.spend(0);
        total += probe(level(0).node);
      }
    } catch (const Pause&) {  // the paths so far will do
    }
    return total / std::max(paths, 1);
  }

 private:
  // Excluding a term changes a node in place, and including one opens the next level.
  struct Level {
    Node node;
    int position;      // of the term that its child includes
    int decided;       // the decisions before that one
    bool handed_over;  // the branch that excludes the term is now another's
  };

  bool begin(const Piece& piece) {
    depth_ = -1;
    level(0).handed_over = false;
    w.least_size = piece.lo;
    w.most_size = piece.hi();
    if (std::exchange(root_is_kept_, false) && continue_root(piece)) return true;
    if (!w.decisions.adopt(piece)) return false;
    Node& root = level(0).node = {};
    root.mark = floor_;
    root.lo = piece.lo;
    root.hi = piece.hi() + w.overcount;
    root.rank_limit = w.ground.dependence.rank;
    root.rss_all = *std::min_element(piece.bounds.begin(), piece.bounds.end());
    root.slack = 1;
    rebuild(w, root);
    return true;
  }

  // A tree of few sizes and many columns is one long chain of exclusions, which threads pass back
  // and forth. Its root costs far more to build than one child to search, so a thread catches up
  // with the root that it has.
  bool continue_root(const Piece& piece) {
    Node& root = level(0).node;
    const int first = w.decisions.length();
    const Piece own = w.decisions.piece(first);
    if (root.flat || !root.S.base || own.forced != piece.forced ||
        piece.hi() + w.overcount > root.hi || !std::ranges::includes(piece.excluded, own.excluded))
      return false;
    for (int term : piece.excluded)
      if (w.decisions.state(term) == Decisions::open) w.decisions.exclude(term);
    root.lo = piece.lo;
    root.hi = piece.hi() + w.overcount;
    if (!follow_decisions(w, root, first, unknown_position)) return false;
    tidy(w, root);
    return true;
  }

  void visit(int depth) {
    Level& here = level(depth);
    Node& node = here.node;
    depth_ = depth;
    while (settle(w, node)) {
      here.position = choose_branch(w, node);
      here.decided = w.decisions.length();
      here.handed_over = false;
      const double drop_cost = node.has_inverse && !node.flat ? w.drop_cost[here.position] : 0;
      prepare_to_branch(w, node);

      const std::int64_t before = work;
      const int disturbances = disturbances_;
      visit_child(here, depth);
      if (disturbances == disturbances_ && !trial_end_ && yield_.wants_trial(work - before, work))
        try_the_other_way(here, depth, work - before);

      if (here.handed_over || !close_by_rss(w, node, drop_cost)) return;
      exclude(w, node, here.position);
      tidy(w, node);
    }
  }

  [[gnu::always_inline]] void visit_child(const Level& here, int depth) {
    Node& child = level(depth + 1).node;
    begin_child(w, here.node, child);
    depth_ = depth + 1;
    if (include(w, child, here.position)) {
      if (work >= next_look_) look_around();
      visit(depth + 1);
    }
    leave_child(here, depth);
  }

  void leave_child(const Level& here, int depth) {
    depth_ = depth;
    w.arena.release(level(depth + 1).node.mark);
    w.decisions.undo_to(here.decided);
  }

  // Searches the child again, with the dual bound if it had none and the reverse: see Yield.
  [[gnu::noinline]] void try_the_other_way(const Level& here, int depth, std::int64_t needed) {
    if (w.ground.bounds != Bounds::automatic || !here.node.has_inverse ||
        here.node.hi <= here.node.forced + 3)
      return;
    const std::int64_t before = work;
    trial_end_ = before + needed + needed / 2;
    next_look_ = std::min(next_look_, trial_end_);
    w.use_dual = !w.use_dual;
    try {
      visit_child(here, depth);
    } catch (const Pause&) {  // the subtree is done already, so nothing is lost
      leave_child(here, depth);
    }
    trial_end_ = 0;
    ++disturbances_;
    yield_.record(needed, work - before);
    w.use_dual = yield_.pays();
  }

  // Knuth's estimate of a node's work: follow one random path, and count each node on it for all
  // the nodes that might have been reached instead.
  double probe(const Node& start) {
    const int decided = w.decisions.length();
    Node node;
    begin_child(w, start, node);
    double total = 0, weight = 1;
    for (bool open = true; open;) {
      const std::int64_t before = work;
      open = settle(w, node);
      total += weight * double(work - before);
      if (!open) break;
      // The odds follow the share of models with the term. Bounds cut most of those without it.
      const double share = double(node.hi - node.forced - 1) / node.m;
      const double chance =
          std::clamp(share + (node.has_inverse ? 0.12 : 0), 1.0 / node.width, 0.5);
      const bool includes = std::bernoulli_distribution(chance)(random_);
      weight /= includes ? chance : 1 - chance;
      if (includes)
        open = include(w, node, choose_branch(w, node));
      else
        exclude(w, node, choose_branch(w, node));
    }
    w.arena.release(node.mark);
    w.decisions.undo_to(decided);
    return total;
  }

  // Answers the clock, a stop, and threads without work.
  void look_around() {
    next_look_ = std::min(work + (1 << 17), slice_.work);
    Runtime& runtime = w.ground.runtime;
    const bool more_threads = work > work_before_sharing && runtime.can_borrow_threads();
    if (pool_->paused() || runtime.stopped() || runtime.seconds() > slice_.until ||
        work > slice_.work || more_threads || (trial_end_ && work >= trial_end_))
      throw Pause();
    if (trial_end_) next_look_ = std::min(next_look_, trial_end_);
    if (trial_end_ || work < share_from_) return;
    for (int depth = 0; depth < depth_ && pool_->hungry(); ++depth) hand_over(depth);
  }

  void hand_over(int depth) {
    Level& here = level(depth);
    if (std::exchange(here.handed_over, true)) return;
    ++disturbances_;
    Piece piece = describe(here.node, here.decided, depth);
    const int term = w.term_at(here.node, here.position);
    piece.excluded.insert(std::ranges::lower_bound(piece.excluded, term), term);
    pool_->give(std::move(piece));
  }

  // The node as a piece, with the bounds that hold for the level at `depth`, itself or an ancestor.
  Piece describe(const Node& node, int decided, int depth) {
    Piece piece = w.decisions.piece(decided);
    piece.lo = piece_->lo;
    piece.bounds = piece_->bounds;
    piece.keep_sizes(node.lo - w.overcount, node.hi);
    if (depth < 0 || piece.empty()) return piece;
    Node known = level(depth).node;
    known.K = {};  // the original's may be in use below
    std::optional<DualBound> dual;
    if (known.has_dual) dual.emplace(w, known);
    for (int size = piece.lo; size <= piece.hi(); ++size) {
      const double cost =
          dual ? std::max(0.0, dual->least_cost(known.top() - size - w.overcount)) : 0;
      double& bound = piece.bounds[size - piece.lo];
      bound = std::max(bound, (known.rss_all + cost) / known.slack);
    }
    return piece;
  }

  Level& level(int depth) {
    if (depth == int(levels_.size())) levels_.push_back(std::make_unique<Level>());
    return *levels_[depth];
  }

  Workspace w;
  const Arena::Mark floor_;
  std::vector<std::unique_ptr<Level>> levels_;
  int depth_ = -1;
  bool root_is_kept_ = false;  // as it was when its last branch was handed over
  const Piece* piece_ = nullptr;
  Pool* pool_ = nullptr;
  Slice slice_;
  std::int64_t next_look_ = 0, share_from_ = 0;
  std::minstd_rand random_;
  Yield yield_;
  std::int64_t trial_end_ = 0;  // 0 outside a trial
  int disturbances_ = 0;  // hand-overs and trials, after which work is no measure of a subtree
};

}  // namespace

std::unique_ptr<Explorer> make_explorer(const Ground& ground) {
  return std::make_unique<Tree>(ground);
}

LEAPWISE_END_SIMD
