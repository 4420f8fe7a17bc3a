// The request parser: how a stream is cut into reads must not matter.

#include <string>

#include "cardis/resp/parser.h"
#include "fuzz.h"

namespace cardis::fuzz {
namespace {

/// The stream's requests, encoded again, and then any protocol error.
std::string parse_stream(std::string_view stream, std::size_t read_size) {
  resp::Parser parser;
  resp::Progress progress;
  Buffer outcome;
  std::size_t used = 0;
  try {
    for (std::size_t arrived = 0; arrived < stream.size();) {
      arrived = std::min(arrived + read_size, stream.size());
      while (true) {
        // A copy, so that the sanitizer sees any read past what has arrived.
        const std::vector<char> input(stream.data() + used, stream.data() + arrived);
        const auto batch = parser.parse({input.data(), input.size()}, progress);
        if (batch.empty()) break;
        for (const resp::Request& request : batch) {
          const std::size_t start = outcome.size();
          resp::append_command(outcome, request.args);
          require(request.args.empty() || request.wire == outcome.view().substr(start),
                  "the wire form is the arguments' one encoding");
          used += request.input_size;
        }
      }
    }
  } catch (const resp::ProtocolError& error) {
    outcome.append(error.what());
  }
  return std::string(outcome.view());
}

}  // namespace
}  // namespace cardis::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cardis::fuzz;
  const std::string_view stream = as_text(data, size);
  require(parse_stream(stream, size) == parse_stream(stream, 1 + size % 13),
          "a stream parses the same whole and in pieces");
  return 0;
}
