// One task of an exact sum over least-squares models.
#include <algorithm>
#include <cmath>
#include <memory>

#include "average/held_columns.hpp"
#include "average/walk.hpp"
#include "average/weight_bound.hpp"

LEAPWISE_BEGIN_SIMD
namespace {

// Where models may be skipped, subsets are summed in bulk from this many free columns down. More
// would sum models that could be skipped, and fewer would spend more on bounds and on slopes.
constexpr int bulk_when_skipping = 12;
// The sum in bulk works on products, which square the condition. It takes only columns that keep
// this share of their squares, and only where rounding moves a log weight by less than this. Lower
// limits would be more accurate, and leave more models to be summed one at a time.
constexpr double least_pivot_share = 1e-7, most_rounding = 1e-9;

// The work of a node without its rotations, of choosing its branch for each open column, and of one
// fit for each entry of its columns.
constexpr int node_work = 300, choice_work = 60, fit_work = 4;

struct Node {
  OpenColumns open;
  HeldColumns* held;
  int count;                 // of the terms in its model
  bool is_doubtful = false;  // some held columns nearly depend on others, so only a fit can judge
  bool is_idle = false;      // its own model has an idle term, though a larger one may not
};

class LeastSquaresWalk final : public SumWalk {
 public:
  LeastSquaresWalk(const LeastSquaresSpace& space, const std::vector<int>& order, const Pass& pass,
                   Runtime& runtime)
      : SumWalk(space, order, pass, runtime),
        space_(space),
        fitter_(space.triangle, terms_, runtime.target),
        bulk_(space),
        bound_(space),
        scratch_(space.triangle.rows) {}

 private:
  void visit_piece() override { start(fit_held()); }

  int term_at(const Node& node, int slot) const { return terms_.of_column(node.open.column[slot]); }

  Fit fit_held() {
    Subset held = decisions_.forced();
    std::ranges::sort(held);
    meter.spend(node_work + fit_work * std::ssize(held) * space_.triangle.rows);
    return fitter_.fit(std::move(held));
  }

  // Visits the node of the decisions so far, whose model has this fit, from the triangle.
  void start(const Fit& fit) {
    if (fit.size() > space_.problem.max_size || fitter_.has_idle_term(fit, true)) return;
    std::vector<int> columns = fit.columns;
    for (int t : order_)
      if (is_open(t)) std::ranges::copy(terms_.columns(t), std::back_inserter(columns));
    const Arena::Mark mark = arena_.mark();
    HeldColumns held(space_);
    Node node{OpenColumns::of(space_.triangle, columns, arena_), &held, int(fit.terms.size())};
    meter.spend(std::ssize(columns) * space_.triangle.rows * (2 + fit.size() / 4));
    int width = 0;
    for (int t : fit.terms) width += terms_.width(t);
    node.is_doubtful = width > fit.size();
    node.is_idle = fitter_.has_idle_term(fit);
    while (held.size() < fit.size()) {
      node.is_doubtful |= is_unclear(node.open);
      held.take(node.open, scratch_.data());
    }
    if (node.open.count() <= WeightBound::most_columns) triangulate(node);
    visit(node);
    arena_.release(mark);
  }

  // Each turn sums the models that hold the first open term, and goes on without it.
  void visit(Node& node) {
    for (;;) {
      if (is_spent()) return leave_the_rest();
      meter.spend(node_work);
      if (settle(node)) return has_advanced_ = true, void();
      choose_branch(node);
      const int t = term_at(node, node.open.first), before = decisions_.length();
      if (decisions_.include(t)) descend(node, before);
      decisions_.undo_to(before);
      decisions_.exclude(t);
      if (decisions_.length() == before + 1) {
        node.open.first += terms_.width(t);
      } else {
        slots_.clear();
        list_slots(node, Decisions::open);
        node.open.keep(slots_);
      }
    }
  }

  // Whether the node could be summed or skipped without branching.
  bool settle(Node& node) {
    if (node.held->size() + node.open.count() < space_.problem.min_size) return true;
    // In a model of the largest size, any further term would be one too many, or idle.
    if (node.open.count() == 0 || node.held->size() == space_.problem.max_size)
      return add_own_model(node), true;
    return skip(node) || add_in_bulk(node);
  }

