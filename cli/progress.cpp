#include "progress.hpp"

#include <unistd.h>

#include <cmath>
#include <indicators/progress_bar.hpp>
#include <iomanip>
#include <iostream>
#include <memory>

namespace pllf::cli {
namespace {

namespace option = indicators::option;

class Display {
 public:
  explicit Display(const std::string& label)
      : label_(label),
        bar_(option::PrefixText{label + " "}, option::BarWidth{24}, option::ShowPercentage{true},
             option::ShowElapsedTime{true}, option::Stream{std::cerr}) {}
  Display(const Display&) = delete;
  Display& operator=(const Display&) = delete;
  ~Display() {
    if (terminal_ && shown_ > 0) std::cerr << "\r\033[K";
  }

  void show(const Progress& progress) {
    const int percent = std::min(static_cast<int>(100 * progress.done), 99);
    const int step = terminal_ ? 1 : 25;
    if (percent / step == shown_ / step) return;
    shown_ = percent;
    const auto best =
        std::isfinite(progress.best_regret)
            ? concat(" best validation regret ", std::setprecision(4), progress.best_regret)
            : "";
    if (terminal_) {
      bar_.set_option(option::PostfixText{best});
      bar_.set_progress(percent);
    } else {
      std::cerr << label_ << ' ' << percent << '%' << best << '\n';
    }
  }

 private:
  std::string label_;
  indicators::ProgressBar bar_;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  int shown_ = 0;
};

}  // namespace

ProgressCallback show_progress(const std::string& label) {
  return [display = std::make_shared<Display>(label)](const Progress& progress) {
    display->show(progress);
  };
}

}  // namespace pllf::cli
