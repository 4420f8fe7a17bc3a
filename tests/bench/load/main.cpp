// The load generator behind scripts/bench. It prints "ready" as the clock starts, and then its
// timings as one line of JSON.

#include <algorithm>
#include <iostream>
#include <print>

#include "cardis/base/error.h"
#include "cardis/base/text.h"
#include "traffic.h"

namespace cardis::load {
namespace {

constexpr const char* kUsage =
    "usage: cardis-load PORT CONNECTIONS DEPTH OPERATIONS RATE SEED TEMPLATE-WORDS...";

template <typename Integer>
Integer number_from(std::string_view argument, Integer minimum) {
  const auto value = parse_integer<Integer>(argument);
  if (!value || *value < minimum) throw InvalidInput(kUsage);
  return *value;
}

void print(Timings timings) {
  auto& latencies = timings.latency_nanos;
  std::ranges::sort(latencies);
  const auto seconds = [](std::int64_t nanos) { return static_cast<double>(nanos) / 1e9; };
  const auto per_mille = [&](std::size_t rank) {
    return seconds(latencies[(latencies.size() - 1) * rank / 1000]);
  };
  std::print("{{\"elapsed\": {}, \"p99\": {}, \"p999\": {}, \"worst\": {}}}\n",
             seconds(timings.elapsed_nanos), per_mille(990), per_mille(999), per_mille(1000));
}

void run(std::span<const std::string_view> arguments) {
  if (arguments.size() < 7) throw InvalidInput(kUsage);
  const Plan plan{.port = number_from<std::uint16_t>(arguments[0], 1),
                  .connections = number_from<std::size_t>(arguments[1], 1),
                  .depth = number_from<std::size_t>(arguments[2], 1),
                  .operations = number_from<std::size_t>(arguments[3], 1),
                  .rate = number_from<std::size_t>(arguments[4], 0)};
  RequestTemplate requests(arguments.subspan(6), number_from<std::uint64_t>(arguments[5], 0));
  Traffic traffic(plan, requests);
  std::puts("ready");
  std::fflush(stdout);
  print(traffic.run());
}

}  // namespace
}  // namespace cardis::load

int main(int argc, char** argv) {
  try {
    cardis::load::run(std::vector<std::string_view>(argv + 1, argv + argc));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "cardis-load: " << error.what() << '\n';
    return 1;
  }
}
