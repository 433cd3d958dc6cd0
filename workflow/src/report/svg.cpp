#include "pllf/svg.hpp"

#include <algorithm>
#include <cmath>

#include "pllf/summary.hpp"

namespace pllf {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    result += special ? concat("&#", static_cast<int>(c), ';') : std::string(1, c);
  }
  return result;
}

Axis::Axis(double low, double high, double from, double to) : from_(from), to_(to) {
  const double span = high - low > 1e-9 * std::abs(high)
                          ? high - low
                          : std::abs(high) + static_cast<double>(high == 0);
  const double power = std::pow(10, std::floor(std::log10(span / 2)));
  step_ = power * (span / power > 12 ? 5 : span / power > 5 ? 2 : 1);
  low_ = step_ * std::floor(low / step_);
  high_ = std::max(step_ * std::ceil(high / step_), low_ + step_);
}

double Axis::operator()(double value) const {
  return std::round(
             10 * std::lerp(from_, to_, (std::clamp(value, low_, high_) - low_) / (high_ - low_))) /
         10;
}

std::vector<double> Axis::ticks() const {
  std::vector<double> values;
  for (auto k = std::llround(low_ / step_); k <= std::llround(high_ / step_); ++k) {
    values.push_back(static_cast<double>(k) * step_);
  }
  return values;
}

void Svg::line(Point from, Point to, std::string_view style) {
  shapes_ += concat("<line x1='", from.first, unit_, "' y1='", from.second, "' x2='", to.first,
                    unit_, "' y2='", to.second, "' ", style, "/>\n");
}

void Svg::polyline(std::span<const Point> points, std::string_view style) {
  shapes_ += concat("<polyline ", style, " points='");
  for (const auto& [x, y] : points) shapes_ += concat(x, ',', y, ' ');
  shapes_ += "'/>\n";
}

void Svg::dot(Point centre) {
  shapes_ += concat("<circle r='3.5' cx='", centre.first, unit_, "' cy='", centre.second, "'/>\n");
}

void Svg::rectangle(double width, double height, std::string_view style) {
  shapes_ += concat("<rect width='", width, unit_, "' height='", height, "' ", style, "/>\n");
}

void Svg::text(Point at, std::string_view words, std::string_view anchor, std::string_view style) {
  shapes_ += concat("<text x='", at.first, unit_, "' y='", at.second, "' text-anchor='", anchor,
                    "' ", style, '>', escaped(words), "</text>\n");
}

void Svg::grid(const Axis& up, double left, double right, std::string_view style,
               std::string_view suffix) {
  for (const double tick : up.ticks()) {
    line({left, up(tick)}, {right, up(tick)}, style);
    text({left - 8, up(tick) + 4}, concat(figure(tick), suffix), "end");
  }
}

std::string Svg::finish(std::string_view attributes) const {
  return concat("<svg ", attributes, ">\n", shapes_, "</svg>\n");
}

}  // namespace pllf
