// Whatever a file holds, the importer reads rows from it, reports bad ones, or stops with a
// message.

#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "cardis/base/error.h"
#include "cardis/importer/options.h"
#include "fuzz.h"
#include "importer/visit_reader.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cardis;
  static const int file = ::memfd_create("input", 0);
  fuzz::require(::ftruncate(file, 0) == 0 && ::pwrite(file, data, size, 0) == ssize_t(size),
                "the input can be written to a file");

  const importer::Options options{.key = "{path}:{hour}", .id_columns = {"user", "agent"}};
  importer::RowMapper mapper(options);
  importer::Report report(0);
  importer::Batch batch;
  try {
    importer::Source source("/proc/self/fd/" + std::to_string(file));
    importer::read_visits(source, options, mapper, report, batch, [&] { batch.clear(); });
  } catch (const InvalidInput& error) {
    fuzz::require(std::string_view(error.what()).find_first_of("\n\x1b") == std::string_view::npos,
                  "a message is one line of plain text");
  }
  std::uint64_t line = 0;
  for (const importer::Batch::Visit& visit : batch.visits()) {
    fuzz::require(visit.line > std::exchange(line, visit.line), "line numbers rise");
    fuzz::require(batch.id(visit).size() > 1, "a visit has an id");
  }
  return 0;
}
