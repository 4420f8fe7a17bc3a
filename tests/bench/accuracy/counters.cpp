// Measures the error of counters and overlaps, how often their intervals hold the truth, and the
// memory of a bucket, and prints them as Markdown tables. Every run prints the same.

#include <cstdio>
#include <print>
#include <string>

#include "cardis/types/uv/counter.h"
#include "support/estimate_trials.h"

namespace {

using namespace cardis;
namespace uv = types::uv;

constexpr int kTrials = 1000;

/// What one more bucket with this many ids adds to a counter.
std::size_t bucket_bytes(int precision, int ids) {
  uv::Counter counter({.precision = precision});
  const std::size_t empty = counter.memory_usage();
  counter.update({0, uv::kDay}, [&](uv::Bucket& bucket) {
    for (int i = 0; i < ids; ++i) bucket.add({{uv::to_id(std::to_string(i), precision)}});
  });
  return counter.memory_usage() - empty;
}

void print_precisions() {
  std::puts(
      "| Precision | Exact up to | Bytes at 50 ids | Bytes as a sketch | Error at 2,000 ids "
      "| at 50,000 | at 1,000,000 | Coverage at each |\n|--:|--:|--:|--:|--:|--:|--:|--:|");
  for (int precision = 10; precision <= 18; ++precision) {
    std::print("| {} | {} | {} | {} |", precision, uv::Bucket::max_hashes(precision),
               bucket_bytes(precision, 50), bucket_bytes(precision, 2000));
    std::vector<double> coverage;
    for (const int size : {2000, 50'000, 1'000'000}) {
      const testing::TrialScore score = testing::try_counts(size, precision, kTrials);
      std::print(" {:.2f}% |", 100 * score.error() / size);
      coverage.push_back(100 * score.coverage());
    }
    std::println(" {:.1f}%, {:.1f}%, {:.1f}% |", coverage[0], coverage[1], coverage[2]);
  }
}

void print_overlaps() {
  constexpr testing::OverlapCase kCases[] = {
      {100'000, 20'000, 1000},    {100'000, 100'000, 1000},
      {100'000, 100'000, 10'000}, {100'000, 100'000, 50'000},
      {100'000, 100'000, 0},      {100'000, 100'000, 100'000},
      {100'000, 10'000, 10'000},  {1'000'000, 10'000, 1000},
      {1'000'000, 1000, 500},     {1'000'000, 100, 100},
      {1'000'000, 100, 0},        {5000, 3000, 1000},
      {2000, 2000, 20},           {100, 100, 50}};
  std::puts(
      "\n| A | B | Both | Error, in ids | Error of A + B − union | Ratio | Coverage "
      "| With the side's error |\n|--:|--:|--:|--:|--:|--:|--:|--:|");
  for (const testing::OverlapCase& sizes : kCases) {
    const auto [likelihood, subtraction, with_side_error] =
        testing::try_overlaps(sizes, 14, kTrials);
    std::println("| {} | {} | {} | {:.1f} | {:.1f} | {:.1f} | {:.1f}% | {:.1f}% |", sizes.a,
                 sizes.b, sizes.both, likelihood.error(), subtraction.error(),
                 subtraction.error() / likelihood.error(), 100 * likelihood.coverage(),
                 100 * with_side_error.coverage());
  }
}

}  // namespace

int main() {
  print_precisions();
  print_overlaps();
}
