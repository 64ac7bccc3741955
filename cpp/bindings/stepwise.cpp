#include <limits>

#include "bindings/convert.hpp"
#include "stepwise/f_test.hpp"
#include "stepwise/paths.hpp"
#include "stepwise/procedure.hpp"
#include "stepwise/single_changes.hpp"

namespace leapwise::bindings {
namespace {

// The parts of a leapwise._problem.Problem that the core reads.
struct Posed {
  explicit Posed(py::handle object)
      : terms(to_terms(object.attr("terms"))),
        problem{to_triangle(object.attr("triangle")), terms, object.attr("min_size").cast<int>(),
                object.attr("max_size").cast<int>()},
        freedom(object.attr("triangle").attr("n").cast<double>() -
                object.attr("triangle").attr("intercept").cast<bool>()) {}

  const Terms terms;
  const Problem problem;
  const double freedom;
};

template <class Work>
auto without_gil(Work work) {
  WithoutGil released;
  return work();
}

py::tuple forward(py::handle object, bool swap, Runtime& runtime) {
  const Posed posed(object);
  return from_selection(
      without_gil([&] { return forward_path(posed.problem, posed.freedom, swap, runtime); }),
      posed.terms, posed.problem.triangle.p);
}

py::tuple backward(py::handle object, Runtime& runtime) {
  const Posed posed(object);
  return from_selection(
      without_gil([&] { return backward_path(posed.problem, posed.freedom, runtime); }),
      posed.terms, posed.problem.triangle.p);
}

std::vector<Subset> local_search(py::handle object, Runtime& runtime) {
  const Posed posed(object);
  constexpr double never = std::numeric_limits<double>::infinity();
  return without_gil([&] { return improve(posed.problem, {}, never, runtime, posed.freedom); });
}

// From a leapwise._stepwise.plan.Plan.
Procedure to_procedure(py::handle plan, double freedom) {
  using Test = Procedure::Test;
  const auto test = plan.attr("test").cast<std::string>();
  return {plan.attr("adds").cast<bool>(),
          plan.attr("drops").cast<bool>(),
          plan.attr("start").cast<std::optional<Subset>>(),
          test == "p"   ? Test::p_value
          : test == "f" ? Test::f
                        : Test::criterion,
          plan.attr("slope").cast<std::vector<double>>(),
          plan.attr("offset").cast<std::vector<double>>(),
          plan.attr("logarithmic").cast<bool>(),
          plan.attr("enter").cast<double>(),
          plan.attr("remove").cast<double>(),
          freedom,
          plan.attr("largest_exact").cast<int>()};
}

py::tuple run(py::handle object, py::handle plan, Runtime& runtime) {
  const Posed posed(object);
  const Procedure procedure = to_procedure(plan, posed.freedom);
  const Walk result = without_gil([&] { return walk(posed.problem, procedure, runtime); });
  py::list steps;
  for (const Step& step : result.steps)
    steps.append(py::make_tuple(step.adds, step.terms, step.size, step.rss));
  constexpr const char* endings[] = {"no_move",    "threshold", "exact",  "saturated",
                                     "size_limit", "cycle",     "stopped"};
  return py::make_tuple(result.start, result.end, steps, endings[static_cast<int>(result.ending)]);
}

std::vector<std::tuple<int, int, double>> changes(py::handle object, const Subset& model,
                                                  bool adding,
                                                  const std::optional<std::vector<int>>& wanted,
                                                  Runtime& runtime) {
  const Posed posed(object);
  std::vector<std::tuple<int, int, double>> rows;
  for (const auto& [term, size, rss] :
       without_gil([&] { return single_changes(posed.problem, model, adding, wanted, runtime); }))
    rows.emplace_back(term, size, rss);
  return rows;
}

}  // namespace

void bind_stepwise(py::module_ module) {
  module.def("forward", &forward);
  module.def("backward", &backward);
  module.def("improve", &local_search);
  module.def("walk", &run);
  module.def("single_changes", &changes);
  module.def("log_p_value", [](double rss_small, double rss_large, int df, double residual_df) {
    return FTest{rss_small, rss_large, df, residual_df}.log_p();
  });
}

}  // namespace leapwise::bindings
