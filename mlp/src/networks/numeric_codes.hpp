#pragma once

#include <vector>

#include "pllf/dense.hpp"
#include "pllf/features.hpp"

namespace pllf::nn {

/// A network's inputs. Each is a ramp of one feature, and so is bounded on any row.
struct NumericCodes {
  /// Per feature that varies: itself, up to `pieces` ramps between its quantiles, and a flag for
  /// its gaps if it has any.
  static NumericCodes fit(const Features& features, size_t pieces);

  /// [rows, codes + 1], with a one last.
  dense::Block<const float> write(const Features& features, std::span<const size_t> rows,
                                  dense::Panel<float>& inputs) const;

  size_t features() const { return ramps.counts.size(); }
  size_t size() const { return ramps.centre.size(); }

  dense::Ramps ramps;
};

}  // namespace pllf::nn
