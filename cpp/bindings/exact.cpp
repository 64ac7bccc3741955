// leapwise._core.exact: one search, which Python may pause, store and hand on.
#include <tuple>

#include "bindings/convert.hpp"
#include "exact/search.hpp"

namespace leapwise::bindings {
namespace {

using ScoreFields = std::tuple<std::vector<double>, std::vector<double>, bool, bool>;
using PieceFields = std::tuple<Subset, Subset, int, std::vector<double>>;

class BoundSearch {
 public:
  BoundSearch(py::handle triangle, py::handle terms, int min_size, int max_size, int n_best,
              double gap, ScoreFields score, double within, Runtime& runtime)
      : terms_(to_terms(terms)),
        problem_{to_triangle(triangle), terms_, min_size, max_size,
                 triangle.attr("n").cast<double>() - triangle.attr("intercept").cast<bool>()} {
    auto& [slope, offset, logarithmic, exact_fits_count] = score;
    const WithoutGil released;
    search_.emplace(problem_,
                    Goal{n_best, gap, {slope, offset, logarithmic, exact_fits_count}, within},
                    runtime);
  }

  Search& search() { return *search_; }

  void set_pieces(const std::vector<PieceFields>& fields) {
    std::vector<Piece> pieces;
    for (const auto& [forced, excluded, lo, bounds] : fields)
      pieces.push_back({forced, excluded, lo, bounds});
    search_->set_pieces(std::move(pieces));
  }

  std::vector<PieceFields> pieces() const {
    std::vector<PieceFields> fields;
    for (const Piece& piece : search_->pieces())
      fields.emplace_back(piece.forced, piece.excluded, piece.lo, piece.bounds);
    return fields;
  }

  py::tuple result() {
    ExactResult found;
    {
      const WithoutGil released;
      found = search_->result();
    }
    return py::make_tuple(from_selection(found.models, terms_, problem_.triangle.p),
                          found.open_sizes);
  }

 private:
  const Terms terms_;
  const Problem problem_;
  std::optional<Search> search_;
};

}  // namespace

void bind_exact(py::module_ module) {
  using Released = py::call_guard<WithoutGil>;
  module.attr("max_models") = max_models;
  py::enum_<Bounds>(module, "Bounds")
      .value("automatic", Bounds::automatic)
      .value("simple", Bounds::simple)
      .value("dual", Bounds::dual);
  py::class_<BoundSearch>(module, "Search")
      .def(py::init<py::handle, py::handle, int, int, int, double, ScoreFields, double, Runtime&>(),
           py::keep_alive<1, 2>(), py::keep_alive<1, 10>())
      .def("models", [](BoundSearch& self) { return self.search().models(); })
      .def("use_bounds",
           [](BoundSearch& self, Bounds bounds) { self.search().bounds_used = bounds; })
      .def("pruned",
           [](BoundSearch& self) {
             const Pruned count = self.search().pruned();
             return py::dict(py::arg("simple") = count.simple, py::arg("dual") = count.dual);
           })
      .def("pieces", &BoundSearch::pieces)
      .def(
          "offer",
          [](BoundSearch& self, std::vector<Subset> models) {
            self.search().offer(std::move(models));
          },
          Released())
      .def("set_pieces", &BoundSearch::set_pieces)
      .def("result", &BoundSearch::result)
      .def(
          "run",
          [](BoundSearch& self, double time_limit, double patience, double until) {
            return self.search().run({time_limit, patience}, until);
          },
          Released())
      .def(
          "advance",
          [](BoundSearch& self, double until, double deadline) {
            self.search().advance({until, deadline});
          },
          Released())
      .def(
          "estimate_seconds",
          [](BoundSearch& self, double deadline) {
            return self.search().estimate_seconds(deadline);
          },
          Released())
      .def_property_readonly("model_count",
                             [](BoundSearch& self) { return self.search().model_count(); })
      .def_property_readonly("finished", [](BoundSearch& self) { return self.search().finished(); })
      .def_property_readonly("seconds_needed",
                             [](BoundSearch& self) { return self.search().seconds_needed(); });
}

}  // namespace leapwise::bindings
