#include "cardis/journal/fragment.h"

#include <array>
#include <string>

#include "cardis/base/crc64.h"
#include "cardis/journal/log_reader.h"
#include "journal/mark.h"

namespace cardis::journal {
namespace {

constexpr std::array<char, 512> kZeroSector{};
constexpr std::string_view kLostSector(kZeroSector);

/// Passes on the whole commands and transactions that `bytes` start with.
void extract_bare_commands(std::string_view bytes, FunctionRef<void(std::string_view)> emit) {
  LogReader reader(bytes);
  try {
    for (auto batch = reader.next(); !batch.empty(); batch = reader.next()) {
      for (const resp::Request& request : batch) emit(request.wire);
    }
  } catch (const Damage&) {
    return;  // Without a frame, nothing tells where the next command starts.
  }
}

}  // namespace

void extract_commands(std::string_view fragment, FunctionRef<void(std::string_view)> emit) {
  std::size_t at = Mark::find_frame(fragment, 0);
  while (const auto mark = Mark::decode(fragment.substr(at))) {
    const std::size_t start = at + mark->size();
    const std::string_view body = fragment.substr(start, mark->length);
    const bool intact = body.size() == mark->length && crc64(body) == mark->checksum;
    at = Mark::find_frame(fragment, intact ? start + body.size() : start);
    // Redis takes the whole commands of a torn frame and goes on from there, so they count. But a
    // frame that has its full length, or may have a hole, could give wrong values.
    if (!intact && (at - start == mark->length || body.contains(kLostSector))) continue;
    Buffer select;
    resp::append_command(select, {"SELECT", std::to_string(mark->db)});
    emit(select.view());
    extract_bare_commands(fragment.substr(start, at - start), emit);
  }
}

}  // namespace cardis::journal
