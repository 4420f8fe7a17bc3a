#pragma once

#include <atomic>

namespace cardis {

/// A number with one writer at a time that any thread may read, for statistics and hints. It costs
/// what a plain variable costs, and orders nothing.
template <class Number>
class Relaxed {
 public:
  Relaxed(Number value = {}) : value_(value) {}
  Relaxed(const Relaxed& other) : value_(other.get()) {}
  Relaxed& operator=(const Relaxed& other) {
    value_.store(other.get(), std::memory_order_relaxed);
    return *this;
  }

  Number get() const { return value_.load(std::memory_order_relaxed); }
  operator Number() const { return get(); }
  void operator+=(Number amount) { value_.store(get() + amount, std::memory_order_relaxed); }
  void operator-=(Number amount) { value_.store(get() - amount, std::memory_order_relaxed); }

 private:
  std::atomic<Number> value_;
};

}  // namespace cardis
