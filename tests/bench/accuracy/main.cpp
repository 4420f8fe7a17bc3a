// Measures the error of sketches from one id to 100 million, and prints it as a Markdown table.
// The ids are fixed, so every run on every machine prints the same.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <print>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/types/hll/sketch.h"

namespace {

namespace hll = cardis::types::hll;
using cardis::types::String;

/// An endless supply of ids: consecutive numbers of 16 digits.
class Ids {
 public:
  Ids() {
    for (std::size_t i = 0; i < kBatch; ++i) {
      std::copy_n(std::to_string(kBatch + i).begin() + 1, 3, text_[i].end() - 3);
      views_[i] = {text_[i].data(), text_[i].size()};
    }
  }

  /// Between one and `most` new ids, valid until the next call.
  std::span<const std::string_view> take(std::size_t most) {
    if (left_.empty()) {
      const std::string thousands = std::to_string(next_thousand_++);
      for (auto& id : text_) std::copy_n(thousands.begin(), 13, id.begin());
      left_ = views_;
    }
    const auto taken = left_.first(std::min(most, left_.size()));
    left_ = left_.subspan(taken.size());
    return taken;
  }

 private:
  static constexpr std::size_t kBatch = 1000;

  std::uint64_t next_thousand_ = 1'000'000'000'000;
  std::array<std::array<char, 16>, kBatch> text_;
  std::array<std::string_view, kBatch> views_;
  std::span<const std::string_view> left_;
};

double relative_error(Ids& ids, std::size_t size) {
  String sketch = hll::empty_sketch();
  const auto edit = [&]() -> String& { return sketch; };
  hll::SparseLimit limit;
  for (std::size_t left = size; left > 0;) {
    const auto batch = ids.take(left);
    hll::add(sketch, edit, batch, limit);
    left -= batch.size();
  }
  return static_cast<double>(*hll::count(sketch)) / static_cast<double>(size) - 1;
}

void print_row(Ids& ids, std::size_t size, int sketches) {
  double sum = 0;
  double squares = 0;
  double worst = 0;
  for (int i = 0; i < sketches; ++i) {
    const double percent = 100 * relative_error(ids, size);
    sum += percent;
    squares += percent * percent;
    worst = std::max(worst, std::abs(percent));
  }
  std::println("| {} | {} | {:.2f}% | {:+.2f}% | {:.2f}% |", size, sketches,
               std::sqrt(squares / sketches), sum / sketches, worst);
  std::fflush(stdout);
}

}  // namespace

int main() {
  std::puts("| Ids | Sketches | Standard error | Bias | Worst |\n|--:|--:|--:|--:|--:|");
  Ids ids;
  for (const std::size_t size : {1, 10, 100, 1000, 10'000, 40'000, 100'000, 1'000'000}) {
    print_row(ids, size, 1000);
  }
  print_row(ids, 10'000'000, 300);
  print_row(ids, 100'000'000, 100);
}
