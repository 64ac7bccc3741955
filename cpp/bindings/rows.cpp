// leapwise._core.rows: from arrays to their moments and their triangle.
#include <algorithm>
#include <limits>

#include "bindings/values.hpp"
#include "linalg/effects.hpp"
#include "linalg/row_moments.hpp"

namespace leapwise::bindings {
namespace {

// Nothing if the core cannot read this dtype.
std::optional<Number> number_of(const py::dtype& dtype) {
  const char kind = dtype.byteorder() == '=' || dtype.byteorder() == '|' ? dtype.kind() : '?';
  const py::ssize_t size = dtype.itemsize();
  if (kind == 'f' && (size == 8 || size == 4)) return size == 8 ? Number::f64 : Number::f32;
  if (kind == 'i')
    return size == 8 ? Number::i64 : size == 4 ? Number::i32 : size == 2 ? Number::i16 : Number::i8;
  if (kind == 'u' || kind == 'b')
    return size == 8 ? Number::u64 : size == 4 ? Number::u32 : size == 2 ? Number::u16 : Number::u8;
  return std::nullopt;
}

Matrix matrix_of(const py::array& array, py::ssize_t rows) {
  const bool flat = array.ndim() == 1;
  if ((!flat && array.ndim() != 2) || array.shape(0) != rows ||
      (!flat && array.shape(1) > std::numeric_limits<int>::max() / 4))
    throw py::value_error("X and y must be matrices with the same rows");
  return {array.data(), flat ? 1 : static_cast<int>(array.shape(1)), array.strides(0),
          flat ? 0 : array.strides(1), number_of(array.dtype()).value()};
}

const double* entries_of(const std::optional<Array<double>>& vector, py::ssize_t length) {
  if (vector && vector->size() != length)
    throw py::value_error("weights or epsilons have the wrong length");
  return vector ? vector->data() : nullptr;
}

PyTriangle triangle(const PyRows& given, Runtime& runtime) {
  const Rows rows = given.view();
  if (rows.y.columns != 1) throw py::value_error("y must be one column");
  FortranArray r({triangle_height(rows), rows.width()});
  Standardized out;
  out.lent = r.mutable_data();
  const std::size_t distinct = without_gil([&] {
    triangle_of(rows, out, runtime);
    return distinct_rows(rows, runtime).size();
  });
  return PyTriangle::of(out, distinct, r);
}

RowMoments moments(const PyRows& given, Route route, Runtime& runtime) {
  const Rows rows = given.view();
  return without_gil([&] { return moments_of(rows, route, runtime); });
}

std::vector<std::int64_t> distinct(const PyRows& given, Runtime& runtime) {
  const Rows rows = given.view();
  return without_gil([&] { return distinct_rows(rows, runtime); });
}

using Output = py::array_t<double, py::array::f_style>;

py::tuple less_effects(const PyRows& given, const Array<std::int32_t>& codes, std::int64_t levels,
                       const Array<double>& centres, const std::optional<Array<double>>& effects,
                       std::optional<Output> x_left, std::optional<Output> y_left,
                       Runtime& runtime) {
  const Rows rows = given.view();
  const py::ssize_t width = rows.width();
  const RowLevels of_rows{std::span(codes.data(), codes.size()), levels};
  const auto is_level = [=](std::int32_t code) { return code >= 0 && code < levels; };
  if (codes.ndim() != 2 || codes.shape(1) != rows.count ||
      !std::ranges::all_of(of_rows.codes, is_level) || centres.size() != width ||
      (effects && effects->size() != levels * width) || x_left.has_value() != y_left.has_value() ||
      (x_left && (x_left->size() != given.x.size() || y_left->size() != given.y.size())))
    throw py::value_error("the levels, centres, effects and output must fit the rows");
  Array<double> sums({py::ssize_t(levels), width}), squares(width);
  const EffectsPass pass{effects ? effects->data() : nullptr,
                         centres.data(),
                         x_left ? x_left->mutable_data() : nullptr,
                         y_left ? y_left->mutable_data() : nullptr,
                         sums.mutable_data(),
                         squares.mutable_data()};
  {
    const WithoutGil released;
    subtract_effects(rows, of_rows, pass, runtime);
  }
  return py::make_tuple(sums, squares);
}

RowMoments merged(RowMoments a, const RowMoments& b, Runtime& runtime) {
  if (a.width != b.width || a.intercept != b.intercept || a.route != b.route)
    throw py::value_error("the moments are of different kinds");
  a.merge(b, runtime);
  return a;
}

RowMoments added(RowMoments moments, const PyRows& given, Runtime& runtime) {
  // Threads read into moments of their own, and a merge costs as much as reading `width` rows. So
  // they pay only from this many rows for each column.
  constexpr int rows_worth_merging = 16;
  const Rows rows = given.view();
  if (rows.width() != moments.width || rows.intercept != moments.intercept)
    throw py::value_error("the rows are of another kind");
  const WithoutGil released;
  if (rows.count < rows_worth_merging * moments.width)
    moments.add(rows, runtime);
  else
    moments.merge(moments_of(rows, moments.route, runtime), runtime);
  return moments;
}

RowMoments select(const RowMoments& moments, const std::vector<int>& columns, Runtime& runtime) {
  if (columns.empty() || columns.front() < 0 || columns.back() >= moments.width ||
      std::ranges::adjacent_find(columns, std::greater_equal()) != columns.end())
    throw py::index_error("the columns must ascend, and be among those of the moments");
  return moments.select(columns, runtime);
}

std::optional<PyTriangle> standardize(const RowMoments& moments, std::size_t distinct,
                                      const std::optional<Array<double>>& epsilon,
                                      Runtime& runtime) {
  const double* epsilons = entries_of(epsilon, moments.width);
  Standardized out;
  if (!without_gil([&] { return moments.standardize(out, runtime, epsilons); })) return {};
  return PyTriangle::of(out, distinct);
}

// Pickled Moments hold the arguments of RowMoments' constructor, so their order must not change.
RowMoments from_parts(const Array<double>& r, const Array<double>& columns, std::int64_t rows,
                      double n, double weight_sum, double log_weight_sum) {
  RowMoments m(static_cast<int>(r.shape(0)), true, Route::careful, default_target());
  m.totals = {rows, n, weight_sum, log_weight_sum};
  for (int i = 0; i < m.width; ++i) {
    m.mean[i] = {columns.at(0, i), columns.at(1, i)};
    m.unit[i] = columns.at(2, i);
    for (int j = i; j < m.width; ++j) m.matrix[std::size_t(i) * m.stride + j] = r.at(i, j);
  }
  return m;
}

py::dict parts_of(const RowMoments& m) {
  Array<double> columns({3, m.width});
  for (int j = 0; j < m.width; ++j) {
    columns.mutable_at(0, j) = m.mean[j].origin;
    columns.mutable_at(1, j) = m.mean[j].shift;
    columns.mutable_at(2, j) = m.unit[j];
  }
  const int size = sizeof(double);
  const py::array_t<double> r({m.width, m.width}, {m.stride * size, size}, m.matrix.data());
  return py::dict("r"_a = r, "columns"_a = columns, "rows"_a = m.totals.rows, "n"_a = m.totals.n,
                  "weight_sum"_a = m.totals.weight_sum,
                  "log_weight_sum"_a = m.totals.log_weight_sum);
}

}  // namespace

void PyRows::complete() {
  for (py::array* array : {&x, &y})
    if (!number_of(array->dtype())) *array = py::array_t<double>(*array);
}

Rows PyRows::view() const {
  const py::ssize_t n = x.shape(0);
  Rows rows{matrix_of(x, n), matrix_of(y, n), n, entries_of(weights, n), entries_of(frequencies, n),
            intercept};
  rows.epsilons = entries_of(epsilon, rows.width());
  return rows;
}

void bind_rows(py::module_ module) {
  bind_record(module, "Rows", Field{"X", &PyRows::x}, Field{"y", &PyRows::y},
              Field{"weights", &PyRows::weights}, Field{"frequencies", &PyRows::frequencies},
              Field{"intercept", &PyRows::intercept}, Field{"epsilon", &PyRows::epsilon});
  py::native_enum<Route>(module, "Route", "enum.Enum")
      .value("quick", Route::quick)
      .value("careful", Route::careful)
      .finalize();
  py::class_<RowMoments>(module, "RowMoments")
      .def(py::init(&from_parts), "r"_a, "columns"_a, "rows"_a, "n"_a, "weight_sum"_a,
           "log_weight_sum"_a)
      .def("as_dict", &parts_of)
      .def_property_readonly("n", [](const RowMoments& m) { return m.totals.n; })
      .def("added", &added, "rows"_a, "runtime"_a)
      .def("merged", &merged, "other"_a, "runtime"_a, Released())
      .def("select", &select, "columns"_a, "runtime"_a, Released())
      .def("uncentered", &RowMoments::uncentered, "runtime"_a, Released())
      .def("standardize", &standardize, "distinct"_a, "epsilon"_a, "runtime"_a);
  module.def("triangle", &triangle, "rows"_a, "runtime"_a);
  module.def("triangle_bytes", &triangle_bytes, "count"_a, "width"_a);
  module.def(
      "triangle_height", [](const PyRows& rows) { return triangle_height(rows.view()); }, "rows"_a);
  module.def("moments", &moments, "rows"_a, "route"_a, "runtime"_a);
  module.def("distinct_rows", &distinct, "rows"_a, "runtime"_a);
  module.def("subtract_effects", &less_effects, "rows"_a, "codes"_a, "levels"_a, "centres"_a,
             "effects"_a, "x_left"_a.noconvert(), "y_left"_a.noconvert(), "runtime"_a);
}

}  // namespace leapwise::bindings
