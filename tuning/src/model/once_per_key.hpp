#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace pllf {

/// Values that are made once per key, on first use, by whichever thread asks first.
template <class Key, class Value>
class OncePerKey {
 public:
  /// `make` returns a `std::unique_ptr<Value>`.
  const Value& get(const Key& key, auto make) const {
    std::unique_lock finding(mutex_);
    Slot& slot = slots_[key];
    finding.unlock();
    const std::scoped_lock making(slot.mutex);
    if (!slot.value) slot.value = make();
    return *slot.value;
  }

  /// Null if it has not been made.
  const Value* find(const Key& key) const {
    std::unique_lock finding(mutex_);
    Slot& slot = slots_[key];
    finding.unlock();
    const std::scoped_lock making(slot.mutex);
    return slot.value.get();
  }

  /// No value may be in use.
  void clear() const {
    const std::scoped_lock finding(mutex_);
    slots_.clear();
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::unique_ptr<Value> value;
  };
  mutable std::mutex mutex_;
  mutable std::map<Key, Slot> slots_;
};

}  // namespace pllf
