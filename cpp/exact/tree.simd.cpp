// Leaps and bounds, as the steps that search/depth_first.hpp asks of a tree.
#include "exact/tree.hpp"

#include <algorithm>
#include <optional>

#include "exact/tree/branching.hpp"
#include "exact/tree/dual_trials.hpp"
#include "exact/tree/examine.hpp"
#include "search/depth_first.hpp"

LEAPWISE_BEGIN_SIMD
namespace {

class LeastSquaresTree {
 public:
  using Node = LEAPWISE_TARGET::Node;
  struct Branch {
    int position;      // or smallest_size
    double drop_cost;  // at most what excluding the term costs
  };

  explicit LeastSquaresTree(const SharedState& shared) : w(shared), floor_(w.arena.mark()) {}

  Meter& meter() { return w; }
  const Meter& meter() const { return w; }
  Decisions& decisions() { return w.decisions; }

  bool begin(const Piece& piece, Node& root, bool may_reuse) {
    w.walks_alone |= w.commons.must_walk_alone;
    w.least_size = piece.lo;
    w.most_size = piece.hi();
    if (may_reuse && catch_up(piece, root)) return true;
    if (!w.decisions.adopt(piece)) return false;
    root = {};
    root.mark = floor_;
    root.lo = piece.lo;
    root.hi = piece.hi() + w.overcount;
    root.drop.rank_limit = w.dependence.rank;
    root.drop.rss = std::ranges::min(piece.bounds);
    root.drop.slack = 1;
    build_root(w, root);
    return true;
  }

  bool examine(Node& node) { return examine_node(w, node); }

  Branch choose(Node& node) {
    if (branches_on_size(w, node)) return {smallest_size, 0};
    const int position = choose_branch(w, node);
    if (w.is_estimating) return {position, 0};
    prepare_to_branch(w, node);
    return {position, node.drop.has_inverse && !node.all_tie ? w.drop_cost[position] : 0};
  }
  int term_of(const Node& node, Branch branch) const {
    return branch.position == smallest_size ? smallest_size : w.term_at(node, branch.position);
  }

  void copy(const Node& parent, Node& child) { copy_node(w, parent, child); }
  void release(const Node& child) { w.arena.release(child.mark); }
  bool include(Node& node, Branch branch) {
    if (branch.position != smallest_size) return include_term(w, node, branch.position);
    node.hi = node.lo;
    return true;
  }

  bool exclude(Node& node, Branch branch) {
    if (branch.position == smallest_size) return ++node.lo, true;
    if (!close_by_rss(w, node, branch.drop_cost)) return false;
    exclude_term(w, node, branch.position);
    if (!w.is_estimating) refresh(w, node);
    return true;
  }

  void bound(Piece& piece, const Node& node, const Node* ancestor) {
    piece.keep_sizes(node.lo - w.overcount, node.hi);
    if (!ancestor || piece.empty()) return;
    Node known;
    copy_node(w, *ancestor, known);
    known.dual.K = {};  // the original's may be in use below
    std::optional<DualBound> dual;
    if (known.dual.exists) dual.emplace(w, known);
    for (int size = piece.lo; size <= piece.hi(); ++size) {
      const int dropped = known.top() - size - w.overcount;
      const double cost = dual ? std::max(0.0, dual->least_cost(dropped)) : 0;
      double& bound = piece.bounds[size - piece.lo];
      bound = std::max(bound, (known.drop.rss + cost) / known.drop.slack);
      if (known.by_terms && !w.overcount && size <= known.hi)
        bound = std::max(bound, std::min(known.by_terms->least_rss[size], 1.0));
    }
  }

  int candidates(const Node& node) const { return node.width; }

  // The odds follow the share of the models that hold the term.
  double odds(const Node& node) const {
    if (branches_on_size(w, node)) return 1.0 / (node.hi - node.lo + 1);
    const double share = w.is_short_of_terms(node) ? (w.decisions.terms_left() - 1.0) /
                                                         (w.terms.count() - w.decisions.length())
                                                   : double(node.room() - 1) / node.m;
    const double from_bounds =
        node.drop.has_inverse || (node.gains && node.gains->is_near) ? tuning::odds_from_bounds : 0;
    return std::clamp(share + from_bounds, 1.0 / node.width, 0.5);
  }

  // Now and then, searches the child again with the dual bound if it had none, and the reverse.
  template <class Repeat>
  void after_child(const Node& node, std::int64_t work, Repeat repeat) {
    if (!trials_.is_worth_trying(work, w.work) || w.shared.bounds != Bounds::automatic ||
        !node.drop.has_inverse || node.room() <= 3 || w.is_short_of_terms(node))
      return;
    w.use_dual = !w.use_dual;
    trials_.record(work, repeat(std::int64_t(tuning::trial_limit * work)));
    w.use_dual = trials_.dual_pays();
  }

 private:
  // A tree of few sizes and many columns is one long chain of exclusions, which threads pass back
  // and forth. Its root costs far more to build than one child to search, so a thread brings the
  // root that it has up to date if it can.
  bool catch_up(const Piece& piece, Node& root) {
    const int first = w.decisions.length(), hi = piece.hi() + w.overcount;
    const Piece own = w.decisions.piece(first);
    if (root.all_tie || !root.add.c || own.forced != piece.forced || hi > root.hi ||
        !std::ranges::includes(piece.excluded, own.excluded))
      return false;
    for (int term : piece.excluded)
      if (w.is_open(term)) w.decisions.exclude(term);
    root.lo = piece.lo;
    root.hi = hi;
    if (!follow_decisions(w, root, first, unknown_position)) return false;
    refresh(w, root);
    return true;
  }

  Workspace w;
  const Arena::Mark floor_;
  DualTrials trials_;
};

}  // namespace

std::unique_ptr<Explorer> make_tree_explorer(const SharedState& shared) {
  return std::make_unique<DepthFirst<LeastSquaresTree>>(shared);
}

LEAPWISE_END_SIMD
