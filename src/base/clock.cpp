#include "cardis/base/clock.h"

#include <chrono>

namespace cardis {
namespace {

class SystemClock final : public Clock {
 public:
  std::int64_t now_micros() const override {
    return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  }
};

}  // namespace

const Clock& system_clock() {
  static const SystemClock clock;
  return clock;
}

}  // namespace cardis
