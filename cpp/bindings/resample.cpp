#include "bindings/values.hpp"
#include "resample/draw.hpp"
#include "resample/round.hpp"
#include "resample/study.hpp"

namespace leapwise::bindings {
namespace {

using Codes = py::array_t<std::int32_t, py::array::c_style>;
using Positions = py::array_t<std::int64_t, py::array::c_style>;

std::span<const std::int32_t> to_codes(py::handle object) {
  if (!Codes::check_(object)) throw py::type_error("codes must be contiguous int32");
  const auto codes = py::reinterpret_borrow<Codes>(object);
  return {codes.data(), static_cast<std::size_t>(codes.size())};
}

template <class T>
py::array_t<T> to_array(const std::vector<T>& values) {
  return py::array_t<T>(std::ssize(values), values.data());
}

// Views of a leapwise._resample.sample.Sample, which must outlive them.
struct Sample {
  explicit Sample(py::handle sample)
      : rows(sample.attr("rows").cast<const PyRows&>().view()),
        terms(sample.attr("terms").cast<const PyTerms&>().view()) {
    for (py::handle factor : sample.attr("factors"))
      factors.push_back({factor.attr("term").cast<int>(),
                         factor.attr("levels").cast<std::vector<int>>(),
                         factor.attr("numeric").cast<int>(), to_codes(factor.attr("cell_of_row")),
                         factor.attr("columns").cast<std::vector<std::vector<Combination>>>(),
                         factor.attr("is_reference").cast<std::vector<bool>>()});
  }

  Rows only(const Positions& positions) const {
    return rows.only({positions.data(), static_cast<std::size_t>(positions.size())});
  }

  Rows rows;
  const Terms& terms;
  std::vector<FactorTerm> factors;
};

Codes draw_rounds(Scheme scheme, int count, py::ssize_t units, std::uint64_t seed,
                  std::uint64_t first, py::ssize_t rounds) {
  Codes codes({rounds, units});
  std::int32_t* data = codes.mutable_data();
  {
    WithoutGil released;
    for (py::ssize_t r = 0; r < rounds; ++r)
      draw(scheme, count, seed, first + r, {data + r * units, static_cast<std::size_t>(units)});
  }
  return codes;
}

// `request` and `batch` are the Request and Batch of leapwise._resample.batch.
py::tuple run(py::handle sample_object, py::handle request, py::handle batch_object,
              py::handle codes, const std::vector<int>& folds, Runtime& runtime) {
  const Sample sample(sample_object);
  const py::object settings = request.attr("settings");
  const auto search = settings.attr("search").cast<std::string>();
  const Study study{sample.rows,
                    sample.terms,
                    sample.factors,
                    search == "exact"     ? Strategy::exact
                    : search == "forward" ? Strategy::forward
                                          : Strategy::backward,
                    sample_object.attr("problem").attr("min_size").cast<int>(),
                    sample_object.attr("problem").attr("max_size").cast<int>(),
                    settings.attr("gap").cast<double>(),
                    request.attr("row_errors").cast<bool>(),
                    request.attr("keep_terms").cast<bool>(),
                    request.attr("keep_searches").cast<bool>()};
  const Batch batch{
      to_codes(codes),
      folds,
      batch_object.attr("first").cast<std::int64_t>(),
      batch_object.attr("end").cast<std::int64_t>(),
      {settings.attr("seconds_left").cast<double>(), settings.attr("patience").cast<double>()},
      batch_object.attr("later").cast<std::int64_t>(),
      batch_object.attr("required").cast<int>()};
  Outcome out;
  {
    WithoutGil released;
    out = run_study(study, batch, runtime);
  }
  py::list searches;
  for (std::size_t i = 0; i < out.searches.size(); ++i) {
    const KeptSearch kept = std::move(out.searches[i]);
    if (out.status[i] != not_searched)
      searches.append(
          py::make_tuple(PyTriangle::of(kept.training, kept.distinct),
                         PyExactResult::of(kept.found, sample.terms, sample.rows.x.columns)));
  }
  return py::make_tuple(to_array(out.mse), to_array(out.train_mse), to_array(out.se),
                        to_array(out.sizes), to_array(out.terms), to_array(out.status), searches,
                        out.seconds_needed);
}

PyTriangle triangle_of_rows(py::handle sample_object, const Positions& positions,
                            Runtime& runtime) {
  const Sample sample(sample_object);
  const Rows rows = sample.only(positions);
  Standardized out;
  std::size_t distinct;
  {
    WithoutGil released;
    triangle_of(rows, out, runtime);
    distinct = distinct_rows(rows, runtime).size();
  }
  return PyTriangle::of(out, distinct);
}

py::list fold_triangles(py::handle sample_object, py::handle codes, int folds, Runtime& runtime) {
  const Sample sample(sample_object);
  Round round(sample.rows, to_codes(codes), folds, runtime.threads);
  Standardized out;
  std::optional<RowMoments> scratch;
  py::list triangles;
  for (int fold = 0; fold < folds; ++fold) {
    std::size_t distinct;
    {
      WithoutGil released;
      round.training(fold, out, scratch, runtime);
      distinct = round.distinct_training_rows(fold, runtime);
    }
    triangles.append(PyTriangle::of(out, distinct));
  }
  return triangles;
}

py::tuple settled_fit(py::handle sample_object, py::handle triangle, const Positions& train,
                      Subset subset, Runtime& runtime) {
  const Sample sample(sample_object);
  Standardized training;
  training.triangle = triangle.cast<const PyTriangle&>().view();
  training.scale = triangle.attr("scale").cast<std::vector<double>>();
  for (double mean : triangle.attr("mean").cast<std::vector<double>>())
    training.mean.push_back({mean, 0});
  training.totals.weight_sum = triangle.attr("weight_sum").cast<double>();
  Fit fit = Fitter(training.triangle, sample.terms, runtime.target).fit(std::move(subset));
  if (needs_settling(fit, sample.terms, sample.factors)) {
    CellWeights cells(sample.factors);
    cells.add(sample.only(train));
    fit = settled(fit, training, sample.terms, sample.factors, cells, runtime.target);
  }
  return py::make_tuple(to_array(fit.columns), to_array(fit.coef));
}

}  // namespace

void bind_resample(py::module_ module) {
  py::enum_<Scheme>(module, "Scheme")
      .value("folds", Scheme::folds)
      .value("holdout", Scheme::holdout)
      .value("bootstrap", Scheme::bootstrap);
  module.def("draw", &draw_rounds);
  module.def("run", &run);
  module.def("triangle", &triangle_of_rows);
  module.def("fold_triangles", &fold_triangles);
  module.def("settled_fit", &settled_fit);
}

}  // namespace leapwise::bindings
