#include "report/html.hpp"

#include <cmath>
#include <ranges>

#include "pllf/summary.hpp"
#include "pllf/svg.hpp"

namespace pllf::html {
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

std::string row_of(std::string_view tag, const std::vector<std::string>& cells) {
  std::string row = "<tr>";
  for (const auto& cell : cells) row += element(tag, cell);
  return row + "</tr>\n";
}

}  // namespace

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
    return most > 0 ? std::round(1000 * std::clamp(value / most, 0.0, 1.0)) / 10 : 0;
  };
  std::string text = "<table class='bars'>" + row_of("th", {names, values, ""});
  for (const auto& [name, value, note] : rows) {
    const bool bounded = std::isfinite(value.high);
    Svg bar("%");
    bar.rectangle(share(value.mean), 18);
    if (bounded) bar.line({share(value.low), 9}, {share(value.high), 9}, "class='whisker'");
    text += concat("<tr>", element("td", name), "<td>", figure(value.mean),
                   bounded ? element("small", figure(value.low) + " to " + figure(value.high)) : "",
                   "</td><td>", bar.finish("aria-hidden='true'"),
                   note.empty() ? "" : element("small", note), "</td></tr>\n");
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
  Svg svg;
  svg.text({0, 14}, up, "start");
  svg.text({385, 256}, across);
  for (const double tick : x.ticks()) svg.text({x(tick), 234}, figure(tick));
  svg.grid(y, 70, 700, "class='grid'");
  for (auto [style, points] : series) {
    for (auto& [a, b] : points) std::tie(a, b) = std::pair(x(a), y(b));
    if (style == std::string_view("dots")) {
      for (const auto& point : points) svg.dot(point);
    } else {
      svg.polyline(points, concat("class='", style, '\''));
    }
  }
  return svg.finish(
      concat("viewBox='0 0 720 262' role='img' aria-label='", escaped(up + " by " + across), '\''));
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

}  // namespace pllf::html