  // Where bounds are in use and the order is free, the column that the fit can least spare goes
  // first. The bound of the models without it then falls most, and those with it pay its price.
  void choose_branch(Node& node) {
    OpenColumns& open = node.open;
    const int r = open.count();
    if (pass_.threshold == -infinity || r <= bulk_when_skipping ||
        r > OpenColumns::most_for_costs || open.bottom - open.top < r || !are_all_free(node))
      return;
    for (int i = 0; i < r; ++i)
      if (std::abs(open[open.top + i][open.first + i]) < rank_tolerance) return;
    inverse_.resize(OpenColumns::most_for_costs * OpenColumns::most_for_costs);
    open.bring_forward(open.costliest(inverse_.data()));
    meter.spend(choice_work * r);
  }

  void list_slots(const Node& node, Decisions::State state) {
    for (int s = node.open.first; s < node.open.end; ++s)
      if (decisions_.state(term_at(node, s)) == state) slots_.push_back(s);
  }

  // Whether the first open column may depend on the held ones.
  bool is_unclear(const OpenColumns& open) const {
    return space_.may_depend(open.column[open.first]) &&
           open.squares(open.first, open.top) <= clear_squares;
  }

  // Visits the child that holds the terms taken in since there were `before` decisions.
  void descend(const Node& parent, int before) {
    int count = parent.count, width = 0, sure_width = 0;
    for (int t : decisions_.trail().subspan(before))
      if (decisions_.state(t) == Decisions::in) {
        ++count;
        width += terms_.width(t);
        for (int j : terms_.columns(t)) sure_width += !space_.may_depend(j);
      }
    HeldColumns& held = *parent.held;
    const int size = held.size(), room = space_.problem.max_size - size;
    if (sure_width > room) return;
    if (parent.is_idle || (parent.is_doubtful && sure_width < width)) return start(fit_held());

    slots_.clear();
    if (decisions_.plain)
      slots_.push_back(parent.open.first);
    else
      list_slots(parent, Decisions::in);
    if (width < room) list_slots(parent, Decisions::open);
    const Arena::Mark mark = arena_.mark();
    Node child{parent.open.pick(slots_, arena_), &held, count, parent.is_doubtful};
    meter.spend(std::int64_t(child.open.bottom) * (8 + child.open.stride / 2));
    while (held.size() < size + width && !is_unclear(child.open))
      held.take(child.open, scratch_.data());
    if (held.size() < size + width)
      start(fit_held());
    else if (width == room)
      add_own_model(child);
    else if (width < room)
      visit(child);
    held.release_to(size);
    arena_.release(mark);
  }

  void triangulate(Node& node) { meter.spend(node.open.triangulate(scratch_.data())); }

  bool skip(Node& node) {
    const int r = node.open.count();
    if (pass_.threshold == -infinity || r > WeightBound::most_columns) return false;
    triangulate(node);
    const double bound = bound_.of(node.open, node.held->size(), node.count, pass_.threshold);
    if (!(bound < 1)) return false;
    sums_.skipped += bound * std::exp(pass_.threshold - sums_.log_unit);
    constexpr double least_bound = 1e-150;  // one that underflowed is below this
    sums_.heaviest_skipped =
        std::max(sums_.heaviest_skipped, pass_.threshold + std::log(std::max(bound, least_bound)));
    return true;
  }

  void add_own_model(const Node& node) {
    has_advanced_ = true;
    const int size = node.held->size(), response = space_.triangle.p;
    const double rss = node.open.rss(), log_weight = space_.log_weight(size, node.count, rss);
    if (node.is_idle || log_weight == -infinity) return;
    const double weight = weight_of(log_weight);
    sums_.by_size[size] += weight;
    add_held(node, {&response, 1}, &weight,
             weight * space_.loss(rss) * space_.weighing.variance[size]);
    if (log_weight >= cutoff_) note(log_weight, decisions_.forced());
  }

  void add_held(const Node& node, std::span<const int> free, const double* moments,
                double variance) {
    sums_.total += moments[0];
    sums_.variance += variance;
    for (int t : decisions_.trail())
      if (decisions_.state(t) == Decisions::in) sums_.by_term[t] += moments[0];
    node.held->add_products(free, moments, variance, sums_);
    const int width = node.held->size() + int(free.size());
    meter.spend(node_work + 4 * width * width);
  }

  // Whether any subset of the open terms may join the model, each adding one slope.
  bool are_all_free(const Node& node) const {
    if (space_.is_plain() && !node.is_doubtful) return true;
    const auto none_open = [&](std::span<const int> others) {
      return std::ranges::none_of(others, [&](int t) { return is_open(t); });
    };
    for (int s = node.open.first; s < node.open.end; ++s) {
      const int j = node.open.column[s], t = terms_.of_column(j);
      if (terms_.width(t) > 1 || !none_open(terms_.needs(t)) || !none_open(terms_.rivals(t)) ||
          space_.centre()[j] != 0 || (node.is_doubtful && space_.may_depend(j)))
        return false;
    }
    return true;
  }

