#include "cardis/base/random.h"

#include <random>

namespace cardis {

std::uint64_t random_below(std::uint64_t bound) {
  thread_local std::mt19937_64 generator{std::random_device{}()};
  return std::uniform_int_distribution<std::uint64_t>(0, bound - 1)(generator);
}

std::string random_hex(std::size_t length) {
  std::random_device entropy;
  std::string digits(length, '0');
  for (char& digit : digits) digit = "0123456789abcdef"[entropy() % 16];
  return digits;
}

}  // namespace cardis
