// leapwise._core.resample: random splits, their searches and errors, and the rule for absent
// levels.
#include "bindings/values.hpp"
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

struct PyKeptSearch {
  std::shared_ptr<PyTriangle> triangle;
  std::shared_ptr<PySelection> models;
  std::map<int, double> open_sizes;
};

struct PySplitScores {
  Array<double> mse, train_mse, se;
  Array<bool> changed;
  Array<std::uint8_t> terms;
  Array<bool> searched, unproved;
  std::vector<std::shared_ptr<PyKeptSearch>> searches;  // of the splits that were searched
  double seconds_needed = 0;
};

template <class T, class Stored>
Array<T> array_of(const std::vector<Stored>& values, py::array::ShapeContainer shape) {
  Array<T> array(std::move(shape));
  std::ranges::copy(values, array.mutable_data());
  return array;
}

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

PySplitScores search(const PyStudyData& given, const TrainingSearch& how, const Codes& codes,
                     const Codes& folds, std::int64_t first, std::int64_t end, std::int64_t later,
                     int required, const Budget& budget, Runtime& runtime) {
  const StudyData data = given.view();
  const SplitRange range{span_of(codes), span_of(folds), first, end, later, required};
  SplitScores out = without_gil([&] { return search_splits(data, how, range, budget, runtime); });
  std::vector<std::shared_ptr<PyKeptSearch>> searches;
  for (std::size_t i = 0; i < out.searches.size(); ++i) {
    const KeptSearch kept = std::move(out.searches[i]);  // freed as soon as it is copied
    if (!out.searched[i]) continue;
    const auto triangle =
        std::make_shared<PyTriangle>(PyTriangle::of(kept.training, kept.distinct));
    const auto [models, open_sizes] =
        PyExactResult::of(kept.found, data.terms, data.rows.x.columns);
    searches.push_back(std::make_shared<PyKeptSearch>(PyKeptSearch{triangle, models, open_sizes}));
  }
  const py::ssize_t splits = end - first, sizes = how.max_size + 1;
  const py::ssize_t bytes = std::ssize(out.terms) / (splits * sizes);
  return {.mse = array_of<double>(out.mse, {splits, sizes}),
          .train_mse = array_of<double>(out.train_mse, {splits, sizes}),
          .se = array_of<double>(out.se, {splits, sizes}),
          .changed = array_of<bool>(out.changed, {splits, sizes}),
          .terms = array_of<std::uint8_t>(out.terms, {splits, sizes, bytes}),
          .searched = array_of<bool>(out.searched, {splits}),
          .unproved = array_of<bool>(out.unproved, {splits}),
          .searches = std::move(searches),
          .seconds_needed = out.seconds_needed};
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
                          const Positions& train, const Subset& subset, Runtime& runtime) {
  const StudyData data = given.view();
  Standardized training;
  training.triangle = triangle.view();
  const Fit fit = Fitter(training.triangle, data.terms, runtime.target).fit(subset);
  if (!may_leave_effects_open(fit, data)) return fit;
  for (double scale : span_of(triangle.scale)) training.scale.push_back(scale);
  for (double mean : span_of(triangle.mean)) training.mean.push_back({mean, 0});
  training.totals.weight_sum = triangle.weight_sum;
  return with_mean_effects(fit, training, data, CellWeights(data, span_of(train)), runtime.target);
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
      .def("search", &search, "how"_a, "codes"_a, "folds"_a, "first"_a, "end"_a, "later"_a,
           "required"_a, "budget"_a, "runtime"_a)
      .def("search_bytes", &search_bytes, "folds"_a, "threads"_a)
      .def("triangle", &triangle_of_rows, "rows"_a, "runtime"_a)
      .def("fold_triangles", &fold_triangles, "codes"_a, "folds"_a, "runtime"_a)
      .def("fit_with_mean_effects", &fit_with_mean_effects, "triangle"_a, "train"_a, "subset"_a,
           "runtime"_a)
      .def("with_mean_dummies", &with_mean_dummies, "x"_a, "rows"_a, "train"_a);
}

void bind_training_search(py::module_ module) {
  py::native_enum<Strategy>(module, "Strategy", "enum.Enum")
      .value("exact", Strategy::exact)
      .value("forward", Strategy::forward)
      .value("backward", Strategy::backward)
      .finalize();
  using T = TrainingSearch;
  bind_record(module, "TrainingSearch", Field{"strategy", &T::strategy},
              Field{"min_size", &T::min_size}, Field{"max_size", &T::max_size},
              Field{"gap", &T::gap}, Field{"row_errors", &T::row_errors},
              Field{"keep_terms", &T::keep_terms}, Field{"keep_searches", &T::keep_searches});
  using K = PyKeptSearch;
  bind_record(module, "KeptSearch", Field{"triangle", &K::triangle}, Field{"models", &K::models},
              Field{"open_sizes", &K::open_sizes});
  using S = PySplitScores;
  py::class_<S>(module, "SplitScores")
      .def_readonly("mse", &S::mse)
      .def_readonly("train_mse", &S::train_mse)
      .def_readonly("se", &S::se)
      .def_readonly("changed", &S::changed)
      .def_readonly("terms", &S::terms)
      .def_readonly("searched", &S::searched)
      .def_readonly("unproved", &S::unproved)
      .def_readonly("searches", &S::searches)
      .def_readonly("seconds_needed", &S::seconds_needed);
}

}  // namespace

void bind_resample(py::module_ module) {
  py::native_enum<Scheme>(module, "Scheme", "enum.Enum")
      .value("folds", Scheme::folds)
      .value("holdout", Scheme::holdout)
      .value("bootstrap", Scheme::bootstrap)
      .finalize();
  module.def("draw", &draw_partitions, "scheme"_a, "count"_a, "units"_a, "seed"_a, "first"_a,
             "partitions"_a);
  bind_training_search(module);
  bind_study_data(module);
}

}  // namespace leapwise::bindings
