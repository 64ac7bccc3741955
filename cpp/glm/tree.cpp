// A node stands for the models that hold its forced terms and some of its candidates. None fits
// better than all of those together, which is its relaxation. Including a term leaves that as it is
// and raises the least size, and excluding one raises its deviance. The node ends when the bound is
// above the cutoff of every size left.
#include "glm/tree.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "glm/additions.hpp"
#include "glm/batches.hpp"
#include "glm/prices.hpp"
#include "glm/sketch.hpp"
#include "glm/tuning.hpp"
#include "search/decisions.hpp"
#include "search/depth_first.hpp"

namespace leapwise::glm {
namespace {

class Tree {
 public:
  struct Node {
    int lo = 0, hi = -1;
    int forced = 0;  // the size of the forced terms
    int open = 0;    // the columns of the candidates
    int width = 0;   // the columns of both
    double bound = 0;
    bool is_scanned = false;  // each candidate left may be worth the one place left
    // The nodes that differ only in what they force share it. It is null where it would cost more
    // than it could save.
    std::shared_ptr<Relaxation> relaxed;
  };
  using Branch = int;

  explicit Tree(const SharedState& shared)
      : shared_(shared),
        terms_(shared.sample.problem.terms()),
        board_(shared.board),
        meter_(shared.runtime),
        decisions_(terms_, shared.ranks.redundancy),
        newton_(
            shared.sample, [this](std::int64_t work) { meter_.spend(work); }, &shared.runtime),
        relaxer_(newton_, shared.ranks.is_sound),
        last_coef_(shared.sample.problem.p() + 1),
        widths_(terms_.count()) {
    last_coef_.back() = shared.sample.null_link;
    newton_.pass.team_for = [this](std::int64_t work) { return meter_.team_for(work); };
  }

  Meter& meter() { return meter_; }
  const Meter& meter() const { return meter_; }
  Decisions& decisions() { return decisions_; }

  bool begin(const Piece& piece, Node& root, bool /*may_reuse*/) {
    const int p = shared_.sample.problem.p();
    root = {piece.lo, piece.hi(), 0, p, p, std::ranges::min(piece.bounds), false, nullptr};
    root.bound = std::max(root.bound, shared_.sample.least_loss());
    const auto is_closed = [&](int size) { return piece.bounds[size - piece.lo] > cutoff(size); };
    close_sizes(root, is_closed);
    return root.lo <= root.hi && decisions_.adopt(piece) && follow_decisions(root, 0);
  }

  bool examine(Node& node) {
    ++meter_.nodes;
    meter_.spend(terms_.count() + node_overhead);
    if (!narrow(node)) return false;
    if (node.hi == node.forced && node.open > 0) exclude_candidates(node);
    if (is_closed_by_bound(node)) return false;
    if (node.open == 0) return offer_forced(node), false;
    if (node.relaxed && !shared_.is_sketched && !meter_.is_estimating) offer_sketch(node);
    if (!narrow(node) || is_closed_by_batches(node)) return false;
    if (!is_worth_scanning(node)) return true;
    scan_last_terms(node);
    return examine(node);
  }

  // The term that would cost most to drop: the branch without it is then the soonest to end.
  Branch choose(Node& node) {
    const double* costs = is_priced(node) ? prices_.of(*node.relaxed).data() : nullptr;
    int best = -1;
    for (int t = 0; t < terms_.count(); ++t) {
      if (decisions_.state(t) != Decisions::open) continue;
      if (!costs) return t;
      if (best < 0 || costs[t] > costs[best]) best = t;
    }
    return best;
  }
  int term_of(const Node&, Branch term) const { return term; }

  void copy(const Node& parent, Node& child) const { child = parent; }
  void release(Node& child) const { child.relaxed.reset(); }

  bool include(Node& node, Branch term) {
    const int first = decisions_.length();
    return decisions_.include(term) && follow_decisions(node, first);
  }
  bool exclude(Node& node, Branch term) {
    const int first = decisions_.length();
    decisions_.exclude(term);
    return follow_decisions(node, first);
  }

  void bound(Piece& piece, const Node& node, const Node* ancestor) {
    piece.keep_sizes(node.lo, node.hi);
    if (!ancestor) return;
    double least = ancestor->bound;
    if (Relaxation* relaxed = ancestor->relaxed.get()) {
      if (!relaxed->is_tried) meter_.work += relaxer_.prove(*relaxed);
      least = std::max(least, relaxed->bound);
    }
    for (double& each : piece.bounds) each = std::max(each, least);
  }

