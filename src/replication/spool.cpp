#include "replication/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "replication/errors.h"

namespace cardis::replication {
namespace {

constexpr std::uint64_t kSpoolReadSize = 256 * 1024;

net::Descriptor make_nameless_file(const std::string& directory) {
  std::string path = directory + "/sync-XXXXXX";
  net::Descriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (file.get() >= 0) ::unlink(path.c_str());
  return file;
}

}  // namespace

Spool::Spool(std::string directory, Limits limits)
    : directory_(std::move(directory)), limits_(limits) {}

bool Spool::push(std::string_view bytes) {
  if (bytes.empty()) return true;
  if (write_to_file(bytes)) {
    if (pieces_.empty()) pieces_.emplace_back();
    pieces_.back().filed += bytes.size();
  } else {
    if (held_ + bytes.size() > limits_.memory) return false;
    pieces_.emplace_back().held.append(bytes);
    held_ += bytes.size();
  }
  size_ += bytes.size();
  return true;
}

bool Spool::write_to_file(std::string_view bytes) {
  std::error_code error;
  const std::uintmax_t room = std::filesystem::space(directory_, error).available;
  if (error || room < bytes.size() || room - bytes.size() < limits_.disk_to_spare) return false;
  if (file_.get() < 0) file_ = make_nameless_file(directory_);
  const ssize_t count =
      ::pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(write_at_));
  if (std::cmp_not_equal(count, bytes.size())) return false;
  write_at_ += bytes.size();
  return true;
}

std::string_view Spool::front() {
  if (pieces_.empty()) return {};
  auto& [held, filed] = pieces_.front();
  if (held.empty()) {
    const std::size_t wanted = std::min(filed, kSpoolReadSize);
    const ssize_t count =
        ::pread(file_.get(), held.prepare(wanted), wanted, static_cast<off_t>(read_at_));
    if (std::cmp_not_equal(count, wanted))
      throw LinkError("its snapshot cannot be read back from the disk");
    held.commit(wanted);
    held_ += wanted;
    read_at_ += wanted;
    filed -= wanted;
    if (read_at_ == write_at_) read_at_ = write_at_ = 0;
  }
  return held.view();
}

void Spool::consume(std::size_t size) {
  auto& [held, filed] = pieces_.front();
  held.consume(size);
  held_ -= size;
  size_ -= size;
  if (held.empty() && filed == 0) pieces_.pop_front();
}

}  // namespace cardis::replication
