// Snapshots and DUMP payloads, and through them the decoder of every type.

#include <string>

#include "cardis/rdb/dump.h"
#include "cardis/rdb/reader.h"
#include "fuzz.h"

namespace {

using namespace cardis;

void check_round_trip(const types::Value& value) {
  Buffer first;
  Buffer second;
  rdb::dump(first, value);
  try {
    rdb::dump(second, rdb::restore(first.view()).clone());
  } catch (const InvalidInput& error) {
    fuzz::require(false, error.what());
  }
  fuzz::require(first.view() == second.view(), "an accepted value is stored without change");
}

struct RoundTripVisitor final : rdb::Visitor {
  void on_key(rdb::Record&& record) override { check_round_trip(record.value); }
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string input(fuzz::as_text(data, size));
  // A checksum of zero is not checked, which lets mutations reach the decoders.
  if (size >= 8) input.replace(size - 8, 8, 8, '\0');
  try {
    if (rdb::starts_with_snapshot(input)) {
      RoundTripVisitor visitor;
      const auto summary = rdb::read_snapshot(input, visitor, rdb::OnUnsupported::kSkip);
      fuzz::require(summary.size <= size, "a snapshot lies within its input");
    } else {
      check_round_trip(rdb::restore(input));
    }
  } catch (const InvalidInput& error) {
    fuzz::require(*error.what() != '\0', "a refusal names its cause");
  }
  return 0;
}