  // An estimate measures the cost of a node in candidates, so this converts the work of one pass.
  int candidates(const Node& node) const {
    constexpr int work_per_candidate = 100, most = 1 << 20;
    return static_cast<int>(
        std::min<std::int64_t>(newton_.pass.work(node.width) / work_per_candidate, most));
  }
  // A branch's work is taken to grow as a power of the room that it leaves under the cutoff.
  double odds(Node& node) {
    // Odds nearer to 0 or 1 would give the rare paths so much weight that an estimate is unsteady.
    constexpr double least_by_sizes = 1e-3, least = 0.1, most = 0.97;
    constexpr double when_child_seems_closed = 0.2;
    const double by_sizes =
        std::clamp(double(node.hi - node.forced) / node.open, least_by_sizes, 0.5);
    if (!is_priced(node)) return by_sizes;
    const int term = choose(node);
    const double predicted = node.relaxed->predicted + node.relaxed->hidden;
    const double with = target_of(node, node.forced + terms_.width(term)) - predicted;
    const double without = target_of(node) - predicted - node.relaxed->costs[term];
    if (!(with > 0 && with < infinity))
      return without > 0 && with <= 0 ? when_child_seems_closed : by_sizes;
    const double ratio = std::pow(std::max(without, 0.0) / with, node.open / 2.0);
    const double odds = std::clamp(1 / (1 + ratio), least, most);
    return node.hi < node.forced + node.open / 4 ? std::sqrt(odds * by_sizes) : odds;
  }
  template <class Repeat>
  void after_child(Node&, std::int64_t, Repeat) const {}

 private:
  static constexpr int node_overhead = 200;  // in the unit of work

  double cutoff(int size) const { return board_.cutoff(size); }
  // The deviance above which the node holds nothing of interest.
  double target_of(const Node& node, int least_size = 0,
                   int most_size = std::numeric_limits<int>::max()) const {
    double target = -infinity;
    for (int size = std::max(node.lo, least_size); size <= std::min(node.hi, most_size); ++size)
      target = std::max(target, cutoff(size));
    return target;
  }

  // The same for the models that add just this term.
  double target_with(const Node& node, int term) const {
    const int least = std::max(shared_.ranks.redundancy.least_width[term], 1);
    return target_of(node, node.forced + least, node.forced + terms_.width(term));
  }

  // Among perfect fits only the tie rule can prune, and it asks about the first terms.
  bool is_priced(const Node& node) const {
    return node.relaxed && target_of(node) > 2 * shared_.sample.least_loss();
  }
  bool uses(Bounds bounds) const {
    return shared_.bounds == Bounds::automatic || shared_.bounds == bounds;
  }
  void count_pruned(Bounds bounds) {
    if (shared_.bounds != Bounds::automatic) ++shared_.pruned[static_cast<int>(bounds)];
  }

  template <class IsClosed>
  static void close_sizes(Node& node, IsClosed is_closed) {
    while (node.lo <= node.hi && is_closed(node.hi)) --node.hi;
    while (node.lo <= node.hi && is_closed(node.lo)) ++node.lo;
  }

  // Closes the sizes that are out of reach, or beaten already. True if any stay open.
  bool narrow(Node& node) {
    if (node.relaxed) node.bound = std::max(node.bound, node.relaxed->bound);
    node.lo = std::max(node.lo, node.forced);
    node.hi = std::min(node.hi, node.forced + node.open);
    close_sizes(node, [&](int size) { return node.bound > cutoff(size); });
    if (decisions_.limits_sizes && node.lo <= node.hi) {
      for (int t = 0; t < terms_.count(); ++t)
        widths_[t] = decisions_.state(t) == Decisions::open ? terms_.width(t) : 0;
      const auto reachable = decisions_.reachable(widths_, node.hi - node.forced);
      close_sizes(node, [&](int size) {
        return !reachable[size - node.forced] || node.bound > cutoff(size);
      });
    }
    if (board_.has_surplus_ties())
      close_sizes(node, [&](int size) {
        const std::optional<Subset> rival = board_.tie_to_beat(size, node.bound);
        return node.bound > cutoff(size) || (rival && decisions_.all_after(*rival));
      });
    return node.lo <= node.hi;
  }

  // Brings the node up to date with the decisions from `first` on. False if it has no model.
  bool follow_decisions(Node& node, int first) {
    bool has_grown = false;
    for (int t : decisions_.trail().subspan(first)) {
      node.open -= terms_.width(t);
      if (decisions_.state(t) == Decisions::in) {
        node.forced += terms_.width(t);
        has_grown = true;
        continue;
      }
      node.width -= terms_.width(t);
      if (!node.relaxed) continue;
      if (node.relaxed.use_count() > 1) node.relaxed = copy_of(*node.relaxed);
      prices_.drop(*node.relaxed, t);
    }
    if (!has_grown || shared_.ranks.is_independent) return true;
    Subset held = decisions_.forced();
    std::ranges::sort(held);
    meter_.work += std::int64_t(newton_.ranks.work(held) / 4);
    const Fit fit = newton_.ranks.fit(std::move(held));
    node.forced = fit.size();
    return !newton_.ranks.has_idle_term(fit, true);
  }

