// The triangular factor R of independent columns, updated as columns enter and leave, with the
// vectors that score every next move. Each of those is maintained from its first use on.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "stepwise/frame.hpp"
#include "stepwise/term_products.hpp"

namespace leapwise {

// What adding or dropping some columns would lead to.
struct Trial {
  int df;  // the rank gained or lost
  double rss;
};

inline double exact_as_zero(double rss) { return rss <= rank_squares ? 0 : rss; }

class UpdatedFactor {
 public:
  UpdatedFactor(const Triangle& triangle, Runtime& runtime);

  // False, with nothing changed, if column j depends on the model.
  bool add(int j);
  void drop(int j);

  int size() const { return static_cast<int>(basis_.size()); }
  // The model's columns. Places, and all vectors over the model, count in this order.
  const std::vector<int>& basis() const { return basis_; }
  int place(int j) const { return place_[j]; }  // -1 outside the model
  double rss();                                 // exactly 0 for an exact fit
  const std::vector<double>& coef();
  // True if a pivot is so near the tolerance that another order of columns could lose rank.
  bool rank_is_doubtful() const;

  // Adding column j gains products[j]² / squares[j], where squares[j] exceeds rank_squares.
  struct Residuals {
    std::vector<double> squares, products;
  };
  // Not to be trusted once the runtime is stopped.
  const Residuals& residuals();
  // As TermProducts::gain.
  std::optional<double> screened_gain(int term, std::span<const int> columns) {
    return term_products_.gain(term, columns, residuals().products.data(), *frame_);
  }
  // The diagonal of the inverse of R'R. Dropping place i costs coef[i]² / variances[i].
  const std::vector<double>& variances();
  // Row i holds the coefficient of place i when each outside column is regressed on the model.
  const std::vector<Buffer<double>>& tableau();

  // Computed from the factor itself, so free of the errors that maintained vectors gather.
  Trial try_adding(std::span<const int> columns);
  // The columns in `waiting` depend on the model now, and fill what they can of the rank lost.
  Trial try_dropping(std::span<const int> columns, std::span<const int> waiting);
  // The places whose columns the dependent column j cannot do without.
  std::vector<int> places_spanning(int j);

 private:
  // Of a column outside the model; 0 where rounding explains them.
  double residual_squares(int j);
  // Valid until the next call.
  std::span<const double> coefficients_of(int j);
  void account_for_last(double sign);
  void refresh_place(int i);
  Trial refit_without(std::span<const int> columns, std::span<const int> waiting);
  RowsView workspace(int rows, int length);

  const int p_;
  Runtime& runtime_;
  const Target target_;
  const std::unique_ptr<Frame> frame_;
  RowStore r_;
  std::vector<int> basis_, place_;
  std::vector<double> z_;  // the coordinates of the response
  std::vector<double> scratch_, workspace_;

  double rss_ = -1;  // negative until asked for
  std::vector<double> coef_;
  bool coef_known_ = false;

  // A peak is the greatest value since the last recomputation, which bounds the rounding error.
  Residuals residuals_;
  TermProducts term_products_;
  std::vector<double> squares_peak_;
  double rss_peak_ = 0;
  bool residuals_checked_ = false;
  std::vector<double> variances_, variance_peak_;
  std::vector<Buffer<double>> tableau_;
  bool keeps_variances_ = false, keeps_tableau_ = false;
};

}  // namespace leapwise
