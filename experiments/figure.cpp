#include "figure.hpp"

#include <algorithm>
#include <cmath>

#include "pllf/svg.hpp"

namespace pllf::experiments {
namespace {

constexpr double kLeft = 60;
constexpr double kRight = 940;
constexpr double kTop = 70;
constexpr double kBottom = 350;
constexpr auto kOurs = "#3b75af";
constexpr auto kFloor = "#222";
constexpr auto kClaim = "#c4501b";

std::string stroke(const char* colour, double width = 1) {
  return concat("stroke='", colour, "' stroke-width='", width, '\'');
}

}  // namespace

std::string draw_figure(const std::string& title, std::span<const Bar> bars,
                        std::optional<double> claim) {
  double low = -5;
  double high = std::max(5.0, claim.value_or(0));
  for (const Bar& bar : bars) {
    low = std::min({low, bar.ours.mean, bar.floor});
    high = std::max({high, bar.ours.mean, bar.floor});
  }
  const Axis y(low - 1, high + 1, kBottom, kTop);

  Svg canvas;
  canvas.rectangle(960, 420, "fill='white'");
  canvas.text({kLeft, 26}, title, "start", "font-size='16'");
  double key = kLeft;
  const auto legend = [&](const char* colour, double width, const std::string& words) {
    canvas.line({key, 46}, {key + 18, 46}, stroke(colour, width));
    canvas.text({key + 24, 50}, words, "start");
    key += 300;
  };
  legend(kOurs, 10, "pllf, with its 95% interval over seeds");
  legend(kFloor, 2, "the true mean (Bayes floor)");
  if (claim) legend(kClaim, 2, "the paper's average");
  canvas.grid(y, kLeft, kRight, stroke("#e6e6e6"), "%");
  canvas.line({kLeft, y(0)}, {kRight, y(0)}, stroke("#888"));

  const double step = (kRight - kLeft) / static_cast<double>(bars.size());
  const double width = std::min(0.7 * step, 40.0);
  for (size_t i = 0; i < bars.size(); ++i) {
    const auto& [setting, ours, floor] = bars[i];
    const double edge = kLeft + step * static_cast<double>(i);
    const double x = edge + step / 2;
    canvas.line({x, y(0)}, {x, y(ours.mean)}, stroke(kOurs, width));
    if (std::isfinite(ours.low)) {
      canvas.line({x, y(ours.low)}, {x, y(ours.high)}, stroke("#9db9d6", 1.5));
    }
    canvas.line({x - width / 2, y(floor)}, {x + width / 2, y(floor)}, stroke(kFloor, 2));
    canvas.text({x, kBottom + 14}, concat(setting.informative_share), "middle", "font-size='9'");
    const bool new_noise = i == 0 || bars[i - 1].setting.noise_ratio != setting.noise_ratio;
    if (new_noise || bars[i - 1].setting.features != setting.features) {
      canvas.text({edge + 4, kBottom + 34}, concat(setting.features), "start");
      canvas.line({edge, new_noise ? kTop : kBottom}, {edge, kBottom + (new_noise ? 58 : 38)},
                  stroke("#bbb"));
    }
    if (new_noise) canvas.text({edge + 4, kBottom + 54}, concat(setting.noise_ratio), "start");
  }
  if (claim) canvas.line({kLeft, y(*claim)}, {kRight, y(*claim)}, stroke(kClaim, 2));
  canvas.text({kLeft - 6, kBottom + 16}, "share", "end");
  canvas.text({kLeft - 6, kBottom + 34}, "features", "end");
  canvas.text({kLeft - 6, kBottom + 54}, "noise", "end");
  return canvas.finish(
      "xmlns='http://www.w3.org/2000/svg' viewBox='0 0 960 420' font-family='sans-serif' "
      "font-size='12'");
}

}  // namespace pllf::experiments