  // Where no more columns fit in, any other term would be idle.
  void exclude_candidates(Node& node) {
    const int first = decisions_.length();
    for (int t = 0; t < terms_.count(); ++t)
      if (decisions_.state(t) == Decisions::open) decisions_.exclude(t);
    follow_decisions(node, first);
  }

  std::shared_ptr<Relaxation> spare_relaxation() {
    for (const std::shared_ptr<Relaxation>& each : relaxations_)
      if (each.use_count() == 1) return each;
    return relaxations_.emplace_back(std::make_shared<Relaxation>());
  }
  std::shared_ptr<Relaxation> copy_of(const Relaxation& relaxed) {
    std::shared_ptr<Relaxation> made = spare_relaxation();
    *made = relaxed;
    return made;
  }

  // Fitting each of a few small models can be quicker than fitting all the candidates once, and
  // as many columns as rows fit any response.
  bool is_worth_relaxing(const Node& node) const {
    if (node.open == 0) return true;
    if (node.width > tuning::widest_relaxation || node.width >= shared_.sample.count) return false;
    const bool by_terms =
        decisions_.counts_terms && decisions_.terms_left() < node.hi - node.forced;
    const int room = by_terms ? decisions_.terms_left() : node.hi - node.forced;
    const int open = by_terms ? terms_.count() - decisions_.length() : node.open;
    double models = 1;
    for (int added = 0; added < std::min(room, open / 2); ++added)
      models *= double(open - added) / (added + 1);
    const double passes =
        models * double(newton_.pass.work(node.hi + 1)) / double(newton_.pass.work(node.width + 1));
    return shared_.bounds != Bounds::automatic || passes > tuning::passes_per_relaxation;
  }

  bool is_closed_by_bound(Node& node) {
    const double target = target_of(node);
    if (!node.relaxed) {
      if (!is_worth_relaxing(node)) return false;
      const std::shared_ptr<Relaxation> made = spare_relaxation();
      made->bound = node.bound;
      relax(*made, [](Decisions::State state) { return state != Decisions::out; }, target);
      node.relaxed = made;
    }
    Relaxation& relaxed = *node.relaxed;
    if (shared_.bounds == Bounds::own && relaxed.is_inherited()) relaxer_.refine(relaxed, target);
    if (shared_.bounds == Bounds::inherited) {
      if (!relaxed.is_tried) meter_.spend(relaxer_.prove(relaxed));
    } else if (!relaxer_.exceeds(relaxed, target) && is_worth_refining(node, target)) {
      relaxer_.refine(relaxed, target);
    }
    if (relaxed.bound <= target) return false;
    count_pruned(relaxed.is_inherited() ? Bounds::inherited : Bounds::own);
    return true;
  }

  // A single model would otherwise be fitted from the start, which takes several passes.
  bool is_worth_refining(const Node& node, double target) const {
    const Relaxation& relaxed = *node.relaxed;
    const double room = target - relaxed.predicted, unit = shared_.sample.unit;
    if (node.open == 0) return relaxed.is_inherited() && 2 * relaxed.drift > room;
    return relaxed.hidden > tuning::most_hidden * unit && room > tuning::least_room * unit;
  }

  // Of the terms whose state passes the test. It starts from the last such fit, which in a
  // depth-first walk has most of the same columns.
  void relax(Relaxation& relaxation, bool (*holds)(Decisions::State), double target) {
    std::vector<int> columns;
    for (int j = 0; j < shared_.sample.problem.p(); ++j)
      if (holds(decisions_.state(terms_.of_column(j)))) columns.push_back(j);
    Point point{newton_.with_intercept(columns), {}};
    for (int j : point.columns) point.coef.push_back(last_coef_[j]);
    relaxer_.expand(relaxation, std::move(point), target);
    point = relaxation.end();
    std::fill(last_coef_.begin(), last_coef_.end() - 1, 0.0);
    for (std::size_t i = 0; i < point.coef.size(); ++i)
      last_coef_[point.columns[i]] = point.coef[i];
  }

