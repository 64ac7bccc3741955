// leapwise._core: what every search is asked and what it answers, and single fits.
#include "bindings/values.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <mutex>

#include "model/score.hpp"

namespace leapwise::bindings {
namespace {

// Pages of zeros stay untouched, which matters for a few terms out of 100,000. NumPy's own zeros
// would ask for huge pages.
template <class T>
Array<T> zeros(py::ssize_t rows, py::ssize_t columns) {
  void* memory = std::calloc(rows * columns + 1, sizeof(T));
  if (!memory) throw std::bad_alloc();
  const py::capsule owner(memory, [](void* held) { std::free(held); });
  return Array<T>({rows, columns}, static_cast<T*>(memory), owner);
}

void require_same_columns(const PyTriangle* triangle, const PyTerms* terms) {
  if (!triangle || !terms || terms->of_column.size() != triangle->view().p)
    throw py::value_error("the triangle and the terms must be of the same columns");
}

void require_ridge(double ridge) {
  if (!(ridge >= 0 && std::isfinite(ridge)))
    throw py::value_error("a ridge is finite and not negative");
}

Fit fit(const PyTriangle& triangle, const PyTerms& terms, const Subset& subset, double ridge) {
  require_same_columns(&triangle, &terms);
  require_ridge(ridge);
  Fitter fitter(with_ridge(triangle.view(), terms.view(), ridge), terms.view(), default_target());
  checked(subset, terms.view());
  return without_gil([&] { return fitter.fit(subset); });
}

int largest_size(const PyTriangle& triangle, const PyTerms& terms) {
  require_same_columns(&triangle, &terms);
  const Triangle view = triangle.view();
  const Terms& rules = terms.view();
  return without_gil([&] { return largest_allowed_size(view, rules, default_target()); });
}

void bind_terms(py::module_ module) {
  py::class_<BrokenRule> broken(module, "BrokenRule");
  py::native_enum<BrokenRule::Kind>(broken, "Kind", "enum.Enum")
      .value("forced", BrokenRule::Kind::forced)
      .value("needs", BrokenRule::Kind::needs)
      .value("rivals", BrokenRule::Kind::rivals)
      .value("too_many", BrokenRule::Kind::too_many)
      .finalize();
  broken.def_readonly("kind", &BrokenRule::kind)
      .def_readonly("term", &BrokenRule::term)
      .def_readonly("other", &BrokenRule::other);

  using T = PyTerms;
  bind_record(module, "Terms", Field{"names", &T::names}, Field{"columns", &T::columns},
              Field{"of_column", &T::of_column}, Field{"forced", &T::forced},
              Field{"needs", &T::needs}, Field{"exclusive", &T::exclusive},
              Field{"max_terms", &T::max_terms})
      .def_property_readonly("penalty_terms",
                             [](const T& terms) {
                               return Array<std::int32_t>(terms.of_column.size(),
                                                          terms.view().penalty_terms());
                             })
      .def(
          "broken_rule",
          [](const T& terms, const Subset& subset) {
            return terms.view().broken_rule(checked(subset, terms.view()));
          },
          "subset"_a);
}

void bind_triangle(py::module_ module) {
  using T = PyTriangle;
  bind_record(module, "Triangle", Field{"r", &T::r}, Field{"upper", &T::upper},
              Field{"from_gram", &T::from_gram}, Field{"mean", &T::mean}, Field{"scale", &T::scale},
              Field{"noise", &T::noise}, Field{"intercept", &T::intercept}, Field{"n", &T::n},
              Field{"distinct", &T::distinct}, Field{"weight_sum", &T::weight_sum},
              Field{"log_weight_sum", &T::log_weight_sum}, Field{"absorbed", &T::absorbed})
      .def_property_readonly("freedom", &T::freedom);
}

void bind_selection(py::module_ module) {
  using T = PySelection;
  bind_record(module, "Selection", Field{"sizes", &T::sizes}, Field{"rss", &T::rss},
              Field{"support", &T::support}, Field{"coefs", &T::coefs}, Field{"proved", &T::proved},
              Field{"tied", &T::tied}, Field{"rss_bound", &T::rss_bound});
  module.def("selection_bytes", &T::bytes, "models"_a, "columns"_a);
}

void bind_score(py::module_ module) {
  const auto score_of = [](const Score* score, int size, double loss) {
    if (size < 0) throw py::index_error("a size cannot be negative");
    return score->of(size, loss);
  };
  bind_record(module, "Score", Field{"slope", &Score::slope}, Field{"offset", &Score::offset},
              Field{"logarithmic", &Score::logarithmic},
              Field{"exact_fits_count", &Score::exact_fits_count})
      .def("of", py::vectorize(score_of), "sizes"_a, "losses"_a);
}

}  // namespace

const Subset& checked(const Subset& subset, const Terms& terms) {
  for (int t : subset)
    if (t < 0 || t >= terms.count()) throw py::index_error("no such term");
  return subset;
}

PyTriangle PyTriangle::of(const Standardized& s, std::size_t distinct,
                          std::optional<FortranArray> lent) {
  const Triangle& t = s.triangle;
  const py::ssize_t width = t.p + 1;
  Array<double> mean(width);
  std::ranges::transform(s.mean, mean.mutable_data(), &Mean::value);
  return {.r = lent ? *lent : FortranArray({py::ssize_t(t.rows), width}, t.data),
          .upper = t.upper,
          .from_gram = t.from_gram,
          .mean = mean,
          .scale = Array<double>(width, s.scale.data()),
          .noise = Array<double>(width, s.noise.data()),
          .intercept = s.intercept,
          .n = s.totals.n,
          .distinct = distinct,
          .weight_sum = s.totals.weight_sum,
          .log_weight_sum = s.totals.log_weight_sum};
}

Triangle PyTriangle::view() const {
  if (r.ndim() != 2 || r.shape(1) < 1 || noise.size() != r.shape(1))
    throw py::value_error("a triangle is a matrix, with a noise for each column");
  return {.data = r.data(),
          .rows = static_cast<int>(r.shape(0)),
          .p = static_cast<int>(r.shape(1)) - 1,
          .stride = r.shape(0),
          .upper = upper,
          .from_gram = from_gram,
          .noises = noise.data()};
}

// Where Python has no GIL, two threads may take the first view at once. The lock is not held during
// the calls into Python, which could wait for the other thread.
const Terms& PyTerms::view() const {
  static std::mutex mutex;
  if (const std::lock_guard lock(mutex); built) return *built;
  Terms made(std::span(of_column.data(), of_column.size()), forced.cast<Subset>(),
             needs.cast<std::vector<std::pair<int, int>>>(), exclusive.cast<std::vector<Subset>>(),
             max_terms.value_or(Terms::unlimited));
  const std::lock_guard lock(mutex);
  if (!built) built.emplace(std::move(made));
  return *built;
}

void PyProblem::complete() const {
  require_same_columns(triangle.get(), terms.get());
  require_ridge(ridge);
}

Problem PyProblem::view() const {
  return {with_ridge(triangle->view(), terms->view(), ridge), terms->view(), min_size, max_size,
          triangle->freedom()};
}

PySelection PySelection::of(const Selection& selection, const Terms& terms, int p) {
  const py::ssize_t count = std::ssize(selection);
  PySelection out{.sizes = Array<std::int64_t>(count),
                  .rss = Array<double>(count),
                  .support = zeros<bool>(count, terms.count()),
                  .coefs = zeros<double>(count, p),
                  .proved = Array<bool>(count),
                  .tied = Array<bool>(count),
                  .rss_bound = Array<double>(count)};
  for (py::ssize_t i = 0; i < count; ++i) {
    const Choice& choice = selection[i];
    out.sizes.mutable_data()[i] = choice.fit.size();
    out.rss.mutable_data()[i] = choice.fit.rss;
    out.rss_bound.mutable_data()[i] = choice.rss_bound;
    out.proved.mutable_data()[i] = choice.proved;
    out.tied.mutable_data()[i] = choice.tied;
    bool* held = out.support.mutable_data() + i * terms.count();
    for (int t : choice.fit.terms) held[t] = true;
    double* coef = out.coefs.mutable_data() + i * p;
    for (int k = 0; k < choice.fit.size(); ++k) coef[choice.fit.columns[k]] = choice.fit.coef[k];
  }
  out.complete();
  return out;
}

// pybind11 has no public way to clear the flag, and clears it like this itself.
void PySelection::complete() {
  for (py::handle array :
       std::initializer_list<py::handle>{sizes, rss, support, coefs, proved, tied, rss_bound})
    py::detail::array_proxy(array.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
}

void bind_values(py::module_ module) {
  bind_triangle(module);
  bind_terms(module);
  bind_selection(module);
  bind_score(module);
  bind_record(module, "Problem", Field{"triangle", &PyProblem::triangle},
              Field{"terms", &PyProblem::terms}, Field{"min_size", &PyProblem::min_size},
              Field{"max_size", &PyProblem::max_size}, Field{"ridge", &PyProblem::ridge});
  py::class_<Fit>(module, "Fit")
      .def_readonly("columns", &Fit::columns)
      .def_readonly("coef", &Fit::coef)
      .def_readonly("rss", &Fit::rss)
      .def_property_readonly("size", &Fit::size);
  module.def("fit", &fit, "triangle"_a, "terms"_a, "subset"_a, "ridge"_a = 0.0);
  module.def("largest_allowed_size", &largest_size, "triangle"_a, "terms"_a);
  py::setattr(module, "rank_tolerance", py::float_(rank_tolerance));
}

}  // namespace leapwise::bindings
