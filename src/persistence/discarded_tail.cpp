#include "persistence/discarded_tail.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "cardis/base/log.h"

namespace cardis::persistence {
namespace {

class GuardedFile final : public File {
 public:
  GuardedFile(std::unique_ptr<File> file, std::shared_ptr<DiscardedTail> tail)
      : file_(std::move(file)), tail_(std::move(tail)) {}

  void write(std::uint64_t offset, std::string_view bytes) override {
    cleared().write(offset, bytes);
  }
  void reserve(std::uint64_t offset, std::uint64_t length) override {
    cleared().reserve(offset, length);
  }
  void truncate(std::uint64_t size) override { cleared().truncate(size); }
  void sync() override { file_->sync(); }
  void start_sync(std::uint64_t offset, std::uint64_t length) override {
    file_->start_sync(offset, length);
  }

 private:
  File& cleared() {
    tail_->set_aside();
    return *file_;
  }

  std::unique_ptr<File> file_;
  std::shared_ptr<DiscardedTail> tail_;
};

}  // namespace

DiscardedTail::DiscardedTail(FileSystem& files, const journal::LogDirectory& log,
                             std::vector<Loaded::TornTail> pieces)
    : files_(files),
      directory_(log.path()),
      path_(log.discarded_path()),
      pieces_(std::move(pieces)) {}

void DiscardedTail::set_aside() {
  const std::lock_guard lock(mutex_);
  if (pieces_.empty()) return;
  if (!copied_) copy_out();
  copied_ = true;
  // The last goes first, so that a crash leaves no gap in the log.
  for (; !pieces_.empty(); pieces_.pop_back()) {
    const auto file = files_.open(pieces_.back().path);
    file->truncate(pieces_.back().offset);
    file->sync();
  }
}

void DiscardedTail::copy_out() {
  const auto is_blank = [&](const Loaded::TornTail& piece) {
    return files_.map(piece.path)->bytes().find_first_not_of('\0', piece.offset) ==
           std::string_view::npos;
  };
  if (std::ranges::all_of(pieces_, is_blank)) return;

  const std::string unfinished = path_ + ".tmp";
  files_.make_directory(directory_);
  try {
    const auto copy = files_.create(unfinished);
    std::uint64_t size = 0;
    for (const auto& [path, offset, length] : pieces_) {
      copy->reserve(size, length);
      copy->write(size, files_.map(path)->bytes().substr(offset));
      size += length;
    }
    copy->sync();
    files_.rename(unfinished, path_);
  } catch (const std::system_error&) {
    files_.remove(unfinished);
    throw;
  }
  files_.sync_directory(directory_);
  log::warning(
      "The torn tail is kept in {0}. `cardis-check --print-commands {0}` prints its whole "
      "commands, for `redis-cli --pipe`",
      path_);
}

std::uint64_t DiscardedTail::size_without(const std::string& path) const {
  const std::lock_guard lock(mutex_);
  const auto piece = std::ranges::find(pieces_, path, &Loaded::TornTail::path);
  return piece != pieces_.end() ? piece->offset : files_.size(path).value_or(0);
}

std::unique_ptr<File> DiscardedTail::open_guarded(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (pieces_.empty()) return files_.open(path);
  return std::make_unique<GuardedFile>(files_.open(path), shared_from_this());
}

}  // namespace cardis::persistence
