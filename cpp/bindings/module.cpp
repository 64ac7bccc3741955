// leapwise._core: the runtime, and a submodule for each area of the core.
#include <memory>

#include "bindings/values.hpp"
#include "runtime/budget.hpp"

namespace leapwise::bindings {
namespace {

// Whether to stop. An exception must not cross the core, so it is handed to `fail`.
bool ask(PyObject* poll, PyObject* fail, const Runtime& runtime) {
  const long long done = runtime.progress.done, total = runtime.progress.total;
  // It is negative, which means unknown, also once an estimate has been outlasted.
  const double seconds_left = runtime.progress.finish_at - runtime.seconds();
  if (PyErr_CheckSignals() == 0)
    if (PyObject* answer = PyObject_CallFunction(poll, "LLd", done, total, seconds_left)) {
      const bool stop = answer == Py_True;
      Py_DECREF(answer);
      return stop;
    }
  const py::error_already_set error;
  if (error.trace()) PyException_SetTraceback(error.value().ptr(), error.trace().ptr());
  Py_XDECREF(PyObject_CallOneArg(fail, error.value().ptr()));
  PyErr_Clear();
  return true;
}

std::unique_ptr<Runtime> make_runtime(int threads, py::function poll, py::function fail) {
  return std::make_unique<Runtime>(threads, default_target(), [poll, fail](const Runtime& runtime) {
    bool stop = true;
    WithoutGil::call_python([&] { stop = ask(poll.ptr(), fail.ptr(), runtime); });
    return stop;
  });
}

std::vector<std::string_view> target_names() {
  std::vector<std::string_view> names;
  for (Target target : supported_targets()) names.push_back(name_of(target));
  return names;
}

void bind_runtime(py::module_ module) {
  py::class_<Runtime>(module, "Runtime")
      .def(py::init(&make_runtime), "threads"_a, "poll"_a, "fail"_a)
      .def_readonly("threads", &Runtime::threads)
      .def_property_readonly("seconds", &Runtime::seconds);
  bind_record(module, "Budget", Field{"time_limit", &Budget::time_limit},
              Field{"patience", &Budget::patience})
      .def_property_readonly("is_limited", &Budget::is_limited)
      .def("seconds_left", &Budget::seconds_left, "now"_a)
      .def("counted_from", &Budget::counted_from, "now"_a)
      .def("share", &Budget::share, "now"_a, "parts"_a, "least"_a = 0.0)
      .def("share_patience", &Budget::share_patience, "parts"_a, "least"_a = 0.0)
      .def("is_too_large", &Budget::is_too_large, "seconds_needed"_a)
      .def("is_too_slow", &Budget::is_too_slow, "seconds_spent"_a, "seconds_needed"_a);
  module.def("available_threads", &available_threads);
  module.def("supported_targets", &target_names);
  module.def("default_target", [] { return name_of(default_target()); });
  py::setattr(module, "has_openmp", py::bool_(has_openmp()));
  py::setattr(module, "compiler", py::str(__VERSION__));
}

// The class lives as long as the module.
void bind_errors(py::module_ module) {
  static const py::handle not_finite =
      py::exception<NotFinite>(module, "NotFinite", PyExc_ValueError).release();
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const NotFinite& cause) {
      const py::object error = not_finite(cause.what());
      py::setattr(error, "column", py::int_(cause.column));
      py::set_error(not_finite, error);
    } catch (const Stopped&) {
      PyErr_SetNone(PyExc_KeyboardInterrupt);
    }
  });
}

}  // namespace

// No GIL is needed: a bound object either never changes, or belongs to the one call that made it.
PYBIND11_MODULE(_core, module, py::mod_gil_not_used()) {
  bind_runtime(module);
  bind_errors(module);
  bind_values(module);
  bind_rows(module.def_submodule("rows"));
  bind_search(module.def_submodule("search"));
  bind_exact(module.def_submodule("exact"));
  bind_stepwise(module.def_submodule("stepwise"));
  bind_resample(module.def_submodule("resample"));
  bind_glm(module.def_submodule("glm"));
  bind_average(module.def_submodule("average"));
}

}  // namespace leapwise::bindings
