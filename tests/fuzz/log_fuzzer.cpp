// The log reader, with salvage, and the manifest parser.

#include "cardis/journal/log_reader.h"
#include "cardis/journal/manifest.h"
#include "fuzz.h"

namespace {

using namespace cardis;

std::size_t count_commands(journal::LogReader& reader) {
  std::size_t count = 0;
  for (auto batch = reader.next(); !batch.empty(); batch = reader.next()) {
    for (const resp::Request& request : batch) {
      fuzz::require(!request.args.empty(), "a command has a name");
    }
    count += batch.size();
  }
  return count;
}

void read_as_log(std::string_view input) {
  journal::LogReader reader(input);
  for (std::size_t damaged = 0;; ++damaged) {
    fuzz::require(damaged <= input.size(), "salvage makes progress");
    try {
      const std::size_t count = count_commands(reader);
      if (damaged > 0) return;
      journal::LogReader again(input.substr(0, reader.offset()));
      fuzz::require(count_commands(again) == count && again.offset() == reader.offset(),
                    "dropping the torn tail leaves a whole log of the same commands");
      return;
    } catch (const journal::Damage&) {
      reader.skip_damage();
    }
  }
}

void read_as_manifest(std::string_view input) {
  journal::Manifest manifest;
  try {
    manifest = journal::Manifest::parse(input);
  } catch (const InvalidInput&) {
    return;
  }
  manifest.foreign = false;
  fuzz::require(journal::Manifest::parse(manifest.text()) == manifest, "a manifest reads back");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  read_as_log(fuzz::as_text(data, size));
  read_as_manifest(fuzz::as_text(data, size));
  return 0;
}
