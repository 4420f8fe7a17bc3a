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
    "#?1 ............ ............ .... ................ ........\r\n";
static_assert(kBlankMark.size() == Mark::kSize);

constexpr MarkField kOffsetField{4, 12};
constexpr MarkField kLengthField{17, 12};
constexpr MarkField kDbField{30, 4};
constexpr MarkField kChecksumField{35, 16};
constexpr MarkField kCheckField{52, 8};

bool has_mark_tag(std::string_view line) {
  return line.starts_with("#F1 ") || line.starts_with("#O1 ");
}

}  // namespace

void Mark::encode(char* line) const {
  std::memcpy(line, kBlankMark.data(), kSize);
  line[1] = static_cast<char>(kind);
  kOffsetField.put(line, offset);
  kLengthField.put(line, length);
  kDbField.put(line, static_cast<std::uint64_t>(db));
  kChecksumField.put(line, checksum);
  kCheckField.put(line, crc64({line, kCheckField.start}));
}

std::optional<Mark> Mark::decode(std::string_view bytes) {
  if (bytes.size() < kSize || !has_mark_tag(bytes)) return std::nullopt;
  const char* line = bytes.data();
  const Mark mark{.kind = static_cast<Kind>(line[1]),
                  .offset = kOffsetField.get(line),
                  .length = kLengthField.get(line),
                  .db = static_cast<int>(kDbField.get(line)),
                  .checksum = kChecksumField.get(line)};
  // Encoding it again tests the digits, the separators and the check at once.
  std::array<char, kSize> expected{};
  mark.encode(expected.data());
  if (!bytes.starts_with({expected.data(), kSize})) return std::nullopt;
  return mark;
}

bool Mark::resembles(std::string_view line) {
  return has_mark_tag(line) || (line.size() == kSize && line[kCheckField.start - 1] == ' ' &&
                                line[kChecksumField.start - 1] == ' ');
}

}  // namespace cardis::journal
