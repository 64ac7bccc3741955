#include "bindings/convert.hpp"

#include <cstdlib>
#include <stdexcept>

namespace leapwise::bindings {
namespace {

// Pages of zeros stay untouched, which matters for a few terms out of 100,000. NumPy's own zeros
// would ask for huge pages.
template <class T>
py::array_t<T> zeros(py::ssize_t rows, py::ssize_t columns) {
  void* memory = std::calloc(rows * columns + 1, sizeof(T));
  if (!memory) throw std::bad_alloc();
  const py::capsule owner(memory, [](void* held) { std::free(held); });
  return py::array_t<T>({rows, columns}, static_cast<T*>(memory), owner);
}

}  // namespace

Triangle to_triangle(py::handle triangle) {
  const py::object field = triangle.attr("r");
  if (!py::array_t<double, py::array::f_style>::check_(field))
    throw std::invalid_argument("the triangle must be a float64 array in Fortran order");
  const auto r = py::reinterpret_borrow<py::array_t<double>>(field);
  if (r.ndim() != 2 || r.shape(1) < 1)
    throw std::invalid_argument("the triangle must be a matrix with the response last");
  const py::object noise = triangle.attr("noise");
  if (!py::array_t<double, py::array::c_style>::check_(noise) ||
      py::len(noise) != std::size_t(r.shape(1)))
    throw std::invalid_argument("the triangle needs a contiguous float64 noise for each column");
  return {r.data(),
          static_cast<int>(r.shape(0)),
          static_cast<int>(r.shape(1)) - 1,
          r.shape(0),
          triangle.attr("upper").cast<bool>(),
          triangle.attr("from_gram").cast<bool>(),
          py::reinterpret_borrow<py::array_t<double>>(noise).data()};
}

Terms to_terms(py::handle terms) {
  const auto of_column =
      terms.attr("of_column").cast<py::array_t<int, py::array::c_style | py::array::forcecast>>();
  return Terms({of_column.data(), static_cast<std::size_t>(of_column.size())},
               terms.attr("forced").cast<Subset>(),
               terms.attr("needs").cast<std::vector<std::pair<int, int>>>(),
               terms.attr("exclusive").cast<std::vector<Subset>>());
}

py::tuple from_selection(const Selection& selection, const Terms& terms, int p) {
  const py::ssize_t count = std::ssize(selection);
  py::array_t<bool> support = zeros<bool>(count, terms.count());
  py::array_t<double> coefs = zeros<double>(count, p);
  py::array_t<std::int64_t> sizes(count);
  py::array_t<double> rss(count), rss_bound(count);
  py::array_t<bool> proved(count), tied(count);
  for (py::ssize_t i = 0; i < count; ++i) {
    const Choice& choice = selection[i];
    sizes.mutable_data()[i] = choice.fit.size();
    rss.mutable_data()[i] = choice.fit.rss;
    rss_bound.mutable_data()[i] = choice.rss_bound;
    proved.mutable_data()[i] = choice.proved;
    tied.mutable_data()[i] = choice.tied;
    bool* held = support.mutable_data() + i * terms.count();
    for (int t : choice.fit.terms) held[t] = true;
    double* coef = coefs.mutable_data() + i * p;
    for (int k = 0; k < choice.fit.size(); ++k) coef[choice.fit.columns[k]] = choice.fit.coef[k];
  }
  return py::make_tuple(sizes, rss, support, coefs, proved, tied, rss_bound);
}

}  // namespace leapwise::bindings
