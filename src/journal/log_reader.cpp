#include "cardis/journal/log_reader.h"

#include <format>

#include "cardis/base/crc64.h"
#include "cardis/base/text.h"
#include "cardis/journal/power_cut.h"
#include "journal/mark.h"

namespace cardis::journal {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::size_t kCommandsPerBatch = 32;

/// Whether a command or a mark starts on some later line of `bytes`.
bool holds_later_record(std::string_view bytes) {
  for (std::size_t at = bytes.find("\r\n"); at != kNowhere; at = bytes.find("\r\n", at + 2)) {
    const std::string_view line = bytes.substr(at + 2, Mark::kSize);
    if (Mark::decode(line)) return true;
    const std::size_t digits_end = line.find_first_not_of("0123456789", 1);
    if (line.starts_with('*') && digits_end != kNowhere && digits_end > 1 &&
        line.substr(digits_end).starts_with("\r\n$")) {
      return true;
    }
  }
  return false;
}

}  // namespace

Damage::Damage(std::string_view cause, std::size_t offset)
    : InvalidInput(std::format("{} (at offset {})", cause, offset)) {}

LogReader::LogReader(std::string_view file, std::size_t start,
                     std::optional<std::uint64_t> previous_size, std::uint64_t synced)
    // After a power cut, a file can be longer than what reached the disk, and the rest reads as
    // zeros. Every record ends in a line feed, so none is lost by ignoring them.
    : bytes_(file.substr(0, std::max(start, file.find_last_not_of('\0') + 1))),
      at_(start),
      checked_(start),
      previous_size_(previous_size),
      synced_(synced) {}

std::span<const resp::Request> LogReader::next() {
  while (at_ == checked_ || bytes_[at_] == '#') {
    if (at_ == checked_) {
      if (!check_next_unless_hole()) return {};
    } else {  // Redis may put a time stamp inside a transaction.
      at_ = std::min(check_annotation(at_).value_or(checked_), checked_);
    }
  }
  const auto requests = parse(at_, checked_, kCommandsPerBatch);
  std::size_t count = 0;
  while (count < requests.size() && bytes_[at_] == '*' && !requests[count].args.empty()) {
    at_ += requests[count++].input_size;
  }
  if (count == 0) throw Damage("a frame holds something other than commands", at_);
  return requests.first(count);
}

bool LogReader::check_next_unless_hole() {
  try {
    return check_next();
  } catch (const Damage&) {
    if (at_ < synced_ || !is_unsynced_hole(bytes_, at_, tracks_syncs_ && !bare_)) throw;
    return false;
  }
}

/// Moves checked_ past the next frame, transaction or command, and at_ past what holds no command.
bool LogReader::check_next() {
  if (at_ == bytes_.size()) return false;
  const auto mark = Mark::decode(bytes_.substr(at_));
  if (!mark) {
    const bool annotation = bytes_[at_] == '#';
    const auto end = annotation ? check_annotation(at_) : check_transaction(at_);
    checked_ = end.value_or(at_);
    if (annotation) at_ = checked_;
    if (end && !annotation) bare_ = true;
    return end.has_value();
  }

  const std::string_view rest = bytes_.substr(at_ + mark->size());
  if (mark->kind == Mark::Kind::kOpening) {
    if (at_ != 0) throw Damage("another log file starts inside this one", at_);
    if (previous_size_ && *previous_size_ != mark->offset) {
      throw Damage(std::format("the increment before this one has {} bytes, and should have {}",
                               *previous_size_, mark->offset),
                   at_);
    }
  } else if (mark->offset + displacement_ != at_) {
    throw Damage(std::format("a frame that was written at offset {} is out of place", mark->offset),
                 at_);
  }
  if (mark->length > rest.size()) return false;
  if (crc64(rest.substr(0, mark->length)) != mark->checksum) {
    throw Damage("a frame does not match its checksum", at_);
  }
  bare_ = false;
  tracks_syncs_ = !mark->is_version_1;
  at_ += mark->size();
  checked_ = at_ + mark->length;
  return true;
}

std::optional<std::size_t> LogReader::check_annotation(std::size_t at) const {
  const std::size_t newline = bytes_.find('\n', at);
  if (newline == kNowhere && bytes_.size() - at < Mark::kSize) return std::nullopt;
  // A hole that starts inside a mark would otherwise turn whole frames into one long comment.
  const std::string_view line = bytes_.substr(at, newline + 1 - at);
  if (newline == kNowhere || Mark::resembles(line) || line.contains('\0')) {
    throw Damage("a frame's mark is damaged", at);
  }
  return newline + 1;
}

std::optional<std::size_t> LogReader::check_command(std::size_t at, std::string_view& name) {
  if (at == bytes_.size()) return std::nullopt;
  if (bytes_[at] != '*') throw Damage("a command should start here", at);
  const auto requests = parse(at, bytes_.size(), 1);
  if (requests.empty()) {
    // Without a checksum, only what follows can tell a damaged length from a torn write.
    if (!holds_later_record(bytes_.substr(at))) return std::nullopt;
    throw Damage("a command's length runs past the commands that follow it", at);
  }
  if (requests[0].args.empty()) throw Damage("a command is empty", at);
  name = requests[0].args[0];
  return at + requests[0].input_size;
}

std::optional<std::size_t> LogReader::check_transaction(std::size_t at) {
  std::string_view name;
  std::optional<std::size_t> end = check_command(at, name);
  if (!equals_ignoring_case(name, "multi")) return end;
  while (end && !equals_ignoring_case(name, "exec")) {
    name = {};
    end = bytes_.substr(*end).starts_with('#') ? check_annotation(*end) : check_command(*end, name);
    if (equals_ignoring_case(name, "multi")) throw Damage("a transaction has no EXEC", at);
  }
  return end;
}

std::span<const resp::Request> LogReader::parse(std::size_t from, std::size_t to,
                                                std::size_t most) {
  try {
    resp::Progress progress;
    return parser_.parse(bytes_.substr(from, to - from), progress, {}, most);
  } catch (const resp::ProtocolError& error) {
    throw Damage(std::format("a command is malformed: {}", quote(error.what())), from);
  }
}

std::optional<int> LogReader::skip_damage() {
  // A frame that is merely displaced is itself the place to resume, unless it was read before.
  const std::uint64_t written_at = at_ - displacement_;
  for (std::size_t at = at_; (at = Mark::find_frame(bytes_, at)) < bytes_.size(); ++at) {
    const auto mark = Mark::decode(bytes_.substr(at));
    if (!mark || mark->offset <= written_at) continue;
    at_ = checked_ = at;
    displacement_ = at - mark->offset;
    return mark->db;
  }
  at_ = checked_ = bytes_.size();
  return std::nullopt;
}

}  // namespace cardis::journal