  // Writes the products and pivots that FreeSubsets takes, and says whether they are accurate
  // enough.
  bool make_products(const OpenColumns& open) {
    double* products = products_;
    const int r = open.count();
    const auto slot_of = [&](int row) { return open.end - row; };
    for (int i = 0; i <= r; ++i) {
      const int slot = slot_of(i), rows = std::min(r - i + 1, r);
      for (int j = 0; j <= i; ++j) {
        double total = 0;
        for (int k = open.top; k < open.top + rows; ++k)
          total += open[k][slot] * open[k][slot_of(j)];
        products[packed(i, j)] = total;
      }
    }
    const double least_loss = open.rest + space_.weighing.shift;
    double reach = products[0] += least_loss;  // rounding moves a loss by the last place of this
    for (int i = 1; i <= r; ++i) {
      const double* row = open[open.top + r - i];
      const double pivot = row[slot_of(i)] * row[slot_of(i)], whole = products[packed(i, i)];
      pivots_[i] = pivot;
      const bool may_depend = space_.may_depend(open.column[slot_of(i)]);
      if (pivot <= std::max(least_pivot_share * whole, may_depend ? clear_squares : 0))
        return false;
      reach += row[open.end] * row[open.end] * whole / pivot;
    }
    const Weighing& weighing = space_.weighing;
    if (weighing.logarithmic && least_loss < space_.loss(0)) return false;
    constexpr double unavoidable = 32, last_place = std::numeric_limits<double>::epsilon();
    return reach <= unavoidable * least_loss ||
           reach * last_place * weighing.power <=
               most_rounding * (weighing.logarithmic ? least_loss : 1);
  }

  bool add_in_bulk(Node& node) {
    const int r = node.open.count(), size = node.held->size();
    const int most = pass_.threshold == -infinity ? FreeSubsets::most_columns : bulk_when_skipping;
    if (r > most || node.is_idle || sums_.log_unit == -infinity || !are_all_free(node))
      return false;
    triangulate(node);
    if (node.open.bottom - node.open.top < r || !make_products(node.open)) return false;
    bulk_.sum(products_, pivots_, r, size, node.count, sums_.log_unit, cutoff_);
    meter.spend(
        bulk_work(r, std::min(space_.problem.max_size - size, terms_.max_terms() - node.count)));
    if (!(bulk_.moments[0] < largest_weight)) return false;  // single models will raise the unit

    int free[FreeSubsets::most_columns + 1];
    for (int i = 0; i <= r; ++i) {
      free[i] = node.open.column[node.open.end - i];
      if (i > 0) sums_.by_term[terms_.of_column(free[i])] += bulk_.by_row[i];
      if (size + i <= space_.problem.max_size) sums_.by_size[size + i] += bulk_.by_count[i];
    }
    add_held(node, {free, std::size_t(r + 1)}, bulk_.moments, bulk_.variance);
    for (const auto& [weight, rows] : bulk_.likeliest) {
      Subset model = decisions_.forced();
      for (int i = 1; i <= r; ++i)
        if (rows >> i & 1) model.push_back(terms_.of_column(free[i]));
      note(std::log(weight) + sums_.log_unit, std::move(model));
    }
    return true;
  }

  // Of r columns, all but about the last eight come in only while there is room.
  static std::int64_t bulk_work(int r, int room) {
    const int always = std::min(r, 8);
    std::int64_t blocks = 0;
    for (std::int64_t k = 0, ways = 1; k <= std::min(room, r - always); ++k) {
      blocks += ways;
      ways = ways * (r - always - k) / (k + 1);
    }
    return (blocks * work_in_bulk << always) + 12 * r * r;
  }

  const LeastSquaresSpace& space_;
  Fitter fitter_;
  FreeSubsets bulk_;
  WeightBound bound_;
  double products_[packed(FreeSubsets::most_columns + 1)] = {};
  double pivots_[FreeSubsets::most_columns + 1] = {};
  Arena arena_;
  std::vector<double> scratch_;
  Buffer<double> inverse_;
  std::vector<int> slots_;
};

}  // namespace

std::optional<SumOutcome> sum_task(const LeastSquaresSpace& space, const std::vector<int>& order,
                                   const Pass& pass, const SumTask& task, double deadline,
                                   Runtime& runtime) {
  return LeastSquaresWalk(space, order, pass, runtime).run(task, deadline);
}

LEAPWISE_END_SIMD
