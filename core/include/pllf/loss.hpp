#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace pllf {

/// A piecewise linear loss of the residual r = label - prediction.
///
/// The breakpoints t cut the line into intervals (t[i-1], t[i]], and slopes[i] holds on the i-th.
/// L(r) is the integral of the slope from 0 to r. Slopes are negative left of 0 and positive right
/// of it; the loss need be neither convex nor symmetric. Whole arrays go through `batch.hpp`.
class Loss {
 public:
  struct Shape {
    std::vector<double> breakpoints;  ///< Strictly increasing, with 0 among them.
    std::vector<double> slopes;       ///< One more than the breakpoints.
    bool operator==(const Shape&) const = default;
  };

  /// Throws `Error` with the reason if the shape is not a loss.
  explicit Loss(Shape shape);

  static Loss absolute();
  /// The pinball loss, which the `level` quantile minimises.
  static Loss quantile(double level);
  /// `under` per unit that the prediction falls short, and `over` per unit that it is too high.
  static Loss under_over(double under, double over);

  /// Reads `{"breakpoints": [...], "slopes": [...]}`.
  static Loss from_json(std::string_view text);
  std::string to_json() const;

  double value(double residual) const;
  /// dL/dr. At a breakpoint it is the slope on the left, except that it is 0 at 0 and at NaN.
  /// The gradient with respect to the prediction is minus this.
  double slope(double residual) const;

  const std::vector<double>& breakpoints() const { return shape_.breakpoints; }
  const std::vector<double>& slopes() const { return shape_.slopes; }
  /// On interval i, L(r) = slopes()[i] * r + intercepts()[i].
  const std::vector<double>& intercepts() const { return intercepts_; }
  /// The position of 0 among the breakpoints, and so of the slope just left of it.
  std::size_t origin() const { return origin_; }
  bool convex() const;

  /// The same loss for labels that are `factor` times as large.
  Loss rescaled(double factor) const;

  /// With the slopes right of 0 times `under`, and those left of it times `over`.
  Loss weighted(double under, double over) const;

  bool operator==(const Loss&) const = default;

 private:
  std::size_t interval(double residual) const;

  Shape shape_;
  std::size_t origin_ = 0;
  std::vector<double> intercepts_;
};

}  // namespace pllf
