#include "journal/mark.h"

#include <array>
#include <charconv>
#include <cstring>

#include "cardis/base/crc64.h"

namespace cardis::journal {
namespace {

struct MarkField {
  std::size_t start;
  std::size_t digits;

  void put(char* line, std::uint64_t value) const {
    for (std::size_t i = digits; i-- > 0; value >>= 4) {
      line[start + i] = "0123456789abcdef"[value & 15];
    }
  }

  std::uint64_t get(const char* line) const {
    std::uint64_t value = 0;
    std::from_chars(line + start, line + start + digits, value, 16);
    return value;
  }
};

constexpr std::string_view kBlankMark =
    "#?2 ............ ............ .... ................ ............ ........\r\n";
constexpr std::string_view kBlankVersion1Mark =
    "#?1 ............ ............ .... ................ ........\r\n";
static_assert(kBlankMark.size() == Mark::kSize);

constexpr MarkField kOffsetField{4, 12};
constexpr MarkField kLengthField{17, 12};
constexpr MarkField kDbField{30, 4};
constexpr MarkField kChecksumField{35, 16};
constexpr MarkField kSyncedField{52, 12};

/// The check is the last field of a line of this size.
constexpr MarkField check_field(std::size_t size) { return {size - 10, 8}; }

bool has_mark_tag(std::string_view line) {
  return line.starts_with("#F2 ") || line.starts_with("#O2 ") || line.starts_with("#F1 ") ||
         line.starts_with("#O1 ");
}

}  // namespace

std::size_t Mark::size() const { return is_version_1 ? kBlankVersion1Mark.size() : kSize; }

void Mark::encode(char* line) const {
  std::memcpy(line, (is_version_1 ? kBlankVersion1Mark : kBlankMark).data(), size());
  line[1] = static_cast<char>(kind);
  kOffsetField.put(line, offset);
  kLengthField.put(line, length);
  kDbField.put(line, static_cast<std::uint64_t>(db));
  kChecksumField.put(line, checksum);
  if (!is_version_1) kSyncedField.put(line, synced);
  const MarkField check = check_field(size());
  check.put(line, crc64({line, check.start}));
}

std::optional<Mark> Mark::decode(std::string_view bytes) {
  if (!has_mark_tag(bytes)) return std::nullopt;
  const char* line = bytes.data();
  Mark mark{.kind = static_cast<Kind>(line[1]), .is_version_1 = line[2] == '1'};
  if (bytes.size() < mark.size()) return std::nullopt;
  mark.offset = kOffsetField.get(line);
  mark.length = kLengthField.get(line);
  mark.db = static_cast<int>(kDbField.get(line));
  mark.checksum = kChecksumField.get(line);
  mark.synced = mark.is_version_1 ? mark.offset : kSyncedField.get(line);
  // Encoding it again tests the digits, the separators and the check at once.
  std::array<char, kSize> expected{};
  mark.encode(expected.data());
  if (!bytes.starts_with({expected.data(), mark.size()})) return std::nullopt;
  return mark;
}

std::size_t Mark::find_frame(std::string_view bytes, std::size_t from) {
  for (std::size_t at = from; (at = bytes.find("#F", at)) != std::string_view::npos; ++at) {
    if (decode(bytes.substr(at))) return at;
  }
  return bytes.size();
}

bool Mark::resembles(std::string_view line) {
  const bool has_width = line.size() == kSize || line.size() == kBlankVersion1Mark.size();
  return has_mark_tag(line) || (has_width && line[check_field(line.size()).start - 1] == ' ' &&
                                line[kChecksumField.start - 1] == ' ');
}

}  // namespace cardis::journal
