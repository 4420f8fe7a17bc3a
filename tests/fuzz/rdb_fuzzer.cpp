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

/// A replica reads a snapshot while it arrives, and must come to the same end.
void check_reading_in_pieces(std::string_view snapshot, const rdb::ReadSummary& whole) {
  RoundTripVisitor visitor;
  rdb::SnapshotStream stream(visitor, rdb::OnUnsupported::kSkip);
  std::size_t used = 0;
  try {
    for (std::size_t arrived = 0; arrived < snapshot.size(); arrived += 13) {
      used += stream.read(snapshot.substr(used, arrived - used), false);
    }
    used += stream.read(snapshot.substr(used), true);
  } catch (const InvalidInput& error) {
    fuzz::require(false, error.what());
  }
  fuzz::require(used == whole.size && stream.summary().skipped == whole.skipped,
                "a snapshot reads the same in pieces");
}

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
      check_reading_in_pieces(input, summary);
    } else {
      check_round_trip(rdb::restore(input));
    }
  } catch (const InvalidInput& error) {
    fuzz::require(*error.what() != '\0', "a refusal names its cause");
  }
  return 0;
}
