#include "charts.hpp"

#include <cmath>
#include <ranges>

#include "pllf/summary.hpp"

namespace pllf::cli::html {
namespace {

constexpr auto kStyles = R"(
:root { color-scheme: light dark; --ink: #1d2430; --soft: #5b6575; --rule: #d9dee6; --paper: #fff;
  --main: #1f6fd0; --other: #a9b6c8; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6eaf0; --soft: #a3adbd; --rule: #39414f;
  --paper: #151922; --main: #69a9f5; --other: #566379; } }
body { font: 16px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 46rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; } h2 { font-size: 1.15rem; margin: 2.2rem 0 .4rem; }
p { margin: .4rem 0; } small { color: var(--soft); display: block; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th { color: var(--soft); font-weight: 500; font-size: .85rem; text-align: left; }
th, td { padding: .3rem .6rem .3rem 0; border-bottom: 1px solid var(--rule); }
.bars td:nth-child(2) { white-space: nowrap; } .bars td:last-child { width: 50%; }
svg { width: 100%; display: block; overflow: visible; } svg text { fill: var(--soft); font-size: 13px; }
.bars svg { height: 18px; } rect { fill: var(--other); } tr:nth-child(2) rect { fill: var(--main); }
.whisker { stroke: var(--ink); stroke-width: 1.5; } .grid { stroke: var(--rule); }
.line, .faint { fill: none; stroke: var(--main); stroke-width: 2.5; }
.faint { stroke: var(--other); stroke-width: 1.5; stroke-dasharray: 5 4; } circle { fill: var(--other); }
)";

// Maps values to positions, and has round numbers to mark.
class Axis {
 public:
  Axis(double low, double high, double from, double to) : from_(from), to_(to) {
    const double span = high - low > 1e-9 * std::abs(high)
                            ? high - low
                            : std::abs(high) + static_cast<double>(high == 0);
    const double power = std::pow(10, std::floor(std::log10(span / 2)));
    step_ = power * (span / power > 12 ? 5 : span / power > 5 ? 2 : 1);
    low_ = step_ * std::floor(low / step_);
    high_ = std::max(step_ * std::ceil(high / step_), low_ + step_);
  }

  double operator()(double value) const {
    return std::round(10 * std::lerp(from_, to_,
                                     (std::clamp(value, low_, high_) - low_) / (high_ - low_))) /
           10;
  }

  std::vector<double> ticks() const {
    std::vector<double> values;
    for (auto k = std::llround(low_ / step_); k <= std::llround(high_ / step_); ++k) {
      values.push_back(static_cast<double>(k) * step_);
    }
    return values;
  }

 private:
  double from_, to_, low_, high_, step_;
};

std::string row_of(std::string_view tag, const std::vector<std::string>& cells) {
  std::string row = "<tr>";
  for (const auto& cell : cells) row += element(tag, cell);
  return row + "</tr>\n";
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    result += special ? concat("&#", static_cast<int>(c), ';') : std::string(1, c);
  }
  return result;
}

std::string element(std::string_view tag, std::string_view text) {
  return concat('<', tag, '>', escaped(text), "</", tag, '>');
}

std::string table(const std::vector<std::string>& header,
                  std::span<const std::vector<std::string>> rows) {
  std::string text = "<table>" + row_of("th", header);
  for (const auto& row : rows) text += row_of("td", row);
  return text + "</table>\n";
}

std::string bars(const std::string& names, const std::string& values, std::span<const Bar> rows) {
  double most = 0;
  for (const Bar& bar : rows) {
    most = std::max({most, bar.value.mean, std::isfinite(bar.value.high) ? bar.value.high : 0});
  }
  const auto share = [&](double value) {
    return concat(most > 0 ? std::round(1000 * std::clamp(value / most, 0.0, 1.0)) / 10 : 0, '%');
  };
  std::string text = "<table class='bars'>" + row_of("th", {names, values, ""});
  for (const auto& [name, value, note] : rows) {
    const bool bounded = std::isfinite(value.high);
    text += concat("<tr>", element("td", name), "<td>", figure(value.mean),
                   bounded ? element("small", figure(value.low) + " to " + figure(value.high)) : "",
                   "</td><td><svg aria-hidden='true'><rect height='18' width='", share(value.mean),
                   "'/>",
                   bounded ? concat("<line class='whisker' y1='9' y2='9' x1='", share(value.low),
                                    "' x2='", share(value.high), "'/>")
                           : "",
                   "</svg>", note.empty() ? "" : element("small", note), "</td></tr>\n");
  }
  return text + "</table>\n";
}

std::string plot(const std::string& across, const std::string& up, std::span<const Series> series) {
  std::vector<std::pair<double, double>> all;
  for (const Series& one : series) all.insert(all.end(), one.points.begin(), one.points.end());
  const auto [left, right] = std::ranges::minmax(std::views::keys(all));
  const auto [bottom, top] = std::ranges::minmax(std::views::values(all));
  const Axis x(left, right, 70, 700);
  const Axis y(bottom, top, 215, 30);
  const auto label = [](double at_x, double at_y, const char* anchor, const std::string& words) {
    return concat("<text x='", at_x, "' y='", at_y, "' text-anchor='", anchor, "'>", escaped(words),
                  "</text>");
  };
  std::string text =
      concat("<svg viewBox='0 0 720 262' role='img' aria-label='", escaped(up + " by " + across),
             "'>", label(0, 14, "start", up), label(385, 256, "middle", across));
  for (const double tick : x.ticks()) text += label(x(tick), 234, "middle", figure(tick));
  for (const double tick : y.ticks()) {
    text += concat("<path class='grid' d='M70 ", y(tick), "H700'/>",
                   label(62, y(tick) + 4, "end", figure(tick)));
  }
  for (const auto& [style, points] : series) {
    std::string path;
    for (const auto& [a, b] : points) {
      path += concat(x(a), ',', y(b), ' ');
      if (style == std::string_view("dots")) {
        text += concat("<circle r='3.5' cx='", x(a), "' cy='", y(b), "'/>");
      }
    }
    if (style != std::string_view("dots")) {
      text += concat("<polyline class='", style, "' points='", path, "'/>");
    }
  }
  return text + "</svg>\n";
}

std::string page(const std::string& title, const std::string& body) {
  return concat(
      "<!doctype html>\n<html lang='en'><meta charset='utf-8'>\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
      "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n",
      element("title", title), "\n<style>", kStyles, "</style>\n<body>", element("h1", title), '\n',
      body, "</body></html>\n");
}

}  // namespace pllf::cli::html
