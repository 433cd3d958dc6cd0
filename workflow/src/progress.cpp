#include "pllf/progress.hpp"

#include <unistd.h>

#include <cmath>
#include <iomanip>
#include <iostream>
#include <memory>

namespace pllf {
namespace {

class Screen {
 public:
  explicit Screen(const std::string& label) : text_(label, terminal_) {}
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen() {
    if (drawn_) std::cerr << "\r\033[K";
  }

  void show(const Progress& progress) {
    const auto line = text_.next(progress);
    if (line.empty()) return;
    std::cerr << (terminal_ ? concat('\r', line, "\033[K") : line + '\n');
    drawn_ = terminal_;
  }

 private:
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  bool drawn_ = false;
  ProgressText text_;
};

}  // namespace

std::string ProgressText::next(const Progress& progress) {
  constexpr int kWidth = 24;
  const int percent = std::clamp(static_cast<int>(100 * progress.done), 0, 99);
  const int step = bar_ ? 1 : 25;
  if (percent / step == shown_ / step) return {};
  shown_ = percent;
  const auto best =
      std::isfinite(progress.best_regret)
          ? concat(" best validation regret ", std::setprecision(4), progress.best_regret)
          : "";
  if (!bar_) return concat(label_, ' ', percent, '%', best);
  const auto seconds =
      std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - start_);
  return concat(label_, " [", std::left, std::setw(kWidth),
                std::string(percent * kWidth / 100, '=') + '>', "] ", percent, "% ",
                seconds.count(), 's', best);
}

ProgressCallback show_progress(const std::string& label) {
  return [screen = std::make_shared<Screen>(label)](const Progress& progress) {
    screen->show(progress);
  };
}

}  // namespace pllf
