// leapwise._core.resample: random splits, their searches and errors, and the rule for absent
// levels.
#include <functional>

#include "bindings/split_scores.hpp"
#include "resample/draw.hpp"
#include "resample/search_splits.hpp"

namespace leapwise::bindings {
namespace {

using Codes = Array<std::int32_t>;
using Positions = Array<std::int64_t>;

template <class T>
std::span<const T> span_of(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

struct PyStudyData {
  std::shared_ptr<PyRows> rows;
  std::shared_ptr<PyTerms> terms;
  FactorLayout factors;
  Codes cells;

  void complete() const {
    if (!rows || !terms || cells.size() != std::ssize(factors.terms) * rows->view().count)
      throw py::value_error("a study needs rows, terms, and each row's cell in each factor term");
  }
  StudyData view() const { return {rows->view(), terms->view(), factors, span_of(cells)}; }
};

Codes draw_partitions(Scheme scheme, int count, py::ssize_t units, std::uint64_t seed,
                      std::uint64_t first, py::ssize_t partitions) {
  Codes codes({partitions, units});
  const std::span all(codes.mutable_data(), codes.size());
  without_gil([&] {
    for (py::ssize_t r = 0; r < partitions; ++r)
      draw(scheme, count, seed, first + r, all.subspan(r * units, units));
  });
  return codes;
}

struct PyOwnChoice {
  std::map<double, Rule> rules;
  // `choose(triangle, budget, runtime)` returns the terms and whether they are proved, or None to
  // stop. An exception must not cross the core, so it is handed to `fail`.
  py::object choose = py::none(), fail = py::none();
};

// Calls `function` from any of the core's threads, with the tuple that `arguments` makes, and hands
// its answer to `read`. Only Python's C API may be in use during the call: see gil.hpp.
template <class Arguments, class Read>
void call_back(py::handle function, py::handle fail, Arguments arguments, Read read) {
  std::exception_ptr failure;
  const auto holding_errors = [&](auto step) {
    try {
      step();
    } catch (const py::error_already_set& error) {
      if (error.trace()) PyException_SetTraceback(error.value().ptr(), error.trace().ptr());
      Py_XDECREF(PyObject_CallOneArg(fail.ptr(), error.value().ptr()));
      PyErr_Clear();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  };
  WithoutGil::call_python([&] {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject* tuple = nullptr;
    holding_errors([&] { tuple = arguments().release().ptr(); });
    PyObject* const answer = tuple ? PyObject_CallObject(function.ptr(), tuple) : nullptr;
    if (tuple)
      holding_errors([&] {
        if (!answer) throw py::error_already_set();
        read(py::handle(answer));
      });
    Py_XDECREF(answer);
    Py_XDECREF(tuple);
    PyGILState_Release(state);
  });
  if (failure) std::rethrow_exception(failure);
}

std::optional<OwnModel> ask(const PyOwnChoice* own, const Standardized& training,
                            std::size_t distinct, const Budget& budget, Runtime& runtime) {
  std::optional<OwnModel> model;
  const auto arguments = [&] {
    auto part = std::make_unique<Runtime>(runtime, runtime.threads);
    return py::make_tuple(PyTriangle::of(training, distinct), budget, std::move(part));
  };
  call_back(own->choose, own->fail, arguments, [&](py::handle answer) {
    if (const auto pair = answer.cast<std::optional<std::pair<Subset, bool>>>())
      model = {pair->first, pair->second};
  });
  return model;
}

// Calls Python's work(i, runtime) for each i, on the core's threads: see _core/resample.pyi.
void for_each(std::int64_t count, int workers, py::handle work, py::handle fail, Runtime& runtime) {
  if (workers < 1 || workers > runtime.threads) throw py::value_error("a worker needs a thread");
  const WithoutGil released;
  Runtime team(runtime, runtime.threads);  // the threads that are lent to it go with it
  runtime.progress.done = 0;
  runtime.progress.total = count;
  std::atomic<std::int64_t> next{0};
  team.parallel(workers, [&](int worker) {
    const int threads = (team.threads + worker) / workers;
    for (std::int64_t i; !team.stopped() && (i = next++) < count;) {
      bool goes_on = false;
      const auto arguments = [&] {
        return py::make_tuple(i, std::make_unique<Runtime>(team, threads));
      };
      call_back(work, fail, arguments, [&](py::handle said) { goes_on = said.ptr() == Py_True; });
      if (goes_on)
        ++runtime.progress.done;
      else
        team.stop();
    }
    team.lend_threads(threads);
  });
}

PySplitScores search(const PyStudyData& given, const TrainingSearch& how, const PyOwnChoice* picks,
                     const Codes& codes, const Codes& folds, std::int64_t first, std::int64_t end,
                     std::int64_t offset, std::int64_t later, int required, const Budget& budget,
                     Runtime& runtime) {
  const StudyData data = given.view();
  const SplitRange range{span_of(codes), span_of(folds), first, end, later, required};
  std::optional<OwnChoice> own;
  if (picks) own = {picks->rules, std::bind_front(ask, picks)};
  SplitScores out = without_gil(
      [&] { return search_splits(data, how, range, budget, runtime, own ? &*own : nullptr); });
  return PySplitScores::of(std::move(out), offset + first, data);
}

double search_bytes(const PyStudyData& data, const Codes& folds, int threads) {
  return search_splits_bytes(data.rows->view(), span_of(folds), threads);
}

PyTriangle triangle_of_rows(const PyStudyData& data, const Positions& positions, Runtime& runtime) {
  const Rows rows = data.rows->view().only(span_of(positions));
  Standardized out;
  const std::size_t distinct = without_gil([&] {
    triangle_of(rows, out, runtime);
    return distinct_rows(rows, runtime).size();
  });
  return PyTriangle::of(out, distinct);
}

std::vector<PyTriangle> fold_triangles(const PyStudyData& given, const Codes& codes, int folds,
                                       Runtime& runtime) {
  const StudyData data = given.view();
  Partition partition(data, span_of(codes), folds, runtime.threads);
  Standardized out;
  std::optional<RowMoments> scratch;
  std::vector<PyTriangle> triangles;
  for (int fold = 0; fold < folds; ++fold) {
    const std::size_t distinct = without_gil([&] {
      partition.training(fold, out, scratch, runtime);
      return partition.distinct_training_rows(fold, runtime);
    });
    triangles.push_back(PyTriangle::of(out, distinct));
  }
  return triangles;
}

Fit fit_with_mean_effects(const PyStudyData& given, const PyTriangle& triangle,
                          const Positions& train, const Subset& subset, double ridge,
                          Runtime& runtime) {
  const StudyData data = given.view();
  Standardized training;
  training.triangle = triangle.view();
  const Fit fit =
      Fitter(with_ridge(training.triangle, data.terms, ridge), data.terms, runtime.target)
          .fit(subset);
  if (!may_leave_effects_open(fit, data)) return fit;
  for (double scale : span_of(triangle.scale)) training.scale.push_back(scale);
  for (double mean : span_of(triangle.mean)) training.mean.push_back({mean, 0});
  training.totals.weight_sum = triangle.weight_sum;
  const CellWeights weights(data, span_of(train));
  return MeanEffects(training, ridge, data, weights, runtime.target).applied_to(fit);
}

Array<double> with_mean_dummies(const PyStudyData& given, Array<double> x, const Positions& rows,
                                const Positions& train) {
  const StudyData data = given.view();
  if (x.size() != rows.size() * data.rows.x.columns)
    throw py::value_error("x must hold every column of these rows");
  give_mean_dummies({x.mutable_data(), static_cast<std::size_t>(x.size())}, span_of(rows), data,
                    CellWeights(data, span_of(train)));
  return x;
}

void bind_study_data(py::module_ module) {
  using F = FactorTerm;
  bind_record(module, "FactorTerm", Field{"term", &F::term}, Field{"levels", &F::levels},
              Field{"numeric", &F::numeric}, Field{"columns", &F::columns});
  using L = FactorLayout;
  bind_record(module, "FactorLayout", Field{"terms", &L::terms},
              Field{"references", &L::references}, Field{"split", &L::split});
  using D = PyStudyData;
  bind_record(module, "StudyData", Field{"rows", &D::rows}, Field{"terms", &D::terms},
              Field{"factors", &D::factors}, Field{"cells", &D::cells})
      .def("search", &search, "how"_a, "own"_a, "codes"_a, "folds"_a, "first"_a, "end"_a,
           "offset"_a, "later"_a, "required"_a, "budget"_a, "runtime"_a)
      .def("search_bytes", &search_bytes, "folds"_a, "threads"_a)
      .def("triangle", &triangle_of_rows, "rows"_a, "runtime"_a)
      .def("fold_triangles", &fold_triangles, "codes"_a, "folds"_a, "runtime"_a)
      .def("fit_with_mean_effects", &fit_with_mean_effects, "triangle"_a, "train"_a, "subset"_a,
           "ridge"_a, "runtime"_a)
      .def("with_mean_dummies", &with_mean_dummies, "x"_a, "rows"_a, "train"_a);
}

void bind_training_search(py::module_ module) {
  py::native_enum<Strategy>(module, "Strategy", "enum.Enum")
      .value("exact", Strategy::exact)
      .value("forward", Strategy::forward)
      .value("backward", Strategy::backward)
      .value("swap", Strategy::swap)
      .finalize();
  using T = TrainingSearch;
  bind_record(module, "TrainingSearch", Field{"strategy", &T::strategy},
              Field{"min_size", &T::min_size}, Field{"max_size", &T::max_size},
              Field{"gap", &T::gap}, Field{"ridges", &T::ridges}, Field{"wanted", &T::wanted},
              Field{"absorbed", &T::absorbed});
  bind_record(module, "OwnChoice", Field{"rules", &PyOwnChoice::rules},
              Field{"choose", &PyOwnChoice::choose}, Field{"fail", &PyOwnChoice::fail});
}

}  // namespace

void bind_resample(py::module_ module) {
  py::native_enum<Scheme>(module, "Scheme", "enum.Enum")
      .value("folds", Scheme::folds)
      .value("holdout", Scheme::holdout)
      .value("bootstrap", Scheme::bootstrap)
      .value("halves", Scheme::halves)
      .finalize();
  module.def("draw", &draw_partitions, "scheme"_a, "count"_a, "units"_a, "seed"_a, "first"_a,
             "partitions"_a);
  module.def("for_each", &for_each, "count"_a, "workers"_a, "work"_a, "fail"_a, "runtime"_a);
  bind_split_scores(module);
  bind_training_search(module);
  bind_study_data(module);
}

}  // namespace leapwise::bindings
