#pragma once

#include <chrono>
#include <string>

#include "pllf/validation.hpp"

namespace pllf {

/// Progress as text: a bar to draw again in its place, or a few plain lines for a log.
class ProgressText {
 public:
  ProgressText(std::string label, bool bar) : label_(std::move(label)), bar_(bar) {}

  /// A line without its ending, or nothing if too little has changed.
  std::string next(const Progress& progress);

 private:
  std::string label_;
  bool bar_;
  int shown_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Shows that on standard error, as a bar if it is a terminal. The bar goes away with the last copy
/// of the callback.
ProgressCallback show_progress(const std::string& label);

}  // namespace pllf
