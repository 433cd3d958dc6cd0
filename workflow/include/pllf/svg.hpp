#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// The drawing of charts, for the report and for the papers' figures.
namespace pllf {

/// Plain text as HTML or SVG.
std::string escaped(std::string_view text);

/// Maps values to positions, and has round numbers to mark.
class Axis {
 public:
  Axis(double low, double high, double from, double to);
  double operator()(double value) const;
  std::vector<double> ticks() const;

 private:
  double from_, to_, low_, high_, step_;
};

/// Each shape's `style` is its attributes, such as `class='grid'` or `stroke='red'`.
class Svg {
 public:
  using Point = std::pair<double, double>;

  /// Its widths and the places across it are in this unit, such as %.
  explicit Svg(std::string_view across_unit = {}) : unit_(across_unit) {}

  void line(Point from, Point to, std::string_view style);
  void polyline(std::span<const Point> points, std::string_view style);
  void dot(Point centre);
  /// From the top left corner.
  void rectangle(double width, double height, std::string_view style = {});
  void text(Point at, std::string_view words, std::string_view anchor = "middle",
            std::string_view style = {});
  /// A line across at each tick, with its figure and the `suffix` on the left.
  void grid(const Axis& up, double left, double right, std::string_view style,
            std::string_view suffix = {});

  std::string finish(std::string_view attributes) const;

 private:
  std::string unit_, shapes_;
};

}  // namespace pllf
