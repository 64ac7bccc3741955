// leapwise._core.search: a search of any tree, which Python may pause, store and hand on.
#include "bindings/values.hpp"
#include "search/tree_search.hpp"

namespace leapwise::bindings {

void bind_search(py::module_ module) {
  py::setattr(module, "max_models", py::int_(max_models));
  bind_record(module, "Goal", Field{"n_best", &Goal::n_best}, Field{"gap", &Goal::gap},
              Field{"score", &Goal::score}, Field{"within", &Goal::within});
  bind_record(module, "Piece", Field{"forced", &Piece::forced}, Field{"excluded", &Piece::excluded},
              Field{"lo", &Piece::lo}, Field{"bounds", &Piece::bounds})
      .def_property_readonly("hi", &Piece::hi)
      .def_property_readonly("decisions", [](const Piece& piece) {
        return piece.forced.size() + piece.excluded.size();
      });
  module.def("split_off_size", &split_off_size, "pieces"_a, "size"_a);
  py::class_<TreeSearch>(module, "TreeSearch")
      .def("models", &TreeSearch::models)
      .def("pieces", &TreeSearch::pieces, py::return_value_policy::copy)
      .def("offer", &TreeSearch::offer, "models"_a, Released())
      .def("set_pieces", &TreeSearch::set_pieces, "pieces"_a)
      .def("run", &TreeSearch::run, "budget"_a, "until"_a = infinity, Released())
      .def(
          "advance", [](TreeSearch& search, double until) { search.advance({until, infinity}); },
          "until"_a, Released())
      .def("estimate_seconds", &TreeSearch::estimate_seconds, "deadline"_a, Released())
      .def_property_readonly("model_count", &TreeSearch::model_count)
      .def_property_readonly("finished", &TreeSearch::finished)
      .def_property_readonly("seconds_needed", &TreeSearch::seconds_needed);
}

}  // namespace leapwise::bindings
