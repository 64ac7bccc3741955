// The Python forms of the core's values. The core's own types are views, or hold vectors; these own
// the NumPy arrays behind them. Each is bound under its name without the prefix.
//
// A view is taken with the GIL held, and lasts as long as its owner.
#pragma once

#include <pybind11/native_enum.h>
#include <pybind11/numpy.h>

#include <map>
#include <optional>

#include "bindings/gil.hpp"
#include "bindings/record.hpp"
#include "linalg/rows.hpp"
#include "model/selection.hpp"

namespace leapwise {
struct ExactResult;
}

namespace leapwise::bindings {

// An argument of another type or layout is copied into these.
template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using FortranArray = py::array_t<double, py::array::f_style | py::array::forcecast>;

struct PyRows {
  py::array x, y;  // in any layout; only a dtype that the core cannot read is copied
  std::optional<Array<double>> weights, frequencies;
  bool intercept = true;
  std::optional<Array<double>> epsilon;

  void complete();
  Rows view() const;
};

struct PyTriangle {
  FortranArray r;
  bool upper = true, from_gram = false;
  Array<double> mean, scale, noise;
  bool intercept = true;
  double n = 0;
  std::size_t distinct = 0;
  double weight_sum = 0, log_weight_sum = 0;
  std::int64_t absorbed = 0;  // the fixed effects' degrees of freedom, beside the intercept

  // Copies the triangle, unless it was computed in `lent`.
  static PyTriangle of(const Standardized& standardized, std::size_t distinct,
                       std::optional<FortranArray> lent = {});
  double freedom() const { return n - intercept - absorbed; }
  Triangle view() const;
};

struct PyTerms {
  py::object names = py::tuple(), columns = py::tuple();  // the core never reads these
  Array<std::int32_t> of_column;
  py::tuple forced, needs, exclusive;
  std::optional<int> max_terms;
  mutable std::optional<Terms> built;  // by the first view

  const Terms& view() const;
};

struct PyProblem {
  std::shared_ptr<PyTriangle> triangle;
  std::shared_ptr<PyTerms> terms;
  int min_size = 0, max_size = std::numeric_limits<int>::max();
  double ridge = 0;

  void complete() const;
  Problem view() const;
};

// One entry for each model.
struct PySelection {
  Array<std::int64_t> sizes;
  Array<double> rss;    // with a ridge, the objective
  Array<bool> support;  // models by terms
  Array<double> coefs;  // models by columns
  Array<bool> proved, tied;
  Array<double> rss_bound;

  static PySelection of(const Selection& selection, const Terms& terms, int p);
  // The memory that so many models take, if their tables are filled.
  static double bytes(double models, int p) { return models * p * (sizeof(double) + sizeof(bool)); }
  void complete();  // makes the arrays read-only
};

struct PyExactResult {
  std::shared_ptr<PySelection> models;
  std::map<int, double> open_sizes;

  static PyExactResult of(const ExactResult& result, const Terms& terms, int p);
};

// The same subset, unless it names a term that is not there.
const Subset& checked(const Subset& subset, const Terms& terms);

// Each of these fills the module, or the submodule of its name.
void bind_values(py::module_ module);
void bind_rows(py::module_ module);
void bind_search(py::module_ module);
void bind_exact(py::module_ module);
void bind_stepwise(py::module_ module);
void bind_resample(py::module_ module);
void bind_glm(py::module_ module);
void bind_average(py::module_ module);

}  // namespace leapwise::bindings
