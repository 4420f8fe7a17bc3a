#include "cardis/journal/manifest.h"

#include <algorithm>
#include <charconv>
#include <format>
#include <map>

#include "cardis/base/crc64.h"
#include "cardis/base/error.h"
#include "cardis/base/text.h"

namespace cardis::journal {
namespace {

constexpr std::string_view kChecksumNote = "# cardis-crc64 ";
constexpr std::string_view kCoversNote = "# cardis-covers ";
constexpr std::string_view kReplacedNote = "# cardis-replaced-by ";
constexpr std::string_view kSyncedNote = "# cardis-synced ";
constexpr std::string_view kSavedNote = "# cardis-saved ";
constexpr std::string_view kStreamNote = "# cardis-stream ";

std::string note_line(std::string_view note, std::uint64_t value) {
  return std::format("{}{:016x}\n", note, value);
}

std::optional<std::uint64_t> read_note(std::string_view line, std::string_view note) {
  if (!line.starts_with(note)) return std::nullopt;
  std::uint64_t value = 0;
  std::from_chars(line.data() + note.size(), line.data() + line.size(), value, 16);
  return value;
}

/// The words after `note`, if the line is that note and has `count` of them.
std::optional<std::vector<std::string>> note_words(std::string_view line, std::string_view note,
                                                   std::size_t count) {
  if (!line.starts_with(note)) return std::nullopt;
  auto words = split_words(line.substr(note.size()));
  return words && words->size() == count ? words : std::nullopt;
}

std::string extent_line(std::string_view note, const Manifest::Extent& extent) {
  return std::format("{}{} {}\n", note, extent.sequence, extent.size);
}

std::optional<Manifest::Extent> read_extent(std::string_view line, std::string_view note) {
  return note_words(line, note, 2).transform([](const auto& words) {
    return Manifest::Extent{parse_integer<std::uint64_t>(words[0]).value_or(0),
                            parse_integer<std::uint64_t>(words[1]).value_or(0)};
  });
}

void read_notes(std::string_view line, Manifest& manifest) {
  if (const auto value = read_note(line, kCoversNote)) manifest.covers.push_back(*value);
  if (const auto value = read_note(line, kReplacedNote)) manifest.replaced_by = value;
  if (const auto extent = read_extent(line, kSyncedNote)) manifest.synced = extent;
  if (const auto extent = read_extent(line, kSavedNote)) manifest.saved = extent;
  if (const auto words = note_words(line, kStreamNote, 3)) {
    const auto offset = parse_integer((*words)[1]);
    const auto db = parse_integer<int>((*words)[2]);
    if (offset && db) manifest.stream = {(*words)[0], *offset, *db};
  }
}

std::string part_line(const Manifest::Part& part, char type) {
  const std::string quoted = quote(part.name);
  const bool plain =
      quoted.size() == part.name.size() + 2 && part.name.find_first_of(" '") == std::string::npos;
  return std::format("file {} seq {} type {}\n", plain ? part.name : quoted, part.sequence, type);
}

void read_part(std::string_view line, Manifest& manifest) {
  const auto words = split_words(line);
  if (!words || words->size() % 2 != 0) throw InvalidInput("expected pairs of names and values");
  if (words->empty()) return;
  std::map<std::string, std::string> fields;
  for (std::size_t i = 0; i < words->size(); i += 2) {
    fields[to_lower((*words)[i])] = (*words)[i + 1];
  }

  const std::string& name = fields["file"];
  const std::string& type = fields["type"];
  const auto sequence = parse_integer(fields["seq"]);
  if (name.empty() || name.find_first_of({"/\0", 2}) != std::string::npos) {
    throw InvalidInput("expected the name of a file in this directory");
  }
  if (!sequence || *sequence < 0) throw InvalidInput("expected a sequence number");
  const Manifest::Part part{name, static_cast<std::uint64_t>(*sequence)};

  if (type == "b") {
    if (manifest.base) throw InvalidInput("there is a base already");
    manifest.base = part;
  } else if (type == "i") {
    if (!manifest.increments.empty() && manifest.increments.back().sequence >= part.sequence) {
      throw InvalidInput("the increments are out of order");
    }
    manifest.increments.push_back(part);
  } else if (type != "h") {  // History: superseded, and about to be removed.
    throw InvalidInput("expected the type b, i or h");
  }
}

}  // namespace

Manifest Manifest::parse(std::string_view text) {
  Manifest manifest;
  manifest.foreign = !text.starts_with(kChecksumNote);
  const std::string_view body = text.substr(text.find('\n') + 1);
  if (!manifest.foreign && !text.starts_with(note_line(kChecksumNote, crc64(body)))) {
    throw InvalidInput(
        "it does not match its checksum (line 1; remove that line if you edited it on purpose)");
  }

  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    try {
      if (!line.starts_with('#')) read_part(line, manifest);
    } catch (const InvalidInput& error) {
      throw InvalidInput(std::format("{} (line {})", error.what(), number));
    }
    if (!manifest.foreign) read_notes(line, manifest);
  }
  if (!manifest.base && manifest.increments.empty()) throw InvalidInput("it lists no files");
  return manifest;
}

std::string Manifest::text() const {
  std::string body;
  for (const std::uint64_t fingerprint : covers) body += note_line(kCoversNote, fingerprint);
  if (replaced_by) body += note_line(kReplacedNote, *replaced_by);
  if (synced) body += extent_line(kSyncedNote, *synced);
  if (saved) body += extent_line(kSavedNote, *saved);
  if (stream) {
    body += std::format("{}{} {} {}\n", kStreamNote, quote(stream->id), stream->offset, stream->db);
  }
  if (base) body += part_line(*base, 'b');
  for (const Part& part : increments) body += part_line(part, 'i');
  return note_line(kChecksumNote, crc64(body)) + body;
}

std::vector<Manifest::Part> Manifest::parts() const {
  std::vector<Part> all = increments;
  if (base) all.insert(all.begin(), *base);
  return all;
}

bool Manifest::lists(std::string_view name) const {
  const auto named = [&](const Part& part) { return part.name == name; };
  return (base && named(*base)) || std::ranges::any_of(increments, named);
}

}  // namespace cardis::journal
