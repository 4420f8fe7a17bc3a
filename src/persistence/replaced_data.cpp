#include "persistence/replaced_data.h"

#include <algorithm>
#include <format>

#include "cardis/base/text.h"

namespace cardis::persistence {
namespace {

/// A place for one copy. The copy counts once a note gives its size.
class CopySlot {
 public:
  CopySlot(DataDirectory& directory, int number)
      : directory_(directory),
        files_(directory.files()),
        path_(std::format("{}/replaced-{}", directory.path(), number)),
        note_path_(std::format("{}/{}.size", path_, directory.snapshot_name())) {}

  const std::string& path() const { return path_; }

  std::uint64_t size() const {
    if (!files_.size(note_path_)) return 0;
    return parse_integer<std::uint64_t>(files_.map(note_path_)->bytes()).value_or(0);
  }

  void clear() {
    files_.remove(note_path_);
    directory_.remove_copy(path_);
  }

  void fill(std::uint64_t size) {
    clear();
    directory_.link_into(path_);
    const auto note = files_.create(note_path_);
    note->write(0, std::to_string(size));
    note->sync();
    files_.sync_directory(path_);
  }

 private:
  DataDirectory& directory_;
  FileSystem& files_;
  std::string path_;
  std::string note_path_;
};

}  // namespace

std::optional<std::string> keep_replaced_data(DataDirectory& directory, std::uint64_t memory) {
  // Each can overstate the data: a log by its history, and memory by what was never saved.
  const std::uint64_t size = std::min(memory, directory.size_on_disk());
  if (size == 0) return std::nullopt;
  CopySlot first(directory, 1);
  CopySlot second(directory, 2);
  const bool first_is_smaller = first.size() <= second.size();
  CopySlot& smaller = first_is_smaller ? first : second;
  CopySlot& larger = first_is_smaller ? second : first;
  smaller.fill(size);
  if (larger.size() / 2 <= size) larger.clear();
  return smaller.path();
}

}  // namespace cardis::persistence
