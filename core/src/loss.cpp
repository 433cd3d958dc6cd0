#include "pllf/loss.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "pllf/error.hpp"

namespace pllf {

Loss::Loss(Shape shape) : shape_(std::move(shape)) {
  const auto& t = shape_.breakpoints;
  const auto& k = shape_.slopes;
  for (std::size_t i = 0; i < t.size(); ++i) {
    require(std::isfinite(t[i]), "breakpoints must be finite, but one is ", t[i]);
    require(std::abs(t[i]) <= 1e100, "a breakpoint is ", t[i], "; the limit is 1e100");
    if (i > 0) require(t[i - 1] < t[i], "breakpoints must increase: ", t[i], " follows ", t[i - 1]);
  }
  origin_ = std::ranges::find(t, 0.0) - t.begin();
  require(origin_ < t.size(), "the breakpoints must include 0");
  require(k.size() == t.size() + 1, t.size(), " breakpoints need ", t.size() + 1,
          " slopes, but there are ", k.size());
  for (std::size_t i = 0; i < k.size(); ++i) {
    require(std::isfinite(k[i]), "slopes must be finite, but slopes[", i, "] is ", k[i]);
    const bool left = i <= origin_;
    require(left ? k[i] < 0 : k[i] > 0, "slopes[", i, "] is ", k[i], ", but slopes ",
            left ? "left of 0 must be negative" : "right of 0 must be positive");
    // The kernels may work in floats.
    require(std::abs(k[i]) >= 1e-30 && std::abs(k[i]) <= 1e30, "slopes[", i, "] is ", k[i],
            ", but a slope's size must lie between 1e-30 and 1e30");
  }

  intercepts_.resize(k.size());
  for (std::size_t i = origin_ + 1; i < t.size(); ++i) {
    intercepts_[i + 1] = intercepts_[i] + (k[i] - k[i + 1]) * t[i];
  }
  for (std::size_t i = origin_; i-- > 0;) {
    intercepts_[i] = intercepts_[i + 1] + (k[i + 1] - k[i]) * t[i];
  }
}

Loss Loss::absolute() { return under_over(1, 1); }

Loss Loss::quantile(double level) {
  require(level > 0 && level < 1, "a quantile's level must lie between 0 and 1, but it is ", level);
  return under_over(level, 1 - level);
}

Loss Loss::under_over(double under, double over) {
  require(under > 0 && over > 0, "the under and over costs must be positive, but they are ", under,
          " and ", over);
  return Loss({.breakpoints = {0}, .slopes = {-over, under}});
}

Loss Loss::from_json(std::string_view text) {
  try {
    const auto json = nlohmann::json::parse(text);
    return Loss({.breakpoints = json.at("breakpoints"), .slopes = json.at("slopes")});
  } catch (const nlohmann::json::exception& error) {
    fail(R"(a loss is written {"breakpoints": [...], "slopes": [...]}: )", error.what());
  }
}

std::string Loss::to_json() const {
  return nlohmann::json{{"breakpoints", breakpoints()}, {"slopes", slopes()}}.dump();
}

std::size_t Loss::interval(double residual) const {
  return std::ranges::lower_bound(breakpoints(), residual) - breakpoints().begin();
}

double Loss::value(double residual) const {
  const auto i = interval(residual);
  return slopes()[i] * residual + intercepts_[i];
}

double Loss::slope(double residual) const {
  return std::abs(residual) > 0 ? slopes()[interval(residual)] : 0;
}

bool Loss::convex() const { return std::ranges::is_sorted(slopes()); }

Loss Loss::weighted(double under, double over) const {
  Shape shape = shape_;
  for (double& slope : shape.slopes) slope *= slope > 0 ? under : over;
  return Loss(std::move(shape));
}

Loss Loss::rescaled(double factor) const {
  require(factor > 0 && std::isfinite(factor), "a loss's scale must be positive, not ", factor);
  Shape shape = shape_;
  for (double& t : shape.breakpoints) t *= factor;
  return Loss(std::move(shape));
}

}  // namespace pllf
