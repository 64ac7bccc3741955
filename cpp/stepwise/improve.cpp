// Local search over all sizes at once. The models one addition, removal or swap from each size's
// best are offered to their own sizes, until no size improves.
#include <algorithm>
#include <limits>
#include <utility>

#include "stepwise/greedy.hpp"
#include "stepwise/paths.hpp"
#include "stepwise/swaps.hpp"

namespace leapwise {
namespace {

constexpr double none = std::numeric_limits<double>::infinity();

class LocalSearch {
 public:
  LocalSearch(const Problem& problem, double deadline, Runtime& runtime)
      : walker(problem, runtime),
        limit(std::min({problem.max_size, problem.triangle.p, problem.triangle.rows})),
        deadline_(deadline),
        runtime_(runtime),
        sizes_(limit + 1) {}

  Walker walker;
  const int limit;

  bool has_time() { return !runtime_.stopped() && runtime_.seconds() < deadline_; }

  // Keeps the walker's model if it is the best of its size.
  void record() {
    if (walker.size() > limit) return;
    Size& size = sizes_[walker.size()];
    if (!improves(walker.rss(), size.best.rss)) return;
    size.best = {walker.terms(), walker.rss()};
    size.explored = false;
  }

  void visit(const Subset& terms) {
    walker.become(terms);
    walker.drop_idle_terms();
    record();
  }

  // Always works on the nearest size that has work, since each term of distance costs a move.
  void run() {
    for (int k; (k = nearest_open_size()) >= 0 && has_time();) {
      Size& size = sizes_[k];
      const Entry offer = std::exchange(size.offer, {});
      if (improves(offer.rss, size.best.rss)) {
        visit(offer.terms);
      } else if (!std::exchange(size.explored, true)) {
        walker.become(size.best.terms);
        explore();
      }
    }
  }

  std::vector<Subset> best() const {
    std::vector<Subset> subsets;
    for (const Size& size : sizes_)
      if (size.best.rss < none) subsets.push_back(size.best.terms);
    return subsets;
  }

 private:
  struct Entry {
    Subset terms;
    double rss = none;
  };
  struct Size {
    Entry best;   // as the factor computed it
    Entry offer;  // as scored from a neighbour, and not yet visited
    bool explored = true;
  };

  int nearest_open_size() const {
    const int here = std::min(walker.size(), limit);
    for (int distance = 0; distance <= limit; ++distance)
      for (int k : {here - distance, here + distance})
        if (k >= 0 && k <= limit && (!sizes_[k].explored || sizes_[k].offer.rss < none)) return k;
    return -1;
  }

  bool wants(int k, double rss) const {
    return k <= limit && improves(rss, std::min(sizes_[k].best.rss, sizes_[k].offer.rss));
  }

  void explore() {
    const int k = walker.size();
    if (k < limit)
      for (const auto& [t, df, rss, tied] : additions(walker))
        if (wants(k + df, rss))
          sizes_[k + df].offer = {exchanged(walker.terms(), {}, walker.entering_with(t)), rss};
    for (const auto& [t, df, rss, tied] : removals(walker))
      if (wants(k + df, rss))
        sizes_[k + df].offer = {exchanged(walker.terms(), walker.leaving_with(t), {}), rss};
    for (auto& [terms, size, rss] : best_swaps(walker))
      if (wants(size, rss)) sizes_[size].offer = {std::move(terms), rss};
  }

  const double deadline_;
  Runtime& runtime_;
  std::vector<Size> sizes_;
};

}  // namespace

std::vector<Subset> improve(const Problem& problem, const std::vector<Subset>& starts,
                            double deadline, Runtime& runtime) {
  if (problem.max_size < 0 || !problem.terms.allows(problem.terms.forced())) return {};
  LocalSearch search(problem, deadline, runtime);
  Walker& walker = search.walker;
  do search.record();
  while (!runtime.stopped() && step_forward(walker, search.limit));

  // The backward path costs p³ however few sizes are wanted. So beyond `cheap_columns` it is taken
  // only where the forward path has cost a fair part of that already.
  constexpr int cheap_columns = 400, columns_per_size = 20;
  const Triangle& triangle = problem.triangle;
  if (triangle.upper &&
      (triangle.p <= cheap_columns || search.limit > triangle.p / columns_per_size) &&
      search.has_time() &&
      add_all_terms(walker, search.limit, walker.freedom > 0 ? walker.freedom : none)) {
    while (const std::optional<Move> move = needed_removal(walker)) make(*move, walker);
    do search.record();
    while (search.has_time() && step_backward(walker, 0));
  }
  for (const Subset& start : starts)
    if (!runtime.stopped() && problem.terms.allows(start)) search.visit(start);
  search.run();
  return search.best();
}

}  // namespace leapwise
