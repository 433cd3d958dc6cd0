#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

namespace pllf {

/// A stop token that follows two others, and also fires after some seconds unless they are 0.
class Deadline {
 public:
  Deadline(const std::stop_token& first, const std::stop_token& second, double seconds)
      : first_(first, [this] { source_.request_stop(); }),
        second_(second, [this] { source_.request_stop(); }) {
    if (seconds == 0) return;
    const std::chrono::duration<double> wait(std::min(seconds, 1e9));
    timer_ = std::jthread([this, wait](const std::stop_token& finished) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait_for(lock, finished, wait, [] { return false; });
      source_.request_stop();
    });
  }

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> first_, second_;
  std::jthread timer_;
};

}  // namespace pllf
