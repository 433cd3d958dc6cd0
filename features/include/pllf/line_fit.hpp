#pragma once

namespace pllf {

/// The least-squares line through points that come one at a time.
struct LineFit {
  void add(double x, double y) {
    const double dx = x - mean_x;
    const double dy = y - mean_y;
    const double share = 1 / ++count;
    mean_x += share * dx;
    mean_y += share * dy;
    xx += (1 - share) * dx * dx;
    yy += (1 - share) * dy * dy;
    xy += (1 - share) * dx * dy;
  }

  /// The share of y's variance that the line leaves, or 1 if x or y never varies.
  double unexplained() const { return xx * yy > 0 ? 1 - xy * xy / (xx * yy) : 1; }

  double count = 0, mean_x = 0, mean_y = 0;
  double xx = 0, yy = 0, xy = 0;  ///< Sums of products about the means.
};

}  // namespace pllf
