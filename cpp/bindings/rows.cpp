#include "bindings/rows.hpp"

#include <algorithm>
#include <limits>

namespace leapwise::bindings {
namespace {

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Released = py::call_guard<WithoutGil>;

Number number_of(const py::dtype& dtype) {
  const char kind = dtype.byteorder() == '=' || dtype.byteorder() == '|' ? dtype.kind() : '?';
  const py::ssize_t size = dtype.itemsize();
  if (kind == 'f' && (size == 8 || size == 4)) return size == 8 ? Number::f64 : Number::f32;
  if (kind == 'i')
    return size == 8 ? Number::i64 : size == 4 ? Number::i32 : size == 2 ? Number::i16 : Number::i8;
  if (kind == 'u' || kind == 'b')
    return size == 8 ? Number::u64 : size == 4 ? Number::u32 : size == 2 ? Number::u16 : Number::u8;
  throw py::type_error("the core cannot read this dtype");
}

py::array as_array(py::handle object) {
  if (!py::isinstance<py::array>(object)) throw py::type_error("the core needs NumPy arrays");
  return py::reinterpret_borrow<py::array>(object);
}

Matrix to_matrix(const py::array& array, py::ssize_t rows) {
  const bool flat = array.ndim() == 1;
  if ((!flat && array.ndim() != 2) || array.shape(0) != rows ||
      (!flat && array.shape(1) > std::numeric_limits<int>::max() / 4))
    throw py::value_error("X and y must be matrices with the same rows");
  return {array.data(), flat ? 1 : static_cast<int>(array.shape(1)), array.strides(0),
          flat ? 0 : array.strides(1), number_of(array.dtype())};
}

const double* to_weights(py::handle object, py::ssize_t rows) {
  if (object.is_none()) return nullptr;
  if (!Doubles::check_(object) || as_array(object).size() != rows)
    throw py::value_error("weights and epsilons must be contiguous float64 of the right length");
  return static_cast<const double*>(as_array(object).data());
}

py::tuple fields(py::handle r, const Standardized& s, std::size_t distinct) {
  const py::ssize_t width = std::ssize(s.scale);
  py::array_t<double> mean(width);
  std::ranges::transform(s.mean, mean.mutable_data(), &Mean::value);
  return py::make_tuple(r, s.triangle.upper, s.triangle.from_gram, mean,
                        py::array_t<double>(width, s.scale.data()),
                        py::array_t<double>(width, s.noise.data()), s.intercept, s.totals.n,
                        distinct, s.totals.weight_sum, s.totals.log_weight_sum);
}

py::tuple triangle(py::handle x, py::handle y, py::handle weights, py::handle frequencies,
                   bool intercept, py::handle epsilons, Runtime& runtime) {
  const Rows rows = to_rows(x, y, weights, frequencies, intercept, epsilons);
  if (rows.y.columns != 1) throw py::value_error("y must be one column");
  py::array_t<double, py::array::f_style> r({triangle_height(rows), rows.width()});
  Standardized out;
  out.lent = r.mutable_data();
  std::size_t distinct;
  {
    WithoutGil released;
    triangle_of(rows, out, runtime);
    distinct = distinct_rows(rows, runtime).size();
  }
  return fields(r, out, distinct);
}

Summary summary_of(py::handle x, py::handle y, py::handle weights, py::handle frequencies,
                   bool intercept, bool careful, Runtime& runtime) {
  const Rows rows = to_rows(x, y, weights, frequencies, intercept);
  WithoutGil released;
  return summarize(rows, careful ? Route::careful : Route::quick, runtime);
}

std::vector<std::int64_t> distinct(py::handle x, py::handle weights, py::handle frequencies,
                                   Runtime& runtime) {
  const Rows rows = to_rows(x, x, weights, frequencies, true);
  WithoutGil released;
  return distinct_rows(rows, runtime);
}

Summary merged(Summary a, const Summary& b, Runtime& runtime) {
  if (a.width != b.width || a.intercept != b.intercept || a.route != b.route)
    throw py::value_error("the summaries are of different kinds");
  a.merge(b, runtime);
  return a;
}

// A merge costs as much as reading `width` rows, so a short chunk goes straight in.
Summary added(Summary summary, py::handle x, py::handle y, py::handle weights,
              py::handle frequencies, Runtime& runtime) {
  const Rows rows = to_rows(x, y, weights, frequencies, summary.intercept);
  if (rows.width() != summary.width) throw py::value_error("the rows are of another width");
  WithoutGil released;
  if (rows.count < 16 * summary.width)
    summary.add(rows, runtime);
  else
    summary.merge(summarize(rows, summary.route, runtime), runtime);
  return summary;
}

Summary select(const Summary& summary, const std::vector<int>& columns, Runtime& runtime) {
  if (columns.empty() || columns.front() < 0 || columns.back() >= summary.width ||
      std::ranges::adjacent_find(columns, std::greater_equal()) != columns.end())
    throw py::index_error("the columns must ascend within the summary");
  return summary.select(columns, runtime);
}

py::object standardize(const Summary& summary, std::size_t distinct, py::handle epsilons,
                       Runtime& runtime) {
  const double* by_column = to_weights(epsilons, summary.width);
  Standardized out;
  bool done;
  {
    WithoutGil released;
    done = summary.standardize(out, runtime, by_column);
  }
  return done ? py::object(from_standardized(out, distinct)) : py::none();
}

// The state of a careful summary with an intercept, which is what a Moments holds.
py::tuple state_of(const Summary& s) {
  py::array_t<double> columns({3, s.width});
  for (int j = 0; j < s.width; ++j) {
    columns.mutable_at(0, j) = s.mean[j].origin;
    columns.mutable_at(1, j) = s.mean[j].shift;
    columns.mutable_at(2, j) = s.unit[j];
  }
  const int size = sizeof(double);
  const Totals& t = s.totals;
  return py::make_tuple(
      py::array_t<double>({s.width, s.width}, {s.stride * size, size}, s.matrix.data()), columns,
      t.rows, t.n, t.weight_sum, t.log_weight_sum);
}

Summary from_state(const Doubles& r, const Doubles& columns, std::int64_t rows, double n,
                   double weight_sum, double log_weight_sum) {
  Summary s(static_cast<int>(r.shape(0)), true, Route::careful, default_target());
  s.totals = {rows, n, weight_sum, log_weight_sum};
  for (int i = 0; i < s.width; ++i) {
    s.mean[i] = {columns.at(0, i), columns.at(1, i)};
    s.unit[i] = columns.at(2, i);
    for (int j = i; j < s.width; ++j) s.matrix[std::size_t(i) * s.stride + j] = r.at(i, j);
  }
  return s;
}

void translate(std::exception_ptr error) {
  try {
    if (error) std::rethrow_exception(error);
  } catch (const NotFinite& e) {
    const py::object type = py::module_::import("leapwise._moments").attr("NotFinite");
    py::set_error(type, type(e.column));
  } catch (const Stopped&) {
    PyErr_SetNone(PyExc_KeyboardInterrupt);
  }
}

}  // namespace

Rows to_rows(py::handle x, py::handle y, py::handle weights, py::handle frequencies, bool intercept,
             py::handle epsilons) {
  const py::ssize_t n = as_array(x).shape(0);
  Rows rows{to_matrix(as_array(x), n), to_matrix(as_array(y), n),  n,
            to_weights(weights, n),    to_weights(frequencies, n), intercept};
  rows.epsilons = to_weights(epsilons, rows.width());
  return rows;
}

py::tuple from_standardized(const Standardized& standardized, std::size_t distinct) {
  const Triangle& t = standardized.triangle;
  return fields(py::array_t<double, py::array::f_style>({t.rows, t.p + 1}, t.data), standardized,
                distinct);
}

void bind_rows(py::module_ module) {
  py::register_local_exception_translator(&translate);
  module.def("triangle", &triangle);
  module.def("summarize", &summary_of);
  module.def("distinct_rows", &distinct);
  py::class_<Summary>(module, "Summary")
      .def(py::init(&from_state))
      .def("state", &state_of)
      .def_property_readonly("n", [](const Summary& s) { return s.totals.n; })
      .def("added", &added)
      .def("merged", &merged, Released())
      .def("select", &select, Released())
      .def("uncentered", &Summary::uncentered, Released())
      .def("standardize", &standardize);
}

}  // namespace leapwise::bindings
