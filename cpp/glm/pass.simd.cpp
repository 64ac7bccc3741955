#include "glm/pass.hpp"

#include "glm/family.hpp"
#include "simd/floats.hpp"
#include "simd/rows.hpp"
#include "simd/tiles.hpp"

LEAPWISE_BEGIN_SIMD
namespace {

using glm::stretch_rows, glm::stretch_stride;

// out = start + the sum over i < count of coef[i] x[i], where `start` may be null.
inline void combine(const double* const* x, const double* coef, int count, const double* start,
                    int rows, double* out) {
  combine_rows(
      count, 0, rows, [&](int i) { return coef[i]; }, [&](int i) { return x[i]; },
      [&](int q, Vec total) { store(out + q, start ? total + load(start + q) : total); });
}

inline void store_singles(float* to, Vec v) {
  *reinterpret_cast<HalfFloats*>(to) = __builtin_convertvector(v, HalfFloats);
}

// Turns the linear predictors in `residual` into weighted residuals, and fills `weight`.
template <class F>
void fit_rows(const glm::Sample& sample, const glm::PassRequest& request, std::int64_t first,
              int rows, double* residual, double* weight, glm::Sums& sums) {
  const double *y = &sample.y[first], *prior = &sample.weight[first];
  const double* anchor = &sample.anchor[first];
  const double dead_below = request.dead_below / 2;
  const bool omits_dead = request.omits_dead, wants_pearson = request.wants_pearson;
  float *const weights = request.weights, *const tilts = request.tilts;
  Vec loss{}, dead_loss{}, dead_rows{}, squares{}, pearson{};
  for (int q = 0; q < rows; q += lanes) {
    const Vec response = load(y + q), m = load(prior + q);
    const RowFit fit = F::at(load(residual + q), response, load(anchor + q));
    const Vec own = m * fit.loss, inside = smaller(response, F::most - response);
    // One comparison for the three conditions, as compilers split combined ones into scalars.
    const Vec measure = m > 0 ? (inside > 0 ? splat(dead_below) : own) : splat(dead_below);
    const auto is_dead = measure < dead_below;
    Vec r = m * fit.residual, w = m * fit.variance;
    if (wants_pearson) pearson += r * fit.residual / fit.variance;
    loss += own;
    dead_loss += is_dead ? own : Vec{};
    dead_rows += is_dead ? splat(1.0) : Vec{};
    if (omits_dead) r = is_dead ? Vec{} : r, w = is_dead ? Vec{} : w;
    squares += r * r;
    store(residual + q, r);
    store(weight + q, w);
    if (weights) store_singles(weights + first + q, w), store_singles(tilts + first + q, fit.tilt);
  }
  sums.loss += 2 * sum(loss);
  sums.dead_loss += 2 * sum(dead_loss);
  sums.dead_rows += static_cast<std::int64_t>(sum(dead_rows));
  sums.residual_squares += sum(squares);
  sums.pearson += sum(pearson);
}

// Adds the product of the a-th weighted column with right[c] to out[a * stride + c].
inline void add_tile(const double* weighted, const double* const* right, int rows, double* out,
                     int stride) {
  Vec total[at_once][tile];
#pragma GCC unroll 16
  for (int a = 0; a < at_once * tile; ++a) total[a / tile][a % tile] = Vec{};
  const double* const x[tile] = {right[0], right[1], right[2], right[3]};
  int q = 0;
  do {
    Vec left[at_once];
#pragma GCC unroll 4
    for (int a = 0; a < at_once; ++a) left[a] = load(weighted + a * stretch_stride + q);
#pragma GCC unroll 4
    for (int c = 0; c < tile; ++c) {
      const Vec other = load(x[c] + q);
#pragma GCC unroll 4
      for (int a = 0; a < at_once; ++a) total[a][c] += left[a] * other;
    }
  } while ((q += lanes) < rows);
#pragma GCC unroll 4
  for (int a = 0; a < at_once; ++a) add_sums(out + a * stride, total[a]);
}

// The list of columns is padded to whole tiles.
inline void add_derivatives(const double* const* x, int rows, const double* residual,
                            const double* weight, double* weighted, glm::Sums& sums) {
  for (int i = 0; i < sums.k; i += tile) {
    const double* const left[tile] = {x[i], x[i + 1], x[i + 2], x[i + 3]};
    Vec gradient[tile] = {};
    for (int q = 0; q < rows; q += lanes) {
      const Vec r = load(residual + q), w = load(weight + q);
#pragma GCC unroll 4
      for (int a = 0; a < tile; ++a) {
        const Vec entry = load(left[a] + q);
        gradient[a] += entry * r;
        store(weighted + a * stretch_stride + q, entry * w);
      }
    }
    add_sums(&sums.gradient[i], gradient);
    for (int j = i; j < sums.k; j += tile)
      for (int a = 0; a < tile; a += at_once)
        add_tile(weighted + a * stretch_stride, x + j, rows,
                 &sums.hessian[std::size_t(i + a) * sums.stride + j], sums.stride);
  }
}

}  // namespace

void add_rows(const glm::Sample& sample, const glm::PassRequest& request, std::int64_t first,
              std::int64_t end, glm::Pass::Scratch& scratch, glm::Sums& sums) {
  const int k = sums.k;
  const auto make_room = [](Buffer<double>& buffer, int columns) {
    buffer.resize(std::max(buffer.size(), std::size_t(columns) * stretch_stride));
  };
  make_room(scratch.panel, tile + 3);
  if (!sample.is_packed()) make_room(scratch.read, k);
  if (request.basis) make_room(scratch.turned, k);
  double* const weighted = scratch.panel.data();
  double* const residual = weighted + tile * stretch_stride;
  double* const weight = residual + stretch_stride;
  scratch.x.assign(k + tile, weight + stretch_stride);  // a column of zeros pads the list
  const double** x = scratch.x.data();

  for (; first < end; first += stretch_rows) {
    const int rows = static_cast<int>(std::min<std::int64_t>(stretch_rows, end - first));
    sample.read(request.columns, first, rows, scratch.read.data(), x);
    combine(x, request.coef, k, sample.offset.empty() ? nullptr : &sample.offset[first], rows,
            residual);
    if (request.basis)
      for (int j = k - 1; j >= 0; --j) {
        double* turned = &scratch.turned[std::size_t(j) * stretch_stride];
        combine(x, request.basis + std::size_t(j) * sums.stride, j + 1, nullptr, rows, turned);
        x[j] = turned;
      }
    with_family(sample.problem.family, [&]<class F>(F) {
      fit_rows<F>(sample, request, first, rows, residual, weight, sums);
    });
    add_derivatives(x, rows, residual, weight, weighted, sums);
  }
}

void standardise_stretch(double* x, int rows, double mean, double factor) {
  for (int q = 0; q < rows; q += lanes) store(x + q, (load(x + q) - mean) * factor);
}

double to_singles(const double* x, std::int64_t rows, float* out) {
  Vec top{};
  for (std::int64_t q = 0; q < rows; q += lanes) {
    top = larger(magnitude(load(x + q)), top);
    store_singles(out + q, load(x + q));
  }
  return largest(top);
}

LEAPWISE_END_SIMD
