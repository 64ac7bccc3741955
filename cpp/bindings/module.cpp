// leapwise._core: the runtime, single fits, and a submodule for each area of the core.
#include <memory>

#include "bindings/convert.hpp"

namespace leapwise::bindings {
namespace {

// `watcher` is a leapwise._job.Job. Exceptions must not cross the core, so it is handed them.
bool poll(PyObject* watcher, long long done, long long total, double seconds_left) {
  if (PyErr_CheckSignals() == 0)
    if (PyObject* answer = PyObject_CallMethod(watcher, "poll", "LLd", done, total, seconds_left)) {
      const bool stop = answer == Py_True;
      Py_DECREF(answer);
      return stop;
    }
  const py::error_already_set error;
  if (error.trace()) PyException_SetTraceback(error.value().ptr(), error.trace().ptr());
  if (PyObject_SetAttrString(watcher, "failure", error.value().ptr()) != 0) PyErr_Clear();
  return true;
}

std::unique_ptr<Runtime> make_runtime(int threads, py::handle watcher) {
  return std::make_unique<Runtime>(threads, default_target(), [watcher](const Runtime& runtime) {
    const Progress& progress = runtime.progress;
    const double left =
        progress.finish_at < 0 ? -1 : std::max(progress.finish_at - runtime.seconds(), 0.0);
    bool stop = true;
    WithoutGil::call_python(
        [&] { stop = poll(watcher.ptr(), progress.done, progress.total, left); });
    return stop;
  });
}

py::tuple fit(py::handle triangle_object, py::handle terms_object, Subset subset) {
  const Triangle triangle = to_triangle(triangle_object);
  const Terms terms = to_terms(terms_object);
  for (int t : subset)
    if (t < 0 || t >= terms.count()) throw py::index_error("no such term");
  Fit result;
  {
    Fitter fitter(triangle, terms, default_target());
    WithoutGil released;
    result = fitter.fit(std::move(subset));
  }
  return py::make_tuple(result.columns, result.coef, result.rss);
}

std::vector<std::string_view> target_names() {
  std::vector<std::string_view> names;
  for (Target target : supported_targets()) names.push_back(name_of(target));
  return names;
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::class_<Runtime>(module, "Runtime")
      .def(py::init(&make_runtime))
      .def_readonly("threads", &Runtime::threads)
      .def_property_readonly("seconds", &Runtime::seconds);
  module.def("fit", &fit);
  module.def("broken_rule", [](py::handle terms, const Subset& subset) -> py::object {
    const std::optional<BrokenRule> rule = to_terms(terms).broken_rule(subset);
    return rule ? py::object(py::make_tuple(int(rule->kind), rule->term, rule->other)) : py::none();
  });
  module.def("available_threads", &available_threads);
  module.def("supported_targets", &target_names);
  module.def("default_target", [] { return name_of(default_target()); });
  module.attr("has_openmp") = has_openmp();
  module.attr("compiler") = __VERSION__;
  module.attr("rank_tolerance") = rank_tolerance;
  bind_rows(module.def_submodule("rows"));
  bind_exact(module.def_submodule("exact"));
  bind_stepwise(module.def_submodule("stepwise"));
  bind_resample(module.def_submodule("resample"));
}

}  // namespace leapwise::bindings
