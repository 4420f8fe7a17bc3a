#include "cardis/journal/log_file.h"

#include <array>
#include <system_error>

#include "cardis/base/crc64.h"
#include "journal/mark.h"

namespace cardis::journal {

LogFile::LogFile(std::unique_ptr<File> file, std::uint64_t size, std::uint64_t previous_size)
    : file_(std::move(file)),
      size_(size),
      previous_size_(previous_size),
      previous_synced_(previous_size),
      synced_(size) {}

void LogFile::follow(const LogFile& previous) {
  previous_size_ = previous.size();
  previous_synced_ = previous.synced();
}

void LogFile::begin() {
  if (size() != 0) return;
  std::array<char, Mark::kSize> line{};
  Mark{.kind = Mark::Kind::kOpening, .offset = previous_size_, .synced = previous_synced_}.encode(
      line.data());
  file_->write(0, {line.data(), line.size()});
  size_.store(line.size(), std::memory_order_release);
}

void LogFile::append(Buffer& frame, int db) {
  begin();
  const std::uint64_t offset = size();
  const std::string_view records = frame.view().substr(Mark::kSize);
  const Mark mark{.offset = offset,
                  .length = records.size(),
                  .db = db,
                  .checksum = crc64(records),
                  .synced = synced()};
  mark.encode(frame.data());
  file_->write(offset, frame.view());
  size_.store(offset + frame.size(), std::memory_order_release);
}

void LogFile::reserve(std::uint64_t bytes) {
  if (room() >= bytes) return;
  for (std::uint64_t extra = 1 << 20;; extra /= 16) {
    try {
      file_->reserve(size(), bytes + extra);
      reserved_ = size() + bytes + extra;
      return;
    } catch (const std::system_error&) {
      if (extra <= 4096) throw;
    }
  }
}

bool LogFile::sync() noexcept {
  const std::lock_guard lock(sync_mutex_);
  const std::uint64_t target = size();
  try {
    if (trusted() && synced() < target) {
      file_->sync();
      synced_ = target;
    }
  } catch (const std::system_error& error) {
    distrust(error.what());
  }
  return trusted();
}

void LogFile::finish() noexcept {
  try {
    file_->truncate(size());
  } catch (const std::system_error&) {
    return;  // The room comes back when a rewrite removes the file.
  }
}

void LogFile::distrust(const std::string& reason) {
  std::call_once(distrusted_, [&] {
    failure_ = reason;
    trusted_.store(false, std::memory_order_release);
  });
}

}  // namespace cardis::journal