  // A term that costs more than its columns do is best split on alone, so that comes first.
  bool is_closed_by_batches(Node& node) {
    if (!uses(Bounds::batched) || !is_priced(node) || target_of(node) == infinity) return false;
    batches_.targets.resize(node.hi - node.forced + 1);
    double target = -infinity;
    for (int size = node.hi; size >= node.forced; --size) {
      if (size >= node.lo) target = std::max(target, cutoff(size));
      batches_.targets[size - node.forced] = target;
    }
    const std::vector<double>& costs = prices_.of(*node.relaxed);
    batches_.candidates.clear();
    for (int t = 0; t < terms_.count(); ++t) {
      const int width = shared_.ranks.redundancy.least_width[t];
      if (decisions_.state(t) != Decisions::open || width <= 0) continue;
      if (shared_.bounds == Bounds::automatic && !(costs[t] < target - batches_.target(width)))
        return false;
      batches_.candidates.push_back({terms_.columns(t), width, costs[t]});
    }
    if (batches_.candidates.size() < 2 || !batches_.rule_out(*node.relaxed)) return false;
    count_pruned(Bounds::batched);
    return true;
  }

  // Whether each larger model is the forced terms and just one more.
  bool has_one_place(const Node& node) const {
    if (decisions_.counts_terms && decisions_.terms_left() == 1) return true;
    return node.hi == node.forced + 1 && (shared_.ranks.is_independent || !terms_.has_rules());
  }

  // A relaxation serves as well if its columns are not many more than those of the models, or if
  // dropping a few of them would end the node.
  bool is_worth_scanning(Node& node) {
    if (node.is_scanned || !has_one_place(node)) return false;
    if (shared_.bounds != Bounds::automatic) return uses(Bounds::added);
    if (node.open < 2 * (node.forced + 2)) return false;
    if (!node.relaxed) return true;
    if (!is_priced(node)) return false;
    const int dearest = choose(node);
    return target_of(node) - node.relaxed->predicted > 2 * node.relaxed->costs[dearest];
  }

  // Where there is room for one more term, excludes each term that is not worth it.
  void scan_last_terms(Node& node) {
    std::vector<int> candidates, unwanted;
    for (int t = 0; t < terms_.count(); ++t)
      if (decisions_.state(t) == Decisions::open) {
        if (target_with(node, t) < 0)
          unwanted.push_back(t);
        else if (node.forced + terms_.width(t) <= node.hi)
          candidates.push_back(t);
      }
    scanned_.bound = 0;
    relax(scanned_, [](Decisions::State state) { return state == Decisions::in; }, infinity);
    additions_.visit_each(
        scanned_.end(), static_cast<int>(candidates.size()),
        [&](int i) { return terms_.columns(candidates[i]); },
        [&](int i, Relaxation& larger) {
          if (!relaxer_.exceeds(larger, target_with(node, candidates[i]))) return;
          unwanted.push_back(candidates[i]);
          count_pruned(Bounds::added);
        });
    const int first = decisions_.length();
    for (int t : unwanted)
      if (decisions_.state(t) == Decisions::open) decisions_.exclude(t);
    node.is_scanned = true;
    node.relaxed.reset();
    follow_decisions(node, first);
  }

  void offer_forced(const Node& node) {
    Subset model = decisions_.forced();
    std::ranges::sort(model);
    if (!meter_.is_estimating && board_.may_want(model, node.forced, node.bound))
      offer(std::move(model), newton_, board_);
  }

  void offer_sketch(const Node& node) {
    if (shared_.bounds == Bounds::automatic)
      for (Subset& model : sketch(*node.relaxed, decisions_, terms_, relaxer_, board_))
        offer(std::move(model), newton_, board_);
    shared_.is_sketched = true;
  }

  const SharedState shared_;
  const Terms& terms_;
  Leaderboard& board_;
  Meter meter_;
  Decisions decisions_;
  Newton newton_;
  Relaxer relaxer_;
  Prices prices_{newton_, relaxer_, decisions_, meter_};
  Batches batches_{relaxer_, newton_.pass.spend};
  Additions additions_{relaxer_};
  Relaxation scanned_;
  std::vector<std::shared_ptr<Relaxation>> relaxations_;
  std::vector<double> last_coef_;  // by column
  std::vector<int> widths_;
};

}  // namespace

// The kernels choose their own instruction set, and the walk spends too little time to need one.
std::unique_ptr<Explorer> make_tree_explorer(const SharedState& shared) {
  return std::make_unique<baseline::DepthFirst<Tree>>(shared);
}

void offer(Subset model, Newton& newton, Leaderboard& board) {
  if (!newton.sample.problem.terms().allows(model)) return;
  const Fit ranked = newton.ranks.fit(std::move(model));
  if (ranked.size() > board.max_size || board.cutoff(ranked.size()) < 0) return;
  if (newton.ranks.has_idle_term(ranked)) return;
  Contender fit = newton.fit(ranked);
  if (board.admits(fit.size(), fit.loss, fit.error)) board.add(std::move(fit));
}

}  // namespace leapwise::glm
